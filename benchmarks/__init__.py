"""Measures Handspan beside MediaPipe Holistic. Run it with `python tasks.py benchmark`."""
