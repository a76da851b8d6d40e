"""Groups rows by the values of key columns, and joins batches end to end."""

from collections.abc import Iterable, Iterator, Sequence
from functools import reduce

import numpy as np

from leastwise.solve.grouped.keys import Grouping, number_values
from leastwise.solve.jit import Integers
from leastwise.tables.labels import label_order
from leastwise.tables.table import Batch, Column, DeclaredOrder, WrittenNumbers


def group_rows(keys: Batch) -> Grouping:
    """Group rows with equal keys, in ascending order; a missing key comes last."""
    return reduce(_crossed, map(_grouped, keys.columns.values()))


def find_keys(known: Batch, keys: Batch) -> Integers:
    """Return the row of each key among the `known` ones, which include them all."""
    if keys is known:
        return np.arange(known.length)
    grouping = group_rows(stack([known, keys]))
    return grouping.firsts[grouping.codes(slice(known.length, None))]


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
    values, labels, missing = column.values, column.labels, column.absent
    if missing is not None:
        values = np.where(missing, values[np.argmin(missing)], values)
        if missing.all():
            return number_values(np.zeros(len(values), np.int64), 1)
    grouping = number_values(values, None if labels is None else len(labels))
    count = len(grouping.firsts)
    if labels is not None and not isinstance(labels, DeclaredOrder):
        groups = np.full(len(labels), -1)
        groups[values[grouping.firsts]] = np.arange(count)
        in_order = groups[label_order(labels)]
        grouping = grouping.only(in_order[in_order >= 0])
    if missing is None:
        return grouping
    return _grouped(Column(np.where(missing, count, grouping.codes())))


def _crossed(outer: Grouping, inner: Grouping) -> Grouping:
    return _grouped(Column(outer.codes() * len(inner.firsts) + inner.codes()))


def _stacked(parts: list[Column]) -> Column:
    gaps = [part.absent for part in parts]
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
            # Only labels that occur are kept, so that a few rows stay small.
            used = np.flatnonzero(np.bincount(values, minlength=len(labels))).tolist()
            places = np.zeros(len(labels), np.int32)
            places[used] = [index.setdefault(labels[c], len(index)) for c in used]
            values = places.take(values, mode="clip")
        pieces.append(values)
    missing = np.concatenate(masks) if any(gap is not None for gap in gaps) else None
    kind = WrittenNumbers if isinstance(model.labels, WrittenNumbers) else list
    labels = None if model.labels is None else kind(index)
    return Column(np.concatenate(pieces), missing, labels)
