"""Fits the layer that finds a person's hands in the patch network's features, before it has had any answer."""
