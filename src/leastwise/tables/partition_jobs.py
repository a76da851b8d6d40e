"""What a Dask worker does with its partition. Only a task's results leave it."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from leastwise.errors import LeastwiseError
from leastwise.solve.jit import compiler
from leastwise.tables.frames import check_aligned, read_column
from leastwise.tables.grouping import pick
from leastwise.tables.table import Batch, Kind, Table

BATCH_ROWS = 2**18


class Job:
    """A task, and for each collection the key there of each column that it needs."""

    def __init__(
        self, layout: list[dict[str, Any]], task: Callable[[Batch], Any]
    ) -> None:
        self.layout, self.task = layout, task


class StandIn(Table):
    """All that a worker knows of the table that its partition belongs to."""

    def __init__(
        self, names: Sequence[str], length: int, kinds: Mapping[str, Kind]
    ) -> None:
        self.names, self.length, self._kinds = names, length, kinds

    def kind(self, name: str) -> Kind:
        return self._kinds[name]

    def batches(self, names: Sequence[str]) -> Iterator[Batch]:
        raise LeastwiseError(
            "A copy of a fit does not bring its Dask collection along. Pass the "
            "collection as data=."
        )


def run_job(job: Job, start: int, stop: int, sources: list[Any]) -> list[Any]:
    """Return the task's result for each batch of the rows from `start` to `stop`."""
    pieces = [_rows_between(parts, start, stop) for parts in sources]
    pairs = list(zip(job.layout, pieces, strict=True))
    check_aligned({next(iter(keys)): piece for keys, piece in pairs})
    columns = {
        name: read_column(_column(piece, key), name)
        for keys, piece in pairs
        for name, key in keys.items()
    }
    whole = Batch(columns, start, stop - start)
    compiler.expect(0.0, whole.length * len(columns))
    firsts = range(0, max(whole.length, 1), BATCH_ROWS)
    return [job.task(whole.take(slice(first, first + BATCH_ROWS))) for first in firsts]


def thinned_copy(batch: Batch, count: int) -> Batch:
    """Return a few rows that keep no partition alive."""
    thin = batch.thinned(count)
    return pick(thin, np.arange(thin.length))


def _rows_between(parts: list[tuple[Any, int, int]], start: int, stop: int) -> Any:
    slices = []
    for part, length, offset in parts:
        if len(part) != length:
            raise LeastwiseError(
                "The Dask collection gives other rows each time it is computed. Call "
                ".persist() on it first."
            )
        rows = getattr(part, "iloc", part)
        slices.append(rows[max(start - offset, 0) : stop - offset])
    if len(slices) == 1:
        return slices[0]
    if hasattr(slices[0], "iloc"):
        import pandas

        return pandas.concat(slices)
    masked = any(isinstance(piece, np.ma.MaskedArray) for piece in slices)
    library: Any = np.ma if masked else np
    return library.concatenate(slices)


def _column(piece: Any, key: Any) -> Any:
    if key is None:
        return piece
    return piece[key] if hasattr(piece, "columns") else piece[:, key]
