"""What a result says, as one record that text, HTML and JSON are all made from.

Its text is plain, and may hold whatever the user's labels do. Each way of showing it
makes that inert.
"""

import math
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from html import escape
from typing import Any, NamedTuple

from leastwise.report.plain_text import Cells, aligned, wrapped
from leastwise.wording import RIGHT_TO_LEFT, printable, printable_lines

_INDENT = 14


class Listing(NamedTuple):
    """Rows of cells, each led by its name; with `header`, the first row is one.

    Without a header, each row is a fact: a label and its text.
    """

    title: str
    rows: Cells
    header: bool = True
    #: How many columns hold words, and so are set flush left.
    left: int = 1


class Figures(NamedTuple):
    """Short facts, several to a line of text: "R² = 0.98, AIC = 12.5"."""

    title: str
    lines: Sequence[Sequence[tuple[str, str]]]


class Text(str):
    """Text that a notebook shows line by line, not as a quoted string."""

    def _repr_pretty_(self, printer: Any, cycle: bool) -> None:
        printer.text(str(self))


@dataclass(frozen=True)
class Summary:
    """The parts of a summary, in the order that they are read."""

    title: str
    #: Sentences under the title.
    about: Sequence[str] = ()
    blocks: Sequence[Listing | Figures] = ()
    notes: Sequence[str] = ()
    #: The same findings as numbers and names, under the keys that JSON gives them.
    values: Mapping[str, Any] = field(default_factory=dict)
    #: What a page must say before all else, such as that a bound was exceeded.
    headline: str = ""
    #: Source code for the reader to copy, whose lines are left as they are.
    code: str = ""

    @property
    def tables(self) -> list[Listing]:
        """Every block as a table, which is how HTML shows it."""
        return [
            block
            if isinstance(block, Listing)
            else Listing(block.title, [f for line in block.lines for f in line], False)
            for block in self.blocks
        ]

    def text(self) -> str:
        """Return lines for a terminal."""
        heading = [line for line in (self.title, *self.about) if line]
        parts = [[wrapped(line, "", "  ") for line in heading]]
        for block in self.blocks:
            is_facts = isinstance(block, Listing) and not block.header
            # Facts are indented, so they need no blank line under the heading.
            if is_facts and len(parts) == 1:
                parts[0] += _lines(block)
            else:
                parts.append(list(_lines(block)))
        parts.append([wrapped(note, "- ", "  ") for note in self.notes])
        parts.append(printable_lines(self.code).splitlines())
        return Text("\n\n".join("\n".join(lines) for lines in parts if lines))

    def html(self) -> str:
        """Return a fragment for a notebook."""
        heading = [_each("strong", [self.title]), *map(inert, self.about)]
        tables = "".join(map(_html_table, self.tables))
        notes = f"<ul>{_each('li', self.notes)}</ul>" if self.notes else ""
        code = f"<pre>{escape(printable_lines(self.code))}</pre>" * bool(self.code)
        # Without these classes, a notebook takes two dollar signs for mathematics.
        return (
            '<div class="leastwise tex2jax_ignore mathjax_ignore">'
            f"<p>{'<br>'.join(heading)}</p>{tables}{notes}{code}</div>"
        )

    def to_dict(self) -> dict[str, Any]:
        """Return the values and the notes, for JSON."""
        return {"notes": list(self.notes), **self.values}


def strict_json(value: Any) -> Any:
    """Return plain lists, dicts and numbers, with None for nan and infinities."""
    if hasattr(value, "tolist"):
        value = value.tolist()
    if isinstance(value, Mapping):
        return {key: strict_json(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [strict_json(item) for item in value]
    if isinstance(value, float) and not math.isfinite(value):
        return None
    return value


def _lines(block: Listing | Figures) -> Iterator[str]:
    if isinstance(block, Figures):
        for line in filter(None, block.lines):
            yield printable(", ".join(f"{label} = {text}" for label, text in line))
    elif block.header:
        yield from aligned(block.rows, block.left)
    else:
        for label, text in block.rows:
            yield wrapped(text, f"  {printable(label)} ".ljust(_INDENT), " " * _INDENT)


def _html_table(table: Listing) -> str:
    rows = table.rows[1:] if table.header else table.rows
    head = (
        f"<thead><tr>{_each('th', table.rows[0])}</tr></thead>" if table.header else ""
    )
    body = "".join(f"<tr>{_each('th', r[:1])}{_each('td', r[1:])}</tr>" for r in rows)
    return f"<table>{head}<tbody>{body}</tbody></table>"


def _each(tag: str, texts: Sequence[str]) -> str:
    return "".join(f"<{tag}>{inert(text)}</{tag}>" for text in texts)


def inert(text: str) -> str:
    """Return text as HTML, in which no right-to-left name can reorder an equation."""
    return re.sub(RIGHT_TO_LEFT, r"<bdi>\g<0></bdi>", escape(printable(text)))
