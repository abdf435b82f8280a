"""Networks from and to other programs and files."""
