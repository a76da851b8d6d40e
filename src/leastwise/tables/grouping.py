"""Groups rows by the values of key columns, and joins batches end to end."""

from collections.abc import Iterable, Iterator, Sequence
from functools import reduce
from typing import Any

import numpy as np
from numpy.typing import NDArray

from leastwise.solve.grouped.keys import Grouping, number_values
from leastwise.solve.jit import Integers
from leastwise.tables.arrow_text import ArrowLabels
from leastwise.tables.table import Batch, Column, DeclaredOrder


def group_rows(keys: Batch) -> Grouping:
    """Group rows with equal keys, in ascending order; a missing key comes last."""
    return reduce(_crossed, map(_grouped, keys.columns.values()))


def find_keys(known: Batch, keys: Batch) -> Integers:
    """Return the row of each key among the `known` ones, which include them all."""
    if keys is known:
        return np.arange(known.length)
    grouping = group_rows(stack([known, keys]))
    return grouping.firsts[grouping.codes(slice(known.length, None))]


def absent(column: Column) -> NDArray[np.bool_] | None:
    """Return which rows are missing in any way, or None if none is."""
    missing = column.missing
    if column.values.dtype.kind in "fM":
        blank = np.isnan(column.values)
        missing = blank if missing is None else blank | missing
    return missing if missing is not None and missing.any() else None


def pick(batch: Batch, rows: NDArray[Any], names: Iterable[str] | None = None) -> Batch:
    """Return a copy of some rows, of all columns or the named ones."""
    chosen = batch.columns if names is None else names
    return Batch({n: batch.columns[n].take(rows) for n in chosen}, 0, len(rows))


def stack(batches: Sequence[Batch]) -> Batch:
    """Return these batches, one after the other, as one."""
    first, length = batches[0], sum(batch.length for batch in batches)
    if len(batches) == 1:
        return first
    columns = {n: _stacked([b.columns[n] for b in batches]) for n in first.columns}
    return Batch(columns, first.start, length)


def coalesced(batches: Iterable[Batch], rows: int) -> Iterator[Batch]:
    """Join consecutive batches until they have this many rows."""
    waiting, length = [], 0
    for batch in batches:
        waiting.append(batch)
        if (length := length + batch.length) >= rows:
            joined, waiting, length = stack(waiting), [], 0
            yield joined
    if waiting:
        yield stack(waiting)


def _grouped(column: Column) -> Grouping:
    values, labels, missing = column.values, column.labels, absent(column)
    if missing is not None:
        values = np.where(missing, values[np.argmin(missing)], values)
        if missing.all():
            return number_values(np.zeros(len(values), np.int64), 1)
    grouping = number_values(values, None if labels is None else len(labels))
    count = len(grouping.firsts)
    if labels is not None and not isinstance(labels, DeclaredOrder):
        groups = np.full(len(labels), -1)
        groups[values[grouping.firsts]] = np.arange(count)
        in_order = groups[_text_order(labels)]
        grouping = grouping.only(in_order[in_order >= 0])
    if missing is None:
        return grouping
    return _grouped(Column(np.where(missing, count, grouping.codes())))


def _text_order(labels: Sequence[str]) -> Any:
    if isinstance(labels, ArrowLabels):
        return labels.order()
    return sorted(range(len(labels)), key=labels.__getitem__)


def _crossed(outer: Grouping, inner: Grouping) -> Grouping:
    return _grouped(Column(outer.codes() * len(inner.firsts) + inner.codes()))


def _stacked(parts: list[Column]) -> Column:
    gaps = [absent(part) for part in parts]
    masks = [
        np.zeros(len(part.values), bool) if gap is None else gap
        for part, gap in zip(parts, gaps, strict=True)
    ]
    # A batch with no value in a column may have any type there.
    filled = [not mask.all() for mask in masks]
    model = parts[filled.index(True) if any(filled) else 0]
    index: dict[str, int] = {}
    pieces = []
    for (values, _, labels), has_values in zip(parts, filled, strict=True):
        if not has_values:
            values = np.zeros(len(values), model.values.dtype)
        elif labels is not None:
            places = [index.setdefault(label, len(index)) for label in labels]
            values = np.array(places, np.int32).take(values, mode="clip")
        pieces.append(values)
    missing = np.concatenate(masks) if any(gap is not None for gap in gaps) else None
    labels = None if model.labels is None else list(index)
    return Column(np.concatenate(pieces), missing, labels)
