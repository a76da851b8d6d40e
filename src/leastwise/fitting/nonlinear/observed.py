"""The sample that a search runs on, with its response."""

from typing import NamedTuple

import numpy as np

from leastwise.problem.sample import Sample, Sampling
from leastwise.problem.usable_rows import Numbers
from leastwise.solve.jit import Array
from leastwise.tables.sampling import Places, spread

ROWS_PER_KNOT, MOST_KNOTS = 15, 64
REACHES = (2, 8, 32)


class Observed(NamedTuple):
    """Rows, and the response to fit them to, whose outliers may have been tamed."""

    rows: Sample
    response: Array

    @property
    def numbers(self) -> Numbers:
        """The rows' values."""
        return self.rows.numbers

    def thinned(self, size: int, tails: bool, along: str | None) -> Observed:
        """Return about `size` rows; with `tails`, many of those that stand out."""
        if len(self.response) <= size:
            return self
        scores = [prominence(self.numbers, self.response, along), self.response]
        chosen, counts = self.rows.choose(Sampling(size, lambda _: scores, tails))
        return Observed(
            Sample(self.numbers.take(chosen), counts), self.response[chosen]
        )


def prominence(numbers: Numbers, response: Array, along: str | None) -> Array:
    """Return the response less its running median along a column, if one is given.

    A narrow peak on a sloping baseline stands out in that, but not in the response.
    """
    if along is None or len(response) < 2 * ROWS_PER_KNOT:
        return response
    x = numbers.values[along][0]
    some = spread(len(x), MOST_KNOTS * 4 * ROWS_PER_KNOT, 0)
    some = some[np.argsort(x[some], kind="stable")]
    knots = min(len(some) // ROWS_PER_KNOT, MOST_KNOTS)
    runs = np.linspace(0, len(some) - 1, len(some) // knots * knots).round().astype(int)
    places, levels = (
        np.median(v[some[runs]].reshape(knots, -1), axis=1) for v in (x, response)
    )
    # The baseline goes straight on past the outermost knots.
    ends, inner, outer = np.array([x.min(), x.max()]), [1, -2], [0, -1]
    slopes = (levels[outer] - levels[inner]) / (places[outer] - places[inner])
    first, last = levels[outer] + np.nan_to_num(slopes, posinf=0, neginf=0) * (
        ends - places[outer]
    )
    baseline = np.interp(x, [ends[0], *places, ends[1]], [first, *levels, last])
    return _pooled(response - baseline, np.argsort(x, kind="stable"))


def _pooled(excess: Array, order: Places) -> Array:
    """Add up runs of neighbours, in which a peak that is lost in noise stands out.

    Each row takes the run, of a few lengths, that is the most standard errors from 0.
    """
    best = excess[order]
    totals = np.cumsum(best)
    for reach in REACHES[: np.searchsorted(REACHES, len(best) / 50)]:
        width = 2 * reach + 1
        runs = (totals[width:] - totals[:-width]) / np.sqrt(width)
        middle = best[reach + 1 : -reach]
        np.copyto(middle, runs, where=np.abs(runs) > np.abs(middle))
    pooled = np.empty_like(best)
    pooled[order] = best
    return pooled
