"""Text with separators as rows of cells, and finding out which separator it has."""

import csv
import io
import re
from bisect import bisect
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from itertools import accumulate, islice

from leastwise.errors import LeastwiseError
from leastwise.tables.cells.missing import QUOTED_NA
from leastwise.tables.cells.numbers import Cell, is_missing
from leastwise.tables.files.layout import GAPS, Origin
from leastwise.tables.files.options import Reading
from leastwise.tables.files.raw_rows import Row, is_value

_CANDIDATES = ("\t", ";", "|", ",", GAPS, " ")
_LETTERS_TRIED, _FEWEST_LINES = 2**16, 8
_LINES_TRIED, _CELLS_TRIED = 150, 200
# The line that tells Excel the separator.
_DECLARED = re.compile(r'\A"?sep=([\t -!#-~])"?[,;]*(?=[\r\n])', re.IGNORECASE)
_WORD = re.compile(r'"([^"]*)"(?!\S)|(\S+)')
#: A longer run of empty rows counts as one, since reading each could take minutes.
_LONGEST_BLANKS = 2**17
_BLANKS = re.compile(r"\n[\s,;]{200}+[\s,;]*+")
_GAP = re.compile(r"[ \t]{2,}|\t")


def delimited_origin(text: str, file: str, reading: Reading) -> Origin:
    """Settle the separator, from the text at the top of a file."""
    declared = _DECLARED.match(text)
    separator = reading.separator or (declared[1] if declared else find_separator(text))
    return Origin(file, separator=separator)


def delimited_rows(text: str, origin: Origin) -> list[Row]:
    """Split the text at the top of a file."""
    return list(split_rows(_DECLARED.sub("", text, count=1), origin))


def split_rows(text: str, origin: Origin, first_line: int = 1) -> Iterator[Row]:
    """Yield every row, empty ones too, with spaces trimmed from its cells."""
    text = text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text
    text, start = text.replace('"NA"', f'"{QUOTED_NA}"'), 0
    for blanks in _BLANKS.finditer(text):
        if blanks.end() - blanks.start() < _LONGEST_BLANKS:
            continue
        end = text.rfind("\n", 0, blanks.end()) + 1
        yield from _split_piece(text[start : blanks.start() + 1], origin, first_line)
        first_line += text.count("\n", start, end)
        yield Row(first_line - 1, [])
        start = end
    yield from _split_piece(text[start:], origin, first_line)


def _split_piece(text: str, origin: Origin, first_line: int) -> Iterator[Row]:
    lines = io.StringIO(text).readlines()
    if origin.is_spaced:
        for number, line in enumerate(lines, first_line):
            yield Row(number, _split_at_spaces(line.strip(), origin))
        return
    separator = origin.separator or ","
    # A quote in a comment opens nothing.
    lines = [
        line.replace('"', "'") if line.startswith("# ") else line for line in lines
    ]
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    start = 0
    try:
        for cells in reader:
            if reader.line_num > start + 1 or reader.line_num == len(lines):
                # Being lenient here would let a stray quote swallow whole rows.
                record = "".join(lines[start : reader.line_num])
                record = re.sub(rf'" +(?=[{re.escape(separator)}\n]|$)', '"', record)
                if "\n" in "".join(cells) or record.count('"') % 2:
                    strict = csv.reader(
                        [record],
                        delimiter=separator,
                        skipinitialspace=True,
                        strict=True,
                    )
                    next(strict)
            yield Row(first_line + start, [cell.strip() for cell in cells])
            start = reader.line_num
    except csv.Error as error:
        raise LeastwiseError(
            f"Cannot read {origin.at(first_line + start)}: a quote is left open, or a "
            f"cell is over {csv.field_size_limit():,} characters ({error}). Close the "
            "quote, and check that the file is not truncated."
        ) from None


def _split_at_spaces(line: str, origin: Origin) -> list[Cell]:
    if not line.startswith("#"):
        line = re.split(r"\s#\s", line, maxsplit=1)[0].rstrip()
    if origin.separator == GAPS:
        return list(_GAP.split(line))
    if '"' in line:
        return [quoted or bare for quoted, bare in _WORD.findall(line)]
    return list(re.findall(r"[^ \t]+", line))


def find_separator(text: str) -> str:
    """Choose the separator that gives even rows of values under a matching header."""
    lines = list(islice(io.StringIO(text, newline=None), _LINES_TRIED))
    # A few rows of a very wide table say as much as many.
    enough = bisect(list(accumulate(map(len, lines))), _LETTERS_TRIED)
    sample = "".join(lines[: max(enough, _FEWEST_LINES)])
    present = [
        c
        for c in _CANDIDATES
        if c in sample or c == "," or (c.isspace() and "\t" in sample)
    ]
    if len(present) == 1:
        return present[0]
    return max(present, key=lambda separator: _merit(sample, separator))


def _merit(sample: str, separator: str) -> tuple[float, ...]:
    rows: list[Row] = []
    # The sample may end inside a quoted cell; the rows before it still count.
    with suppress(LeastwiseError):
        rows.extend(split_rows(sample, Origin("", separator=separator)))
    rows = [row for row in rows if not row.is_decoration]
    rows = [row for row in rows if not row.is_hashed] or rows
    valued = [row for row in rows if len(row.cells) > 1 and row.has_values]
    if not valued:
        return (0, 0, separator == ",", 0)
    width = Counter(len(row.cells) for row in valued).most_common(1)[0][0]
    even = [row for row in valued if len(row.cells) == width]
    above = [row for row in rows if row.line < even[0].line]
    below = rows[len(above) :]
    # Rows may stop short between visible separators, but not between spaces.
    fitting = even if separator in (" ", GAPS) else valued
    share = len(fitting) / len(below)
    cover = len(fitting) / len(rows)
    is_headed = any(len(row.cells) >= width for row in above[-2:])
    if separator in (" ", GAPS) and above:
        names = [c for c in above[-1].cells if not str(c).startswith(("(", "["))]
        is_headed = len(names) == width
    cells = (cell for row in even[:20] for cell in row.cells[:_CELLS_TRIED])
    is_clean = all(is_value(cell) or is_missing(cell) for cell in cells)
    return (
        1 + (cover >= 0.3) + (cover >= 0.3 and share >= 0.6),
        is_headed or not above,
        is_clean or separator in "\t;|",
        share >= 0.95 or separator in "\t;|",
    )
