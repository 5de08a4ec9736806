"""Writing files safely, and reading tables as people save them."""
