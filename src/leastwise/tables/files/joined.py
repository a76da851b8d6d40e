"""The files that match a glob, as one table."""

import os
from bisect import bisect_right
from collections.abc import Callable, Iterator, Sequence

from leastwise.errors import LeastwiseError
from leastwise.progress import progress
from leastwise.tables.cells.rule import Rule
from leastwise.tables.files.loaded import FileTable
from leastwise.tables.files.source import Source, stamp_of
from leastwise.tables.table import Batch, Column, Kind

_MOST_NOTES = 12


class JoinedTable(FileTable):
    """Opens one file at a time, so that memory does not grow with their number."""

    def __init__(
        self, pattern: str, paths: Sequence[str], read: Callable[[Source], FileTable]
    ) -> None:
        self._read = read
        self._files = [(os.path.abspath(path), path, stamp_of(path)) for path in paths]
        self._first = self._open(0)
        self.label, self.names, self.units = (
            pattern,
            self._first.names,
            self._first.units,
        )
        self.notes: list[str] = [f"Read the {len(paths)} files that match {pattern}."]
        self._starts: list[int] = []
        self._kinds: dict[str, Kind] = {}

    def kind(self, name: str) -> Kind:
        if name not in self._kinds:
            parts = map(self._part, range(len(self._files)))
            filled = (part for part in parts if not part.is_empty(name))
            self._kinds[name] = next(filled, self._first).kind(name)
        return self._kinds[name]

    def batches(self, names: Sequence[str]) -> Iterator[Batch]:
        start, starts = 0, []
        with progress(f"Reading {self.label}", len(self._files)) as advance:
            for number in range(len(self._files)):
                starts.append(start)
                self._starts = max(self._starts, starts, key=len)
                part = self._part(number)
                empty = [name for name in names if not self._matches(part, name)]
                for batch in part.batches(
                    [name for name in names if name not in empty]
                ):
                    gaps = {
                        name: _gaps(self.kind(name), batch.length) for name in empty
                    }
                    yield Batch({**batch.columns, **gaps}, start, batch.length)
                    start += batch.length
                new = [note for note in part.notes if note not in self.notes]
                self.notes += new[: max(0, _MOST_NOTES - len(self.notes))]
                advance(number + 1)

    def locate(self, row: int) -> str:
        if not self._starts:
            for _ in self.batches([]):
                pass
        number = bisect_right(self._starts, row) - 1
        return self._part(number).locate(row - self._starts[number])

    def _open(self, number: int) -> FileTable:
        path, name, stamp = self._files[number]
        source = Source(path)
        source.name = name
        source.check_unchanged(stamp)
        return self._read(source)

    def _part(self, number: int) -> FileTable:
        part = self._open(number) if number else self._first
        if set(part.names) != set(self.names):
            raise LeastwiseError(
                f"{part.label} has the columns {', '.join(part.names[:12])}, but "
                f"{self._first.label} has {', '.join(self.names[:12])}. Narrow the "
                "pattern to files with the same columns."
            )
        return part

    def _matches(self, part: FileTable, name: str) -> bool:
        """Check a file's column against the first; False if it is only empty."""
        here = part.kind(name), part.units.get(name)
        first = self.kind(name), self.units.get(name)
        if here != first and not part.is_empty(name):
            found, wanted = (" in ".join(filter(None, pair)) for pair in (here, first))
            raise LeastwiseError(
                f"Column {name!r} is {found} in {part.label}, but {wanted} in earlier "
                "files. Write it alike in every file."
            )
        return here == first


def _gaps(kind: Kind, length: int) -> Column:
    return Rule(kind).convert([""] * length)
