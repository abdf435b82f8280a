"""Networks for time series. Delays are amounts, so MATLAB's 1:2 is [1, 2]."""

from typing import Any

from nnbox.api.loops import closeloop
from nnbox.api.network import Network
from nnbox.base.arguments import choice, given, refuse_set
from nnbox.base.errors import NNBoxError
from nnbox.model.compilation import check_wiring
from nnbox.model.structure import weights_of
from nnbox.presets.static import standard

_PLOTS = ("plotregression", "plotresponse", "ploterrcorr", "plotinerrcorr")


def _dynamic(name: str, hiddenSizes: Any, trainFcn: Any) -> Network:
    net = standard(name, hiddenSizes, trainFcn, _PLOTS)
    net.divideMode = "time"
    return net


def timedelaynet(inputDelays: Any = (1, 2), hiddenSizes: Any = 10, trainFcn: Any = "trainlm") -> Network:
    """A feed-forward network that sees the past values of its input.

    >>> nn.timedelaynet([0, 1, 2], 5).numInputDelays
    2
    """
    net = _dynamic("Time Delay Neural Network", hiddenSizes, trainFcn)
    net.inputWeights[0, 0].delays = given(inputDelays, (1, 2))
    return net


def distdelaynet(delays: Any = None, hiddenSizes: Any = 10, trainFcn: Any = "trainlm") -> Network:
    """A feed-forward network with delays in front of every layer. `delays` has one list for each layer ([1, 2]).

    >>> nn.distdelaynet([[0, 1], [0, 1, 2]], 5).layerWeights[1, 0].delays
    [0, 1, 2]
    """
    refuse_set(delays, "delays")
    net = _dynamic("Distributed Delay Neural Network", hiddenSizes, trainFcn)
    delay_each_layer(net, given(delays, [(1, 2)] * net.numLayers), "delays")
    return net


def delay_each_layer(net: Network, delays: Any, name: str) -> None:
    if not hasattr(delays, "__len__") or len(delays) != net.numLayers:
        raise NNBoxError(f"{name} needs one list for each of the {net.numLayers} layers, such as [[1, 2], [1, 2]].")
    for weight, each in zip(weights_of(net), delays, strict=True):
        weight.delays = each


def _fed_back(net: Network, feedbackDelays: Any, mode: Any) -> Network:
    """Let the last input repeat the target."""
    net.inputs[-1].name = net.output.name = "y"
    net.inputWeights[0, -1].delays = given(feedbackDelays, (1, 2))
    net.output.feedbackInput = net.numInputs - 1
    check_wiring(net)
    return closeloop(net) if choice(given(mode, "open"), "feedbackMode", ("open", "closed")) == "closed" else net


def narxnet(
    inputDelays: Any = (1, 2),
    feedbackDelays: Any = (1, 2),
    hiddenSizes: Any = 10,
    feedbackMode: str = "open",
    trainFcn: Any = "trainlm",
) -> Network:
    """A network that predicts a series y from its own past and from the past of an input x.

    In the open loop the true past of y is a second input. `closeloop` feeds the predictions back in its place.

    >>> [port.name for port in nn.narxnet([1, 2], [1, 2], 10).inputs]
    ['x', 'y']
    """
    net = _dynamic("NARX Neural Network", hiddenSizes, trainFcn)
    net.inputs[0].name, net.inputWeights[0, 0].delays = "x", given(inputDelays, (1, 2))
    net.numInputs = 2
    net.inputConnect[0, 1] = 1
    net.inputWeights[0, 1].learnFcn = "learngdm"
    return _fed_back(net, feedbackDelays, feedbackMode)


def narnet(
    feedbackDelays: Any = (1, 2), hiddenSizes: Any = 10, feedbackMode: str = "open", trainFcn: Any = "trainlm"
) -> Network:
    """A network that predicts a series from its own past alone.

    >>> nn.narnet([1, 2, 3], 10, "closed").numInputs
    0
    """
    return _fed_back(_dynamic("NAR Neural Network", hiddenSizes, trainFcn), feedbackDelays, feedbackMode)


def layrecnet(layerDelays: Any = (1, 2), hiddenSizes: Any = 10, trainFcn: Any = "trainlm") -> Network:
    """A network whose hidden layers each feed themselves through delays.

    >>> nn.layrecnet([1], 5).layerConnect
    [1 0; 1 0]
    """
    net = _dynamic("Layer Recurrent Neural Network", hiddenSizes, trainFcn)
    for i in range(net.numLayers - 1):
        net.layerConnect[i, i] = 1
        net.layerWeights[i, i].delays, net.layerWeights[i, i].learnFcn = given(layerDelays, (1, 2)), "learngdm"
    check_wiring(net)
    return net


def elmannet(layerDelays: Any = (1, 2), hiddenSizes: Any = 10, trainFcn: Any = "trainlm") -> Network:
    """A `layrecnet` whose gradient ignores the delayed paths, as Elman's did. `layrecnet` learns better.

    >>> nn.elmannet([1], 5).derivFcn
    'staticderiv'
    """
    net = layrecnet(layerDelays, hiddenSizes, trainFcn)
    net.name, net.derivFcn = "Elman Neural Network", "staticderiv"
    return net
