"""A file that follows a long training run, so that a killed run can go on from its last weights."""

import time
from contextlib import suppress
from typing import Any

import numpy as np

from nnbox.errors import warn
from nnbox.files import PathLike, replacing
from nnbox.storage.saving import checked_path, contents_of, save
from nnbox.training.loop import Progress, Watcher


class _Rehearsed(Exception):
    """Ends a write just before it would replace the file."""


class Checkpoint(Watcher):
    """Saves the network after an epoch once `delay` seconds have passed, and again when training ends."""

    def __init__(self, path: PathLike, delay: float) -> None:
        self._path, self._delay = checked_path(path).expanduser().absolute(), delay
        self._unsaved: Progress | None = None
        self._is_failing = False

    def start(self, net: Any) -> None:
        contents = contents_of(net)
        # Whoever starts a killed script again by mistake has `delay` seconds before its checkpoint is replaced.
        with suppress(_Rehearsed), replacing(self._path) as file:
            contents.write(file)
            if self._path.exists():
                raise _Rehearsed
        self._due = time.monotonic() + self._delay

    def __call__(self, progress: Progress) -> None:
        if progress.epoch and np.isfinite(progress.perf):
            self._unsaved = progress
            if time.monotonic() >= self._due:
                self._write(progress)

    def finish(self, result: Progress | None) -> None:
        if last := result or self._unsaved:
            self._write(last)

    def _write(self, progress: Progress) -> None:
        net = progress.net
        if not all(np.isfinite(part._value).all() for part in net._adjustables()):
            return
        try:
            save(net, self._path)
            self._unsaved, self._is_failing = None, False
        except OSError as error:
            if not self._is_failing:
                warn(f"Training is unharmed, but {self._path} was not updated at epoch {progress.epoch}: {error}")
            self._is_failing = True
        self._due = time.monotonic() + self._delay
