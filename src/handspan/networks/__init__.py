"""The neural networks: an interface for each role, a module for each network, and how they are fetched and run."""
