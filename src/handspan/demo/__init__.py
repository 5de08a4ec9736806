"""Drawn scenes with exact truth, for the demo and for tests."""
