"""A run's tiers to ELAN and back."""
