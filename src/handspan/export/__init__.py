"""Tracks as tables and as overlay video."""
