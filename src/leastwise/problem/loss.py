"""Huber's loss: squares for small residuals, and absolute values for large ones."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from leastwise.errors import LeastwiseError
from leastwise.problem.rows import Numbers, Rows
from leastwise.problem.sample import Sample
from leastwise.solve.jit import Array
from leastwise.tables.table import Batch

#: Huber's threshold, in robust standard deviations: 95% efficient on normal errors.
THRESHOLD = 1.345
#: The median absolute value of a standard normal variable.
NORMAL_MEDIAN = 0.6744897501960817

Residuals = Callable[[Numbers], Array]


class Clipping(NamedTuple):
    """Huber's loss at one robust standard deviation of the weighted residuals."""

    spread: float

    def trust(self, residuals: Array) -> Array:
        """Return the roots of the weights that make least squares act as this loss."""
        limit = THRESHOLD * self.spread
        return np.sqrt(limit / np.maximum(np.abs(residuals), limit))

    def error_scale(
        self, rows: Rows, residuals: Residuals, n_params: int
    ) -> tuple[float, str]:
        """Return the deviation that standard errors rest on, and a note.

        This is Huber's estimate H1, with his correction for small samples.
        """

        def tally(batch: Batch) -> Array:
            sizes = _sizes(residuals, rows.read(batch), self.spread)
            clipped = np.minimum(sizes, THRESHOLD)
            counts = [np.count_nonzero(sizes <= limit) for limit in (THRESHOLD, 4)]
            return np.array([len(sizes), np.square(clipped).sum(), *counts])

        n_obs, squares, inside, near = np.sum([*rows.table.map(rows.needed, tally)], 0)
        share = inside / n_obs
        correction = 1 + n_params / n_obs * (1 - share) / share
        scale = (
            correction * self.spread * math.sqrt(squares / (n_obs - n_params)) / share
        )
        return float(scale), (
            f"Huber's loss gave less weight to {n_obs - inside:,.0f} of {n_obs:,.0f} "
            f"rows, of which {n_obs - near:,.0f} lay more than 4 robust standard "
            "deviations off."
        )


def check_enough_rows(n_obs: int, n_params: int) -> None:
    """Refuse rows so few that a fit can pass through half of them."""
    if n_obs <= 2 * n_params:
        raise LeastwiseError(
            f"{n_obs} rows are too few to tell outliers from a fit of {n_params} "
            f"parameters. Give loss='huber' at least {2 * n_params + 1} rows, or fit "
            "by least squares."
        )


def clipping(
    rows: Rows, sample: Sample, residuals: Residuals, noise: float
) -> Clipping:
    """Return the loss at the spread of these residuals, or at least `noise`."""
    sizes = np.sort(_sizes(residuals, sample.numbers))
    if sample.complete:
        middle = (sizes[(len(sizes) - 1) // 2] + sizes[len(sizes) // 2]) / 2
    else:
        middle = _median(rows, residuals, sizes)
    return Clipping(max(float(middle) / NORMAL_MEDIAN, noise, 1e-300))


def _median(rows: Rows, residuals: Residuals, sampled: Array) -> float:
    """Find the exact median, keeping only the values that the sample puts near it."""
    centre, reach = len(sampled) // 2, int(2 * math.sqrt(len(sampled)))
    while True:
        low = sampled[centre - reach] if reach < centre else 0.0
        high = sampled[centre + reach] if reach < centre - 1 else math.inf

        def near(
            batch: Batch, low: float = low, high: float = high
        ) -> tuple[Array, Array]:
            sizes = _sizes(residuals, rows.read(batch))
            counts = np.array([len(sizes), np.count_nonzero(sizes < low)])
            return counts, sizes[(sizes >= low) & (sizes <= high)]

        counts, parts = zip(*rows.table.map(rows.needed, near), strict=True)
        (total, below), kept = np.sum(counts, axis=0), np.concatenate(parts)
        ranks = [(total - 1) // 2 - below, total // 2 - below]
        if ranks[0] >= 0 and ranks[1] < len(kept):
            return float(np.partition(kept, ranks)[ranks].mean())
        if reach >= centre:
            return math.nan
        reach *= 4


def _sizes(residuals: Residuals, numbers: Numbers, unit: float = 1.0) -> Array:
    with np.errstate(all="ignore"):
        sizes = np.abs(residuals(numbers))
        return (
            sizes * (1.0 if numbers.root_weight is None else numbers.root_weight) / unit
        )
