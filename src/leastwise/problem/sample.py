"""A few rows that stand for a whole table: to find scales and starts on, or to draw."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np

from leastwise.problem.usable_rows import Numbers, joined
from leastwise.solve.jit import Array
from leastwise.tables.sampling import Places, extremes, spread

#: The share of the rows, at each end of the score, that is sampled more densely.
TAIL = 0.01
#: Of those, so many at each end are always kept.
OUTERMOST = 8


class Sampling(NamedTuple):
    """How to choose rows. Those that are extreme in a column or a score are kept."""

    size: int
    #: One or more arrays with a value for each row, such as the response.
    scores: Callable[[Numbers], Iterable[Array]]
    #: Whether a quarter of the rows come from the ends of the first score, so that no
    #: narrow peak is lost.
    tails: bool = False
    #: How many neighbours are taken together.
    run: int = 1


class Sample(NamedTuple):
    """Rows in the table's order, and how many of the table's rows each stands for."""

    numbers: Numbers
    counts: Array

    @property
    def complete(self) -> bool:
        """Whether these are all the rows."""
        return bool(self.counts.max(initial=1.0) == 1.0)

    @property
    def n_rows(self) -> int:
        """The number of rows that the sample stands for."""
        return round(float(self.counts.sum()))

    def choose(self, how: Sampling) -> tuple[Places, Array]:
        """Return the places of about `how.size` of the rows, and their new counts."""
        length, seed, scores = len(self.counts), self.numbers.start, how.scores
        first = next(others := iter(scores(self.numbers)))
        if length <= how.size:
            return np.arange(length), self.counts
        chosen = spread(length, how.size, seed, how.run)
        shares = np.full(len(chosen), length / len(chosen))
        if how.tails:
            ordered, depth = np.sort(first[chosen]), int(TAIL * how.size)
            outer = (first < ordered[depth]) | (first > ordered[-1 - depth])
            if len(far := np.flatnonzero(outer)):
                near, most = chosen[~outer[chosen]], min(OUTERMOST, len(far) // 2)
                ranks = np.argpartition(first[far], [most, len(far) - 1 - most])
                ends = np.append(ranks[:most], ranks[len(far) - most :])
                outermost, far = far[ends], np.delete(far, ends)
                picked = far[spread(len(far), how.size // 4, seed)]
                parts = near, picked, outermost
                stood_for = [length - len(far) - 2 * most, len(far), 2 * most]
                sizes = [len(part) for part in parts]
                chosen = np.concatenate(parts)
                shares = np.repeat(stood_for / np.maximum(sizes, 1), sizes)
        ends = self._extremes(chain([first], others))
        chosen, earliest = np.unique(np.append(chosen, ends), return_index=True)
        shares = np.append(shares, np.ones(len(ends)))[earliest]
        return chosen, shares * self.counts[chosen]

    def thinned(self, how: Sampling) -> Sample:
        """Return about `how.size` of the rows."""
        chosen, counts = self.choose(how)
        is_all = len(chosen) == len(self.counts)
        return self if is_all else Sample(self.numbers.take(chosen), counts)

    def _extremes(self, scores: Iterable[Array]) -> Places:
        columns = (high for high, _ in self.numbers.values.values())
        return extremes(chain(scores, columns))

    def _evened(self, how: Sampling, size: int) -> Sample:
        """Thin a sample of many batches, favouring the rows that stand for most."""
        if len(self.counts) <= size:
            return self
        favour = np.sqrt(self.counts)
        chance = np.minimum(favour * (size / favour.sum()), 1.0)
        chance[self._extremes(how.scores(self.numbers))] = 1.0
        _, runs = np.unique(self.numbers.places // how.run, return_inverse=True)
        luck = np.random.default_rng(size).random(len(chance))[runs]
        kept = np.flatnonzero(luck < chance)
        return Sample(self.numbers.take(kept), self.counts[kept] / chance[kept])


def merged(samples: Iterator[Sample], how: Sampling) -> Sample | None:
    """Return one sample from those of a table's batches; None if it has none."""
    parts: list[Sample] = []
    for part in samples:
        parts.append(part)
        if sum(len(part.counts) for part in parts) > 32 * how.size:
            parts = [_joined(parts)._evened(how, 4 * how.size)]
    if len(parts) < 2:
        return next(iter(parts), None)
    return _joined(parts)._evened(how, 2 * how.size)


def _joined(parts: Sequence[Sample]) -> Sample:
    counts = np.concatenate([part.counts for part in parts])
    return Sample(joined([part.numbers for part in parts]), counts)
