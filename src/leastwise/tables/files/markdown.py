"""The tables of a Markdown page, each under its heading."""

import html
import re
from collections.abc import Iterator

from leastwise.tables.cells.numbers import Cell
from leastwise.tables.files.raw_rows import Row

_RULE = re.compile(r"^(?=[^\n]*[|+])(?=[^\n]*[-=])[ \t|:+=-]++$", re.MULTILINE)
_MARKUP = (
    (re.compile(r"<sup>([^<]*)</sup>"), r"^\1"),
    (re.compile(r"<br ?/?>"), " "),
    (re.compile(r"</?(?:b|i|em|strong|code|sub|span|small)\b[^<>]*>"), ""),
    (re.compile(r"\[([^\[\]]*)\]\([^()]*\)"), r"\1"),
    (re.compile(r"(?<![\w*])(\*{1,3}|_{1,2}|`)(?=\S)(.{1,200}?)\1(?![\w*])"), r"\2"),
    (re.compile(r"^\$(.+)\$$"), r"\1"),
    (re.compile(r"\^\{(-?\d+)\}"), r"^\1"),
    (re.compile(r"\\([|*_#$])"), r"\1"),
)


def has_markdown_table(text: str) -> bool:
    """Whether some line is the rule under a Markdown table's header."""
    return "|" in text and _RULE.search(text.replace("\r", "\n")) is not None


def markdown_tables(text: str) -> Iterator[tuple[str, str, list[Row]]]:
    """Yield each table's title, the words just above it and its rows, header first."""
    title = caption = ""
    rows: list[Row] = []
    is_ruled = False
    for number, line in enumerate([*re.split(r"\r\n?|\n", text), ""], start=1):
        line = line.strip()
        if _RULE.match(line):
            # A rule follows the header; dashes further down stand for missing values.
            is_first = len({len(row.cells) for row in rows[-2:]}) == len(rows[-2:])
            if rows and is_first and not is_ruled:
                rows, is_ruled = rows[-1:], True
        elif "|" in line:
            rows.append(Row(number, _cells(line)))
        else:
            if is_ruled:
                yield title or caption, caption, rows
                title = caption = ""
            rows, is_ruled = [], False
            if line.startswith("#"):
                title, caption = _plain(line.strip("# ")), ""
            elif line.strip("`=- "):
                caption = _plain(line).rstrip(":")


def _cells(line: str) -> list[Cell]:
    inner = re.sub(r"^\||(?<!\\)\|$", "", line)
    return [_plain(cell.strip()) for cell in re.split(r"(?<!\\)\|", inner)]


def _plain(text: str) -> str:
    if not re.search(r"[<\[*_`$^\\&]", text):
        return text
    for pattern, replacement in _MARKUP:
        text = pattern.sub(replacement, text)
    return html.unescape(text).strip()
