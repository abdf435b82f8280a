"""`python -m nnbox`, the same as the `nnbox` command."""

from nnbox.cli import main

if __name__ == "__main__":
    raise SystemExit(main())
