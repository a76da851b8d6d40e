"""A table of sizes and costs, in any usual layout, as one series per algorithm."""

import math
import os
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np

from leastwise.errors import LeastwiseError
from leastwise.formats.timing_columns import (
    cost_columns,
    counts_repeats,
    metric_of,
    names_series,
    repeat_stem,
    size_likeness,
)
from leastwise.measuring.measurements import Measurements
from leastwise.storage import PathLike
from leastwise.tables.cells.units import BYTES, SECONDS, unit_in_name
from leastwise.tables.columns import find_column, listed
from leastwise.tables.files import FileTable, Source, read_tables
from leastwise.tables.files.rows import read_size

Names = str | int | Sequence[str | int] | None


class Point(NamedTuple):
    """One cell of costs, with its column and the series and size it belongs to."""

    series: str
    size: float
    cost: float
    column: str


class NoTimings(LeastwiseError):
    """A table that holds something else, which may stand beside ones that do not."""


def read_timing_table(
    path: PathLike | Source,
    *,
    x: str | int | None = None,
    y: Names = None,
    by: Names = None,
    **reading: Any,
) -> list[Measurements]:
    """Read every series; `x` holds sizes, `y` costs, and `by` tells series apart."""
    tables = read_tables(path, **reading)
    found: list[tuple[str, list[Measurements]]] = []
    skipped: list[str] = []
    for number, table in enumerate(tables, start=1):
        title = table.title or f"table {number}"
        try:
            found.append((title, _series(table, x, y, by)))
        except NoTimings:
            if not found and table is tables[-1]:
                raise
            skipped.append(f"Skipped {title!r}, which has no sizes and costs.")
    return [
        replace(
            each,
            name=f"{title}: {each.name}" if len(found) > 1 else each.name,
            notes=(*each.notes, *skipped),
        )
        for title, series in found
        for each in series
    ]


def _series(
    table: FileTable, x: str | int | None, y: Names, by: Names
) -> list[Measurements]:
    costs, keys = _found(table, y), _found(table, by)
    across = [name for name in table.names if read_size(name) is not None]
    has_size_column = any(
        size_likeness(table, name) and table.kind(name) == "number"
        for name in table.names
        if name not in across
    )
    is_labelled = table.kind(table.names[0]) == "text" or len(across) == len(
        table.names
    )
    notes: list[str] = []
    if (
        x is None
        and not costs
        and len(across) > 1
        and is_labelled
        and not has_size_column
    ):
        points = list(_sizes_across(table, across, keys, notes))
    else:
        points = list(_sizes_down(table, x, costs, keys, notes))
    grouped: dict[str, list[Point]] = defaultdict(list)
    for point in points:
        grouped[point.series].append(point)
    kept = {
        name: [p for p in group if not math.isnan(p.size) and not math.isnan(p.cost)]
        for name, group in grouped.items()
    }
    if empty := [name for name, group in kept.items() if not group]:
        notes.append(f"Skipped {listed(empty)}, with no values.")
    if len(empty) == len(kept):
        raise NoTimings(
            f"{table.label} has no row with both a size and a cost. Add some."
        )
    units = _units(table, list(dict.fromkeys(point.column for point in points)))
    return [
        _measurements(name, group, units, len(grouped[name]), (*notes, *table.notes))
        for name, group in kept.items()
        if group
    ]


def _sizes_across(
    table: FileTable, across: list[str], keys: list[str], notes: list[str]
) -> Iterator[Point]:
    text = [n for n in table.names if n not in across and not counts_repeats(n)]
    if not keys:
        # As few columns as tell the rows apart.
        for name in text:
            known = len(set(_labels(table, keys)))
            is_label = table.kind(name) == "text"
            if is_label and (
                not keys or len(set(_labels(table, [*keys, name]))) > known
            ):
                keys = [*keys, name]
    labels = _labels(table, keys)
    notes.append("Took the sizes from the header, and each row as a series.")
    _note_unused(table, [*across, *keys], notes)
    for name in across:
        size = (read_size(name) or 0) * float(BYTES.get(unit_in_name(name) or "", 1))
        for label, cost in zip(labels, _numbers(table, name), strict=True):
            yield Point(label or _stem(table), size, cost, name)


def _sizes_down(
    table: FileTable,
    x: str | int | None,
    costs: list[str],
    keys: list[str],
    notes: list[str],
) -> Iterator[Point]:
    numeric = [
        name
        for name in table.names
        if table.kind(name) == "number" and name not in (*costs, *keys)
    ]
    size = _size_column(table, numeric) if x is None else find_column(table, x)
    sizes = _numbers(table, size)
    costs = costs or cost_columns(table, [name for name in numeric if name != size])
    if not costs:
        raise NoTimings(
            f"{table.label} has no column of costs beside the sizes in {size!r}. Its "
            f"columns are {listed(table.names)}; name the costs with --y."
        )
    keys = keys or _keys(table, sizes, [size, *costs])
    labels = _labels(table, keys)
    notes.append(
        f"Took {size!r} as the size and {listed(costs)} as the cost"
        + (f", with a series for each {listed(keys)}." if keys else ".")
    )
    _note_unused(table, [size, *costs, *keys], notes)
    stems = {name: repeat_stem(name) or name for name in costs}
    for name in costs:
        own = "" if keys and len(set(stems.values())) == 1 else stems[name]
        for label, n, cost in zip(labels, sizes, _numbers(table, name), strict=True):
            yield Point(": ".join(filter(None, (label, own))) or name, n, cost, name)


def _size_column(table: FileTable, numeric: list[str]) -> str:
    likeness = {name: size_likeness(table, name) for name in numeric}
    if any(likeness.values()):
        return max(numeric, key=likeness.__getitem__)
    possible = [
        name
        for name in numeric
        if table.units.get(name) not in SECONDS and not counts_repeats(name)
    ]
    whole = [n for n in possible if not any(v % 1 > 0 for v in _numbers(table, n))]
    if not whole and table.index:
        return table.index
    if len(numeric) < 2:
        raise NoTimings(
            f"{table.label} needs a column of sizes and one of costs, but has numbers "
            f"in {listed(numeric) or 'none'} of {listed(table.names)}. Check its cells."
        )
    return (whole or possible or numeric)[0]


def _keys(table: FileTable, sizes: list[float], taken: list[str]) -> list[str]:
    """Find the columns that split the rows into series of several sizes each."""
    keys: list[str] = []
    others = [n for n in table.names if n not in taken and not counts_repeats(n)]
    for name in sorted(others, key=lambda name: table.kind(name) != "text"):
        if table.kind(name) == "date" or table.is_empty(name):
            continue
        before = set(zip(_labels(table, keys), sizes, strict=True))
        after = set(zip(_labels(table, [*keys, name]), sizes, strict=True))
        counts = Counter(label for label, _ in after)
        # Rows of one size that a column tells apart are not repeats of each other.
        splits = len(after) > len(before) and 2 * len(counts) <= len(after)
        if table.kind(name) == "text":
            splits |= len(after) > len(before) and not keys and max(counts.values()) > 1
            splits |= not keys and min(counts.values()) > 1 and names_series(name)
        if splits:
            keys.append(name)
    return keys


def _found(table: FileTable, wanted: Names) -> list[str]:
    names = [wanted] if isinstance(wanted, str | int) else wanted or []
    return [find_column(table, name) for name in names]


def _note_unused(table: FileTable, used: list[str], notes: list[str]) -> None:
    if unused := [name for name in table.names if name not in used]:
        notes.append(f"Did not use {listed(unused)}.")


def _numbers(table: FileTable, name: str) -> list[float]:
    if table.kind(name) != "number" and not table.is_empty(name):
        raise LeastwiseError(
            f"Column {name!r} of {table.label} holds mostly {table.kind(name)}s, not "
            "numbers. Correct or empty those cells, or choose with --x and --y."
        )
    numbers: list[float] = []
    for batch in table.batches([name]):
        values, missing, _ = batch.columns[name]
        floats = values.astype(float)
        numbers += (
            floats if missing is None else np.where(missing, np.nan, floats)
        ).tolist()
    for row, number in enumerate(numbers):
        if number < 0 or number == math.inf:
            raise LeastwiseError(
                f"{number:g} in column {name!r}, on {table.locate(row)}, cannot be a "
                "size or a cost. Correct that cell, or empty it."
            )
    return numbers


def _labels(table: FileTable, names: list[str]) -> list[str]:
    """Name the series of each row, as `quick, threads=4`."""
    labels: list[str] = []
    for batch in table.batches(names):
        parts: list[list[str]] = [[] for _ in range(batch.length)]
        for name in names:
            values, missing, texts = batch.columns[name]
            for row, value in enumerate(values.tolist()):
                if value == value and (missing is None or not missing[row]):
                    parts[row].append(texts[value] if texts else f"{name}={value}")
        labels += map(", ".join, parts)
    return labels


def _stem(table: FileTable) -> str:
    return table.title or os.path.splitext(os.path.basename(table.label))[0]


def _units(table: FileTable, columns: list[str]) -> dict[str, str | None]:
    """Give each column its own unit, or else the one stated above the table."""
    corner = table.names[0] if table.kind(table.names[0]) == "text" else ""
    stated = (unit_in_name(text) for text in (corner, table.caption, table.title))
    shared = next((unit for unit in stated if unit in SECONDS), None)
    return {name: table.units.get(name, shared) for name in columns}


def _measurements(
    name: str,
    points: list[Point],
    units: dict[str, str | None],
    cells: int,
    notes: tuple[str, ...],
) -> Measurements:
    own = {units[point.column] for point in points}
    unit = next(iter(own))
    family = SECONDS if unit in SECONDS else BYTES if unit in BYTES else {}
    if len(own) > 1 and not own <= family.keys():
        raise LeastwiseError(
            f"The costs of {name!r} are not all in units of one kind. "
            "Give every column its unit."
        )
    repeats: dict[float, list[float]] = defaultdict(list)
    for point in points:
        factor = family.get(units[point.column] or "", 1)
        repeats[point.size].append(float(Fraction(str(point.cost)) * factor))
    if cells > len(points):
        notes = (
            *notes,
            f"Skipped {cells - len(points)} of {cells} cells of {name!r}: no value.",
        )
    metric = metric_of(points[0].column, unit)
    sizes = sorted(repeats)
    return Measurements(
        sizes=tuple(int(size) if size.is_integer() else size for size in sizes),
        values=tuple(tuple(repeats[size]) for size in sizes),
        metric=metric,
        unit="s"
        if unit in SECONDS
        else "bytes"
        if unit in BYTES
        else "steps"
        if metric == "steps"
        else None,
        name=name,
        notes=notes,
    )
