"""Training: the objective, and the one loop that every trainer feeds."""
