"""What every source of rows looks like to the rest of leastwise."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from types import MappingProxyType
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from leastwise.errors import LeastwiseError
from leastwise.models.expression import Field

Kind = Literal["number", "date", "text"]


class DeclaredOrder(tuple[str, ...]):
    """Labels whose order the data's owner chose, as in a pandas Categorical."""


class WrittenNumbers(list[str]):
    """Labels from a column of a file whose cells look like numbers, and sort so."""


class Column(NamedTuple):
    """One batch of one column, never written to.

    Numbers keep their own dtype, so integers stay exact; nan is missing. Dates are
    datetime64 in any unit; NaT is missing. Text is integer codes into `labels`,
    which may differ from batch to batch. `missing` marks any further missing rows,
    whose values mean nothing.
    """

    values: NDArray[Any]
    missing: NDArray[np.bool_] | None = None
    labels: Sequence[str] | None = None

    def take(self, rows: slice | NDArray[Any]) -> Column:
        """Return some of the rows."""
        missing = None if self.missing is None else self.missing[rows]
        return Column(self.values[rows], missing, self.labels)

    @property
    def absent(self) -> NDArray[np.bool_] | None:
        """Which rows are missing in any way, or None if none is."""
        missing = self.missing
        if self.values.dtype.kind in "fM":
            blank = np.isnan(self.values)
            missing = blank if missing is None else blank | missing
        return missing if missing is not None and missing.any() else None

    @property
    def kind(self) -> Kind:
        """What the column holds."""
        if self.labels is not None:
            return "text"
        return "date" if self.values.dtype.kind == "M" else "number"


class Batch(NamedTuple):
    """Consecutive rows of some columns; `start` counts the table's rows before it."""

    columns: Mapping[Field, Column]
    start: int
    length: int

    def take(self, rows: slice) -> Batch:
        """Return a view of some of the rows."""
        kept = range(self.length)[rows]
        columns = {name: column.take(rows) for name, column in self.columns.items()}
        return Batch(columns, self.start + kept.start, len(kept))

    def pick(self, rows: NDArray[Any], fields: Iterable[Field] | None = None) -> Batch:
        """Return a copy of some rows, of all columns or of these."""
        chosen = self.columns if fields is None else fields
        return Batch({f: self.columns[f].take(rows) for f in chosen}, 0, len(rows))

    @property
    def gaps(self) -> NDArray[np.bool_]:
        """Which rows have a missing value in any column."""
        gaps = np.zeros(self.length, bool)
        for column in self.columns.values():
            if (absent := column.absent) is not None:
                gaps |= absent
        return gaps

    def thinned(self, count: int) -> Batch:
        """Return at most `count` rows, evenly spread."""
        # An odd step is less likely to keep time with a pattern in the rows.
        return self.take(slice(None, None, -(-self.length // count) | 1))


class Excerpt(NamedTuple):
    """Rows spread over a table, with the table's own number for each."""

    batch: Batch
    places: NDArray[np.intp]
    #: The number of rows in the whole table.
    total: int


class Table(ABC):
    """Named columns that can be read in batches, any number of times."""

    names: Sequence[str]
    #: The name of its file, if it has one, as messages give it.
    label: str = ""
    #: The unit of each column that states one, such as "ms" or "$".
    units: Mapping[str, str] = MappingProxyType({})
    #: Sentences for the user on anything skipped or assumed; complete after a pass.
    notes: Sequence[str] = ()
    #: The number of rows, where that is known without reading them.
    length: int | None = None
    #: Whether the columns came with types, as against cells that had to be read.
    has_types: bool = True
    #: Whether `map` runs its tasks elsewhere, so that rows are dear to fetch.
    remote: bool = False

    @abstractmethod
    def kind(self, name: str) -> Kind:
        """Say what the column holds, when it is not asked for as `Labels`."""

    @abstractmethod
    def batches(self, fields: Sequence[Field]) -> Iterator[Batch]:
        """Yield every row of these columns, in order and cut alike on each pass."""

    def map[T](
        self, fields: Sequence[Field], task: Callable[[Batch], T]
    ) -> Iterator[T]:
        """Yield `task` of each batch in order, run wherever that batch lives."""
        return map(task, self.batches(fields))

    def peek(self, fields: Sequence[Field], count: int) -> Batch | None:
        """Return up to `count` rows that are cheap to reach, to judge scale by."""
        batch = next(self.batches(fields), None)
        return None if batch is None else batch.thinned(count)

    def is_empty(self, name: str) -> bool:
        """Whether a column has no value from which to tell its kind."""
        return False

    def excerpt(self, fields: Sequence[Field]) -> Excerpt | None:
        """Return the rows that were kept from a pass over these columns, if any."""
        return None

    @property
    def positions(self) -> Mapping[int, str]:
        """The columns by where they stand, counted from 1."""
        return dict(enumerate(self.names, start=1))

    def locate(self, row: int) -> str:
        """Name a row, counted from 0, as its owner would look for it."""
        return f"row {row + 1}"


class AbsentTable(Table):
    """What is known of a table whose rows are elsewhere; `why` says how to get them."""

    def __init__(
        self,
        why: str,
        names: Sequence[str],
        length: int | None,
        units: Mapping[str, str] | None = None,
        notes: Sequence[str] = (),
    ) -> None:
        self.why, self.names, self.length = why, names, length
        self.units, self.notes = dict(units or {}), notes

    def kind(self, name: str) -> Kind:
        raise LeastwiseError(self.why)

    def batches(self, fields: Sequence[Field]) -> Iterator[Batch]:
        raise LeastwiseError(self.why)
