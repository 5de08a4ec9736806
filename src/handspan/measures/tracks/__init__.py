"""Where each part is, and whether it can be seen."""
