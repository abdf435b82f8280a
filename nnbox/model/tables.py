"""Where tables meet a network: they become matrices by its columns' names, and its outputs become tables again."""

from collections.abc import Sequence
from itertools import accumulate, chain
from typing import Any, NamedTuple

import numpy as np

from nnbox.base.arguments import Array, omitted
from nnbox.data.cells import Cell
from nnbox.data.signals import Signals
from nnbox.data.tables import Columns, Table, describe, is_table, paired
from nnbox.model.properties import NetworkProperties
from nnbox.model.structure import inputs_of, outputs_of
from nnbox.model.subobjects.outputs import Output
from nnbox.model.subobjects.ports import Port


def columns_of(ports: Sequence[Port]) -> Columns | None:
    """The columns of these inputs or outputs together, if each has some."""
    known = [port.columns for port in ports if port.columns]
    return _together(known) if known and len(known) == len(ports) else None


def names_of(ports: Sequence[Port]) -> list[str] | None:
    """A name for each row of these inputs or outputs, if they have columns."""
    return columns.row_names if (columns := columns_of(ports)) else None


def _together(parts: Sequence[Columns]) -> Columns:
    names, levels = (tuple(chain(*each)) for each in zip(*((part.names, part.levels) for part in parts), strict=True))
    return Columns(names, levels, parts[0].is_target)


class Side(NamedTuple):
    """The data for the inputs or for the outputs, with no table left in it, and the columns that it came from."""

    data: Any
    columns: Columns | None = None


def side_for(ports: Sequence[Port], data: Any, anew: bool = False) -> Side:
    """Read any tables in the data by the ports' columns, or find their own columns if there are none or `anew`."""
    if isinstance(data, list | tuple) and not isinstance(data, Table) and len(data) == len(ports):
        if not any(map(is_table, data)):
            return Side(data)
        sides = [side_for([port], part, anew) for port, part in zip(ports, data, strict=True)]
        found = [side.columns for side in sides if side.columns]
        return Side([side.data for side in sides], _together(found) if len(found) == len(sides) else None)
    if not ports or not is_table(data):
        return Side(data.x if isinstance(data, Table) else data)
    columns = columns_of(ports)
    if fits_as_array(ports, data):
        return Side(data)
    if not columns or anew:
        is_target = isinstance(ports[0], Output)
        own = describe(data, is_target, _wants_classes(ports, data) if is_target else None)
        columns = columns if columns and _covers(columns, own) else own
    return Side(columns.encode(data), columns)


def fits_as_array(ports: Sequence[Port], table: Any) -> bool:
    """Whether a frame has the rows of a network that has no names, with one sample per column."""
    size = sum(port.size for port in ports)
    if isinstance(table, Table) or columns_of(ports) or len(table) != size or (table.ndim == 1 and size == 1):
        return False
    return all(dtype.kind in "biuf" for dtype in (table.dtypes if table.ndim == 2 else [table.dtype]))


def _wants_classes(outputs: Sequence[Any], table: Any) -> bool | None:
    """What the network tells of one target column of numbers: a classifier takes 0, 1, 2 for labels."""
    if isinstance(table, Table) or len(outputs) > 1 or table.size != len(table):
        return None
    cells, (output,) = table if table.ndim == 1 else table.iloc[:, 0], outputs
    if cells.dtype.kind not in "biuf":
        return None
    if output.size:
        return output.size > 1
    is_labels = not (cells % 1).any() and not cells.dropna().isin((0, 1)).all() if cells.dtype.kind != "b" else False
    return (is_labels and output.layer.transferFcn == "softmax") or None


def _covers(known: Columns, found: Columns) -> bool:
    levels = dict(zip(known.names, known.levels, strict=True))
    pairs = zip(found.names, found.levels, strict=True)
    return set(found.names) == set(levels) and all(set(own) <= set(levels[name]) for name, own in pairs)


def sides_for(
    net: NetworkProperties, x: Any, t: Any, anew: bool = False, wants_targets: bool = True
) -> tuple[Side, Side]:
    """The inputs and the targets. Where `t` is left out, a table gives the targets that it holds."""
    inputs, outputs = inputs_of(net), outputs_of(net)
    if omitted(t) and is_table(x):
        named = columns_of(outputs)
        if not wants_targets:
            return side_for(inputs, x, anew), Side(None)
        if named and not isinstance(x, Table) and x.ndim == 2 and set(named.names) <= set(x.columns):
            t = list(named.names)
    if columns_of(inputs) is None and _has_samples_in_columns(x, t):
        return Side(x), Side(t)
    rest, t = paired(x, t)
    return side_for(inputs, x if columns_of(inputs) and not anew else rest, anew), side_for(outputs, t, anew)


def _has_samples_in_columns(x: Any, t: Any) -> bool:
    """Whether a frame matches its targets only as an array does, as a table that was transposed would."""
    if not is_table(x) or isinstance(x, Table) or not getattr(t, "shape", ()):
        return False
    return x.ndim == 2 and 1 < x.shape[1] == t.shape[-1] and len(x) != (len(t) if is_table(t) else t.shape[-1])


def name_ports(ports: Sequence[Port], columns: Columns | None) -> None:
    """Share columns out among inputs or outputs, if their rows divide that way."""
    if not columns:
        return
    sizes = [port.size or (1 if len(ports) > 1 else columns.size) for port in ports]
    ends = [rows.stop for rows in columns.groups]
    if sum(sizes) == columns.size and set(accumulate(sizes)) <= set(ends):
        stops = [ends.index(end) + 1 for end in accumulate(sizes)]
        for port, start, stop in zip(ports, [0, *stops], stops, strict=False):
            port.columns = Columns(columns.names[start:stop], columns.levels[start:stop], columns.is_target)


def _are_arrays(x: Any, t: Any) -> bool:
    """Whether there is surely no table to read, which is all that most calls need to know."""
    return all(isinstance(each, Cell) or (isinstance(each, np.ndarray) and each.dtype.kind == "f") for each in (x, t))


def learn_columns(net: NetworkProperties, x: Any, t: Any, wants_targets: bool = True) -> tuple[Any, Any]:
    """Data to learn from, with no table left in it. A network that had no columns takes those of the tables."""
    if _are_arrays(x, t):
        return x, t
    sides = sides_for(net, x, t, wants_targets=wants_targets)
    for ports, side, given in zip((inputs_of(net), outputs_of(net)), sides, (x, t), strict=True):
        if side.columns and isinstance(side.data, list):
            for port, part in zip(ports, given, strict=True):
                name_ports([port], side_for([port], part).columns)
        elif not columns_of(ports):
            name_ports(ports, side.columns)
    return sides[0].data, sides[1].data


def inputs_for(net: NetworkProperties, x: Any) -> Any:
    return side_for(inputs_of(net), x).data


def arrays_for(net: NetworkProperties, x: Any, t: Any, wants_targets: bool = True) -> tuple[Any, Any]:
    if _are_arrays(x, t):
        return x, t
    inputs, targets = sides_for(net, x, t, wants_targets=wants_targets)
    return inputs.data, targets.data


def like_table(net: NetworkProperties, x: Any, y: Array) -> Any:
    """Outputs in the form of the table that the inputs were. A network with no names leaves them an array."""
    if not is_table(x) or not (inputs := columns_of(inputs_of(net))):
        return y
    names = ("y",) if len(y) == 1 else tuple(f"y{row}" for row in range(len(y)))
    outputs = columns_of(outputs_of(net)) or Columns.of_numbers(names, is_target=True)
    if isinstance(x, Table) or x.ndim == 2:
        return outputs.as_frame(y, x.index)
    if inputs.is_sample(x):
        return outputs.as_frame(y).iloc[0].rename(x.name)
    return outputs.as_frame(y, x.index).squeeze(axis=1)


def emptiest_column(net: NetworkProperties, x: Signals) -> str:
    """A sentence on the input column with most gaps, or "" where there is none."""
    if not (columns := columns_of(inputs_of(net))) or not (gaps := np.isnan(x.stacked())).any():
        return ""
    counts = [int(gaps[rows.start].sum()) for rows in columns.groups]
    return (
        f"The column {columns.names[np.argmax(counts)]!r} has {max(counts):,} gaps, and "
        f"{np.count_nonzero(~gaps.any(axis=0)):,} of {gaps.shape[1]:,} samples are left."
    )
