"""Finding the tables among titles, export details, comments and footnotes."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from leastwise.tables.cells.numbers import read_quantity
from leastwise.tables.files.raw_rows import Row, heads, is_value, is_words

#: How many rows of words may stand between one table's values and the next one's.
_LONGEST_PREAMBLE = 200


@dataclass
class Block:
    """A run of rows with values, and the rows of words that lead up to it."""

    above: list[Row] = field(default_factory=list)
    body: list[Row] = field(default_factory=list)

    @property
    def header(self) -> Row | None:
        """The fullest row above the values; of equals, the last."""
        rows = [
            row
            for row in self.above
            if not row.is_hashed and self.body and heads(row, self.body[0])
        ]
        return max(reversed(rows), key=lambda row: len(row.filled), default=None)


def find_blocks(rows: Sequence[Row]) -> tuple[list[Block], list[Row]]:
    """Return the blocks that are tables, and the rows before them that are not."""
    blocks = _split(rows)
    main = max(reversed(blocks), key=lambda block: len(block.body))
    if not blocks[-1].body or _is_preamble(main, blocks[-1]):
        main = blocks[-1]
    tables: list[Block] = []
    skipped: list[Row] = []
    for block in blocks:
        if block is main or _is_table(block, main, follows=bool(tables)):
            tables.append(block)
        else:
            skipped += block.above + block.body
    return tables, skipped


def _split(rows: Sequence[Row]) -> list[Block]:
    blocks = [Block()]
    waiting: list[Row] = []
    gap: int | None = None
    rows = [row for row in rows if not (row.filled and row.is_decoration)]
    has_hashed_data = _has_hashed_data(rows)
    for place, row in enumerate(rows):
        block = blocks[-1]
        is_words_only = (row.is_hashed and not has_hashed_data) or not row.has_values
        may_head = not block.body or gap is not None
        if not row.filled:
            gap = len(waiting) if gap is None else gap
        elif is_words_only or (
            may_head
            and _is_numeric_header(
                row, rows[place + 1 : place + 2], waiting[gap or 0 :], block
            )
        ):
            waiting.append(row)
        else:
            if not block.body:
                block.above = waiting
            elif (
                waiting and (start := _next_start(block, waiting, gap, row)) is not None
            ):
                block.body += waiting[:start]
                block = Block(waiting[start:])
                blocks.append(block)
            else:
                block.body += waiting
            block.body.append(row)
            waiting, gap = [], None
    last = blocks[-1]
    (last.body if last.body else last.above).extend(waiting)
    return blocks


def _has_hashed_data(rows: Sequence[Row]) -> bool:
    """Whether `#` begins every row with values, as in a column of ranks or colours."""
    return all(row.is_hashed for row in rows if row.has_values)


def _is_numeric_header(
    row: Row, below: Sequence[Row], waiting: Sequence[Row], block: Block
) -> bool:
    if not below or not below[0].has_values or not heads(row, below[0]):
        return False
    if any(
        len(above.filled) >= len(row.filled) for above in waiting if not above.is_hashed
    ):
        return False
    # Further down, only a title or a change of shape tells it from a row of data.
    return (
        not block.body or bool(waiting) or len(row.filled) != len(block.body[0].filled)
    )


def _next_start(
    block: Block, waiting: list[Row], gap: int | None, row: Row
) -> int | None:
    """Where among the waiting rows a new table starts, if one does."""
    if len(waiting) > _LONGEST_PREAMBLE:
        return None
    rest = waiting[gap or 0 :]
    header = Block(rest, [row]).header
    if header is None or not any(
        is_value(value) and (is_words(name) or header.has_values)
        for name, value in zip(header.cells, row.cells, strict=False)
    ):
        return None
    if any(above.cells == header.cells for above in block.above):
        is_titled = any(
            (above is not header and len(above.filled) < len(header.filled))
            or above.is_hashed
            for above in rest
        )
        return gap or 0 if is_titled else None
    if gap is not None:
        return gap
    earlier = block.body[:_LONGEST_PREAMBLE]
    is_wider = all(len(header.filled) > len(above.cells) for above in earlier)
    is_fuller = all(
        len(header.filled) > len(above.filled) for above in (*earlier, *block.above)
    )
    are_details = all(above.is_labelled for above in earlier) and (
        not row.is_labelled or len(earlier[0].filled) != len(header.filled)
    )
    is_short = len(block.body) <= _LONGEST_PREAMBLE
    return 0 if is_short and (is_wider or is_fuller or are_details) else None


def _shape(row: Row) -> list[bool]:
    return [is_value(cell) for cell in row.filled]


def _is_preamble(block: Block, table: Block) -> bool:
    """Whether the block is a list of details, such as `Operator,Ann`, about `table`."""
    return (
        block.body[0].line < table.body[0].line
        and table.header is not None
        and _shape(block.body[0]) != _shape(table.body[0])
        and all(row.is_labelled for row in block.body)
        and (block.header is None or len(block.header.filled) <= 2)
    )


def _is_table(block: Block, main: Block, *, follows: bool) -> bool:
    if _is_preamble(block, main):
        return False
    if _shape(block.body[0]) == _shape(main.body[0]):
        return follows or block.header is not None or len(block.body) > 3
    rows = [row for row in block.body if row.has_values]
    columns = zip(*(row.cells for row in rows), strict=False)
    return (
        len(rows) > 1
        and (block.header is not None or not rows[0].is_labelled)
        and len({len(row.cells) for row in rows}) == 1
        and any(all(read_quantity(cell) for cell in column) for column in columns)
    )
