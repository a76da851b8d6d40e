"""What every source of rows looks like to the rest of leastwise."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from types import MappingProxyType
from typing import Any, Literal, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

Kind = Literal["number", "date", "text"]
T = TypeVar("T")


class DeclaredOrder(tuple[str, ...]):
    """Labels whose order the data's owner chose, as in a pandas Categorical."""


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

    def take(self, rows: slice | NDArray[Any]) -> "Column":
        """Return some of the rows."""
        missing = None if self.missing is None else self.missing[rows]
        return Column(self.values[rows], missing, self.labels)

    @property
    def kind(self) -> Kind:
        """What the column holds."""
        if self.labels is not None:
            return "text"
        return "date" if self.values.dtype.kind == "M" else "number"


class Batch(NamedTuple):
    """Consecutive rows of some columns; `start` counts the table's rows before it."""

    columns: Mapping[str, Column]
    start: int
    length: int

    def take(self, rows: slice) -> "Batch":
        """Return a view of some of the rows."""
        kept = range(self.length)[rows]
        columns = {name: column.take(rows) for name, column in self.columns.items()}
        return Batch(columns, self.start + kept.start, len(kept))

    def thinned(self, count: int) -> "Batch":
        """Return at most `count` rows, evenly spread."""
        # An odd step is less likely to keep time with a pattern in the rows.
        return self.take(slice(None, None, -(-self.length // count) | 1))


class Table(ABC):
    """Named columns that can be read in batches, any number of times."""

    names: Sequence[str]
    #: The unit of each column that states one, such as "ms" or "$".
    units: Mapping[str, str] = MappingProxyType({})
    #: Sentences for the user on anything skipped or assumed; complete after a pass.
    notes: Sequence[str] = ()
    #: The number of rows, where that is known without reading them.
    length: int | None = None
    #: Whether each pass reads a file again.
    in_file: bool = False
    #: Whether `map` runs its tasks elsewhere, so that rows are dear to fetch.
    remote: bool = False

    @abstractmethod
    def kind(self, name: str) -> Kind:
        """Say what the column holds."""

    @abstractmethod
    def batches(self, names: Sequence[str]) -> Iterator[Batch]:
        """Yield every row of these columns, in order and cut alike on each pass."""

    def map(self, names: Sequence[str], task: Callable[[Batch], T]) -> Iterator[T]:
        """Yield `task` of each batch in order, run wherever that batch lives."""
        return map(task, self.batches(names))

    def sample(self, names: Sequence[str], count: int) -> Batch | None:
        """Return up to `count` rows that are cheap to reach, to judge scale by."""
        batch = next(self.batches(names), None)
        return None if batch is None else batch.thinned(count)

    def adopt(self, name: str, values: Any) -> str:
        """Give a remote table a hidden column; return the name to ask for it by."""
        raise NotImplementedError

    def locate(self, row: int) -> str:
        """Name a row, counted from 0, as its owner would look for it."""
        return f"row {row + 1}"
