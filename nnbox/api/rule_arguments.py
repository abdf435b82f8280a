"""Reading the arguments of a learning rule that is called by hand."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from nnbox.base.arguments import Array, given, is_flat, is_flat_array, matrix, omitted, oriented, two_readings, whole
from nnbox.base.errors import NNBoxError, dims
from nnbox.base.stream import stream_for
from nnbox.functions.learning import RuleInputs


def _input_and_error(P: Any, E: Any, W: Any) -> tuple[Array, Array]:
    """A flat P or E is one sample, unless the other, or the shape of W, shows that it runs along the samples."""
    if not (is_flat(P) and is_flat(E)):
        is_one_sample = matrix(E if is_flat(P) else P, "P and E").shape[1] == 1
    elif len(P) != len(E):
        is_one_sample = True
    elif not omitted(W):
        is_one_sample = np.size(W) > 1
    elif is_flat_array(P) or is_flat_array(E):
        raise two_readings("Each of P and E")
    else:
        is_one_sample = False
    return oriented(P, "P", is_one_sample), oriented(E, "E", is_one_sample)


RULE_ARGUMENTS = "W", "P", "Z", "N", "A", "T", "E", "gW", "gA", "D", "LP", "LS"


def rule_inputs(reads: tuple[str, ...], values: dict[str, Any]) -> RuleInputs:
    W, LS = given(values.get("W"), []), given(values.get("LS"), 0)
    if "gW" in reads:
        gW = oriented(values["gW"], "gW", np.shape(W)[1] == 1 if np.ndim(W) == 2 else is_flat_array(values["gW"]))
        return RuleInputs(gW=gW, previous=oriented(LS, "LS", gW.shape[1] == 1))
    if "E" in reads:
        found = dict(zip("PE", _input_and_error(values["P"], values["E"], W), strict=True))
    else:  # a flat vector is one sample, or the bias
        found = {key: oriented(values[key], key, key != "W" or "P" not in reads) for key in reads}
    by_sample = {key: found[key] for key in ("P", "N", "A", "E", "gA") if key in found}
    sizes = {len(value) for key, value in found.items() if key != "P"}
    fits = "W" not in found or "P" not in found or found["W"].shape[1] == len(found["P"])
    if len({value.shape[1] for value in by_sample.values()}) > 1 or len(sizes) > 1 or not fits:
        shapes = ", ".join(f"{key} is {dims(value.shape)}" for key, value in found.items())
        raise NNBoxError(f"These need a column for each sample, and all but P a row for each neuron: {shapes}.")
    step = whole(LS.get("step", 0) if isinstance(LS, Mapping) else LS, "LS") if "D" in reads else 0
    return RuleInputs(**found, step=step, stream=stream_for(None))
