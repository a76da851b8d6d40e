"""A few rows that stand for a whole table, to find starts and scales on."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from leastwise.models.expression import Expression
from leastwise.problem.rows import Numbers, Rows
from leastwise.solve.jit import Array
from leastwise.tables.table import Batch

NO_BATCH = Batch({}, 0, 0)
#: The share of the rows, at each end of the response, that is sampled more densely.
TAIL = 0.01


class Sample(NamedTuple):
    """Rows with their response, and how many of the table's rows each stands for."""

    numbers: Numbers
    response: Array
    counts: Array

    @property
    def complete(self) -> bool:
        """Whether these are all the rows."""
        return bool(self.counts.max(initial=1.0) == 1.0)

    @property
    def n_rows(self) -> int:
        """The number of rows that the sample stands for."""
        return round(float(self.counts.sum()))

    def thinned(self, size: int, tails: bool) -> "Sample":
        """Return about `size` rows, with the extremes of every column among them.

        With `tails`, a quarter are extreme responses, so that no narrow peak is lost.
        """
        length = len(self.response)
        if length <= size:
            return self
        random = np.random.default_rng([self.numbers.batch.start, length])
        chosen = _spread(length, size, random)
        shares = np.full(len(chosen), length / len(chosen))
        if tails:
            ordered, depth = np.sort(self.response[chosen]), int(TAIL * size)
            outer = (self.response < ordered[depth]) | (
                self.response > ordered[-1 - depth]
            )
            if len(far := np.flatnonzero(outer)):
                near = chosen[~outer[chosen]]
                picked = far[_spread(len(far), size // 4, random)]
                chosen, sizes = np.concatenate([near, picked]), [len(near), len(picked)]
                shares = np.repeat(
                    np.divide([length - len(far), len(far)], sizes), sizes
                )
        highs = [high for high, _ in self.numbers.values.values()]
        ends = [int(f(high)) for high in highs for f in (np.argmin, np.argmax)]
        chosen, first = np.unique(np.append(chosen, ends), return_index=True)
        counts = np.append(shares, np.ones(len(ends)))[first] * self.counts[chosen]
        numbers = self.numbers.take(chosen)._replace(batch=NO_BATCH, kept=None)
        return Sample(numbers, self.response[chosen], counts)


def gather(
    rows: Rows,
    response: Expression,
    size: int,
    tails: bool,
    check: Callable[[Numbers], None] | None = None,
) -> Sample | None:
    """Sample the table in one pass, in which `check` sees every row."""
    length = rows.table.length

    def pick(batch: Batch) -> Sample:
        numbers = rows.read(batch)
        if check:
            check(numbers)
        ones = np.broadcast_to(1.0, numbers.length)
        whole = Sample(numbers, rows.compute(response, numbers)[0], ones)
        share = size * batch.length // length + 16 if length else size
        return whole.thinned(share, tails)

    parts: list[Sample] = []
    for part in rows.table.map(rows.needed, pick):
        parts.append(part)
        if sum(len(part.counts) for part in parts) > 32 * size:
            parts = [_evened(_joined(parts), 4 * size)]
    if not parts:
        return None
    return parts[0] if len(parts) == 1 else _evened(_joined(parts), 2 * size)


def _spread(length: int, size: int, random: np.random.Generator) -> NDArray[np.intp]:
    """Pick one row at random from each of `size` equal runs: no period is in step."""
    if length <= size:
        return np.arange(length)
    edges = np.arange(size + 1) * length // size
    picked: NDArray[np.intp] = edges[:-1] + random.integers(np.diff(edges))
    return picked


def _evened(sample: Sample, size: int) -> Sample:
    """Thin a sample of many batches, favouring the rows that stand for most."""
    if len(sample.counts) <= size:
        return sample
    favour = np.sqrt(sample.counts)
    chance = np.minimum(favour * (size / favour.sum()), 1.0)
    kept = np.flatnonzero(np.random.default_rng(size).random(len(chance)) < chance)
    counts = sample.counts[kept] / chance[kept]
    return Sample(sample.numbers.take(kept), sample.response[kept], counts)


def _joined(parts: Sequence[Sample]) -> Sample:
    def join(arrays: Sequence[Any]) -> Any:
        if all(array is None for array in arrays):
            return None
        pairs = zip(arrays, parts, strict=True)
        return np.concatenate([0 * p.counts if a is None else a for a, p in pairs])

    values = {
        name: (
            join([part.numbers.values[name][0] for part in parts]),
            join([part.numbers.values[name][1] for part in parts]),
        )
        for name in parts[0].numbers.values
    }
    response = join([part.response for part in parts])
    root_weight = join([part.numbers.root_weight for part in parts])
    numbers = Numbers(values, root_weight, len(response), NO_BATCH)
    return Sample(numbers, response, join([part.counts for part in parts]))
