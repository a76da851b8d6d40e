"""A table whose columns are all in memory."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from leastwise.errors import LeastwiseError
from leastwise.models.expression import Field, Labels, column_of
from leastwise.solve.threads import in_parallel
from leastwise.tables.frames import as_labels, check_aligned, read_column
from leastwise.tables.table import Batch, Column, Kind, Table

FEWEST_ROWS, MOST_ROWS, MOST_CELLS = 2**16, 2**17, 2**21
IN_PLACE_CELLS = 2**19, 2**23

# Having freed one block this large, glibc keeps smaller ones for reuse. Otherwise it
# hands each batch's temporaries back, and faulting them in again trebles a pass.
np.empty(2**23, np.uint8)


class MemoryTable(Table):
    """Views of the caller's columns, converted only when they are asked for.

    Each of `sources` is a sequence, or a function that returns one. `labelled` holds
    any further inputs whose pandas indexes must agree with theirs.
    """

    def __init__(
        self, sources: Mapping[str, Any], labelled: Mapping[str, Any] | None = None
    ) -> None:
        self.names = tuple(sources)
        self.sources = sources
        self.labelled = dict(labelled or {})
        self.columns: dict[Field, Column] = {}

    @classmethod
    def of(cls, batch: Batch, locate: Callable[[int], str]) -> MemoryTable:
        """Return rows that have been read already, and are named by `locate`."""
        table = cls(
            {column_of(f): column.values for f, column in batch.columns.items()}
        )
        table.columns, table.length = dict(batch.columns), batch.length
        vars(table)["locate"] = locate
        return table

    def column(self, name: Field) -> Column:
        """Return a whole column."""
        if isinstance(name, Labels):
            if name not in self.columns:
                column, source = self.column(name.column), self.sources[name.column]
                self.columns[name] = as_labels(column, source)
            return self.columns[name]
        if name not in self.columns:
            source = self.sources[name]
            if not callable(source):
                self.check_labels(name, source)
            column = read_column(source() if callable(source) else source, name)
            if self.length is not None and len(column.values) != self.length:
                raise LeastwiseError(
                    f"{next(iter(self.columns))} has {self.length:,} values but {name} "
                    f"has {len(column.values):,}. Give one of each for every row."
                )
            self.columns[name], self.length = column, len(column.values)
        return self.columns[name]

    def check_labels(self, name: str, values: Any) -> None:
        """Refuse values whose pandas index differs from that of the table."""
        if not isinstance(values, np.ndarray) and hasattr(values, "iloc"):
            check_aligned({**self.labelled, name: values})
            if not self.labelled:
                self.labelled[name] = values

    def kind(self, name: str) -> Kind:
        return self.column(name).kind

    def whole(self, fields: Sequence[Field]) -> Batch:
        """Return all rows as one batch."""
        columns = {name: self.column(name) for name in fields}
        if self.length is None and self.names:
            self.column(self.names[0])
        return Batch(columns, 0, self.length or 0)

    def is_float64(self, fields: Sequence[Field]) -> bool:
        """Whether these columns can be used as they are."""
        columns = map(self.column, fields)
        return all(c.values.dtype == np.float64 and c.missing is None for c in columns)

    def batches(
        self, fields: Sequence[Field], in_place: bool = False
    ) -> Iterator[Batch]:
        whole, width = self.whole(fields), max(len(fields), 1)
        # The cuts depend on the shape alone, so the answer is the same on any threads.
        fewest, most = FEWEST_ROWS, min(MOST_ROWS, MOST_CELLS // width)
        if in_place:
            fewest, most = (cells // width for cells in IN_PLACE_CELLS)
        rows = max(min(max(whole.length // 16, fewest), most), 2**13)
        count = whole.length // rows
        if count < 2:
            yield whole
            return
        step = -(-whole.length // (count + count % 2))
        for start in range(0, whole.length, step):
            yield whole.take(slice(start, start + step))

    def map[T](
        self,
        fields: Sequence[Field],
        task: Callable[[Batch], T],
        in_place: bool = False,
    ) -> Iterator[T]:
        """A task that works `in_place`, making no copies, is given longer batches."""
        return in_parallel(task, self.batches(fields, in_place))

    def peek(self, fields: Sequence[Field], count: int) -> Batch:
        return self.whole(fields).thinned(count)
