"""The `Autoencoder` class: a two-layer `Network` with MATLAB's names for its halves."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from nnbox.api.network import Network
from nnbox.base.arguments import Array, numeric
from nnbox.base.boundary import public
from nnbox.base.errors import NNBoxError, dims
from nnbox.base.params import Struct
from nnbox.data.cells import Cell
from nnbox.data.pixels import columns2images, images2columns
from nnbox.data.signals import read
from nnbox.functions.transfer import TRANSFER
from nnbox.model.document import restore_into, to_document
from nnbox.model.tables import inputs_for, like_table

if TYPE_CHECKING:
    from matplotlib.figure import Figure

Samples = ArrayLike | Cell | Sequence[Array]


def as_images(X: Samples) -> Array | None:
    """A cell, a list or a stack of images as rows x columns x N, or None for a matrix of samples."""
    if not isinstance(X, Cell | list | tuple):
        return np.asarray(X) if np.ndim(X) == 3 else None
    images = [numeric(image, "X") for image in X]
    if not images:
        raise NNBoxError("X is empty. Give at least one sample or image.")
    if images[0].ndim < 2:
        return None
    if len(shapes := {image.shape for image in images}) > 1:
        raise NNBoxError(f"The images must have one size, not {' and '.join(sorted(map(dims, shapes))[:3])}.")
    if images[0].ndim > 2:
        raise NNBoxError(
            f"The images must be grey, not {dims(images[0].shape)}. Give colour images as the columns of a matrix."
        )
    return np.stack(images, axis=-1)


class Autoencoder(Network):
    """What `trainAutoencoder` returns: a network whose layer 0 encodes and whose layer 1 decodes.

    >>> autoenc = nn.trainAutoencoder(nn.iris_dataset()[0], 2, MaxEpochs=5, ShowProgressWindow=False)
    >>> autoenc.HiddenSize, autoenc.EncoderWeights.shape, autoenc.DecoderTransferFunction
    (2, (2, 4), 'logsig')
    """

    _saved_class = "Autoencoder"

    @public
    def __init__(
        self, network: Network | None = None, image_shape: Sequence[int] | None = None, order: str = "F"
    ) -> None:
        """`image_shape` is that of the images that it was trained on, and `order` how they were unfolded."""
        super().__init__()
        if network is not None:
            restore_into(self, to_document(network.copy()))
        if image_shape is not None:
            self.userdata = {"imageShape": [int(size) for size in image_shape], "order": order}

    HiddenSize = property(lambda self: self.layers[0].size, doc="It stands for layers[0].size.")
    EncoderTransferFunction = property(lambda self: self.layers[0].transferFcn, doc="It follows layers[0].")
    DecoderTransferFunction = property(lambda self: self.layers[1].transferFcn, doc="It follows layers[1].")
    EncoderWeights = property(lambda self: self.IW[0, 0], doc="It stands for IW[0, 0].")
    EncoderBiases = property(lambda self: self.b[0], doc="It stands for b[0].")
    DecoderWeights = property(lambda self: self.LW[1, 0], doc="It stands for LW[1, 0].")
    DecoderBiases = property(lambda self: self.b[1], doc="It stands for b[1].")
    ScaleData = property(lambda self: "mapminmax" in self.input.processFcns, doc="It follows input.processFcns.")

    @property
    def TrainingParameters(self) -> Struct:
        """It follows performFcn, performParam, trainFcn and trainParam."""
        return Struct(
            LossFunction=self.performFcn,
            L2WeightRegularization=self.performParam.get("L2WeightRegularization"),
            SparsityRegularization=self.performParam.get("sparsityRegularization"),
            SparsityProportion=self.performParam.get("sparsity"),
            Algorithm=self.trainFcn,
            MaxEpochs=self.trainParam.get("epochs"),
        )

    def _image_layout(self) -> dict[str, Any]:
        """The shape and order of its images, as keywords for columns2images; empty where it was trained on columns."""
        notes = self.userdata if isinstance(self.userdata, dict) else {}
        return {"shape": notes["imageShape"], "order": notes["order"]} if "imageShape" in notes else {}

    def _columns(self, X: Samples) -> Array:
        images, layout = as_images(X), self._image_layout()
        if images is None and layout and list(np.shape(X)) == layout["shape"]:
            images = np.asarray(X)
        if images is not None:
            if layout and list(images.shape[:2]) != layout["shape"]:
                raise NNBoxError(
                    f"The images are {dims(images.shape[:2])}, but the autoencoder was trained on "
                    f"{dims(layout['shape'])}. Resize them with nn.imresize."
                )
            X = images2columns(images, layout.get("order", "C"))
        return read(inputs_for(self, X), "X", [self.input.size]).stacked()

    @public
    def encoder(self) -> Network:
        """The first half alone, as an ordinary network."""
        net = restore_into(Network(), to_document(self.copy()))
        net.numLayers, net.performFcn = 1, "mse"
        net.outputConnect[0] = 1
        return net

    @public
    def encode(self, X: Samples) -> Array:
        """The code of each sample or image, as a column."""
        return self.encoder()(self._columns(X))

    @public
    def decode(self, Z: ArrayLike) -> Any:
        """What each column of codes stands for: a matrix, or a Cell of images where it was trained on images."""
        codes, layer = read(Z, "Z", [self.HiddenSize]).stacked(), self.layers[1]
        transfer = TRANSFER[layer.transferFcn]
        with np.errstate(over="ignore"):
            a = transfer.run(self.DecoderWeights @ codes + self.DecoderBiases, **transfer.keywords(layer.transferParam))
        return self._as_trained_on(self.output.pipeline.reverse(a))

    @public
    def predict(self, X: Samples) -> Any:
        """Each sample or image after encoding and decoding, in the form that X has."""
        y, given, layout = self(self._columns(X)), as_images(X), self._image_layout()
        if given is None:
            return self._as_trained_on(y)[0] if list(np.shape(X)) == layout.get("shape") else like_table(self, X, y)
        images = columns2images(y, given.shape[:2], layout.get("order", "C"))
        if isinstance(X, Cell):
            return Cell.from_signals([images.transpose(0, 2, 1)])
        return list(np.moveaxis(images, -1, 0)) if isinstance(X, list | tuple) else images

    def _as_trained_on(self, y: Array) -> Any:
        if layout := self._image_layout():
            return Cell.from_signals([columns2images(y, **layout).transpose(0, 2, 1)])
        return y

    @public
    def plotWeights(self, **options: Any) -> "Figure":
        """Draw what each encoder neuron responds to."""
        from nnbox.plots.images import plotweightimages
        from nnbox.plots.weights import plotwb

        side = int(np.sqrt(self.input.size))
        if self._image_layout() or (side > 4 and side**2 == self.input.size):
            return plotweightimages(self, **self._image_layout() | options)
        return plotwb(self.encoder(), **options)
