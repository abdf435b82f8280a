"""Example data, and readers for digit files, tables and images."""
