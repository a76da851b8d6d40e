"""Dask dataframes and arrays as a table, whose tasks run where the partitions are."""

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cached_property
from itertools import accumulate, chain, pairwise
from typing import Any, NamedTuple

import dask as _dask
import numpy as np
lazy import pandas

from leastwise.errors import LeastwiseError
from leastwise.models.expression import Field, Labels, column_of
from leastwise.solve.jit import compiler
from leastwise.tables.arrays import as_array
from leastwise.tables.frames import (
    as_labels,
    check_aligned,
    check_distinct,
    is_dask,
    read_column,
)
from leastwise.tables.table import AbsentTable, Batch, Kind, Table
from leastwise.tables.view import unused_name

#: A Dask collection or a sequence in memory, and the column meant if it has several.
Origin = tuple[Any, Any]

dask: Any = _dask
#: How many partitions are fetched at once when rows must come to this process.
PARTITIONS_AT_ONCE = 4
BATCH_ROWS = 2**18


class Partitions(NamedTuple):
    """Delayed parts of a collection, the row where each starts, and the last end."""

    parts: list[Any]
    bounds: list[int]

    def between(self, start: int, stop: int) -> list[tuple[Any, int, int]]:
        """Return the parts that hold these rows: each with its length and offset."""
        last = max(bisect_left(self.bounds, stop) - 1, 0)
        first = min(bisect_right(self.bounds, start) - 1, last)
        return [
            (self.parts[k], self.bounds[k + 1] - self.bounds[k], self.bounds[k])
            for k in range(first, last + 1)
        ]


class PartitionedTable(Table):
    """Columns of Dask collections, cut where the first of those is cut."""

    remote = True

    def __init__(self, origins: Mapping[str, Origin]) -> None:
        self.names, self.origins = tuple(origins), dict(origins)
        self._leader = next(n for n, (whole, _) in origins.items() if is_dask(whole))
        self._kinds: dict[str, Kind] = {}
        self._bounds: dict[tuple[int, int], list[int]] = {}

    def __reduce__(self) -> tuple[Any, ...]:
        # A task may refer to its table, but must not carry the collections along.
        why = (
            "A copy of a fit does not bring its Dask collection along. Pass the "
            "collection as data=."
        )
        return AbsentTable, (why, self.names, self.length)

    @cached_property
    def length(self) -> int:  # type: ignore[override]
        known = [name for name in self._kinds if is_dask(self.origins[name][0])]
        return self._partitions([*known, self._leader][:1]).bounds[-1]

    def adopt(self, name: str, values: Any) -> str:
        """Add a column that is not among `names`; return the name to ask for it by."""
        name = unused_name(name, self.origins)
        if isinstance(values, int | float):
            values = np.broadcast_to(float(values), self.length)
        self.origins[name] = single_column(values, name)
        return name

    def kind(self, name: str) -> Kind:
        if name not in self._kinds:
            whole, key = self.origins[name]
            if not is_dask(whole):
                column = read_column(whole if key is None else whole[:, key], name)
            elif (example := self.example(name)).dtype == object:
                column = self.peek([name], 1).columns[name]
            else:
                column = read_column(example, name)
            self._kinds[name] = column.kind
        return self._kinds[name]

    def example(self, name: str) -> Any:
        """Return a few made-up values with the column's dtype."""
        whole, key = self.origins[name]
        if not hasattr(whole, "_meta_nonempty"):
            return np.zeros(1, whole.dtype)
        return whole._meta_nonempty if key is None else whole._meta_nonempty[key]

    def map[T](
        self, fields: Sequence[Field], task: Callable[[Batch], T]
    ) -> Iterator[T]:
        return chain.from_iterable(dask.compute(*self._jobs(fields, task)))

    def batches(self, fields: Sequence[Field]) -> Iterator[Batch]:
        jobs = self._jobs(fields, lambda batch: batch)
        for first in range(0, len(jobs), PARTITIONS_AT_ONCE):
            for batches in dask.compute(*jobs[first : first + PARTITIONS_AT_ONCE]):
                yield from batches

    def peek(self, fields: Sequence[Field], count: int) -> Batch:
        jobs = self._jobs(fields, lambda batch: _thinned_copy(batch, count))
        sample: Batch = jobs[0][0].compute()
        return sample

    def _jobs(self, fields: Sequence[Field], task: Callable[[Batch], Any]) -> list[Any]:
        """Return, for each partition with rows, a job that maps `task` over them."""
        shared: dict[int, list[str]] = {}
        for name in dict.fromkeys(map(column_of, fields or [self._leader])):
            shared.setdefault(id(self.origins[name][0]), []).append(name)
        sets = sorted(shared.values(), key=lambda s: not is_dask(self.origins[s[0]][0]))
        leader = sets[0] if is_dask(self.origins[sets[0][0]][0]) else [self._leader]
        first = self._partitions(leader)
        cuts = sorted(set(first.bounds)) if self.length else [0, 0]
        sources = [first if s is leader else self._partitions(s, cuts) for s in sets]
        for (name, *_), source in zip(sets, sources, strict=True):
            if source.bounds[-1] != self.length:
                raise LeastwiseError(
                    f"There are {self.length:,} rows but {source.bounds[-1]:,} values "
                    f"in {name}. Give one for each row."
                )
        layout = [{name: self.origins[name][1] for name in s} for s in sets]
        # As a node of its own, the task is sent once and not with every job.
        job = dask.delayed(_Job(layout, fields, task), pure=False, traverse=False)
        run = dask.delayed(_run_job, pure=False)
        return [
            run(job, start, stop, [source.between(start, stop) for source in sources])
            for start, stop in pairwise(cuts)
        ]

    def _partitions(self, names: list[str], cuts: Sequence[int] = ()) -> Partitions:
        """Partition one collection's columns; a sequence in memory, at `cuts`."""
        whole = self.origins[names[0]][0]
        if not is_dask(whole):
            bounds = [*cuts[:-1], len(whole)]
            rows: Any = getattr(whole, "iloc", whole)
            parts = [rows[start:stop] for start, stop in pairwise(bounds)]
            delayed = [dask.delayed(p, pure=False, traverse=False) for p in parts]
            return Partitions(delayed, bounds)
        if is_array := hasattr(type(whole), "chunks"):
            joined = whole.rechunk({1: -1}) if whole.ndim == 2 else whole
            parts = list(joined.to_delayed().ravel())
        else:
            keys = [self.origins[name][1] for name in names]
            parts = (whole if whole.ndim == 1 else whole[keys]).to_delayed()
        # Dask may fuse partitions differently when other columns are asked for.
        cut = id(whole), len(parts)
        if cut not in self._bounds:
            lengths: Any = whole.chunks[0] if is_array else [np.nan]
            if np.isnan(lengths).any():
                lengths = dask.compute(*map(dask.delayed(len), parts))
            self._bounds[cut] = list(accumulate(lengths, initial=0))
        return Partitions(parts, self._bounds[cut])


def single_column(values: Any, name: str) -> Origin:
    """Return the origin of something that must have one value for each row."""
    if not is_dask(values):
        values = values if hasattr(values, "iloc") else as_array(values, name)
    if values.ndim == 2 and values.shape[1] == 1:
        return values, values.columns[0] if hasattr(values, "columns") else 0
    if values.ndim != 1:
        raise LeastwiseError(
            f"{name} has {values.ndim} dimensions. Give it one value for each row."
        )
    return values, None


def named_origins(data: Any) -> dict[str, Origin]:
    """Return the columns of a dataframe, or of a dict, by name."""
    keys = list(data if isinstance(data, Mapping) else data.columns)
    check_distinct([str(key) for key in keys])
    if isinstance(data, Mapping):
        return {str(key): single_column(data[key], str(key)) for key in keys}
    return {str(key): (data, key) for key in keys}


def paired_partitions(x: Any, y: Any, *, named: bool) -> PartitionedTable:
    """Return predictors and a response as one table, whose last column is y."""
    predictors = named_origins(x) if named else _array_origins(x)
    return PartitionedTable({**predictors, "y": single_column(y, "y")})


def _array_origins(x: Any) -> dict[str, Origin]:
    """Name one sequence x, and the columns of a 2-D array x1, x2, ..."""
    if not (is_dask(x) or hasattr(x, "iloc")):
        x = as_array(x, "x")
    if x.ndim != 2:
        return {"x": single_column(x, "x")}
    return {f"x{column + 1}": (x, column) for column in range(x.shape[1])}


# What a worker does with its partition. Only a task's results leave it.


class _Job:
    """A task and its fields, with the key of each column in each collection."""

    def __init__(
        self,
        layout: list[dict[str, Any]],
        fields: Sequence[Field],
        task: Callable[[Batch], Any],
    ) -> None:
        self.layout, self.fields, self.task = layout, fields, task


def _run_job(job: _Job, start: int, stop: int, sources: list[Any]) -> list[Any]:
    """Return the task's result for each batch of the rows from `start` to `stop`."""
    pieces = [_rows_between(parts, start, stop) for parts in sources]
    pairs = list(zip(job.layout, pieces, strict=True))
    check_aligned({next(iter(keys)): piece for keys, piece in pairs})
    given = {n: _column(piece, key) for keys, piece in pairs for n, key in keys.items()}
    read = {name: read_column(values, name) for name, values in given.items()}
    columns = {
        f: as_labels(read[f.column], given[f.column])
        if isinstance(f, Labels)
        else read[f]
        for f in job.fields
    }
    whole = Batch(columns, start, stop - start)
    compiler.expect(0.0, whole.length * len(columns))
    firsts = range(0, max(whole.length, 1), BATCH_ROWS)
    return [job.task(whole.take(slice(first, first + BATCH_ROWS))) for first in firsts]


def _thinned_copy(batch: Batch, count: int) -> Batch:
    """Return a few rows that keep no partition alive."""
    thin = batch.thinned(count)
    return thin.pick(np.arange(thin.length))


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
        return pandas.concat(slices)
    masked = any(isinstance(piece, np.ma.MaskedArray) for piece in slices)
    library: Any = np.ma if masked else np
    return library.concatenate(slices)


def _column(piece: Any, key: Any) -> Any:
    if key is None:
        return piece
    return piece[key] if hasattr(piece, "columns") else piece[:, key]
