"""The columns of a timing table as plain lists of numbers and labels."""

import math
from itertools import pairwise

import numpy as np

from leastwise.errors import LeastwiseError
from leastwise.models.expression import Labels
from leastwise.sizes import values_of, whole_size
from leastwise.tables.files import FileTable


def numbers(table: FileTable, name: str) -> list[float]:
    """Return a column of sizes or costs, with nan where one is missing."""
    if table.kind(name) != "number" and not table.is_empty(name):
        raise LeastwiseError(
            f"Column {name!r} of {table.label} holds {table.kind(name)} such as "
            f"{next(filter(None, texts(table, name)))!r}, not numbers. Correct or "
            "empty those cells, or choose other columns with --x and --y."
        )
    found: list[float] = []
    for batch in table.batches([name]):
        values, missing, _ = batch.columns[name]
        found += np.where(
            False if missing is None else missing, np.nan, values
        ).tolist()
    for row, number in enumerate(found):
        if number < 0 or number == math.inf:
            raise LeastwiseError(
                f"{number:g} in column {name!r}, on {table.locate(row)}, cannot be a "
                "size or a cost. Correct that cell, or empty it."
            )
    return found


def holds_counts(table: FileTable, name: str) -> bool:
    """Whether every number in a column is whole."""
    columns = (batch.columns[name].values for batch in table.batches([name]))
    return not any((np.modf(values)[0] > 0).any() for values in columns)


def sizes_in(table: FileTable, name: str, notes: list[str]) -> list[float]:
    """Return a column of sizes, reading `64KB` and `1k` as in a header or a name."""
    found = numbers(table, name)
    cells = _cells(table, name) if name in table.names else []
    sizes = [whole_size(cell) for cell in cells if cell]
    # Commas are left to the table's own rule, since they may be decimal marks.
    plain = all(sizes) and not any("," in cell for cell in cells)
    if not plain or not any(size and size.prefix for size in sizes):
        return found
    values, assumed = values_of(list(filter(None, sizes)))
    notes += assumed
    rest = iter(values)
    return [next(rest) if cell else math.nan for cell in cells]


def texts(table: FileTable, name: str) -> list[str]:
    """Return any column as text, a number as `threads=4`, and a gap as nothing."""
    key = "" if table.kind(name) == "text" else f"{name}="
    return [cell and key + cell for cell in _cells(table, name)]


def _cells(table: FileTable, name: str) -> list[str]:
    """Return the cells as they are written, so that 1.1 and 1.10 stay apart."""
    found: list[str] = []
    for batch in table.batches([Labels(name)]):
        values, missing, words = batch.columns[Labels(name)]
        gaps = [False] * batch.length if missing is None else missing.tolist()
        found += [
            "" if gap or value != value else words[value] if words else str(value)
            for value, gap in zip(values.tolist(), gaps, strict=True)
        ]
    return found


def labels(table: FileTable, names: list[str]) -> list[str]:
    """Name the series of each row by these columns, as `quick, threads=4`."""
    if not names:
        return [""] * sum(batch.length for batch in table.batches([]))
    columns = [_filled_down(texts(table, name)) for name in names]
    return [", ".join(filter(None, parts)) for parts in zip(*columns, strict=True)]


def _filled_down(column: list[str]) -> list[str]:
    """Carry a name that is written once, or in merged cells, down to the next."""
    if not column[0] or any(a == b != "" for a, b in pairwise(column)):
        return column
    last = ""
    return [last := text or last for text in column]
