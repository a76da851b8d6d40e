"""The rows of a tool's CSV, found by the columns that the tool always writes."""

import math
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

from leastwise.errors import LeastwiseError
from leastwise.formats.content import Content, Record
from leastwise.formats.timing_cells import texts
from leastwise.tables.cells.evidence import Evidence
from leastwise.tables.cells.numbers import tidy
from leastwise.tables.cells.rule import BadCell, decide
from leastwise.tables.files.delimited import split_rows
from leastwise.tables.files.kinds import tables_in
from leastwise.tables.files.layout import Origin
from leastwise.tables.files.totals import is_summary
from leastwise.units import SECONDS, unit_in_name

#: A tool may describe the machine above its header.
LINES_SEARCHED = 500

_RESPELT = re.compile(r"[1-9]\d{0,2}(?:[.,'\s]\d{3})+|\d+[.,]0")


@dataclass(frozen=True)
class Columns:
    """One layout of CSV: the columns that mark it, and others that its reader uses."""

    required: Sequence[str]
    optional: Sequence[str] = ()
    #: These come out as floats, nan if missing, and in seconds if they state a unit.
    numeric: Sequence[str] = ()

    def found_in(self, content: Content) -> bool:
        """Whether some line near the top is such a header."""
        return self._header(content) is not None

    def records(self, content: Content) -> list[Record]:
        """Return the rows under such a header; none if there is no such header."""
        if (found := self._header(content)) is None:
            return []
        line, separator = found
        rows = list(self._rows(content, line, separator))
        converted: dict[str, Sequence[object]] = {}
        for name in rows[0] if rows else ():
            cells = [row.get(name, "") for row in rows]
            if name.partition(" [")[0] in self.numeric:
                converted[name] = _numbers(content, rows, name, separator)
            elif any(map(_RESPELT.fullmatch, cells)) and all(map(_is_number, cells)):
                # A spreadsheet may have written the size 1024 as 1.024 or 1024.0.
                numbers = _numbers(content, rows, name, separator)
                converted[name] = [f"{number:.15g}" for number in numbers]
        return [
            row | {name: column[place] for name, column in converted.items()}
            for place, row in enumerate(rows)
        ]

    def _header(self, content: Content) -> tuple[int, str] | None:
        wanted = set(map(_folded, self.required))
        lines = content.head.split("\n", LINES_SEARCHED)[:LINES_SEARCHED]
        for number, line in enumerate(lines):
            if _folded(self.required[0]) in _folded(line[:20_000]):
                for separator in content.reading.separator or ",;\t":
                    if wanted.issubset(map(_folded, line.split(separator))):
                        return number, separator
        return None

    def _rows(self, content: Content, line: int, separator: str) -> Iterator[Record]:
        origin = Origin(content.source.name, separator=separator)
        text = content.text.split("\n", line)[-1]
        spelling = {_folded(n): n for n in (*self.required, *self.optional)}
        rows = list(split_rows(text, origin, line + 1))
        totals = _totals(content, {str(row.cells[0]) for row in rows if row.cells})
        header: list[str] = []
        for row in rows:
            cells = [tidy(str(cell)) for cell in row.cells]
            # Files joined with `cat` repeat the header, each with its own parameters.
            if not header or cells[:2] == rows[0].cells[:2]:
                header = [spelling.get(_folded(cell), cell) for cell in cells]
            elif row is rows[-1] and len(cells) < len(header) and text[-1] != "\n":
                raise LeastwiseError(
                    f"The last row ({origin.at(row.line)}) is cut short. "
                    "Check that the run finished, or delete that row."
                )
            elif not cells or cells[0] in totals:
                continue
            elif any(cells) and len(cells) > max(map(header.index, self.required)):
                cells += [""] * (len(header) - len(cells))
                yield {k: cell for k, cell in zip(header, cells, strict=False) if k}


def parameters_in(record: Record, prefix: str) -> dict[str, str]:
    """Return the filled cells of columns such as `Param: n`, without that prefix."""
    return {
        key[len(prefix) :].strip(" :_") or key: cell
        for key, cell in record.items()
        if key.casefold().startswith(prefix) and cell
    }


def _totals(content: Content, labels: set[str]) -> set[str]:
    """Return the labels of rows that a spreadsheet has added, by the rule of any table.

    The label alone does not tell: a method may well be called `Total`.
    """
    if suspects := set(filter(is_summary, labels)):
        with suppress(LeastwiseError):
            for table in tables_in(content.source, content.reading):
                suspects -= set(texts(table, table.names[0]))
            return suspects
    return set()


def _folded(name: str) -> str:
    return re.sub(r"[\W_]+", "", name).casefold()


def _is_number(cell: str) -> bool:
    return cell.isdigit() or bool(_RESPELT.fullmatch(cell))


def _numbers(
    content: Content, rows: Sequence[Record], name: str, separator: str
) -> list[float]:
    """Read a column as in any table, deciding its decimal mark from the whole file."""
    cells = [row.get(name, "") for row in rows]
    rule = decide(
        Evidence(cells),
        lambda: (Evidence(row.get(key, "") for row in rows) for key in rows[0]),
        unit=unit_in_name(name) if name.endswith("]") else None,
        decimal=content.reading.decimal,
        separator=separator,
    )
    try:
        column = replace(rule, kind="number").convert(cells)
    except BadCell as bad:
        raise LeastwiseError(
            f"In the column {name} of {content.source.name}, {bad.cell!r:.60} "
            f"{bad.fault}. {bad.remedy or 'Correct that cell.'}"
        ) from None
    values = column.values * float(SECONDS[rule.unit or "s"])
    if column.missing is not None:
        values[column.missing] = math.nan
    return list(values.tolist())
