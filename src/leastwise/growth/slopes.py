"""The power of n, or the base, that a series shows when neither is presumed."""

import math
from dataclasses import dataclass, replace

import numpy as np

from leastwise.growth.calibration import DRIFT
from leastwise.growth.classes import Floats, GrowthClass
from leastwise.growth.equations import CONSTANT, CostCurve
from leastwise.growth.series import Series

#: An interval this wide on either side already says that nothing is known.
_NO_IDEA = 10.0


@dataclass(frozen=True)
class Slope:
    """An estimate with its 95% interval."""

    value: float
    low: float
    high: float


def free_slope(x: Floats, costs: Floats, drift: float, grows: bool = True) -> Slope:
    """Estimate k in cost = overhead + a exp(k x); x is log n for a power of n.

    `drift` is how far, in logs, the cost per step may move unseen over the series.
    Unless the cost `grows`, no overhead is fitted: it could not be told from the rest.
    """
    logs, count = np.log(costs), len(x)
    x = x - x[-1]
    if np.ptp(logs) < 1e-12:
        return Slope(0.0, drift * 2 / x[0], -drift * 2 / x[0])
    free = 3 if grows and count > 3 else 2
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
    half = min(half, _NO_IDEA)
    return Slope(float(point[0]), float(point[0] - half), float(point[0] + half))


def leading_slopes(
    series: Series, curve: CostCurve | None = None
) -> tuple[Slope, Slope]:
    """Return the power of n, and the log of the base, where the leading term leads."""
    # Counts have no caches to bend them, so the largest sizes tell the most.
    first = 0 if series.timed else len(series.sizes) // 2
    if (
        curve
        and curve.terms[0].power >= 2
        and curve.terms[1:2] not in ((), (CONSTANT,))
    ):
        lead, lower = (
            CostCurve(curve.terms[i : i + 1], (abs(curve.coefficients[i]),))(
                series.sizes
            )
            for i in (0, 1)
        )
        first = max(first, int((lead < 3 * lower).sum()))
    rows = slice(max(min(first, len(series.sizes) - 5), 0), None)
    sizes, costs = series.sizes[rows], series.padded[rows]
    drift = DRIFT[series.timed]
    grows = curve is None or curve.terms[0] >= GrowthClass(power=0.1)
    exponent = free_slope(np.log(sizes), costs, drift, grows)
    wanted = curve is None or curve.terms[0].base > 1
    return exponent, free_slope(sizes, costs, drift) if wanted else Slope(0, 0, 0)


def free_class(slope: Slope, exponential: bool) -> GrowthClass:
    """Return a measured power or base, as a round one where the data allow that."""
    if exponential:
        base = math.exp(min(max(slope.value, 1e-4), 6))
        whole = max(round(base), 2)
        close = (
            abs(whole / base - 1) < 0.04 and slope.low <= math.log(whole) <= slope.high
        )
        return GrowthClass(base=whole if close else round(base, 4))
    half = max(round(2 * slope.value) / 2, 0.5)
    close = abs(slope.value / half - 1) < 0.02 and slope.low <= half <= slope.high
    if close or (half in (0.5, 1, 2, 3, 4) and abs(slope.value - half) < 0.08):
        return GrowthClass(power=half)
    return GrowthClass(power=round(min(max(slope.value, 0.1), 12), 3))


def rounded_class(growth: GrowthClass) -> GrowthClass:
    """Return a class with as many digits as its name shows: n^1.58 for n^1.58496."""
    base = round(growth.base, 2 if growth.base > 1.1 else 4)
    return replace(growth, power=round(growth.power - 1e-9, 2) + 0.0, base=base)
