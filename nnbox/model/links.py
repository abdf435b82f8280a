"""What plain wires and ties join: sizes that follow each other, and inputs that share their processing."""

from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Any, NamedTuple

from nnbox.base.errors import NNBoxError, dims
from nnbox.model.structure import inputs_of, layers_of, weights_and_biases

if TYPE_CHECKING:
    from nnbox.model.properties import NetworkProperties
    from nnbox.model.subobjects.ports import Input
    from nnbox.model.subobjects.weights import WeightOrBias


class Dimension(NamedTuple):
    """The rows or the columns of a matrix: `taps` times the size of a layer or an input, plus `extra`."""

    owner: Any
    taps: int = 1
    extra: int = 0

    @property
    def size(self) -> int:
        return _size_of(self.owner) and _size_of(self.owner) * self.taps + self.extra


def _size_of(owner: Any) -> int:
    return owner.processedSize if owner.key.cell == "inputs" else owner.size


def _dimensions(part: Any) -> list[Dimension]:
    """What decides the rows and the columns of a weight or bias, as far as sizes do."""
    if part.key.cell == "biases":
        return [Dimension(part.layer)]
    return [Dimension(part.layer), Dimension(part.source, len(part.delays))]


def equal_dimensions(net: "NetworkProperties") -> Iterator[tuple[Any, Dimension, Dimension]]:
    """Each weight or bias that needs two dimensions to be equal, then those two. The second follows the first."""
    for part in list[Any](weights_and_biases(net)):
        if (lost := _rows_lost(part)) is not None:
            rows, columns = _dimensions(part)
            yield part, columns, rows._replace(extra=lost)
        elif part.tie and _rows_lost(part.tie.source) is None and "convwf" not in _functions(part, part.tie.source):
            theirs = _dimensions(part.tie.source)[:: -1 if part.tie.transposed else 1]
            yield from ((part, *pair) for pair in zip(theirs, _dimensions(part), strict=False))


def _functions(*parts: Any) -> list[str]:
    return [part._function for part in parts]


def _rows_lost(part: Any) -> int | None:
    return None if part.key.cell == "biases" else part.rows_lost


def spread_sizes(net: "NetworkProperties") -> None:
    """After an edit: let each size that has changed bring along those that must equal it."""
    owners: list[Any] = [*inputs_of(net), *layers_of(net)]
    changed = {each for each in owners if each._last_size not in (None, _size_of(each))}
    pairs = list(equal_dimensions(net))
    while any([_make_equal(*each, changed) for each in pairs]):  # noqa: C419  (every pair gets its turn)
        pass
    for each in owners:
        each._last_size = _size_of(each)


def _make_equal(part: Any, leader: Dimension, follower: Dimension, changed: set[Any]) -> bool:
    """Resize one of the two, and say whether that was done."""
    if leader.size == follower.size:
        return False
    if follower.owner in changed or not (leader.owner in changed or leader.size):
        leader, follower = follower, leader
    is_wire = _functions(part) != ["scalprod"] and _rows_lost(part) is not None
    may_change = follower.owner not in changed and (leader.owner in changed or is_wire or not follower.size)
    size, rest = divmod(leader.size - follower.extra, follower.taps) if leader.size else (0, 0)
    if may_change and not rest and (size > 0 or not leader.size):
        if follower.owner.key.cell == "inputs":
            follower.owner._forget()
        follower.owner._resize(size)
        changed.add(follower.owner)
        return True
    if _functions(part) == ["scalprod"] or not (leader.size and follower.size):  # it is refused when the network runs
        return False
    if is_wire:
        cause = f"{part.path} gives {part.width - (_rows_lost(part) or 0)} values to a layer of {part.layer.size}."
    else:
        cause = f"{part.path} is {dims(part.shape)}, but is tied to a {dims(part.tie.source.shape)} matrix."
    raise NNBoxError(cause, "Make the sizes agree. For a transposed tie, write .T after the source.", "sizes differ")


def mend_ties(net: "NetworkProperties") -> None:
    """Where the source of a tie has been disconnected, the first of its followers takes over its values."""
    for part in weights_and_biases(net):
        if part.tie and net._parts.get(part.tie.source.key) is not part.tie.source:
            others = [each for each in followers_of(net, part.tie.source) if each is not part]
            flips = [each.tie is not None and each.tie.transposed != part.tie.transposed for each in others]
            part._untie()
            for each, is_flipped in zip(others, flips, strict=True):
                each._tie = part.T._replace(transposed=is_flipped)


def followers_of(net: "NetworkProperties", source: "WeightOrBias") -> list["WeightOrBias"]:
    return [part for part in weights_and_biases(net) if part.tie and part.tie.source is source]


def inputs_sharing(net: "NetworkProperties", port: "Input") -> list["Input"]:
    """An input, then the others that weights tied to its own read. They all have one processing."""
    found = [port]
    if not net._has_links:
        return found
    parts: list[Any] = [part for part in weights_and_biases(net) if part.key.cell == "inputWeights" and part.tie]
    pairs = [{part.source, part.tie.source.source} for part in parts if _reads_alike(part)]
    for each in found:  # which grows
        found += sorted({other for pair in pairs if each in pair for other in pair} - {*found}, key=lambda p: p.index)
    return found


def _reads_alike(part: Any) -> bool:
    source, transposed = part.tie
    is_matrix = _rows_lost(part) is None
    return source.key.cell == "inputWeights" and is_matrix and not transposed and len(source.delays) == len(part.delays)


def redirect_ties(copies: Mapping[Any, Any]) -> None:
    """Tie the copies of sub-objects to each other, as their originals are."""
    for twin in copies.values():
        if tie := vars(twin).get("_tie"):
            twin._tie = tie._replace(source=copies[tie.source])
