"""Which row is the header, and the names in it."""

import re
from collections.abc import Sequence
from itertools import zip_longest

from leastwise.tables.cells.numbers import Cell, is_missing, read_quantity, tidy
from leastwise.tables.files.blocks import Block
from leastwise.tables.files.layout import Origin
from leastwise.tables.files.raw_rows import Row, is_value
from leastwise.units import known_unit


def find_header(
    block: Block, has_header: bool | None
) -> tuple[Row | None, list[Row], list[Row]]:
    """Return the header, the rows above it and the rows below it."""
    rows = block.above + block.body
    header = block.header
    if header is not None and has_header is False:
        place = rows.index(header)
        return None, rows[:place], rows[place:]
    if header is None and has_header:
        header = block.body[0]
    if header is None:
        # A row such as `NA,NA` or `Oslo,-` may come before the first with values.
        gaps = (
            p
            for p, r in enumerate(block.above)
            if any(map(is_missing, r.filled)) and not r.is_hashed
        )
        place = next(gaps, len(block.above))
        return None, rows[:place], rows[place:]
    place = rows.index(header)
    # Of two full rows, the upper is the header if the lower has units or gaps.
    while place and _is_under_header(rows[place], rows[place - 1], block.body[0]):
        place -= 1
    return rows[place], rows[:place], rows[place + 1 :]


def _is_under_header(row: Row, above: Row, below: Row) -> bool:
    over_values = [
        cell
        for cell, value in zip(row.cells, below.cells, strict=False)
        if is_value(value)
    ]
    return (
        not above.is_hashed
        and len(above.filled) >= len(row.filled)
        and (
            is_units_row(row, below)
            or (above.line + 1 == row.line and any(map(is_missing, over_values)))
        )
    )


def is_units_row(row: Row, below: Row) -> bool:
    """Whether a row under the header gives the units of the values below it."""
    cells = [str(cell) for cell in row.filled if not is_missing(cell)]
    if not cells or row.has_values or row.is_hashed:
        return set(row.filled) == {"-"}
    return all(re.fullmatch(r"[(\[].*[)\]]", cell) for cell in cells) or any(
        is_value(value) and known_unit(str(cell).strip("()[] "))
        for cell, value in zip(row.cells, below.cells, strict=False)
    )


def commented_header(row: Row, width: int, origin: Origin) -> Row | None:
    """Take `# n time` as the header, as NumPy and gnuplot write it."""
    first = str(row.cells[0]).lstrip("# ")
    cells = [first, *row.cells[1:]]
    if not first and (len(cells) > width or origin.is_spaced):
        cells = cells[1:] if len(cells) > width else row.cells
    elif not first:
        cells = row.cells
    header = Row(row.line, _join_units(cells) if origin.is_spaced else cells)
    return header if len(header.cells) == width and not header.has_values else None


def _join_units(cells: Sequence[Cell]) -> list[Cell]:
    """Mend `Time (s)`, which a split at spaces has made two names."""
    joined: list[Cell] = []
    for cell in cells:
        if joined and str(cell).startswith(("(", "[")):
            joined[-1] = f"{joined[-1]} {cell}"
        else:
            joined.append(cell)
    return joined


def names_in(
    header: Row, sample: Sequence[Row], width: int, origin: Origin
) -> list[str]:
    """Return a name for each cell of a row, empty where the header has none."""
    cells = header.cells
    if origin.is_spaced and len(cells) > width:
        cells = _join_units(cells[1:] if str(cells[0]).endswith(":") else cells)
    if len(cells) == width - 1 and all(row.cells[-1] != "" for row in sample):
        # R and pandas print no name above the row names. With commas between the
        # cells, though, an extra number may be the tail of a decimal comma.
        has_split_decimals = origin.separator == "," and all(
            any(str(cell).isdigit() for cell in row.cells[1:]) for row in sample
        )
        if not has_split_decimals and (counts_rows(sample) or sample[0].is_labelled):
            cells = ["", *cells]
    names = [
        str(int(cell))
        if isinstance(cell, float) and cell.is_integer()
        else tidy(str(cell))
        for cell in cells
    ]
    return ["" if re.fullmatch(r"Unnamed: \d+", name) else name for name in names]


def under_groups(names: Sequence[str], groups: Row) -> list[str] | None:
    """Tell repeated names apart by the row above, as in `Merge time`, `Heap time`."""
    filled = [name for name in names if name]
    if len(set(filled)) == len(filled) or len(groups.filled) < 2:
        return None
    group, full = "", []
    for name, own in zip_longest(names, groups.cells[: len(names)], fillvalue=""):
        group = tidy(str(own)) or group
        full.append(f"{group} {name}".strip() if name else "")
    return full


def counts_rows(rows: Sequence[Row]) -> bool:
    """Whether the first cells run 0, 1, 2 or 1, 2, 3."""
    numbers = [read_quantity(row.cells[0]) for row in rows]
    start = numbers[0].with_point if numbers[0] else None
    return start in (0, 1) and all(
        number is not None and number.with_point == start + place
        for place, number in enumerate(numbers)
    )
