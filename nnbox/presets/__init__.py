"""MATLAB's standard networks. Each only sets properties of a `Network`."""
