"""Diagrams, plots and the training display. matplotlib is imported by the modules that draw."""
