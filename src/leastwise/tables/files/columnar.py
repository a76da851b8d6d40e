"""Rows that are kept as columns, since making each `Row` costs more than reading it."""

from collections.abc import Container, Sequence
from itertools import compress
from typing import Any

from leastwise.tables.cells.numbers import Cell
from leastwise.tables.files.raw_rows import Row


class Columnar(Sequence[Row]):
    """Rows of one width."""

    def __init__(self, lines: list[int], columns: list[list[Cell]]) -> None:
        self.lines, self.columns = lines, columns

    def __len__(self) -> int:
        return len(self.lines)

    def __getitem__(self, index: Any) -> Any:
        kind = Columnar if isinstance(index, slice) else Row
        return kind(self.lines[index], [column[index] for column in self.columns])


def cells_at(rows: Sequence[Row], place: int) -> list[Cell]:
    """Return one column of rows that are all as wide."""
    if isinstance(rows, Columnar):
        return rows.columns[place]
    return [row.cells[place] for row in rows]


def without(rows: Sequence[Row], lines: Container[int]) -> Sequence[Row]:
    """Return the rows that do not start on these lines."""
    if not lines:
        return rows
    if not isinstance(rows, Columnar):
        return [row for row in rows if row.line not in lines]
    kept = [line not in lines for line in rows.lines]
    columns = [list(compress(column, kept)) for column in rows.columns]
    return Columnar(list(compress(rows.lines, kept)), columns)
