"""The usable rows of a batch, as the numbers that a model sees."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from leastwise.models.evaluate import Values
from leastwise.models.expression import Field
from leastwise.solve.jit import Array
from leastwise.tables.sampling import Places

MOST_CELLS = 2**22


class Numbers(NamedTuple):
    """A date is in days, and a category holds the code of its level."""

    values: dict[Field, Values]
    #: The square roots of the weights.
    root_weight: Array | None
    length: int
    #: The table's number for the first row of the batch.
    start: int = 0
    #: Which rows of the batch these are; None for all of them.
    kept: Places | None = None
    n_dropped: int = 0

    @property
    def places(self) -> Places:
        """The table's own number for each row."""
        return self.start + (np.arange(self.length) if self.kept is None else self.kept)

    @property
    def log_weight(self) -> float:
        """The sum of the logarithms of the weights, which takes few logarithms."""
        if (roots := self.root_weight) is None:
            return 0.0
        even = len(roots) - len(roots) % 16
        # Within these bounds, a product of 16 roots neither overflows nor underflows.
        if even > 1000 and roots.min() > 1e-18 and roots.max() < 1e18:
            roots = np.append(roots[:even].reshape(16, -1).prod(axis=0), roots[even:])
        return 2 * float(np.log(roots).sum())

    def weighted(self, values: Array) -> Array:
        """Return a value for each row, times the root of its weight."""
        return values if self.root_weight is None else values * self.root_weight

    def pieces(self, width: int) -> Iterator[Numbers]:
        """Yield the rows in runs short enough to write out `width` terms for."""
        step = max(MOST_CELLS // width, 1)
        if self.length <= step:
            yield self
            return
        for start in range(0, self.length, step):
            yield self.take(np.arange(start, min(start + step, self.length)))

    def take(self, rows: Places, dropped: int = 0) -> Numbers:
        """Return some of these rows."""
        values = {
            field: (high[rows], None if low is None else low[rows])
            for field, (high, low) in self.values.items()
        }
        roots = None if self.root_weight is None else self.root_weight[rows]
        kept = rows if self.kept is None else self.kept[rows]
        return Numbers(
            values, roots, len(rows), self.start, kept, self.n_dropped + dropped
        )


def joined(parts: Sequence[Numbers]) -> Numbers:
    """Return the rows of several batches as one."""
    if len(parts) == 1:
        return parts[0]

    def join(arrays: Sequence[Any]) -> Any:
        if all(array is None for array in arrays):
            return None
        pairs = zip(arrays, parts, strict=True)
        return np.concatenate(
            [np.zeros(p.length) if a is None else a for a, p in pairs]
        )

    values = {
        field: tuple(join([part.values[field][k] for part in parts]) for k in (0, 1))
        for field in parts[0].values
    }
    places = join([part.places for part in parts])
    roots, dropped = (
        [part.root_weight for part in parts],
        sum(p.n_dropped for p in parts),
    )
    return Numbers(values, join(roots), len(places), 0, places, dropped)
