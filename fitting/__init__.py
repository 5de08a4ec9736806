"""Scripts that fit the small models shipped in the package."""
