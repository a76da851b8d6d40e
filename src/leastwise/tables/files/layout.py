"""The columns of a table: their names, their units and which cells are theirs."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import zip_longest

from leastwise.errors import LeastwiseError
from leastwise.tables.cells.numbers import Cell, is_missing, read_quantity, tidy
from leastwise.tables.cells.units import known_unit, unit_in_name
from leastwise.tables.files.blocks import Block
from leastwise.tables.files.reading import MAX_COLUMNS
from leastwise.tables.files.rows import Row, is_value, is_words
from leastwise.tables.files.totals import has_group_totals

#: Stands for columns set apart by tabs or several spaces, whose cells may hold one.
GAPS = "  "
_ROWS_LOOKED_AT = 1000


@dataclass(frozen=True)
class Origin:
    """Where rows come from, in the words that messages use."""

    file: str
    row_word: str = "line"
    separator: str | None = None

    @property
    def is_spaced(self) -> bool:
        """Whether white space separates cells, so that an empty one leaves no trace."""
        return self.separator in (" ", GAPS)

    def at(self, line: int) -> str:
        return f"{self.row_word} {line} of {self.file}"


@dataclass
class Layout:
    """What the top of a table says about all of its rows."""

    origin: Origin
    width: int
    #: The place in a row of each column, by name.
    places: dict[str, int]
    header: Row | None = None
    title: str = ""
    units: dict[str, str] = field(default_factory=dict)
    #: The name given to an unnamed column that only counts the rows.
    index: str | None = None
    #: Whether rows begin with a label, which may itself begin with `#`.
    is_labelled: bool = False
    #: Whether labels such as `North Total` have proved to mark totals.
    has_group_totals: bool = False
    notes: list[str] = field(default_factory=list)

    def note(self, text: str) -> None:
        if text not in self.notes:
            self.notes.append(text)


def shorten(text: Cell) -> str:
    """Quote a user's text in a message, on one short line."""
    text = str(text)
    return repr(text if len(text) <= 60 else text[:57] + "...")


def lay_out(
    block: Block, origin: Origin, has_header: bool | None = None
) -> tuple[Layout, list[Row]]:
    """Name the columns of a block, and return with them the rows under the header."""
    if not block.body:
        rows = [row for row in block.above if not row.is_hashed]
        block = Block(rows[:1], rows[1:])
    if not block.body:
        raise LeastwiseError(
            f"{origin.file} has no rows of data. Check that it was saved in full."
        )
    header, above, body = _find_header(block, has_header)
    sample = [row for row in body if row.has_values and not row.is_hashed]
    sample = (sample or body)[:_ROWS_LOOKED_AT]
    if not sample:
        raise LeastwiseError(f"{origin.file} has a header but no rows. Add the data.")
    width = Counter(len(row.cells) for row in sample).most_common(1)[0][0]
    if header is None and has_header is None and above and above[-1].is_hashed:
        header = _commented_header(above[-1], width, origin)
        above = above[:-1] if header else above
    names = _names(header, sample, width, origin) if header else [""] * width
    if len(names) > MAX_COLUMNS:
        raise LeastwiseError(
            f"{origin.file} has {len(names):,} columns, over the limit of "
            f"{MAX_COLUMNS:,}. Save the ones that you need."
        )
    layout = Layout(origin, len(names), {}, header)
    layout.is_labelled = 2 * sum(is_words(row.cells[0]) for row in sample) > len(sample)
    layout.is_labelled |= all(row.is_hashed for row in sample)
    units = [None if is_value(name) else unit_in_name(name) for name in names]
    if header and len(body) > 1 and _is_units_row(body[0], sample[0]):
        written = (known_unit(str(cell).strip("()[] ")) for cell in body[0].cells)
        units = [next(written, None) or unit for unit in units]
        layout.note(f"Took {origin.at(body[0].line)} as the units of the columns.")
        body = body[1:]
    layout.has_group_totals = layout.is_labelled and has_group_totals(body)
    if header and above and (grouped := _under_groups(names, above[-1])):
        names, above = grouped, above[:-1]
    _place(layout, names, units, body, sample)
    if above:
        layout.title = tidy(above[-1].text.lstrip("# "))
    note_skipped(layout, [row for row in above if not row.is_hashed], "above")
    return layout, body


def note_skipped(layout: Layout, rows: Sequence[Row], where: str) -> None:
    """Say that these rows are no part of the table."""
    if rows:
        first, last = rows[0], rows[-1]
        span = f" {first.line}" if first is last else f"s {first.line} to {last.line}"
        layout.note(
            f"Skipped {layout.origin.row_word}{span}, {where} the table: "
            f"{shorten(first.text)}."
        )


def _find_header(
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
        above = [
            r for r in block.above if r.is_hashed or not any(map(is_missing, r.filled))
        ]
        return None, above, [r for r in block.above if r not in above] + block.body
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
            _is_units_row(row, below)
            or (above.line + 1 == row.line and any(map(is_missing, over_values)))
        )
    )


def _is_units_row(row: Row, below: Row) -> bool:
    cells = [str(cell) for cell in row.filled if not is_missing(cell)]
    if not cells or row.has_values or row.is_hashed:
        return set(row.filled) == {"-"}
    return all(re.fullmatch(r"[(\[].*[)\]]", cell) for cell in cells) or any(
        is_value(value) and known_unit(str(cell).strip("()[] "))
        for cell, value in zip(row.cells, below.cells, strict=False)
    )


def _commented_header(row: Row, width: int, origin: Origin) -> Row | None:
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


def _names(header: Row, sample: Sequence[Row], width: int, origin: Origin) -> list[str]:
    cells = header.cells
    if origin.is_spaced and len(cells) > width:
        cells = _join_units(cells[1:] if str(cells[0]).endswith(":") else cells)
    if len(cells) == width - 1 and all(row.cells[-1] != "" for row in sample):
        # R and pandas print no name above the row names. With commas between the
        # cells, though, an extra number may be the tail of a decimal comma.
        has_split_decimals = origin.separator == "," and all(
            any(str(cell).isdigit() for cell in row.cells[1:]) for row in sample
        )
        if not has_split_decimals and (_counts_rows(sample) or sample[0].is_labelled):
            cells = ["", *cells]
    names = [
        str(int(cell))
        if isinstance(cell, float) and cell.is_integer()
        else tidy(str(cell))
        for cell in cells
    ]
    return ["" if re.fullmatch(r"Unnamed: \d+", name) else name for name in names]


def _under_groups(names: Sequence[str], groups: Row) -> list[str] | None:
    """Tell repeated names apart by the row above, as in `Merge time`, `Heap time`."""
    filled = [name for name in names if name]
    if len(set(filled)) == len(filled) or len(groups.filled) < 2:
        return None
    group, full = "", []
    for name, own in zip_longest(names, groups.cells[: len(names)], fillvalue=""):
        group = tidy(str(own)) or group
        full.append(f"{group} {name}".strip() if name else "")
    return full


def _counts_rows(rows: Sequence[Row]) -> bool:
    numbers = [read_quantity(row.cells[0]) for row in rows]
    start = numbers[0].with_point if numbers[0] else None
    return start in (0, 1) and all(
        number is not None and number.with_point == start + place
        for place, number in enumerate(numbers)
    )


def _place(
    layout: Layout,
    names: Sequence[str],
    units: Sequence[str | None],
    body: Sequence[Row],
    sample: Sequence[Row],
) -> None:
    kept = [
        place
        for place, name in enumerate(names)
        if name
        or any(place < len(row.cells) and row.cells[place] != "" for row in body)
    ]
    is_pair = layout.header is None and len(kept) == 2
    for number, place in enumerate(kept, start=1):
        wanted = names[place] or ("xy"[number - 1] if is_pair else f"column{number}")
        name, copy = wanted, 1
        while name in layout.places or (name != names[place] and name in names):
            copy = max(copy + 1, number if copy > 9 else 0)
            name = f"{wanted}_{copy}"
        if names[place] and name != wanted:
            layout.note(f"Column {number} repeats the name {wanted!r}; it is {name!r}.")
        layout.places[name] = place
        if unit := units[place]:
            layout.units[name] = unit
    if layout.header is None:
        listed = ", ".join(list(layout.places)[:4]) + ", ..." * (len(kept) > 4)
        layout.note(f"There is no header, so the columns are called {listed}.")
    elif not names[0] and 0 in kept and _is_index(sample):
        layout.index = next(iter(layout.places))
        layout.note("Left out the unnamed first column, which numbers the rows.")


def _is_index(rows: Sequence[Row]) -> bool:
    """Whether the first column counts the rows, and is not needed as x."""
    others = max(sum(map(is_value, row.cells[1:])) for row in rows[:20])
    return others > 1 and _counts_rows(rows)
