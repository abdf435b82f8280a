"""IDX, the file format of MNIST: a magic number, the sizes, then one byte a value."""

import gzip
import math
import struct
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from nnbox.base.arguments import Array, wholes
from nnbox.base.errors import FileFormatError, NNBoxError, counted, dims
from nnbox.base.files import PathLike, replacing, user_path
from nnbox.data.pixels import grey_levels, image_stack, images2columns
from nnbox.datasets.unpacking import unpacked

MAX_VALUES = 10**9  # full MNIST has 47 million, the largest split of EMNIST 547 million
# The third byte says "unsigned bytes", the fourth how many sizes follow.
MAGIC = {"images": b"\0\0\x08\x03", "labels": b"\0\0\x08\x01"}
OTHER_TYPES = {0x09: "i1", 0x0B: ">i2", 0x0C: ">i4", 0x0D: ">f4", 0x0E: ">f8"}


class LabelledImages(NamedTuple):
    """Images as rows x columns x N floats in [0, 1], and their N labels."""

    images: Array
    labels: Array


def loadMNISTdata(imageFile: PathLike, labelFile: PathLike) -> LabelledImages:
    """Read MNIST's images, as rows x columns x N floats in [0, 1], and their labels, as N integers.

    The files may be gzipped, and either spelling of a name finds the other: `train-images.idx3-ubyte` or
    `train-images-idx3-ubyte`, with or without `.gz`.

    >>> nn.saveMNISTdata(np.zeros((28, 28, 3)), [5, 0, 4], "images-idx3-ubyte.gz", "labels-idx1-ubyte.gz")
    >>> images, labels = nn.loadMNISTdata("images.idx3-ubyte", "labels.idx1-ubyte")
    Read 3 images of 28x28 pixels, with their labels.
    >>> images.shape, labels
    ((28, 28, 3), array([5, 0, 4]))
    """
    images, labels = read_pair(imageFile, labelFile)
    print(f"Read {counted(len(labels), 'image')} of {dims(images.shape[:2])} pixels, with their labels.")
    return LabelledImages(images / 255, labels)


def loadMNISTImages(file: PathLike, order: str = "C") -> Array:
    """Read an IDX file of images as a pixels x N matrix of floats in [0, 1].

    A column runs through its image row by row; `order="F"` stacks the image's columns, as MATLAB does.

    >>> nn.saveMNISTdata(np.zeros((28, 28, 3)), [5, 0, 4], "images.idx3-ubyte", "labels.idx1-ubyte")
    >>> nn.loadMNISTImages("images.idx3-ubyte").shape
    (784, 3)
    """
    return scaled_columns(_read(file, "images"), order)


def loadMNISTLabels(file: PathLike) -> Array:
    """Read an IDX file of labels as N integers.

    >>> nn.saveMNISTdata(np.zeros((28, 28, 3)), [5, 0, 4], "images.idx3-ubyte", "labels.idx1-ubyte")
    >>> nn.loadMNISTLabels("labels.idx1-ubyte")
    array([5, 0, 4])
    """
    return _read(file, "labels").astype(int)


def saveMNISTdata(images: ArrayLike, labels: ArrayLike, imageFile: PathLike, labelFile: PathLike) -> None:
    """Write rows x columns x N images in [0, 1], rounded to 256 grey levels, and N labels as IDX files.

    A name that ends in `.gz` gives a gzipped file.

    >>> digits = nn.digit_dataset()
    >>> nn.saveMNISTdata(nn.columns2images(digits.x), digits.labels, "images.idx3-ubyte", "labels.idx1-ubyte")
    >>> nn.loadMNISTImages("images.idx3-ubyte").shape
    (784, 4000)
    """
    stack = grey_levels(image_stack(images, "images"), "images")
    numbers = np.array(wholes(labels, "labels"), dtype=int)
    if len(numbers) != stack.shape[2]:
        raise NNBoxError(
            f"images is {dims(stack.shape)} (rows x columns x N), which does not fit "
            f"{counted(len(numbers), 'label')}. nn.columns2images folds columns of pixels into images."
        )
    if (numbers > 255).any():
        raise NNBoxError(f"An IDX file holds labels from 0 to 255, not {numbers.max()}.")
    if user_path(imageFile).resolve() == user_path(labelFile).resolve():
        raise NNBoxError(f"imageFile and labelFile are both {imageFile}. Give each its own name.")
    with replacing(imageFile) as image_file, replacing(labelFile) as label_file:
        image_file.write(_encoded(np.rint(255 * np.moveaxis(stack, -1, 0)), "images", imageFile))
        label_file.write(_encoded(numbers, "labels", labelFile))


def read_pair(image_file: PathLike, label_file: PathLike) -> tuple[Array, Array]:
    """Read an image file and its label file, as rows x columns x N bytes and N labels."""
    images, labels = _read(image_file, "images"), loadMNISTLabels(label_file)
    if images.shape[2] != len(labels):
        raise FileFormatError(
            f"The files do not belong together: {image_file} holds {counted(images.shape[2], 'image')}, but "
            f"{label_file} holds {counted(len(labels), 'label')}.",
            "Use both training files or both test files.",
        )
    return images, labels


def scaled_columns(images: Array, order: str) -> Array:
    """Images of bytes as columns of floats in [0, 1]. Only one array of floats is made, to save memory."""
    x = images2columns(images, order)
    x /= 255
    return x


def located(path: Path) -> Path | None:
    """Find a file under any spelling of its name, also in the folder of that name that unzipping leaves."""
    if path.is_file():
        return path
    name = _plain_name(path)
    matches = [entry for entry in path.parent.glob("*") if _plain_name(entry) == name]
    matches.sort(key=lambda entry: (entry != path, entry.name))
    inside = [entry for folder in matches for entry in folder.glob("*") if _plain_name(entry) == name]
    return next((entry for entry in matches + inside if entry.is_file()), None)


def _plain_name(path: Path) -> str:
    return path.name.lower().removesuffix(".gz").replace(".", "-")


def _read(file: PathLike, kind: str) -> Array:
    """The bytes of a file of images or of labels, with the samples along the last axis."""
    asked = user_path(file)
    if (path := located(asked)) is None:
        raise FileNotFoundError(
            f"There is no file {asked.name}, under any spelling of its name, in {asked.parent.resolve()}. "
            "Check the path, or let nn.mnist_files() fetch MNIST and give you its four paths."
        )
    with unpacked(path) as stream:
        magic = stream.read(4)
        _check_magic(magic, kind, path)
        sizes = stream.read(4 * magic[3])
        if len(sizes) < 4 * magic[3]:
            raise FileFormatError(f"{path} is truncated: it ends inside its header.", "Get a fresh copy.")
        shape = struct.unpack(f">{magic[3]}I", sizes)
        if math.prod(max(size, 1) for size in shape) > MAX_VALUES or 0 in shape[1:]:
            raise FileFormatError(
                f"{path} is damaged or too large: its header announces {dims(shape)} values, "
                f"and the limit is {MAX_VALUES:,}."
            )
        expected = math.prod(shape)
        content = stream.read(expected + 1)
    if len(content) != expected:
        fault = "is damaged: more" if len(content) > expected else f"is truncated: only {len(content):,} bytes"
        raise FileFormatError(
            f"{path} {fault} follow a header that announces {shape[0]:,} {kind} in {expected:,} bytes.",
            "Get a fresh copy.",
        )
    return np.moveaxis(np.frombuffer(content, np.uint8).reshape(shape), 0, -1)


def _check_magic(magic: bytes, kind: str, path: Path) -> None:
    other = "labels" if kind == "images" else "images"
    if magic == MAGIC[other]:
        raise FileFormatError(f"{path} holds {other}, not {kind}.", "Are the image file and label file swapped?")
    if len(magic) < 4:
        raise FileFormatError(f"{path} is empty or truncated.", "Get a fresh copy.")
    if magic[:2] == b"\0\0" and (dtype := OTHER_TYPES.get(magic[2])):
        raise FileFormatError(
            f"{path} is an IDX file of {np.dtype(dtype).name} values, which are unsupported: nnbox reads unsigned "
            "bytes.",
            f"Use np.fromfile(path, {dtype!r}, offset={4 + 4 * magic[3]}) for its values, unless it is gzipped.",
        )
    if magic != MAGIC[kind]:
        raise FileFormatError(
            f"{path} is not an IDX file of {kind}: it starts with {magic!r}, not {MAGIC[kind]!r}.",
            "Unpack a zip archive first, read a table with nn.readTable, or repeat a failed download.",
        )


def _encoded(values: Array, kind: str, path: PathLike) -> bytes:
    content = MAGIC[kind] + struct.pack(f">{values.ndim}I", *values.shape) + values.astype(np.uint8).tobytes()
    return gzip.compress(content, 6, mtime=0) if Path(path).suffix.lower() == ".gz" else content
