"""Where a series leaves the curve of its class: a step, or a steeper term."""

import math
from dataclasses import dataclass

import numpy as np

from leastwise.growth.classes import Floats


@dataclass(frozen=True)
class Departure:
    """A rise above the trend, between two sizes, and the factor that it comes to."""

    last_below: float
    size: float
    factor: float


def find_step(sizes: Floats, residuals: Floats) -> Departure | None:
    """Return the sharpest lasting rise in the log residuals, if it is beyond noise."""
    found, sharpest = None, max(math.log(1.35), 3 * _jitter(residuals))
    for row in range(2, len(residuals) - 1):
        before, after = residuals[max(row - 3, 0) : row], residuals[row : row + 3]
        gap = residuals[row:].min() - before.max()
        height = float(np.median(after) - np.median(before))
        # A step levels off; a steeper term goes on rising.
        if gap > sharpest and after[-1] - after[0] < 0.75 * gap:
            found, sharpest = (
                Departure(float(sizes[row - 1]), float(sizes[row]), math.exp(height)),
                gap,
            )
    return found


def find_upturn(sizes: Floats, residuals: Floats) -> Departure | None:
    """Return where the log residuals start a rise that is still going at the end."""
    if len(residuals) < 5:
        return None
    jitter = _jitter(residuals[:-2])
    rises = np.diff(residuals)
    row = len(residuals) - 1
    if rises[-1] < max(0.04, 2 * jitter, 0.6 * rises[-2]):
        return None
    while row > 3 and rises[row - 2] > max(0.02, jitter, 0.2 * rises[-1]):
        row -= 1
    height = float(residuals[-1] - np.median(residuals[max(row - 3, 0) : row]))
    # One slow size alone must stand clear of everything that noise did before it.
    alone = row == len(residuals) - 1
    least = max(0.2, 8 * jitter) if alone else max(0.1, 5 * jitter)
    if height < least or residuals[-1] < residuals[row // 2 : row].max() + least / 2:
        return None
    return Departure(float(sizes[row - 1]), float(sizes[row]), math.exp(height))


def _jitter(residuals: Floats) -> float:
    """Return the typical change between neighbours, which a few jumps do not move."""
    return float(np.median(np.abs(np.diff(residuals))))
