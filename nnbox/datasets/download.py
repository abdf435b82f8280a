"""Finding the files of full MNIST on this machine, and downloading those that are not there."""

import gzip
import hashlib
import io
import os
import sys
import warnings
from pathlib import Path

from nnbox.base.files import replacing, user_path
from nnbox.datasets.idx import located
from nnbox.datasets.unpacking import GZIP_ERRORS

with warnings.catch_warnings():
    warnings.filterwarnings("ignore", "IProgress not found")  # pooch's bar then falls back on text, which will do
    import pooch

MIRRORS = (
    "https://ossci-datasets.s3.amazonaws.com/mnist/",
    "https://storage.googleapis.com/cvdf-datasets/mnist/",
)
# Checksums of the unpacked content, since copies of the same data differ in their gzip time stamp.
SHA256 = {
    "train-images-idx3-ubyte": "ba891046e6505d7aadcbbe25680a0738ad16aec93bde7f9b65e87a2fc25776db",
    "train-labels-idx1-ubyte": "65a50cbbf4e906d70832878ad85ccda5333a97f0f4c3dd2ef09a8a9eef7101c5",
    "t10k-images-idx3-ubyte": "0fa7898d509279e482958e8ce81c8e77db3f2f8254e26661ceb7762c4d494ce7",
    "t10k-labels-idx1-ubyte": "ff7bcfd416de33731a308c3f266cc351222c34898ecbeaf847f06e48f7ec33f2",
}
SECONDS_TO_CONNECT, SECONDS_OF_SILENCE = 3, 15


def mnist_folder() -> Path:
    """The folder in which full MNIST is kept."""
    return user_path(os.environ.get("NNBOX_DATA") or pooch.os_cache("nnbox")) / "mnist"


def fetch_mnist(download: bool) -> list[Path]:
    """The paths of MNIST's four files, in the order of SHA256. Raises FileNotFoundError where they cannot be had."""
    folder = mnist_folder()
    found = {name: located(folder / name) for name in SHA256}
    try:
        return [path or _download(name, folder, download) for name, path in found.items()]
    except OSError as error:
        missing = "".join(f"\n  {MIRRORS[0]}{name}.gz" for name in SHA256 if not located(folder / name))
        raise FileNotFoundError(
            f"Full MNIST is not on this machine and was not downloaded: {error}.\n"
            f"Put these files in the folder {folder}:{missing}\n"
            "Or set NNBOX_DATA to the folder that holds your mnist folder. "
            "nn.digit_dataset() gives 5,000 digits with no download."
        ) from None


def _download(name: str, folder: Path, allowed: bool) -> Path:
    """Save one file from the first mirror that delivers it intact. An OSError says why that failed."""
    if not allowed:
        raise PermissionError("the call says download=False")
    if os.environ.get("NNBOX_OFFLINE", "") not in ("", "0"):
        raise PermissionError("NNBOX_OFFLINE is set")
    folder.mkdir(parents=True, exist_ok=True)
    path = folder / f"{name}.gz"
    downloader = pooch.HTTPDownloader(
        progressbar=sys.stderr is not None, timeout=(SECONDS_TO_CONNECT, SECONDS_OF_SILENCE)
    )
    failures = []
    with replacing(path) as file:
        for mirror in MIRRORS:
            print(f"Downloading {mirror}{path.name} to {folder}")
            packed = io.BytesIO()
            try:
                downloader(mirror + path.name, packed, None)
            except OSError as error:
                failures.append(f"{mirror} failed with {type(error).__name__}")
                continue
            if _checksum(packed) == SHA256[name]:
                file.write(packed.getvalue())
                return path
            failures.append(f"{mirror} sent a file with the wrong checksum")
        raise ConnectionError(", and ".join(failures))


def _checksum(packed: io.BytesIO) -> str | None:
    packed.seek(0)
    try:
        return hashlib.file_digest(gzip.GzipFile(fileobj=packed), "sha256").hexdigest()
    except GZIP_ERRORS:
        return None
