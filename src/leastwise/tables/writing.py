"""Writing CSV that is safe to open in a spreadsheet."""

import csv
import io
import re
from collections.abc import Iterable, Sequence
from itertools import chain

from leastwise.tables.cells.numbers import PLAIN

# A spreadsheet set to semicolons or tabs starts a new cell after either of them.
_FORMULA_START = re.compile(
    r'(?:^|(?<=[;\t\r\n]))(?=[ "]{0,99}[=+\-@＝＋－＠])|^(?=\s)'
)


def csv_text(names: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    """Write numbers in full and missing values as nothing; text stays text."""
    buffer = io.StringIO()
    writer = csv.writer(buffer, lineterminator="\n")
    writer.writerows(map(_cell, row) for row in chain([names], rows))
    return buffer.getvalue()


def _cell(value: object) -> str:
    if value is None or value != value:
        return ""
    text = str(value).replace("\r\n", "\n").replace("\r", "\n")
    if PLAIN.fullmatch(text) or text == "-inf":
        return text
    return _FORMULA_START.sub("'", text)
