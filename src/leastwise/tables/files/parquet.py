"""A Parquet file, read a few hundred thousand rows at a time."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from leastwise.errors import LeastwiseError
from leastwise.models.expression import Field, column_of
from leastwise.progress import progress
from leastwise.tables.cells.missing import Missing
from leastwise.tables.files.arrow import distinct, fixed_width
from leastwise.tables.files.file_table import FileTable, NoRows
from leastwise.tables.files.source import Source
from leastwise.tables.table import Batch, Column, Kind
from leastwise.units import known_unit, unit_in_name

BATCH_ROWS = 2**18
_BATCH_CELLS = 2**22


class ParquetTable(FileTable):
    """Takes each column's type from the file; nothing is guessed."""

    has_types = True

    def __init__(self, source: Source, missing: Missing) -> None:
        super().__init__(source.name, missing)
        self._source = source
        with self._open() as file:
            schema, self._length = file.schema_arrow, file.metadata.num_rows
        if len(set(schema.names)) < len(schema.names):
            raise LeastwiseError(f"{self.label} repeats a column's name. Rename one.")
        if not self._length:
            raise NoRows.of(self.label)
        self._types = {field.name: _plain(field.type) for field in schema}
        self.names = [n for n in schema.names if not re.fullmatch(r"__\w+_\d+__", n)]
        units = {name: self._unit(name) for name in self.names}
        self.units = {name: unit for name, unit in units.items() if unit}

    def kind(self, name: str) -> Kind:
        if name not in self._types:
            raise self.no_column(name)
        kind, types = self._types[name], pa.types
        if types.is_timestamp(kind) or types.is_date(kind):
            return "date"
        tests = (
            types.is_integer,
            types.is_floating,
            types.is_decimal,
            types.is_boolean,
            types.is_duration,
        )
        return "number" if any(test(kind) for test in tests) else "text"

    def is_empty(self, name: str) -> bool:
        return bool(pa.types.is_null(self._types[name]))

    def read(self, fields: Sequence[Field]) -> Iterator[Batch]:
        names = list(dict.fromkeys(map(column_of, fields)))
        kinds = {field: self._kind_in_role(field) for field in fields}
        # As codes, a long text that many rows share is held once.
        texts = [name for name in names if self.kind(name) == "text"]
        for name in names:
            if pa.types.is_nested(self._types[name]):
                raise LeastwiseError(
                    f"Column {name!r} of {self.label} holds lists or records. "
                    "Choose a column with one value in each row."
                )
        # The cut must not depend on which columns are read.
        rows = min(BATCH_ROWS, max(_BATCH_CELLS // len(self._types), 2**14))
        if not names:
            starts = range(0, self._length, rows)
            yield from (Batch({}, s, min(rows, self._length - s)) for s in starts)
            return
        start = 0
        with (
            self._open(texts) as file,
            progress(f"Reading {self.label}", self._length) as advance,
        ):
            for part in _even(file, rows, names):
                columns = {
                    f: _column(part[column_of(f)].chunk(0), kind)
                    for f, kind in kinds.items()
                }
                yield Batch(columns, start, part.num_rows)
                start += part.num_rows
                advance(start)

    def locate(self, row: int) -> str:
        return f"row {row + 1} of {self.label}"

    def _kind_in_role(self, field: Field) -> Kind:
        """Long ids are stored as decimals, which floats would not keep apart."""
        kind = self.kind(name := column_of(field))
        is_long = pa.types.is_decimal(own := self._types[name]) and own.precision > 15
        return "text" if is_long and field != name else kind

    def _unit(self, name: str) -> str | None:
        kind = self._types[name]
        if pa.types.is_duration(kind):
            return known_unit(kind.unit)
        return unit_in_name(name) if self.kind(name) == "number" else None

    @contextmanager
    def _open(self, coded: Sequence[str] = ()) -> Iterator[Any]:
        with self._source.open() as (file, _):
            try:
                yield pq.ParquetFile(
                    file,
                    read_dictionary=coded,
                    buffer_size=2**18,
                    pre_buffer=False,
                    # In nanoseconds, dates outside 1678 to 2262 would wrap around.
                    coerce_int96_timestamp_unit="us",
                )
            except (pa.ArrowException, OSError, UnicodeError) as error:
                self._source.check_unchanged()
                raise LeastwiseError(
                    f"{self.label} is a truncated or damaged Parquet file "
                    f"({str(error).strip()[:200]!r}). Fetch or save it again."
                ) from None


def _even(file: Any, rows: int, names: list[str]) -> Iterator[Any]:
    """Cut at every `rows` rows; Arrow also cuts wherever a dictionary changes."""
    held: list[Any] = []
    for batch in file.iter_batches(rows, columns=names):
        held.append(batch)
        if sum(part.num_rows for part in held) >= rows:
            table = pa.Table.from_batches(held)
            yield table.slice(0, rows).combine_chunks()
            held = table.slice(rows).to_batches() if table.num_rows > rows else []
    if held:
        yield pa.Table.from_batches(held).combine_chunks()


def _plain(kind: Any) -> Any:
    return kind.value_type if pa.types.is_dictionary(kind) else kind


def _column(array: Any, kind: Kind) -> Column:
    if kind == "text":
        if not pa.types.is_dictionary(array.type):
            array = array.cast(pa.large_string()).dictionary_encode()
        labels, codes, missing = distinct(array)
        return Column(codes, missing, list(map(str, labels)))
    if pa.types.is_dictionary(array.type):
        array = array.dictionary_decode()
    if pa.types.is_decimal(array.type):
        # By way of its digits: Arrow's direct cast does not round correctly.
        array = array.cast(pa.string()).cast(pa.float64())
    elif pa.types.is_date(array.type):
        array = array.cast(pa.timestamp("s"))
    elif pa.types.is_boolean(array.type):
        flags = fixed_width(array.cast(pa.int8()))
        return flags._replace(values=flags.values.astype(bool))
    column = fixed_width(array)
    if column.values.dtype == np.float16:
        return Column(column.values.astype(np.float32))
    return column
