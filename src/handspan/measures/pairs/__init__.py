"""Two wearers who face each other."""
