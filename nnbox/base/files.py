"""Users' paths, and writing a file so that a failure leaves what was there before."""

import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

PathLike = str | os.PathLike[str]


def user_path(path: PathLike) -> Path:
    """The path with ~ as the home folder. `Path.expanduser` would fail on a file named like "~draft.csv"."""
    return Path(os.path.expanduser(path))


@contextmanager
def replacing(path: PathLike) -> Iterator[BinaryIO]:
    """An open file that takes the place of `path` once, and only if, the block ends well."""
    named = user_path(path)
    # Asked before resolving, because a link such as /dev/stdout may lead to a pipe that has no path.
    if named.exists() and not (named.is_file() or named.is_dir()):
        raise OSError(f"Cannot write {path}: it is a pipe or a device. Name an ordinary file.")
    target = named.resolve()
    if not target.parent.is_dir():
        raise FileNotFoundError(f"Cannot write {path}: the folder {target.parent} does not exist. Create it.")
    if target.is_dir():
        raise IsADirectoryError(f"Cannot write {path}: it is a folder. Add a file name.")
    if not os.access(target.parent, os.W_OK) or (target.exists() and not os.access(target, os.W_OK)):
        raise PermissionError(f"Cannot write {path}: it, or its folder, is read-only. Choose another place.")
    draft = target.with_name(f".{secrets.token_hex(8)}.part")
    try:
        with draft.open("xb") as file:
            if target.exists():
                shutil.copymode(target, draft)
            yield file
            file.flush()
            os.fsync(file.fileno())
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)
