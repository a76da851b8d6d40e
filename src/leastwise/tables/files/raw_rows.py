"""Rows of raw cells, and the signs by which a person tells what each row is."""

import re
from collections.abc import Sequence
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

from leastwise.sizes import whole_size
from leastwise.tables.cells.dates import read_moments
from leastwise.tables.cells.numbers import SIZE_WORD, Cell, is_missing, read_quantity

_DECORATION = re.compile(r"(?=.*(?:[=_─━═]{2}|-{4}))[\s=_+|:─━═┼-]*+|\s*+|```.*")
_SPREADSHEET_ERROR = re.compile(r"#(?:N/A|[A-Z/0]{3,12}[!?])")
_CORNER = re.compile(
    rf"|{SIZE_WORD}s?|(?:.*\W)?(?:algo|name|method|function|impl|benchmark|sort\b).*"
    r"|(?:test|case|program|variant|library|language|approach|elements|time)s?\b.*"
    r"|.*[/\\] ?(?:n|size)|nome|nombre|m[eé]todo",
    re.IGNORECASE,
)


class Row(NamedTuple):
    """The cells of a row, and the line on which it starts, counted from 1."""

    line: int
    cells: list[Cell]

    @property
    def filled(self) -> list[Cell]:
        return [cell for cell in self.cells if cell != ""]

    @property
    def text(self) -> str:
        return " ".join(map(str, self.filled))

    @property
    def is_decoration(self) -> bool:
        """Whether the row is empty, a rule or a code fence."""
        first = self.cells[0] if self.cells else ""
        if not isinstance(first, str) or first[-1:].isdigit():
            return False
        text = self.text
        is_rule = text.count("-") >= 3 * len(self.filled) and not text.strip("-: ")
        return is_rule or _DECORATION.fullmatch(text) is not None

    @property
    def is_hashed(self) -> bool:
        """Whether the row begins as a comment does."""
        first = self.cells[0] if self.cells else ""
        return (
            isinstance(first, str)
            and first.startswith("#")
            and not _SPREADSHEET_ERROR.fullmatch(first)
        )

    @property
    def has_values(self) -> bool:
        return any(map(is_value, reversed(self.cells)))

    @property
    def is_labelled(self) -> bool:
        """Whether the row begins with words."""
        return is_words(next(iter(self.filled), ""))


@lru_cache(maxsize=2**15, typed=True)
def is_value(cell: Cell) -> bool:
    """Whether the cell is a number or a date."""
    return read_quantity(cell) is not None or bool(read_moments(cell))


def is_words(cell: Cell) -> bool:
    """Whether the cell holds something, and that is no number or date."""
    return cell != "" and not is_value(cell) and not is_missing(cell)


def read_size(cell: Cell) -> int | None:
    """Read a cell that must be a count, which settles what `10,000` means."""
    if isinstance(cell, str) and (size := whole_size(cell)) and size.byte:
        return int(size.value(1024))
    quantity = read_quantity(cell, any_unit=True)
    if quantity is None or quantity.unit == "%":
        return None
    readings = (quantity.with_point, quantity.with_comma)
    whole = [r for r in readings if r is not None and 0 <= r < 2**63 and r % 1 == 0]
    return int(max(whole)) if whole else None


def heads(row: Row, below: Row) -> bool:
    """Whether `row` names the columns of `below`, which holds values."""
    has_corner = row.cells[0] == "" and len(row.cells) == len(below.cells) == 2
    if len(row.filled) + has_corner < min(2, len(below.filled)):
        return False
    # pandas numbers the columns of a frame that has no names.
    if len(row.cells) > 2 and list(map(str, row.cells)) == list(
        map(str, range(len(row.cells)))
    ):
        return all(read_size(cell) is None for cell in below.cells[1:])
    if not row.has_values:
        return any(map(is_words, row.cells))
    # A name that begins with a digit, above a number, is more likely a slip: `6.O`.
    named = [
        (is_words(cell) and not re.match(r"[#<>~≈]|\W*\d", str(cell)))
        or (_names_size(cell) and not _names_size(value))
        for cell, value in zip(row.cells, below.cells, strict=False)
        if is_value(value)
    ]
    return 2 * sum(named) > len(named) or _has_sizes_across(row, below, any(named))


def _names_size(cell: Cell) -> bool:
    return re.match(rf"{SIZE_WORD}[ =:_]*\d", str(cell), re.IGNORECASE) is not None


def _has_sizes_across(row: Row, below: Row, has_names: bool) -> bool:
    if is_value(row.cells[0]) or row.cells[0] == below.cells[0] != "":
        return False
    values = [cell for cell in row.cells if is_value(cell)]
    sizes = [size for size in map(read_size, values) if size is not None]
    if len(sizes) < max(2, len(values)) or any(a >= b for a, b in pairwise(sizes)):
        return False
    if has_names or any(map(_names_size, values)):
        return True
    if row.cells[0] == "":
        return sizes[0] == 0 or below.is_labelled or _is_progression(sizes)
    years = range(1800, 2101)
    if all(size in years for size in sizes):
        return not any(
            read_size(cell) in years for cell in below.cells if read_size(cell)
        )
    is_round = len(sizes) > 2 and all(size % 10 == 0 for size in sizes)
    is_unlike = any(is_value(c) and read_size(c) is None for c in below.cells)
    is_steep = sizes[0] >= 8 and sizes[-1] >= 4 * sizes[0]
    return bool(_CORNER.fullmatch(str(row.cells[0]))) or (
        (is_unlike or is_steep) and (is_round or _is_progression(sizes))
    )


def _is_progression(sizes: Sequence[int]) -> bool:
    triples = list(zip(sizes, sizes[1:], sizes[2:], strict=False))
    return bool(triples) and (
        all(b - a == c - b for a, b, c in triples)
        or all(b * b == a * c for a, b, c in triples)
    )
