"""Plain-text layout that every summary shares."""

import textwrap
from collections.abc import Sequence

from leastwise.wording import printable

WIDTH = 88

Cells = Sequence[Sequence[str]]


def aligned(table: Cells, left: int = 1) -> list[str]:
    """Pad cells into columns, the first `left` flush left and the rest flush right."""
    table = [list(map(printable, row)) for row in table]
    widths = [max(map(len, column)) for column in zip(*table, strict=True)]
    pads = [str.ljust] * left + [str.rjust] * (len(widths) - left)
    return [
        "  ".join(p(c, w) for p, c, w in zip(pads, row, widths, strict=True)).rstrip()
        for row in table
    ]


def wrapped(text: str, first: str = "", later: str = "") -> str:
    """Break a paragraph into lines, with an indent for the first and for the rest."""
    # A no-break space keeps "n = 1,000" on one line.
    return textwrap.fill(
        printable(text).replace("n = ", "n\xa0=\xa0"),
        WIDTH,
        initial_indent=first,
        subsequent_indent=later,
        break_long_words=False,
        break_on_hyphens=False,
    ).replace("\xa0", " ")
