"""A run in other programs' formats, one module or folder for each."""
