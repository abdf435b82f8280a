"""Layers: how many neurons there are, and what they compute."""

import math
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from nnbox.base.arguments import Array, Number, text, wholes
from nnbox.base.boundary import short_traceback
from nnbox.base.params import Params
from nnbox.functions.choices import INIT_LAYER
from nnbox.functions.netinput import NET_INPUT
from nnbox.functions.topology import DISTANCE, TOPOLOGY
from nnbox.functions.transfer import TRANSFER
from nnbox.model.base import FunctionSetting, ParamsSetting, Setting
from nnbox.model.parameter_types import TransferParam
from nnbox.model.subobjects.base import Subobject, checked_size, read_only


def _dimensions(value: Any, label: str) -> tuple[int, ...]:
    dimensions = wholes(value, label, most=32) or (0,)
    checked_size(math.prod(dimensions), f"The product of {label}")
    return dimensions


class Layer(Subobject):
    """`net.layers[i]`: a layer's size and the functions that it computes."""

    _title = "Neural Network Layer"
    _shown = (
        *("name", "dimensions", "distanceFcn", "distanceParam", "distances", "initFcn", "netInputFcn", "netInputParam"),
        *("positions", "range", "size", "topologyFcn", "transferFcn", "transferParam", "partName", "userdata"),
    )
    # patternnet's output layer is softmax for several classes and logsig for one, until the user chooses.
    _follows_classes = False

    name = Setting[str, str]("Layer", text)
    partName = Setting[str, str]("", text)  # in a joined network, the name of the network that it came from
    dimensions = Setting[list[int], ArrayLike]((0,), _dimensions)
    distanceFcn = FunctionSetting(DISTANCE)
    distanceParam = ParamsSetting[Params]()
    initFcn = FunctionSetting(INIT_LAYER, "initwb")
    netInputFcn = FunctionSetting(NET_INPUT, "netsum", optional=False)
    netInputParam = ParamsSetting[Params]()
    topologyFcn = FunctionSetting(TOPOLOGY)
    transferFcn = FunctionSetting(TRANSFER, "purelin", optional=False)
    transferParam = ParamsSetting[TransferParam]()

    if not TYPE_CHECKING:

        @short_traceback
        def __setattr__(self, name: str, value: Any) -> None:
            super().__setattr__(name, value)
            if name.lower() == "transferfcn":
                self._follows_classes = False

    @property
    def follows_classes(self) -> bool:
        """Whether configuring chooses between softmax and logsig, by the targets."""
        return self._follows_classes

    @follows_classes.setter
    def follows_classes(self, value: bool) -> None:
        self._follows_classes = value

    @property
    def size(self) -> int:
        """The number of neurons."""
        return math.prod(vars(self)["dimensions"])

    @size.setter
    def size(self, value: Number) -> None:
        self._resize(checked_size(value, f"{self._path}.size"))

    def _resize(self, size: int) -> None:
        vars(self)["dimensions"] = (size,)

    @property
    def range(self) -> Array:
        """It follows transferFcn: the smallest and largest activation of each neuron."""
        low, high = TRANSFER[self.transferFcn].range
        if self.transferFcn == "elu":
            low *= self.transferParam.alpha
        return read_only(np.tile([low, high], (self.size, 1)))

    @property
    def positions(self) -> Array:
        """It follows dimensions and topologyFcn: where each neuron sits."""
        return TOPOLOGY[self.topologyFcn].run(self.dimensions) if self.topologyFcn else np.zeros((0, 0))

    @property
    def distances(self) -> Array:
        """It follows positions and distanceFcn: the distance between each two neurons."""
        known = self.distanceFcn and self.topologyFcn
        return DISTANCE[self.distanceFcn].run(self.positions) if known else np.zeros((0, 0))

    @property
    def label(self) -> str:
        """How messages name the layer: by its index, and by its name where it was given one."""
        return f"layers[{self.index}]" if self.name == "Layer" else f"layers[{self.index}] ({self.name!r})"
