"""`genFunction`: a network as source code, in the language that the file's ending names."""

import importlib.util
from contextlib import ExitStack
from pathlib import Path
from typing import Any, Literal

import numpy as np

from nnbox.api.network import Network, Options
from nnbox.base.errors import NNBoxError, UnknownNameError, warn
from nnbox.base.files import PathLike, replacing, user_path
from nnbox.export.c import c_files
from nnbox.export.matlab import matlab_function
from nnbox.export.python import python_module
from nnbox.model.properties import network_of


def genFunction(
    net: Network,
    path: PathLike = "neural_function.py",
    *,
    precision: Literal["double", "single"] = "double",
    **options: Any,
) -> None:
    """Write the network, with its processing, as a function that runs without nnbox and is named as the file.

    - `name.py` needs only numpy. `name(x)` gives what `sim` gives. With delays it is
      `name(x, xi=None, ai=None, *, states=False)`, and a sequence is an array (rows, time steps, series) or a Cell.
    - `name.c` comes with `name.h`, and is C99 that needs only math.h: `name(x, y)` for one sample. With delays it is
      `name(x, y, &state)`, after `name_init(&state, xi, ai)`. `precision="single"` makes it float throughout.
    - `name.m` is for MATLAB, Octave and Simulink: `y = name(x)`, or with delays `[y, xf, af] = name(x, xi, ai)`.

    >>> x, t = nn.simplefit_dataset()
    >>> net = nn.configure(nn.fitnet(3), x, t)
    >>> nn.genFunction(net, "curve.py")
    >>> import runpy
    >>> np.allclose(runpy.run_path("curve.py")["curve"](x), net(x))
    True
    >>> nn.genFunction(net, "curve.c", precision="single")
    """
    for option in options:
        if option.lower() not in ("matrixonly", "showlinks"):
            raise UnknownNameError(f"genFunction has no option {option!r}.")
        warn(f"{option} has no effect: the generated function always takes matrices.")
    net, file, dtype = network_of(net), Path(path), Options(precision).dtype
    name, ending = file.stem, file.suffix or ".py"
    if ending not in (".py", ".c", ".m"):
        raise NNBoxError(
            f"genFunction chooses the language by the ending, so {file.name!r} must end in .py, .c or .m. "
            "For an ONNX model, use nn.exportONNX."
        )
    if dtype == np.float32 and ending != ".c":
        raise NNBoxError(f'precision="single" is for C, and a {ending} file computes in double. Leave it out.')
    if ending == ".c":
        texts = dict(zip((".c", ".h"), c_files(net, name, dtype), strict=True))
    else:
        texts = {ending: python_module(net, name) if ending == ".py" else matlab_function(net, name)}
    with ExitStack() as stack:  # a source and its header are replaced together
        for suffix, text in texts.items():
            stack.enter_context(replacing(file.with_suffix(suffix))).write(text.encode())
    if ending == ".py":  # Python would take an older module of the same length, from the same second, for this one
        Path(importlib.util.cache_from_source(str(user_path(file.with_suffix(".py"))))).unlink(missing_ok=True)
