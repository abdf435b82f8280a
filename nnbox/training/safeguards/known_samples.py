"""Keeping the test set honest: a sample that the network has trained on is never tested."""

import math
from collections.abc import Collection, Mapping
from functools import cache, cached_property

import numpy as np

from nnbox.base.arguments import Array
from nnbox.base.errors import counted
from nnbox.base.params import assigned
from nnbox.data.columns import flat
from nnbox.functions.division import Division, dividetrain, set_sizes
from nnbox.model.memory import KnownSamples, memory_of, set_memory
from nnbox.model.properties import DIVIDE_MODES
from nnbox.model.structure import ports_of
from nnbox.model.subobjects.ports import Input, Port
from nnbox.training.division import TEST, TRAIN, VALIDATION, Extent, divide, divided_extent, divider_of
from nnbox.training.run import Run

FEWEST_TO_DIVIDE = 10  # of fewer, a single held-out sample would stop training at random
COMMON = 4  # values that occur this often are a common case, whose copies are different samples
_NEW = 3  # a sample that is in no set. The sets are in order of how much the network has seen of them.
_VALUES_AT_ONCE = 2**17


class Samples:
    """The items of a run that its divideMode counts, each known by a hash of all its rows."""

    def __init__(self, run: Run, extent: Extent) -> None:
        self._run, self._extent, self._count = run, extent, math.prod(extent)
        signals = zip(ports_of(run.net), run.x.arrays + run.t.arrays, strict=False)
        self._columns = {port: _column_hashes(flat(signal)).reshape(signal.shape[1:]) for port, signal in signals}
        self._hashes = {port: _item_hashes(columns, extent) for port, columns in self._columns.items()}

    def divide(self) -> tuple[str, Division]:
        """The network's own division, except that dividerand leaves known samples in their sets."""
        run, net = self._run, self._run.net
        is_random = divider_of(net) == "dividerand"
        if is_random and self._count < FEWEST_TO_DIVIDE and not assigned(net.divideParam):
            noun = {"sample": "sample", "time": "time step"}.get(net.divideMode, "item")
            run.report("few samples", f"With only {counted(self._count, noun)} to divide, all of them train.")
            return "dividetrain", dividetrain(self._count, run.stream)
        earlier = self._earlier_sets(may_guess=is_random)
        if is_random and (earlier != _NEW).any():
            return "dividerand", self._completed(earlier)
        name, division = divide(net, self._extent, run.stream)
        if overlap := int(np.sum(earlier[division.testInd] == TRAIN)):
            run.report(
                "test overlap",
                f"{name} tests {counted(overlap, 'sample')} that the network has trained on, so tperf flatters it.",
            )
        return name, division

    def _completed(self, sets: Array) -> Division:
        """Bring the sets to their sizes. Only a new sample can join the test set."""
        run, known = self._run, int(np.sum(sets != _NEW))
        _, validation, test = set_sizes(self._count, *run.net.divideParam.values())
        for which, size in (TEST, test), (VALIDATION, validation):
            members, new = np.flatnonzero(sets == which), np.flatnonzero(sets == _NEW)
            sets[members[size:]] = _NEW if which == TEST else TRAIN
            if len(members) < size and len(new):
                sets[new[run.stream.randperm(len(new))[: size - len(members)]]] = which
        sets[sets == _NEW] = TRAIN
        # A validation set that has been trained on is better than none. By hash, the same samples serve each time.
        by_hash = np.argsort(self._key(self._hashes), kind="stable")
        sets[by_hash[sets[by_hash] == TRAIN][: validation - np.count_nonzero(sets == VALIDATION)]] = VALIDATION
        division = Division(*(np.flatnonzero(sets == which) for which in (TRAIN, VALIDATION, TEST)))
        met = f"The network seems to know {counted(known, 'sample')} from earlier training"
        run.report("division kept", f"{met}, so none of those moves into the test set.")
        if test and not len(division.testInd):
            run.report("no test set", "No sample is known to be untrained, so the test set is empty until nn.init.")
        return division

    def remember(self, division: Division) -> None:
        """Add these samples to the network's memory."""
        sets = self._earlier_sets(may_guess=False)
        sets[division.testInd] = np.minimum(sets[division.testInd], TEST)
        sets[division.valInd] = VALIDATION
        sets[division.trainInd] = TRAIN
        others, hashes = [], dict(self._hashes)
        for group, theirs in memory_of(self._run.net):
            if not group.has_hashes or hashes.keys() - theirs.keys():
                others.append((group, theirs))
                continue
            # By default, numpy 2.0.0 may choose a table, which overflows on these integers.
            is_absent = ~np.isin(sum(theirs[port] for port in hashes), self._key(hashes), kind="sort")
            sets = np.concatenate([sets, group.sets[is_absent]])
            hashes = {port: np.concatenate([hashes[port], theirs[port][is_absent]]) for port in hashes}
        set_memory(self._run.net, [(KnownSamples(sets, self._count), hashes), *others])

    def _key(self, ports: Collection[Port]) -> Array:
        return sum((self._hashes[port] for port in ports), np.zeros(self._count, np.uint64))

    def _earlier_sets(self, may_guess: bool) -> Array:
        """The set that each sample was in. Where the parts of a joined network disagree, the most trained one."""
        sets = np.full(self._count, _NEW, np.int8)
        for group, found, under_other_modes in self._recollections:
            latest = group.sets[: group.latest]
            # As many samples as last time, and mostly unknown: probably the same ones, rescaled or with noise added.
            if may_guess and len(found) == len(latest) and TEST in latest and np.mean(found == _NEW) > 0.5:
                found = np.where(found == _NEW, latest, found)
            sets = np.minimum(sets, np.minimum(found, under_other_modes))
        return sets

    @cached_property
    def _recollections(self) -> list[tuple[KnownSamples, Array, Array]]:
        """Each group that the network remembers, with the samples' sets in it under this divideMode and others."""
        found = []
        for group, every in memory_of(self._run.net):
            hashes = {port: each for port, each in every.items() if port in self._hashes}
            found.append((group, self._recalled(group, hashes), self._under_other_modes(group, hashes)))
        return found

    def _under_other_modes(self, group: KnownSamples, hashes: Mapping[Port, Array]) -> Array:
        """For each item, the most trained set that any of its values was in under another divideMode."""
        t, (rows, steps, samples) = self._run.targets, self._extent
        extents = {divided_extent(mode, sum(map(len, t.arrays)), t.steps, t.samples) for mode in DIVIDE_MODES}
        sets = np.full((steps, samples, rows), _NEW, np.int8)  # in the order of the items
        then = np.sum(list(hashes.values()), axis=0)
        for other in extents - {self._extent} if hashes else ():
            now = np.sum([_item_hashes(self._columns[port], other) for port in hashes], axis=0)
            found = _looked_up(now, then, group.sets).reshape(*other[1:], other[0])
            undivided = tuple(axis for axis, count in enumerate(sets.shape) if count == 1)
            sets = np.minimum(sets, found.min(axis=undivided, keepdims=True))
        return sets.ravel()

    def _recalled(self, group: KnownSamples, hashes: Mapping[Port, Array]) -> Array:
        if group.fingerprints is not None:
            now, then = _format2_hashes(self._run, self._extent), group.fingerprints
        elif hashes:
            now, then = self._key(hashes), np.sum(list(hashes.values()), axis=0)
        elif group.has_hashes:  # a part in the middle of a stack may have met any sample
            return np.full(self._count, group.sets.min())
        else:  # format 1 knows samples by their places
            now, then = np.arange(self._count), np.arange(group.latest)
        # In the same order, equal samples are told apart.
        in_place = group.latest if np.array_equal(now[: group.latest], then[: group.latest]) else 0
        if in_place == len(now):
            return group.sets[:in_place]
        found, inputs = _looked_up(now, then, group.sets), [port for port in hashes if isinstance(port, Input)]
        if inputs:  # the k-th copy of a common case is the k-th again, as long as no copy is missing
            (ranks, copies), (old_ranks, old_copies) = _copies(now), _copies(then)
            by_rank = _looked_up(
                now + ranks, (then + old_ranks)[old_copies >= COMMON], group.sets[old_copies >= COMMON]
            )
            is_whole = _looked_up(now + copies, then + old_ranks, group.sets) == _NEW
            found = np.where((by_rank != _NEW) & is_whole, by_rank, found)
        found[:in_place] = group.sets[:in_place]
        # A sample with new targets is still known by its inputs, where no other sample has those.
        if inputs and (found == _NEW).any():
            then = np.sum([hashes[port] for port in inputs], axis=0)
            is_unique = _copies(then)[1] == 1
            found = np.where(
                found == _NEW, _looked_up(self._key(inputs), then[is_unique], group.sets[is_unique]), found
            )
        return found


def _looked_up(keys: Array, known: Array, sets: Array) -> Array:
    """The set of each key. Equal samples count as one, which has trained if any of them has."""
    unique, numbers = np.unique(np.concatenate([keys, known]), return_inverse=True)
    found = np.full(len(unique), _NEW, np.int8)
    np.minimum.at(found, numbers[len(keys) :], sets)
    return found[numbers[: len(keys)]]


def _copies(keys: Array) -> tuple[Array, Array]:
    """For each key, how many equal ones come before it, and how many there are."""
    _, numbers, counts = np.unique(keys, return_inverse=True, return_counts=True)
    ranks, repeated = np.zeros(len(keys), np.uint64), np.flatnonzero(counts[numbers] > 1)
    repeated = repeated[np.argsort(numbers[repeated], kind="stable")]
    ranks[repeated] = np.arange(len(repeated)) - np.searchsorted(numbers[repeated], numbers[repeated])
    return ranks, counts[numbers].astype(np.uint64)


@cache
def _multipliers(count: int) -> Array:
    """Odd numbers that look random, and are the same everywhere. Saved hashes depend on them."""
    return _mixed(np.arange(1, count + 1, dtype=np.uint64)) | np.uint64(1)


def _mixed(bits: Array) -> Array:
    """The finaliser of the SplitMix64 generator."""
    for shift, factor in (30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB):
        bits = (bits ^ bits >> np.uint64(shift)) * np.uint64(factor)
    return bits ^ bits >> np.uint64(31)


def _column_hashes(data: Array) -> Array:
    """Values are rounded to float32 first, so that a float32 copy of a sample has its hash."""
    if hasattr(data, "map_blocks"):  # a Dask array stays on its workers
        return np.asarray(data.rechunk({0: -1}).map_blocks(_column_hashes, drop_axis=0, dtype=np.uint64))  # type: ignore[attr-defined]
    hashes, width = np.zeros(data.shape[1], np.uint64), max(_VALUES_AT_ONCE // len(data), 1)
    for start in range(0, len(hashes), width):
        with np.errstate(all="ignore"):
            values = data[:, start : start + width].astype(np.float32) + np.float32(0)  # adding 0 turns -0 into 0
        hashes[start : start + width] = np.einsum("r,rc->c", _multipliers(len(data)), values.view(np.uint32))
    return _mixed(hashes)


def _item_hashes(hashes: Array, extent: Extent) -> Array:
    """From the hashes of a signal's columns, as steps x samples."""
    rows, *counts = extent
    for axis, count in enumerate(counts):
        if count < hashes.shape[axis]:  # an item that spans this axis, such as a whole series
            hashes = (hashes * np.expand_dims(_multipliers(hashes.shape[axis]), 1 - axis)).sum(axis, keepdims=True)
    # Counted from 1, a single value has another hash than its whole column.
    return (hashes.reshape(-1, 1) + np.arange(1, rows + 1, dtype=np.uint64) if rows > 1 else hashes).ravel()


def _format2_hashes(run: Run, extent: Extent) -> Array:
    """The hash that files of format 2 hold, of up to 32 rows of each signal."""
    mixed = np.zeros((run.targets.steps, run.targets.samples), np.uint64)
    for signal in run.x.arrays + run.targets.arrays:
        for row in np.asarray(signal[:: -(-len(signal) // 32)], float):
            mixed = (mixed ^ row.view(np.uint64)) * np.uint64(0x9E3779B97F4A7C15)
            mixed ^= mixed >> np.uint64(29)
    undivided = tuple(axis for axis, count in enumerate(extent[1:]) if count == 1)
    return (mixed.sum(axis=undivided).astype(np.uint32).reshape(-1, 1) + np.arange(extent[0], dtype=np.uint32)).ravel()
