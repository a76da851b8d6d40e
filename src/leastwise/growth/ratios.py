"""How two series' costs compare, size by size."""

import math
from dataclasses import dataclass

import numpy as np

from leastwise.growth.classes import Floats
from leastwise.growth.series import Series
from leastwise.inference.statistics import t_quantile
from leastwise.measuring.measurements import Measurements

LEVEL = 0.95
#: Only the largest sizes say how noisy the very largest is.
SIZES_FOR_SCATTER = 10
#: The standard error of a median over that of a mean, for normal errors.
MEDIAN_INEFFICIENCY = math.sqrt(math.pi / 2)
LEAST_LEAD = math.log(1.1)
SURE_LEAD = math.log(2)


@dataclass(frozen=True)
class Ratios:
    """log(new / old) of the medians at each size that both series reach."""

    sizes: Floats
    logs: Floats
    #: Half the width of the 95% interval of the last; nan if nothing shows the noise.
    margin: float
    #: Whether the series share no large size, so that costs were read between sizes.
    interpolated: bool

    def crossing(self) -> float | None:
        """Return the size at which the lead last changed hands, beyond the noise."""
        noise = max(np.nan_to_num(self.margin), LEAST_LEAD)
        leads = self.logs * np.sign(self.logs[-1])
        if leads[-1] <= noise or not (
            _is_held(leads, noise) and _is_held(-leads, noise)
        ):
            return None
        last = np.flatnonzero(leads <= 0)[-1]
        before, after = self.logs[last : last + 2]
        low, high = self.sizes[last : last + 2]
        return float(low * (high / low) ** (before / (before - after)))


def _is_held(leads: Floats, noise: float) -> bool:
    """Whether a lead is too long or too large to be one size's bad luck."""
    ahead = leads > noise
    return bool((ahead[1:] & ahead[:-1]).any() or leads.max() > max(noise, SURE_LEAD))


def rise_between(lower: Series, upper: Series) -> tuple[float, Floats] | None:
    """Return how far log(upper / lower) rises over the sizes that both span.

    The ends of that span come second. There is no answer if the spans do not overlap.
    """
    ends = np.array(
        [max(lower.sizes[0], upper.sizes[0]), min(lower.sizes[-1], upper.sizes[-1])]
    )
    if ends[0] >= ends[1]:
        return None
    sizes = np.union1d(lower.sizes, upper.sizes)
    x = np.log(sizes[(ends[0] <= sizes) & (sizes <= ends[1])])
    below, above = (
        np.interp(x, np.log(one.sizes), np.log(np.maximum(one.costs, 1e-100)))
        for one in (lower, upper)
    )
    logs = above - below
    # One low point among many is noise, so the rise is counted from the next lowest.
    return float(logs[-1] - np.sort(logs)[int(len(logs) > 5)]), ends


def ratios_of(old: Measurements, new: Measurements) -> Ratios | None:
    """Return None where the series' ranges of size do not meet."""
    first, second = _logs_by_size(old), _logs_by_size(new)
    if not first or not second:
        return None
    shared = sorted(first.keys() & second.keys())
    low, high = max(min(first), min(second)), min(max(first), max(second))
    if shared and shared[-1] < high / 10:
        # Different sweeps may meet only at a small size, which says little.
        shared = []
    sizes = np.array(shared or [n for n in sorted(first | second) if low <= n <= high])
    if not sizes.size:
        return None
    logs = _medians(second, sizes) - _medians(first, sizes)
    repeats = [side[shared[-1]] for side in (first, second)] if shared else []
    counted = old.kind.repeatable and new.kind.repeatable
    margin = 0.0 if counted and shared else _margin(repeats, sizes, logs)
    return Ratios(sizes, logs, margin, interpolated=not shared)


def _logs_by_size(series: Measurements) -> dict[float, Floats]:
    logs = {}
    for size, repeats in zip(series.sizes, series.values, strict=True):
        costs = np.array(repeats, dtype=float)
        costs = costs[np.isfinite(costs)]
        if 0 < size < math.inf and costs.size and np.median(costs) > 0:
            logs[float(size)] = np.log(costs[costs > 0])
    return logs


def _medians(logs: dict[float, Floats], sizes: Floats) -> Floats:
    known = sorted(logs)
    medians = [np.median(logs[size]) for size in known]
    return np.asarray(np.interp(np.log(sizes), np.log(known), medians))


def _margin(repeats: list[Floats], sizes: Floats, logs: Floats) -> float:
    """Take the larger of what the repeats and what the neighbouring sizes show.

    Repeats run back to back share the state of the machine, so they understate how
    far another run would differ; the scatter from size to size does not.
    """
    estimates = []
    if repeats and min(map(len, repeats)) > 1:
        variances = np.array([side.var(ddof=1) / len(side) for side in repeats])
        error = MEDIAN_INEFFICIENCY * math.sqrt(variances.sum())
        estimates.append(t_quantile(LEVEL, min(map(len, repeats)) - 1) * error)
    if len(sizes) >= 3:
        misses = _misses(np.log(sizes[-SIZES_FOR_SCATTER:]), logs[-SIZES_FOR_SCATTER:])
        # With repeats to lean on, a single miss need not bear the whole doubt.
        freedom = len(misses) + 2 * len(estimates)
        estimates.append(t_quantile(LEVEL, freedom) * math.sqrt(np.mean(misses**2)))
    return float(max(estimates, default=math.nan))


def _misses(x: Floats, y: Floats) -> Floats:
    """Give each point's distance from its neighbours' line, scaled to one point's."""
    share = (x[2:] - x[1:-1]) / np.maximum(x[2:] - x[:-2], np.finfo(float).tiny)
    between = share * y[:-2] + (1 - share) * y[2:]
    return np.asarray((y[1:-1] - between) / np.sqrt(1 + share**2 + (1 - share) ** 2))
