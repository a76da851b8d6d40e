"""A file as the tools' readers see it: text, JSON objects, or rows under a header."""

import json
import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any

from leastwise.errors import LeastwiseError
from leastwise.tables.cells.evidence import Evidence
from leastwise.tables.cells.rule import BadCell, decide
from leastwise.tables.cells.units import SECONDS, unit_in_name
from leastwise.tables.files.delimited import split_rows
from leastwise.tables.files.layout import Origin
from leastwise.tables.files.reading import Reading
from leastwise.tables.files.source import Source

Record = dict[str, Any]

HEAD_BYTES = 2**20

_JSON_START = re.compile(r'^[ \t]*(?=\{\s*"|\[\s*\{\s*")', re.MULTILINE)
# C++ prints these where JSON has no spelling.
_NOT_FINITE = re.compile(
    r'(?<=": )(?:-?nan(?:\(ind\))?|-NaN|-?inf)(?=,?\r?$)', re.MULTILINE
)
_TOOL_KEYS = re.compile(
    r'"(?:benchmarks?|Benchmarks|HostEnvironmentInfo|machine_info|commit_hash|command'
    r'|measured_values|Action|leastwise|num_cpus|jmhVersion)"\s*:'
)


class Content:
    """Parses a file in each way at most once, and only when a reader asks."""

    def __init__(self, source: Source, reading: Reading) -> None:
        self.source = source
        self.reading = reading
        self.path = Path(source.name).expanduser()

    @classmethod
    def of(cls, path: Path) -> "Content":
        """Open a file that lies beside the one being read."""
        return cls(Source(path), Reading())

    @cached_property
    def head(self) -> str:
        """The start of the text, or nothing if the file is no text."""
        data = self.source.head(HEAD_BYTES)
        if data.startswith((b"PAR1", b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
            return ""
        final = len(data) < HEAD_BYTES
        return _plain(self.source.decode(data, self.reading.encoding, final=final))

    @cached_property
    def text(self) -> str:
        """The whole text."""
        return _plain(self.source.text(self.reading.encoding))

    def document(self) -> Any:
        """Return the JSON that the file must consist of."""
        try:
            return json.loads(self.text)
        except (json.JSONDecodeError, RecursionError) as error:
            raise self._broken(error) from None

    def objects_with(self, *keys: str) -> list[Record]:
        """Return the outermost JSON objects that have all these keys."""
        return [one for one in self._objects if all(key in one for key in keys)]

    @cached_property
    def _objects(self) -> list[Record]:
        # Several documents may follow each other, among lines that a program printed.
        if not _TOOL_KEYS.search(self.head):
            return []
        text = _NOT_FINITE.sub("NaN", self.text)
        found, decoder, end = [], json.JSONDecoder(), 0
        try:
            while start := _JSON_START.search(text, end):
                value, end = decoder.raw_decode(text, start.end())
                found += value if isinstance(value, list) else [value]
        except (ValueError, RecursionError) as error:
            raise self._broken(error) from None
        return [one for one in found if isinstance(one, dict)]

    def _broken(self, error: Exception) -> LeastwiseError:
        return LeastwiseError(
            f"{self.source.name} is truncated or damaged JSON ({error}). "
            "Check that the run finished, and write the file again."
        )

    def has_columns(self, *names: str) -> bool:
        """Whether some line near the top is a header with all these names."""
        return self._header(names) is not None

    def _header(self, names: Sequence[str]) -> tuple[int, str] | None:
        """Find where that line starts, and its separator."""
        if not all(name in self.head for name in names):
            return None
        start = 0
        for line in self.head.splitlines(keepends=True):
            if names[-1] in line:
                for separator in self.reading.separator or ",;\t":
                    cells = {cell.strip('" \n') for cell in line.split(separator)}
                    if cells.issuperset(names):
                        return start, separator
            start += len(line)
        return None

    def records(self, *names: str, numeric: Sequence[str] = ()) -> list[Record]:
        """Return the rows under such a header, with `numeric` columns as numbers."""
        if (found := self._header(names)) is None:
            return []
        records = list(self._rows(names, *found))
        for name in numeric:
            if records and name in records[0]:
                numbers = self._numbers(records, name, found[1])
                for record, number in zip(records, numbers, strict=True):
                    record[name] = number
        return records

    def _rows(
        self, names: Sequence[str], start: int, separator: str
    ) -> Iterator[Record]:
        origin = Origin(self.source.name, separator=separator)
        first_line = self.text.count("\n", 0, start) + 1
        header: list[str] = []
        rows = list(split_rows(self.text[start:], origin, first_line))
        for row in rows:
            cells = list(map(str, row.cells))
            if all(name in cells for name in names):
                header = cells
            elif row is rows[-1] and len(cells) < len(header) and self.text[-1] != "\n":
                raise LeastwiseError(
                    f"{origin.at(row.line)} is cut short. Check that the run finished."
                )
            elif len(row.filled) > 1 and len(cells) > max(map(header.index, names)):
                cells += [""] * (len(header) - len(cells))
                yield {k: cell for k, cell in zip(header, cells, strict=False) if k}

    def _numbers(
        self, records: Sequence[Record], name: str, separator: str
    ) -> list[float]:
        """Read a column by the rules of any table; times that state a unit, as seconds."""
        cells = [record[name] for record in records]
        evidence = Evidence(cells)
        if evidence.kind is None:
            return [math.nan] * len(cells)
        rule = decide(
            evidence,
            lambda: (
                Evidence(str(r.get(key, "")) for r in records) for key in records[0]
            ),
            unit=unit_in_name(name) if name.endswith("]") else None,
            decimal=self.reading.decimal,
            separator=separator,
        )
        try:
            column = replace(rule, kind="number").convert(cells)
        except BadCell as bad:
            raise LeastwiseError(
                f"In the column {name} of {self.source.name}, {bad.cell!r:.60} "
                f"{bad.complaint}"
            ) from None
        values = column.values * float(SECONDS.get(rule.unit or "s", 1))
        if column.missing is not None:
            values[column.missing] = math.nan
        return list(values.tolist())


def _plain(text: str) -> str:
    """Even out line ends, and drop the colours of a terminal."""
    return re.sub(r"\x1b\[[\d;]*m", "", text).replace("\r\n", "\n").replace("\r", "\n")
