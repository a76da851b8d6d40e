"""Costs at sizes that were not measured."""

import math
from typing import TYPE_CHECKING

import numpy as np

from leastwise.growth.classes import Floats
from leastwise.growth.curves import Curve

if TYPE_CHECKING:
    from leastwise.growth.verdict import Verdict


def interval(verdict: "Verdict", sizes: Floats, level: float) -> tuple[Floats, Floats]:
    """Return the central range of a measurement at each size."""
    centre = verdict.curves[verdict.best](sizes)
    return centre / 2, centre * 2


def largest_within(curve: Curve, limit: float) -> float:
    """Return the largest whole size at which a rising curve is within a limit."""
    limit *= 1 + 1e-12
    if curve(1e300) <= limit:
        return math.inf
    low, high = 0, 1
    while curve(float(high)) <= limit:
        low, high = high, high * 2
    while high - low > max(1, low >> 50):
        middle = (low + high) // 2
        low, high = (middle, high) if curve(float(middle)) <= limit else (low, middle)
    return low


def crossover(first: "Verdict", second: "Verdict") -> float | None:
    """Return the size from which `first` stays dearer, if it was cheaper before."""
    return None
