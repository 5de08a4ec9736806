"""Tracking as the images come: the causal tracker, its sources, and where its results go."""
