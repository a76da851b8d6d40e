"""Rows spread over a table, and a table that keeps some as they stream by."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from leastwise.tables.table import Batch, Kind, Table

T = TypeVar("T")

MOST_ROWS, MOST_CELLS = 20_000, 2_000_000
_GOLDEN = np.uint32(2_654_435_769)


def spread(rows: NDArray[np.intp], share: float) -> NDArray[np.intp]:
    """Return the places of about this share of the row numbers.

    Multiples of the golden ratio fall evenly and keep time with no pattern in the
    rows, and the rows of a smaller share are among those of a larger one.
    """
    last = np.uint32(min(share * 2**32, 2**32 - 1))
    return np.flatnonzero(rows.astype(np.uint32) * _GOLDEN <= last)


def sample_size(columns: int) -> int:
    """Return how many rows of this many columns make a sample."""
    return min(MOST_ROWS, MOST_CELLS // max(columns, 1))


class Excerpt(NamedTuple):
    """Some rows of one batch, with the table's numbers for them."""

    batch: Batch
    rows: NDArray[np.intp]

    @classmethod
    def of(cls, batch: Batch) -> "Excerpt":
        """Return all the rows of a batch."""
        return cls(batch, np.arange(batch.start, batch.start + batch.length))

    def thinned(self, share: float) -> "Excerpt":
        """Return a copy of the rows that belong to this share of the table."""
        kept = spread(self.rows, share)
        columns = {name: c.take(kept) for name, c in self.batch.columns.items()}
        return Excerpt(Batch(columns, 0, len(kept)), self.rows[kept])


class SampledTable(Table):
    """Keeps a sample from a pass, so that a look at the rows needs no further one."""

    def __init__(self, table: Table) -> None:
        self.table = table
        self.names, self.units, self.length = table.names, table.units, table.length
        #: For each set of columns that a pass has read: the share kept, and its rows.
        self.kept: dict[tuple[str, ...], tuple[float, list[Excerpt]]] = {}
        #: The number of rows that the last whole pass saw.
        self.counted: int | None = None

    @property
    def notes(self) -> Sequence[str]:  # type: ignore[override]
        return self.table.notes

    def kind(self, name: str) -> Kind:
        return self.table.kind(name)

    def batches(self, names: Sequence[str]) -> Iterator[Batch]:
        return self.table.batches(names)

    def sample(self, names: Sequence[str], count: int) -> Batch | None:
        return self.table.sample(names, count)

    def locate(self, row: int) -> str:
        return self.table.locate(row)

    def map(self, names: Sequence[str], task: Callable[[Batch], T]) -> Iterator[T]:
        if tuple(names) in self.kept:
            yield from self.table.map(names, task)
            return
        share, count, excerpts = 1.0, 0, []

        def sampling(batch: Batch) -> tuple[T, int, Excerpt]:
            return task(batch), batch.length, Excerpt.of(batch).thinned(share)

        for result, length, excerpt in self.table.map(names, sampling):
            count += length
            excerpts.append(excerpt.thinned(share))
            while sum(len(e.rows) for e in excerpts) > sample_size(len(names)):
                share /= 2
                excerpts = [e.thinned(share) for e in excerpts]
            excerpts = [e for e in excerpts if len(e.rows)]
            yield result
        self.kept[tuple(names)], self.counted = (share, excerpts), count
