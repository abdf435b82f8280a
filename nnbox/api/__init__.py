"""The public face: `Network` with its methods, and MATLAB's functions on it. The work is done further down."""
