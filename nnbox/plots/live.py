"""How a run shows its progress."""

from nnbox.training.loop import Watcher
from nnbox.training.progress import ProgressBar
from nnbox.training.session import Data


def training_display(data: Data) -> Watcher:
    return ProgressBar()
