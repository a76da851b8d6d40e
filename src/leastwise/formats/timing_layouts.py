"""The two layouts of a timing table: sizes across the header, or down a column."""

import re
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from leastwise.errors import LeastwiseError, did_you_mean
from leastwise.formats.timing_cells import holds_counts, labels, numbers, sizes_in
from leastwise.formats.timing_columns import (
    cost_columns,
    counts_repeats,
    holds_units,
    names_series,
    repeat_stem,
    size_likeness,
)
from leastwise.sizes import Size, values_of, whole_size
from leastwise.tables.files import FileTable
from leastwise.tables.files.raw_rows import read_size
from leastwise.units import (
    SECONDS,
    known_unit,
    unit_in_name,
    without_unit,
)
from leastwise.wording import plural, quoted


class Point(NamedTuple):
    """One cell of costs, with the series and the size that it belongs to."""

    series: str
    size: float
    cost: float
    unit: str | None
    #: The name of the cost, which may say what it measures.
    quantity: str
    #: The sizes after the first, if there are several.
    held: tuple[float, ...] = ()


class NoTimings(LeastwiseError):
    """A table that holds something else, which may stand beside ones that do not."""


def header_sizes(table: FileTable) -> dict[str, float]:
    """Return the size that each column is named for; nothing if sizes run down."""
    found = {n: size for n in table.names if (size := _size_in_name(n)) is not None}
    sizes = dict(zip(found, values_of(list(found.values()))[0], strict=True))
    others = [name for name in table.names if name not in sizes]
    numeric = [name for name in others if table.kind(name) == "number"]
    is_across = (
        len(set(sizes.values())) > 1
        and not any(size_likeness(table, name) for name in numeric)
        and (len(numeric) < len(others) or not others)
        and (table.names[0] not in numeric or counts_repeats(table.names[0]))
    )
    return sizes if is_across else {}


def _size_in_name(name: str) -> Size | None:
    """Read `10,000`, `10k (ms)`, `64KB`, `time_1000` or `Time (n=1000)`."""
    inside = re.fullmatch(
        r"\D*?(?:\bn ?= ?(\d[\d.,^]*[kKM]?)|[ _](\d{2,}|\d+[kKM]))\)?", name
    )
    part = (inside[1] or inside[2]) if inside and not repeat_stem(name) else ""
    for text in filter(None, (name, without_unit(name), part)):
        if (size := whole_size(text)) and size.prefix:
            return size
        # A header is a cell too, and so may be 10.000 or `500 items`.
        if (count := read_size(text)) is not None:
            return Size(0, len(text), count, "", "")
    return None


def sizes_across(
    table: FileTable,
    sizes: dict[str, float],
    rows: list[str],
    keys: list[str],
    notes: list[str],
) -> Iterator[Point]:
    """Take each row as a series; `rows`, if any, names the ones that are wanted."""
    if not keys:
        # As few columns as tell the rows apart.
        for name in _descriptive(table, list(sizes)):
            told = len(set(labels(table, keys))) if keys else 0
            if table.kind(name) == "text" or keys:
                keys = (
                    [*keys, name]
                    if len(set(labels(table, [*keys, name]))) > told
                    else keys
                )
    series = labels(table, keys)
    wanted = {row.casefold() for row in rows}
    for row in rows:
        if row.casefold() not in map(str.casefold, series):
            raise LeastwiseError(
                f"{table.label} has sizes across its header, and no row {row!r}."
                f"{did_you_mean(row, series)} The rows are {quoted(series)}."
            )
    notes.append("Took the sizes from the header, and each row as a series.")
    _note_unused(table, [*sizes, *keys], notes)
    for name, size in sizes.items():
        cells = zip(series, numbers(table, name), _units(table, name), strict=True)
        for label, cost, unit in cells:
            if not wanted or label.casefold() in wanted:
                own = unit if name in table.units else unit_in_name(label) or unit
                yield Point(label or table.title or "cost", size, cost, own, label)


def sizes_down(
    table: FileTable,
    x: list[str],
    costs: list[str],
    keys: list[str],
    notes: list[str],
) -> Iterator[Point]:
    """Take each column of costs, for each value of the keys, as a series."""
    numeric = [
        n for n in table.names if table.kind(n) == "number" and n not in (*costs, *keys)
    ]
    size, *further = x or [_size_column(table, numeric, costs)]
    numeric = [name for name in numeric if name not in further]
    sizes = sizes_in(table, size, notes)
    held = list(
        zip(sizes, *(sizes_in(table, name, notes) for name in further), strict=True)
    )
    # Tables side by side repeat the column of sizes, each for the costs after it.
    again = [n for n in numeric if re.fullmatch(rf"{re.escape(size)}_\d+", n) and not x]
    costs = costs or cost_columns(
        table, [n for n in numeric if n not in (size, *again)]
    )
    if not costs:
        raise NoTimings(
            f"{table.label} has no column of costs beside the sizes in {size!r}: text "
            f"and rates are not costs. Its columns are {quoted(table.names)}. Check "
            "their cells, or choose with --y."
        )
    keys = keys or _keys(table, held, [size, *further, *again, *costs])
    series = labels(table, keys)
    notes.append(
        f"Took {quoted([size, *further], 'and')} as the "
        f"{plural(1 + len(further), 'size')} and {quoted(costs)} as the cost"
        + (f", with a series for each {quoted(keys)}." if keys else ".")
    )
    _note_unused(table, [size, *further, *again, *costs, *keys], notes)
    stems = {name: repeat_stem(name) or name for name in costs}
    for name in costs:
        own = "" if keys and len(set(stems.values())) == 1 else stems[name]
        before = [n for n in again if table.names.index(n) < table.names.index(name)]
        own_sizes = sizes_in(table, before[-1], []) if before else sizes
        cells = zip(
            series,
            own_sizes,
            numbers(table, name),
            _units(table, name),
            held,
            strict=True,
        )
        for label, n, cost, unit, point in cells:
            yield Point(
                ": ".join(filter(None, (label, own))) or name,
                n,
                cost,
                unit,
                name,
                point[1:],
            )


def _size_column(table: FileTable, numeric: list[str], costs: list[str]) -> str:
    likeness = {name: size_likeness(table, name) for name in numeric}
    if any(likeness.values()):
        return max(numeric, key=likeness.__getitem__)
    possible = [n for n in numeric if table.units.get(n) not in SECONDS]
    possible = [n for n in possible if not counts_repeats(n)] or possible
    whole = [n for n in possible if holds_counts(table, n)]
    if not whole and table.index:
        return table.index
    if not possible or len(numeric) + len(costs) < 2:
        raise NoTimings(
            f"{table.label} needs a column of sizes beside its costs. Its columns are "
            f"{quoted(table.names)}. Check their cells, or choose with --x and --y."
        )
    return (whole or possible)[0]


def _descriptive(table: FileTable, taken: list[str]) -> list[str]:
    """The columns that could tell series apart, text before numbers."""
    names = [
        name
        for name in table.names
        if name not in taken
        and not (counts_repeats(name) or holds_units(name) or table.is_empty(name))
        and table.kind(name) != "date"
    ]
    return sorted(names, key=lambda name: table.kind(name) != "text")


def _keys(
    table: FileTable, sizes: list[tuple[float, ...]], taken: list[str]
) -> list[str]:
    """Find the columns that split the rows into series of several sizes each."""
    keys: list[str] = []
    for name in _descriptive(table, taken):
        before = set(zip(labels(table, keys), sizes, strict=True))
        after = set(zip(labels(table, [*keys, name]), sizes, strict=True))
        lengths = Counter(label for label, _ in after).values()
        is_text = table.kind(name) == "text"
        # Rows of one size that a setting tells apart are not repeats of each other.
        # A measured number tells them apart too, but leaves most series one size.
        splits = len(after) > len(before) and (
            max(lengths) > 1 if is_text else min(lengths) > 1
        )
        if splits or (is_text and not keys and max(lengths) > 1 and names_series(name)):
            keys.append(name)
    return keys


def _units(table: FileTable, name: str) -> list[str | None]:
    """The unit of each row's cost: its column's, its row's, or that of the title."""
    corner = table.names[0] if table.kind(table.names[0]) == "text" else ""
    stated = (unit_in_name(text) for text in (corner, table.caption, table.title))
    shared = next((unit for unit in stated if unit in SECONDS), None)
    column = next(filter(holds_units, table.names), None)
    if column is None or name in table.units:
        return [table.units.get(name, shared)] * len(labels(table, []))
    return [known_unit(text) or text or shared for text in labels(table, [column])]


def _note_unused(table: FileTable, used: list[str], notes: list[str]) -> None:
    if unused := [n for n in table.names if n not in used and not holds_units(n)]:
        notes.append(f"Did not use {quoted(unused)}.")
