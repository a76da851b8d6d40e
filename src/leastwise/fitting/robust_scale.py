"""The scale of residuals that outliers do not sway, which Huber's loss rests on."""

import math
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from leastwise.problem.arguments import Problem
from leastwise.problem.rows import Rows
from leastwise.problem.sample import Sample
from leastwise.problem.usable_rows import Numbers
from leastwise.solve.jit import Array

#: The median absolute value of a standard normal variable.
NORMAL_MEDIAN = 0.6744897501960817

Residuals = Callable[[Numbers], Array]


def robust_scale(rows: Rows, sample: Sample, residuals: Residuals) -> float:
    """Return the median absolute weighted residual, as a standard deviation."""
    sizes = np.sort(_sizes(residuals, sample.numbers))
    if sample.complete:
        return float(median_scale(sizes, len(sizes)))
    return _median(rows, residuals, sizes) / NORMAL_MEDIAN


def median_scale(sizes: Array, count: Any) -> Any:
    """The same from the first so many of some sorted sizes, or of each row of them."""
    middle = np.stack([(count - 1) // 2, count // 2], axis=-1)
    return np.take_along_axis(sizes, middle, -1).sum(axis=-1) / 2 / NORMAL_MEDIAN


def huber_error(
    scale: Any, n_obs: Any, n_params: int, squares: Any, inside: Any
) -> Any:
    """Return Huber's estimate H1, with his correction for small samples.

    `squares` sums the scaled residuals, each cut at the threshold that so many are
    `inside`.
    """
    share = inside / n_obs
    correction = 1 + n_params / n_obs * (1 - share) / share
    return correction * scale * np.sqrt(squares / (n_obs - n_params)) / share


def error_scale(
    problem: Problem, residuals: Residuals, scale: float, n_params: int
) -> tuple[float, str]:
    """Return the deviation that standard errors rest on, and a note."""
    threshold = problem.loss.threshold

    def tally(numbers: Numbers) -> Array:
        sizes = _sizes(residuals, numbers, scale)
        clipped = np.minimum(sizes, threshold)
        counts = [np.count_nonzero(sizes <= limit) for limit in (threshold, 4)]
        return np.array([len(sizes), np.square(clipped).sum(), *counts])

    n_obs, squares, inside, near = problem.rows.reduce(tally)
    found = huber_error(scale, n_obs, n_params, squares, inside)
    return float(found), (
        f"Huber's loss gave less weight to {n_obs - inside:,.0f} of {n_obs:,.0f} "
        f"rows, of which {n_obs - near:,.0f} lay more than 4 robust standard "
        "deviations off."
    )


def _median(rows: Rows, residuals: Residuals, sampled: Array) -> float:
    """Find the exact median, keeping only the values that the sample puts near it."""

    def between(low: float, high: float, numbers: Numbers) -> tuple[Array, Array]:
        sizes = _sizes(residuals, numbers)
        counts = np.array([len(sizes), np.count_nonzero(sizes < low)])
        return counts, sizes[(sizes >= low) & (sizes <= high)]

    centre, reach = len(sampled) // 2, int(2 * math.sqrt(len(sampled)))
    while True:
        low = sampled[centre - reach] if reach < centre else 0.0
        high = sampled[centre + reach] if reach < centre - 1 else math.inf
        counts, parts = zip(*rows.map(partial(between, low, high)), strict=True)
        (total, below), kept = np.sum(counts, axis=0), np.concatenate(parts)
        ranks = [(total - 1) // 2 - below, total // 2 - below]
        if ranks[0] >= 0 and ranks[1] < len(kept):
            return float(np.partition(kept, ranks)[ranks].mean())
        if reach >= centre:
            return math.nan
        reach *= 4


@np.errstate(all="ignore")
def _sizes(residuals: Residuals, numbers: Numbers, unit: float = 1.0) -> Array:
    return numbers.weighted(np.abs(residuals(numbers))) / unit
