"""A look at the objective that `train` hands to a minimiser, through the public way of adding one."""

import nnbox as nn

_seen = {}


@nn.trainFunction
def trainprobe(problem, w):
    """Record the problem, and stop."""
    _seen.update(problem=problem, w=w)
    yield nn.Step(w, problem.value(w))


def objective_of(net, *data, **options):
    """The problem and the starting vector of free weights."""
    nn.Network._settings["trainFcn"].restore(net := net.copy(), "trainprobe")
    net.trainParam.update({"epochs": 0, "showWindow": False})
    net.train(*data, **options)
    return _seen["problem"], _seen["w"]
