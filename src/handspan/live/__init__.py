"""Tracking as the pictures come: the causal tracker, its sources, and where its results go."""
