"""Plain data and geometry, shared by every other layer."""
