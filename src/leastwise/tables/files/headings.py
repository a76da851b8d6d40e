"""Giving each column of a block of rows its name, its place and its unit."""

from collections import Counter
from collections.abc import Sequence
from itertools import islice

from leastwise.errors import LeastwiseError
from leastwise.tables.cells.numbers import tidy
from leastwise.tables.files.blocks import Block
from leastwise.tables.files.file_table import NoRows
from leastwise.tables.files.header import (
    commented_header,
    counts_rows,
    find_header,
    is_units_row,
    names_in,
    under_groups,
)
from leastwise.tables.files.layout import Layout, Origin, note_skipped
from leastwise.tables.files.options import MAX_COLUMNS, MAX_LOADED_CELLS
from leastwise.tables.files.raw_rows import Row, is_value, is_words
from leastwise.units import known_unit, unit_in_name
from leastwise.wording import listed

ROWS_LOOKED_AT = 1000
#: In a wider table, only the first three columns can hold the label of a total.
_WIDEST_SEARCHED = 30


def lay_out(
    block: Block, origin: Origin, has_header: bool | None = None
) -> tuple[Layout, list[Row]]:
    """Name the columns of a block, and return with them the rows under the header."""
    if not block.body:
        rows = [row for row in block.above if not row.is_hashed]
        block = Block(rows[:1], rows[1:])
    if not block.body:
        raise NoRows(
            f"{origin.file} has no rows of data. Check that it was saved in full."
        )
    header, above, body = find_header(block, has_header)
    valued = (row for row in body if row.has_values and not row.is_hashed)
    sample = list(islice(valued, ROWS_LOOKED_AT)) or body[:ROWS_LOOKED_AT]
    if not sample:
        raise NoRows.of(origin.file)
    width = Counter(len(row.cells) for row in sample).most_common(1)[0][0]
    if header is None and has_header is None and above and above[-1].is_hashed:
        header = commented_header(above[-1], width, origin)
        above = above[:-1] if header else above
    names = names_in(header, sample, width, origin) if header else [""] * width
    if len(names) > MAX_COLUMNS:
        raise LeastwiseError(
            f"{origin.file} has {len(names):,} columns, over the limit of "
            f"{MAX_COLUMNS:,}. Save the ones that you need."
        )
    if len(names) * len(body) > max(MAX_LOADED_CELLS, 2 * width * len(body)):
        raise LeastwiseError(
            f"{origin.file} has {len(names):,} names above {len(body):,} rows that are "
            "far shorter. Check its header."
        )
    layout = Layout(origin, len(names), {}, header)
    layout.is_labelled = 2 * sum(is_words(row.cells[0]) for row in sample) > len(sample)
    layout.is_labelled |= all(row.is_hashed for row in sample)
    units = [None if is_value(name) else unit_in_name(name) for name in names]
    if header and len(body) > 1 and is_units_row(body[0], sample[0]):
        written = (known_unit(str(cell).strip("()[] ")) for cell in body[0].cells)
        units = [next(written, None) or unit for unit in units]
        layout.note(f"Took {origin.at(body[0].line)} as the units of the columns.")
        body = body[1:]
    for place in range(len(names) if len(names) < _WIDEST_SEARCHED else 3):
        cells = [row.cells[place] for row in sample[:100] if place < len(row.cells)]
        values, words = sum(map(is_value, cells)), sum(map(is_words, cells))
        if values > words:
            layout.value_places |= {place}
        elif words and len(layout.label_places) < 2:
            layout.label_places += (place,)
    if header and above and (grouped := under_groups(names, above[-1])):
        names, above = grouped, above[:-1]
    _place(layout, names, units, body, sample)
    if above:
        layout.title = tidy(above[-1].text.lstrip("# "))
    note_skipped(layout, [row for row in above if not row.is_hashed], "above")
    return layout, body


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
    written = set(names)
    copies: Counter[str] = Counter()
    is_pair = layout.header is None and len(kept) == 2
    for number, place in enumerate(kept, start=1):
        position = layout.origin.first_column + place
        wanted = names[place] or ("xy"[number - 1] if is_pair else f"column{position}")
        name = wanted
        while name in layout.places or (name != names[place] and name in written):
            copies[wanted] += 1
            name = f"{wanted}_{copies[wanted] + 1}"
        if names[place] and name != wanted and len(layout.notes) < 10:
            layout.note(
                f"Column {position} repeats the name {wanted!r}; it is {name!r}."
            )
        layout.places[name] = place
        if unit := units[place]:
            layout.units[name] = unit
    if layout.header is None:
        called = listed(layout.places, "", most=4)
        layout.note(f"There is no header, so the columns are called {called}.")
    elif not names[0] and 0 in kept and _is_index(sample):
        layout.index = next(iter(layout.places))
        layout.note("Left out the unnamed first column, which numbers the rows.")


def _is_index(rows: Sequence[Row]) -> bool:
    """Whether the first column counts the rows, and is not needed as x."""
    others = max(sum(map(is_value, row.cells[1:])) for row in rows[:20])
    return others > 1 and counts_rows(rows)
