"""The power of n, or the base, that a series shows when neither is presumed."""

import math
from dataclasses import dataclass

import numpy as np

from leastwise.growth.classes import Floats, GrowthClass


@dataclass(frozen=True)
class Slope:
    """An estimate with its 95% interval."""

    value: float
    low: float
    high: float


def free_slope(x: Floats, costs: Floats, drift: float) -> Slope:
    """Estimate k in cost = overhead + a exp(k x); x is log n for a power of n.

    `drift` is how far, in logs, the cost per step may move unseen over the series.
    """
    logs, count = np.log(costs), len(x)
    x = x - x[-1]
    if np.ptp(logs) < 1e-12:
        return Slope(0.0, drift * 2 / x[0], -drift * 2 / x[0])
    slope, height = np.polyfit(x, logs, 1)
    # A curve that barely rises cannot show an overhead apart from its slope.
    free = 3 if count > 3 and slope * -x[0] > 1 else 2
    weights = np.ones(count)
    shares = [0.0, 0.3, 0.6, 0.9, 0.99] if free == 3 else [0.0]
    starts = []
    for share in shares:
        rest = costs / costs.min() - share
        line = np.polyfit(x, np.log(rest), 1, w=rest / (rest + share))
        starts.append(np.array([*line, share]))
    logs = logs - logs.min()

    def errors(point: Floats) -> tuple[Floats, Floats]:
        growing = np.exp(np.clip(point[0] * x + point[1], -600, 600))
        total = growing + point[2]
        slopes = np.column_stack([x * growing, growing, np.ones(count)])
        return logs - np.log(total), (slopes / total[:, None])[:, :free]

    point = min(starts, key=lambda start: np.abs(errors(start)[0]).sum())
    for _ in range(12):
        residuals, design = errors(point)
        scale = 2 * np.median(np.abs(residuals)) + 1e-9
        weights = 1 / np.sqrt(np.maximum(np.abs(residuals) / scale, 1))
        columns = design * weights[:, None]
        move = np.zeros(3)
        move[:free] = np.linalg.lstsq(columns, residuals * weights)[0]
        if point[2] + move[2] < 0:
            move[:2] = np.linalg.lstsq(columns[:, :2], residuals * weights)[0]
            move[2] = -point[2]
        for length in (1, 0.3, 0.1):
            tried = point + length * move
            if np.linalg.norm(errors(tried)[0] * weights) < np.linalg.norm(
                residuals * weights
            ):
                point = tried
                break
        else:
            break
    residuals, design = errors(point)
    spare = count - free
    variance = np.sum((residuals * weights) ** 2) / spare
    lever = np.linalg.norm(np.linalg.pinv(design)[0])
    student = 1.96 + 2.4 / spare + 3 / spare**2 + 5.3 / spare**4
    # Drift is a slow bend, which more sizes over the same range do not average away.
    visible = -x[np.argmax(design[:, 1] >= min(0.3, design[-2, 1]))] or -x[0]
    half = math.hypot(student * math.sqrt(variance) * lever, 2 * drift / visible)
    return Slope(float(point[0]), float(point[0] - half), float(point[0] + half))


def power_class(exponent: Slope) -> GrowthClass:
    """Name a free power, as a round one where the data allow that."""
    nearest = round(2 * exponent.value) / 2
    named = nearest in (0, 0.5, 1, 2, 3, 4)
    close = abs(nearest - exponent.value) <= 0.03 * nearest
    if close and not named and exponent.low <= nearest <= exponent.high:
        return GrowthClass(power=nearest)
    return GrowthClass(power=max(round(exponent.value, 2), 0.01))


def exponential_class(rate: Slope) -> GrowthClass:
    """Name a free base, as a whole one where the data allow that."""
    base = math.exp(min(rate.value, 6))
    nearest = max(round(base), 2)
    if abs(nearest / base - 1) < 0.04 and rate.low <= math.log(nearest) <= rate.high:
        return GrowthClass(base=nearest)
    return GrowthClass(base=max(round(base, 2 if base > 1.1 else 4), 1.0001))
