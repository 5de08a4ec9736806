"""The neural networks: fetching them, running them and reading their outputs."""
