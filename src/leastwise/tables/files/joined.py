"""The files of a folder or of a glob, as one table."""

import os
from bisect import bisect_right
from collections.abc import Iterator, Mapping, Sequence
from urllib.parse import unquote

import numpy as np

from leastwise.errors import LeastwiseError
from leastwise.models.expression import Field, column_of
from leastwise.progress import progress
from leastwise.tables.cells.missing import QUOTED_NA
from leastwise.tables.cells.rule import Rule
from leastwise.tables.files.file_table import FileTable, NoRows, only
from leastwise.tables.files.kinds import tables_in
from leastwise.tables.files.layout import Layout, Origin
from leastwise.tables.files.loaded import LoadedTable
from leastwise.tables.files.options import Reading
from leastwise.tables.files.raw_rows import Row
from leastwise.tables.files.source import Source, stamp_of
from leastwise.tables.table import Batch, Column, Kind
from leastwise.wording import counted, listed

_MOST_NOTES = 12
#: How Hive, Spark and Arrow write a partition's value, where it is not plain.
_PARTITION_VALUES = {"__HIVE_DEFAULT_PARTITION__": "", "NA": QUOTED_NA}


class JoinedTable(FileTable):
    """Opens one file at a time, so that memory does not grow with their number."""

    def __init__(self, pattern: str, paths: Sequence[str], reading: Reading) -> None:
        super().__init__(pattern, reading.missing)
        self._reading = reading
        self._files = [(os.path.abspath(path), path, stamp_of(path)) for path in paths]
        first = next(filter(None, map(self._open, range(len(paths)))), None)
        if first is None:
            raise NoRows.of(f"Every file of {pattern}")
        self._first = first
        #: A row for each file, with the values in folder names such as `city=Oslo`.
        self._partitions = _partitions(pattern, paths, first.names)
        self.names = [*first.names, *self._partitions.names]
        self.units, self.has_types = first.units, first.has_types
        self.notes: list[str] = [f"Read {counted(len(paths), 'file')} in {pattern}."]
        self._starts: list[int] = []
        self._kinds: dict[str, Kind] = {}

    @property
    def positions(self) -> Mapping[int, str]:
        own = self._first.positions
        return {**own, **dict(enumerate(self._partitions.names, max(own) + 1))}

    def kind(self, name: str) -> Kind:
        if name in self._partitions.names:
            return self._partitions.kind(name)
        if name not in self._kinds:
            parts = filter(None, map(self._part, range(len(self._files))))
            filled = (part for part in parts if not part.is_empty(name))
            self._kinds[name] = next(filled, self._first).kind(name)
        return self._kinds[name]

    def read(self, fields: Sequence[Field]) -> Iterator[Batch]:
        fixed = [f for f in fields if column_of(f) in self._partitions.names]
        of_file, start, starts = next(self._partitions.read(fixed)), 0, []
        with progress(f"Reading {self.label}", len(self._files)) as advance:
            for number in range(len(self._files)):
                starts.append(start)
                self._starts = max(self._starts, starts, key=len)
                if (part := self._part(number)) is None:
                    continue
                own = [f for f in fields if f not in fixed and self._matches(part, f)]
                for batch in part.read(own):
                    same = of_file.pick(np.full(batch.length, number)).columns
                    columns = {
                        f: batch.columns.get(f)
                        or same.get(f)
                        or self._gaps(f, batch.length)
                        for f in fields
                    }
                    yield Batch(columns, start, batch.length)
                    start += batch.length
                for note in part.notes:
                    if note not in self.notes and len(self.notes) <= _MOST_NOTES:
                        is_last = len(self.notes) == _MOST_NOTES
                        self.notes.append(
                            "Later files have more such notes." if is_last else note
                        )
                advance(number + 1)

    def locate(self, row: int) -> str:
        if not self._starts:
            for _ in self.read([]):
                pass
        number = bisect_right(self._starts, row) - 1
        return (self._part(number) or self._first).locate(row - self._starts[number])

    def _open(self, number: int) -> FileTable | None:
        """Return a file's table; None if it has no rows, as a filter may leave one."""
        path, name, stamp = self._files[number]
        source = Source(path)
        source.name = name
        source.check_unchanged(stamp)
        try:
            return only(tables_in(source, self._reading, is_part=True))
        except NoRows:
            # A file without a byte was cut short, since an empty part has its header.
            if not source.size:
                raise
            return None

    def _part(self, number: int) -> FileTable | None:
        first = self._first
        part = first if self._files[number][1] == first.label else self._open(number)
        if part and set(part.names) != set(first.names):
            raise LeastwiseError(
                f"{part.label} has the columns {listed(part.names, '', 12)}, but "
                f"{first.label} has {listed(first.names, '', 12)}. Narrow the "
                "pattern to files with the same columns."
            )
        return part

    def _matches(self, part: FileTable, field: Field) -> bool:
        """Check a file's column against the first; False if it is only empty."""
        name = column_of(field)
        if part.is_empty(name):
            return False
        here, first = [part.kind(name)], [self.kind(name)]
        if field == name:
            here, first = [*here, part.units.get(name)], [*first, self.units.get(name)]  # type: ignore[list-item]
        elif not (part.has_types or self.has_types or "date" in here + first):
            # Labels are text, whether or not one file's all look like numbers.
            return True
        if here != first:
            found, wanted = (" in ".join(filter(None, pair)) for pair in (here, first))
            raise LeastwiseError(
                f"Column {name!r} is {found} in {part.label}, but {wanted} in earlier "
                "files. Write it alike in every file."
            )
        return True

    def _gaps(self, field: Field, length: int) -> Column:
        kind = self.kind(column_of(field))
        is_text = kind == "number" and not (isinstance(field, str) or self.has_types)
        return Rule("text" if is_text else kind).convert([""] * length)


def _partitions(pattern: str, paths: Sequence[str], own: Sequence[str]) -> LoadedTable:
    """Return what the folders below `pattern` are named for, as a row for each file."""
    top = os.path.expanduser(pattern)
    while top and not os.path.isdir(top):
        top = os.path.dirname(top)
    values = []
    for path in paths:
        folders = os.path.relpath(path, top or ".").split(os.sep)[:-1]
        pairs = (
            map(unquote, folder.split("=", 1)) for folder in folders if "=" in folder
        )
        values.append(
            {k: _PARTITION_VALUES.get(v, v) for k, v in pairs if k not in own}
        )
    names = list(dict.fromkeys(name for found in values for name in found))
    rows = [
        Row(n, [found.get(k, "") for k in names]) for n, found in enumerate(values, 1)
    ]
    places = {name: place for place, name in enumerate(names)}
    layout = Layout(
        Origin(pattern, "part", ","), len(names), places, Row(0, list(names))
    )
    return LoadedTable(layout, rows, Reading())
