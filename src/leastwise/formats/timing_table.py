"""A table of sizes and costs, in any usual layout, as one series per algorithm."""

import math
import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from fractions import Fraction
from typing import Any
from unicodedata import normalize

from leastwise.errors import LeastwiseError
from leastwise.formats.timing_columns import column_metric
from leastwise.formats.timing_layouts import (
    NoTimings,
    Point,
    header_sizes,
    sizes_across,
    sizes_down,
)
from leastwise.measuring.measurements import Measurements, Provenance
from leastwise.measuring.sweeps import along_first
from leastwise.sizes import plain
from leastwise.storage import PathLike
from leastwise.tables.columns import find_column
from leastwise.tables.files import FileTable, Source, read_tables
from leastwise.tables.labels import lookalikes
from leastwise.units import BYTES, SECONDS, scaled, without_unit
from leastwise.wording import quoted

Names = str | int | Sequence[str | int] | None


def read_timing_table(
    path: PathLike | Source,
    *,
    x: Names = None,
    y: Names = None,
    by: Names = None,
    **reading: Any,
) -> list[Measurements]:
    """Read every series; `x` holds sizes, `y` costs, and `by` tells series apart."""
    tables = read_tables(path, **{"suffix": "multiplier", **reading})
    found: list[tuple[str, list[Measurements]]] = []
    skipped: list[str] = []
    for number, table in enumerate(tables, start=1):
        title = table.title or f"table {number}"
        if sum(other.title == title for other in tables) > 1:
            title = f"{title} ({table.caption or number})"
        try:
            found.append(
                (title, _series(table, _several(x), _several(y), _several(by)))
            )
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


def _several(names: Names) -> Sequence[str | int]:
    return [names] if isinstance(names, str | int) else names or []


def _series(
    table: FileTable,
    x: Sequence[str | int],
    y: Sequence[str | int],
    by: Sequence[str | int],
) -> list[Measurements]:
    keys = [find_column(table, name) for name in by]
    notes: list[str] = []
    names = [find_column(table, name) for name in x]
    if not x and (sizes := header_sizes(table)):
        points = sizes_across(table, sizes, list(map(str, y)), keys, notes)
    else:
        costs = list(dict.fromkeys(find_column(table, name) for name in y))
        points = sizes_down(table, names, costs, keys, notes)
    grouped: dict[str, list[Point]] = defaultdict(list)
    for point in points:
        grouped[point.series].append(point)
    _join_misspelled(grouped, notes)
    notes += lookalikes(table.label, list(grouped))
    empty = [name for name, group in grouped.items() if not any(map(_is_whole, group))]
    if len(empty) == len(grouped):
        raise NoTimings(
            f"{table.label} has no row with both a size and a cost. Add some."
        )
    if empty:
        notes.append(f"Skipped {quoted(empty)}, with no values.")
    return [
        replace(
            _measurements(name, sweep, [*notes, *table.notes]),
            method=along_first(Provenance(), list(map(without_unit, names)), held),
        )
        for name, group in grouped.items()
        for held, sweep in _sweeps(group).items()
        if any(map(_is_whole, sweep))
    ]


def _sweeps(points: list[Point]) -> dict[tuple[float, ...], list[Point]]:
    """Part the points by their further sizes, if they have any."""
    sweeps = defaultdict(list)
    for point in points:
        sweeps[point.held].append(point)
    return sweeps


def _join_misspelled(grouped: dict[str, list[Point]], notes: list[str]) -> None:
    """Join `Merge.` to `merge`, unless a shared size shows them to be two series."""
    usual: dict[str, str] = {}
    for name in sorted(grouped, key=lambda name: -len(grouped[name])):
        folded = re.sub(r"[\s_]|\.(?!\d)", "", normalize("NFKC", name).casefold())
        other = usual.setdefault(folded, name)
        sizes = {point.size for point in grouped[name]}
        if other != name and sizes.isdisjoint(point.size for point in grouped[other]):
            grouped[other] += grouped.pop(name)
            notes.append(f"Took {name!r} to be {other!r}.")


def _is_whole(point: Point) -> bool:
    return not any(map(math.isnan, (point.size, point.cost, *point.held)))


def _measurements(name: str, cells: list[Point], notes: list[str]) -> Measurements:
    points = list(filter(_is_whole, cells))
    if gaps := len(cells) - len(points):
        notes.append(f"Skipped {gaps} of {len(cells)} cells, which have no value.")
    # A zero is the same in every unit, and is often written without one.
    units = {point.unit for point in points if point.cost} or {points[0].unit}
    unit = next(iter(units))
    family = SECONDS if unit in SECONDS else BYTES if unit in BYTES else {}
    if len(units) > 1 and not units <= family.keys():
        raise LeastwiseError(
            f"The costs of {name!r} are in units that do not convert: "
            f"{quoted(sorted(unit or 'none' for unit in units))}. Write them alike."
        )
    repeats: dict[float, list[float]] = defaultdict(list)
    for point in points:
        factor = family.get(point.unit or "", Fraction(1))
        repeats[point.size].append(scaled(point.cost, factor))
    metric = column_metric(points[0].quantity, unit)
    sizes = sorted(repeats)
    return Measurements(
        sizes=tuple(map(plain, sizes)),
        values=tuple(tuple(repeats[size]) for size in sizes),
        metric=metric.name,
        unit=metric.unit if family or metric.repeatable else None,
        name=name,
        notes=tuple(notes),
    )
