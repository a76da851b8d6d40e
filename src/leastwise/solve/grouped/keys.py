"""Numbers the distinct values among integers, and sorts rows by those numbers."""

from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from leastwise.solve.jit import Integers, MachineKernel, NotCompiled, compiler
lazy from leastwise.solve.grouped.hashing import number_words

#: Integers that span at most this many values per row index a table directly.
SPAN_PER_ROW = 2


class Grouping(NamedTuple):
    """Row i is in group `lookup[values[i] - low]`, or in none if that is negative."""

    values: NDArray[Any]
    low: int
    lookup: Integers
    #: The first row of each group.
    firsts: Integers

    def codes(self, rows: slice | NDArray[Any] = slice(None)) -> Integers:
        """Return the group of each of these rows."""
        values = self.values[rows]
        return self.lookup.take(values - self.low if self.low else values)

    def only(self, groups: Integers) -> Grouping:
        """Return these groups alone, numbered in this order."""
        places = np.full(len(self.firsts) + 1, -1)
        places[groups] = np.arange(len(groups))
        return self._replace(lookup=places[self.lookup], firsts=self.firsts[groups])

    def runs(self) -> Integers | None:
        """Return where each group begins and ends, if rows come group after group."""
        values, firsts = self.values, self.firsts
        if not len(firsts) or firsts[0] or (firsts[1:] < firsts[:-1]).any():
            return None
        is_run = np.count_nonzero(values[1:] != values[:-1]) == len(firsts) - 1
        return np.append(firsts, len(values)) if is_run else None

    def sorted_rows(self) -> tuple[Integers, Integers]:
        """Return the rows group after group, and where each group's begin and end."""
        count = len(self.firsts)
        with suppress(NotCompiled):
            return _counting_sort(self.values, self.low, self.lookup, count)
        codes = self.codes()
        rows = np.flatnonzero(codes >= 0)
        order = rows[np.argsort(codes[rows], kind="stable")]
        return order, np.searchsorted(codes[order], np.arange(count + 1))


def number_values(values: NDArray[Any], span: int | None = None) -> Grouping:
    """Group equal values, in ascending order. `span` promises 0 <= value < span."""
    if compiler.on and len(values) and values.itemsize <= 8:
        with suppress(NotCompiled):
            return _by_lookup(values, span)
    _, firsts, codes = np.unique(values, return_index=True, return_inverse=True)
    return Grouping(codes, 0, np.arange(len(firsts)), firsts)


def _by_lookup(values: NDArray[Any], span: int | None) -> Grouping:
    words, low = _as_integers(values), 0
    if span is None:
        low, high = _extremes(words)
        span = high - low + 1
    if span > SPAN_PER_ROW * len(values) + 2**10:
        numbers, firsts = number_words(words.astype(np.int64, copy=False))
        grouping = Grouping(frozen(numbers), 0, np.arange(len(firsts)), firsts)
    else:
        grouping = Grouping(words, low, *_first_rows(words, low, span))
        if values.dtype.kind == "i":
            return grouping.only(grouping.lookup[grouping.lookup >= 0])
    return grouping.only(np.argsort(values[grouping.firsts]))


def _as_integers(values: NDArray[Any]) -> NDArray[Any]:
    """Return int32 or int64 values that are equal just where these are."""
    if values.dtype.kind == "f":
        # Adding zero gives -0.0 the bits of 0.0.
        values = np.add(values, 0.0, dtype=np.float64).view(np.int64)
    elif values.dtype != np.int32:
        values = values.astype(np.int64, copy=False)
    return frozen(np.require(values, requirements=["C", "A"]))


def frozen(values: NDArray[Any]) -> NDArray[Any]:
    """Return a read-only view: Numba would compile again for a writable one."""
    view = values.view()
    view.flags.writeable = False
    return view


@MachineKernel
def _extremes(values: NDArray[Any]) -> tuple[int, int]:
    low = high = values[0]
    for row in range(len(values)):
        low, high = min(low, values[row]), max(high, values[row])
    return low, high


@MachineKernel
def _first_rows(values: NDArray[Any], low: int, span: int) -> tuple[Integers, Integers]:
    lookup, firsts, found = np.full(span, -1), np.empty(span, np.int64), 0
    for row in range(len(values)):
        place = np.uint64(values[row] - low)
        if lookup[place] < 0:
            lookup[place], firsts[found] = found, row
            found += 1
            if found == span:
                break
    return lookup, firsts[:found]


@MachineKernel
def _counting_sort(
    values: NDArray[Any], low: int, lookup: Integers, count: int
) -> tuple[Integers, Integers]:
    ends = np.zeros(count + 2, np.int64)
    members, found = np.empty(len(values), np.int64), 0
    for row in range(len(values)):
        members[np.uint64(found)] = row
        found += lookup[np.uint64(values[row] - low)] >= 0
    for row in members[:found]:
        ends[np.uint64(lookup[np.uint64(values[np.uint64(row)] - low)] + 2)] += 1
    for group in range(count):
        ends[group + 2] += ends[group + 1]
    order = np.empty(found, np.int64)
    for row in members[:found]:
        after = np.uint64(lookup[np.uint64(values[np.uint64(row)] - low)] + 1)
        order[np.uint64(ends[after])] = row
        ends[after] += 1
    return order, ends[:-1]
