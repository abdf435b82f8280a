"""The functions that a network names, each kind with its registry."""
