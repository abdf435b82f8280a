"""Reading images that are sorted into one folder per class."""

import unicodedata
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from PIL import Image

from nnbox.base.arguments import Array, omitted, refuse_set
from nnbox.base.errors import FileFormatError, NNBoxError, dims, warn
from nnbox.base.files import PathLike, user_path
from nnbox.data.ordering import natural_order
from nnbox.data.pixels import image_size
from nnbox.datasets.imagefiles import FORMATS, read_grey
from nnbox.datasets.pictures import MAX_PIXELS, imresize

_SUFFIXES = {suffix for suffix, kind in Image.registered_extensions().items() if kind in FORMATS}
_SUFFIXES |= {".heic", ".heif", ".avif"}  # photos too, so they get an error instead of being passed over


class ImageSet(NamedTuple):
    """Images as rows x columns x N floats in [0, 1]. Image i is `files[i]`, of class `classes[labels[i]]`."""

    images: Array
    labels: Array
    classes: list[str]
    files: list[Path]


def readImages(folder: PathLike, *, size: ArrayLike | None = None, classes: Any = None) -> ImageSet:
    """Read a folder that holds one subfolder of images per class.

    Classes and files come in natural order, 2 before 10. Colour becomes grey, and files that are hidden or
    are no images are passed over.

    Args:
        folder: The folder above the class folders.
        size: (rows, columns) to resize every image to. Without it, all must have one size.
        classes: The classes in the order to number them. Pass those of the training set when you read a test
            set, which may lack some.

    Examples:
        >>> from pathlib import Path
        >>> from PIL import Image
        >>> for name in ("black", "white"):
        ...     Path("shades", name).mkdir(parents=True)
        ...     Image.new("RGB", (6, 4), name).save(f"shades/{name}/1.png")
        >>> images, labels, classes, files = nn.readImages("shades")
        >>> images.shape, labels, classes
        ((4, 6, 2), array([0, 1]), ['black', 'white'])
    """
    shape = None if omitted(size) else image_size(size, "size")
    members = _class_files(user_path(folder))
    refuse_set(classes, "classes")
    if not omitted(classes) and (isinstance(classes, str) or not np.iterable(classes)):
        raise NNBoxError(f"classes is a list of the class folders' names, such as range(10), not {classes!r}.")
    names = list(members) if omitted(classes) else [str(name) for name in classes]
    if unlisted := [name for name in members if name not in names]:
        raise NNBoxError(f"{folder} has a class folder {unlisted[0]!r}, which is not among the classes {names}.")
    labels = np.repeat([names.index(name) for name in members], [len(files) for files in members.values()])
    files = [file for files in members.values() for file in files]
    return ImageSet(_stacked(files, shape), labels, names, files)


def _class_files(folder: Path) -> dict[str, list[Path]]:
    if not folder.is_dir():
        raise FileNotFoundError(f"There is no folder {folder.resolve()}. Give the one above the class folders.")
    members = {}
    for subfolder in filter(Path.is_dir, _entries(folder)):
        if nested := [inner for inner in _entries(subfolder) if inner.is_dir() and _images(inner)]:
            raise FileFormatError(
                f"{nested[0]} holds images, a level too deep for {folder}. Read {subfolder} if its "
                "subfolders are the classes; otherwise move those images up into it, or out of it."
            )
        if files := _images(subfolder):
            members[unicodedata.normalize("NFC", subfolder.name)] = files
        else:
            warn(f"{subfolder} holds no images, so it was passed over.")
    if not members:
        raise FileFormatError(
            f"{folder} has no subfolder with images. Give the folder that holds one subfolder per class, "
            "as digits is for digits/7/first.png."
        )
    return members


def _entries(folder: Path) -> list[Path]:
    """The files and subfolders of a folder, without those that operating systems and notebooks leave there."""
    visible = [entry for entry in folder.iterdir() if not entry.name.startswith((".", "__MACOSX"))]
    return sorted(visible, key=lambda entry: natural_order(entry.name))


def _images(folder: Path) -> list[Path]:
    return [entry for entry in _entries(folder) if entry.suffix.lower() in _SUFFIXES and not entry.is_dir()]


def _stacked(files: list[Path], size: tuple[int, int] | None) -> Array:
    rows, columns = size or read_grey(files[0]).shape
    if len(files) * rows * columns > MAX_PIXELS:
        raise NNBoxError(
            f"{len(files):,} images of {rows}x{columns} pixels pass the limit of {MAX_PIXELS:,} pixels. "
            "Shrink them as they are read, with size=(28, 28) for example."
        )
    images = np.empty((len(files), rows, columns))
    for index, file in enumerate(files):
        image = read_grey(file)
        if image.shape != (rows, columns) and not size:
            raise FileFormatError(
                f"{file} is {dims(image.shape)} pixels, but {files[0]} is {rows}x{columns}. "
                "Remove the odd one, or resize them all with size=(rows, columns)."
            )
        images[index] = image if image.shape == (rows, columns) else imresize(image, (rows, columns))
    return np.moveaxis(images, 0, -1)
