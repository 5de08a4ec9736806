"""Comparing tracks with labels."""
