"""Chooses rows that stand for a table: some spread evenly, and the extreme ones."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from leastwise.tables.grouping import stack
from leastwise.tables.table import Batch, Excerpt

MOST_ROWS, MOST_CELLS = 20_000, 2_000_000
Places = NDArray[np.intp]


def sample_size(columns: int) -> int:
    """Return how many rows of this many columns make a sample to look at."""
    return min(MOST_ROWS, MOST_CELLS // max(columns, 1))


def spread(length: int, size: int, seed: int, run: int = 1) -> Places:
    """Return about `size` places below `length`, in runs of so many neighbours.

    One run is drawn from each of many equal stretches, so the places fall evenly and
    yet keep time with no cycle in the rows.
    """
    if length <= max(size, run):
        return np.arange(length)
    count = max(size // run, 1)
    edges = np.arange(count + 1) * (length // run) // count
    shares = np.random.default_rng([seed, length]).random(count)
    starts = edges[:-1] + (shares * np.diff(edges)).astype(np.intp)
    return np.asarray(run * starts[:, None] + np.arange(run)).ravel()


def extremes(arrays: Iterable[NDArray[Any]]) -> Places:
    """Return the places of the least and the greatest value of each array."""
    ends = [
        f(values) for values in arrays if len(values) for f in (np.argmin, np.argmax)
    ]
    return np.unique(np.array(ends, np.intp))


class Excerpting:
    """Keeps a bounded sample of batches as they stream by, in pairs of neighbours."""

    def __init__(self) -> None:
        self._share, self._total = 1.0, 0
        self._spread: list[Excerpt] = []
        self._extreme: list[Excerpt] = []

    def add(self, batch: Batch) -> None:
        """Take this batch's share."""
        self._total += batch.length
        most = sample_size(len(batch.columns))
        while self._total * self._share > most:
            self._share /= 2
            self._spread = (
                [_thinned(_joined(self._spread), 0.5)] if self._spread else []
            )
        whole = Excerpt(batch, np.arange(batch.start, batch.start + batch.length), 0)
        self._spread.append(_thinned(whole, self._share))
        self._extreme = [_extreme(_joined([*self._extreme, _extreme(whole)]))]

    def excerpt(self) -> Excerpt | None:
        """Return the sample, with the complete rows that are extreme in a column."""
        if not self._total:
            return None
        both = _joined([*self._spread, *self._extreme])
        _, first = np.unique(both.places, return_index=True)
        return _picked(both, first)._replace(total=self._total)


def _picked(excerpt: Excerpt, rows: Places) -> Excerpt:
    return Excerpt(excerpt.batch.pick(rows), excerpt.places[rows], 0)


def _thinned(excerpt: Excerpt, share: float) -> Excerpt:
    length, seed = excerpt.batch.length, excerpt.batch.start
    return _picked(excerpt, spread(length, round(share * length), seed, run=2))


def _extreme(excerpt: Excerpt) -> Excerpt:
    if (gaps := excerpt.batch.gaps).any():
        excerpt = _picked(excerpt, np.flatnonzero(~gaps))
    columns = excerpt.batch.columns.values()
    return _picked(excerpt, extremes(c.values for c in columns if c.labels is None))


def _joined(parts: list[Excerpt]) -> Excerpt:
    batch = stack([part.batch for part in parts])
    return Excerpt(batch, np.concatenate([part.places for part in parts]), 0)
