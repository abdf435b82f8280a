"""nnbox's own file format."""
