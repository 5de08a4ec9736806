"""Fits the layer that reads heads and hands from the person detector's features."""
