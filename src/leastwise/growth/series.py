"""Sizes and costs: checked once, then reduced to what a verdict is made from."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from leastwise.errors import LeastwiseError
from leastwise.growth.classes import Floats
from leastwise.measuring.measurements import Measurements
from leastwise.measuring.metrics import METRICS, TIME, metric_named

FEWEST_SIZES = 3
#: Beyond this many sizes, neighbours share their errors and add only running time.
MOST_SIZES = 32
_RANGE = (1e-100, 1e100)


@dataclass(frozen=True)
class Series:
    """One cost for each usable size, ascending, and how far each can be trusted."""

    sizes: Floats
    #: The least disturbed repeat, since noise only adds.
    costs: Floats
    medians: Floats
    #: log(next repeat / cost) and log(slowest repeat / cost); 0 for a single value.
    gaps: Floats
    spreads: Floats
    repeats: Floats
    #: False for counts, which no cache or busy neighbour can change.
    timed: bool
    #: The step of a coarse clock, or 0.
    tick: float = 0.0
    #: How many sizes were left out because their time was zero.
    zeros: int = 0
    #: An amount too small to count as growth.
    slack: float = 0.0

    @property
    def padded(self) -> Floats:
        """The costs plus the slack, all above zero."""
        return self.costs + self.slack

    def take(self, rows: Any) -> Series:
        """Return the series at some of its sizes."""
        fields = vars(self).items()
        return Series(**{k: v[rows] if np.ndim(v) else v for k, v in fields})

    def thinned(self) -> Series:
        """Return at most `MOST_SIZES` sizes, spread evenly on a log scale."""
        if len(self.sizes) <= MOST_SIZES:
            return self
        ranks = np.linspace(0, 1, len(self.sizes))
        logs = np.log(self.sizes / self.sizes[0])
        places = 0.8 * logs / logs[-1] + 0.2 * ranks
        rows = np.interp(np.linspace(0, 1, MOST_SIZES), places, np.arange(len(ranks)))
        return self.take(np.unique(rows.round().astype(int)))


def gather(sizes: Any, values: Any, metric: str | None) -> Measurements:
    """Return users' sizes and costs as a record: sorted, with equal sizes merged."""
    kind = TIME if metric is None else metric_named(metric, tuple(METRICS.values()))
    size_array = _numbers(sizes, "sizes")
    if size_array.ndim != 1:
        raise LeastwiseError("The sizes must be one flat list of numbers.")
    if isinstance(values, str | bytes | Mapping) or not np.iterable(values):
        raise LeastwiseError("The costs must be a list with one entry for each size.")
    rows = list(np.asarray(values) if hasattr(values, "columns") else values)
    if len(rows) != len(size_array):
        raise LeastwiseError(
            f"There are {len(size_array)} sizes but {len(rows)} costs. "
            "Give one cost, or one list of repeats, for each size."
        )
    if not np.isfinite(size_array).all():
        raise LeastwiseError("A size is missing or infinite. Remove that entry.")
    merged: defaultdict[float, list[float]] = defaultdict(list)
    for size, row in zip(size_array.tolist(), rows, strict=True):
        key = int(size) if size.is_integer() else size
        merged[key] += _numbers(row, "costs").ravel().tolist()
    ordered = sorted(merged)
    repeats = tuple(tuple(merged[size]) for size in ordered)
    whole = all(value.is_integer() for row in repeats for value in row)
    unit = None if whole and not metric else kind.unit
    return Measurements(tuple(ordered), repeats, kind.name, unit)


def _numbers(values: Any, what: str) -> Floats:
    try:
        return np.asarray(values, dtype=float)
    except (TypeError, ValueError, OverflowError) as error:
        raise LeastwiseError(f"The {what} must be plain numbers: {error}.") from None


def reduce_repeats(measurements: Measurements) -> Series:
    """Return the usable sizes of a record, or explain why there are too few."""
    sizes, table = _sorted_repeats(measurements)
    timed = measurements.kind.timed
    counts = np.isfinite(table).sum(axis=1)
    if timed and measurements.unit is None:
        timed = not _look_counted(sizes, table)
    rows = np.arange(len(sizes))
    # Among many repeats the very fastest is a fluke, so take the first decile.
    low = counts // 10
    costs, above = table[rows, low], table[rows, np.minimum(low + 1, counts - 1)]
    medians = (table[rows, (counts - 1) // 2] + table[rows, counts // 2]) / 2
    slowest = table[rows, counts - 1 - low]
    tick = _tick(table, costs)
    if tick and timed:
        # A coarse clock errs both ways, and its mean is the better reading.
        costs = np.where(costs < 4 * tick, np.nanmean(table, axis=1), costs)
    scale = np.where(costs > 0, costs, 1.0)
    gaps, spreads = (np.log(np.maximum(v / scale, 1)) for v in (above, slowest))
    usable = (costs >= tick / 2) & (costs > 0) if timed else rows >= 0
    zeros = int((~usable).sum())
    if usable.sum() < FEWEST_SIZES:
        raise LeastwiseError(_too_few(int(usable.sum()), zeros))
    medians = np.maximum(medians, costs)
    repeats = counts.astype(float)
    slack = measurements.kind.slack if measurements.unit else 0
    slack = slack or float(0 in costs[usable])
    series = Series(
        sizes, costs, medians, gaps, spreads, repeats, timed, tick, zeros, slack
    )
    return series.take(usable)


def with_pauses(
    measurements: Measurements, pause: Callable[[Sequence[float]], float]
) -> Measurements:
    """Return a record whose repeats at each size all have the same pause to collect.

    `pause` chooses it from those that the garbage collector made there.
    """
    if not measurements.collecting:
        return measurements
    values = tuple(
        tuple((np.subtract(repeats, pauses).clip(0) + pause(pauses)).tolist())
        for repeats, pauses in zip(
            measurements.values, measurements.collecting, strict=True
        )
    )
    return replace(measurements, values=values)


def _sorted_repeats(measurements: Measurements) -> tuple[Floats, Floats]:
    """Return the positive sizes that have a value, and their repeats padded by nan."""
    sizes = np.array(measurements.sizes, dtype=float)
    if len(sizes) != len(measurements.values) or not (np.diff(sizes) > 0).all():
        tidy = gather(sizes, measurements.values, None)
        return _sorted_repeats(tidy)
    table = np.full((len(sizes), max([1, *map(len, measurements.values)])), np.nan)
    for row, repeats in zip(table, measurements.values, strict=True):
        row[: len(repeats)] = repeats
    for what, numbers in (("size", sizes[:, None]), ("cost", table)):
        bad = (numbers < 0) | np.isinf(numbers)
        extreme = (numbers > _RANGE[1]) | ((numbers > 0) & (numbers < _RANGE[0]))
        if (bad | extreme).any():
            row, column = np.argwhere(bad if bad.any() else extreme)[0]
            where = f" at n = {sizes[row]:g}" if what == "cost" else ""
            rule = "finite and not negative" if bad.any() else "from 1e-100 to 1e100"
            raise LeastwiseError(
                f"The {what} {numbers[row, column]:g}{where} cannot be judged: "
                f"{what}s must be {rule}. Correct or remove it."
            )
    keep = (sizes > 0) & np.isfinite(table).any(axis=1)
    return sizes[keep], np.sort(table[keep], axis=1)


def _look_counted(sizes: Floats, table: Floats) -> bool:
    """Whether values without a unit are whole and smoother than any timing."""
    if len(sizes) < 7 or (np.nanmax(table, axis=1) != table[:, 0].round()).any():
        return False
    logs = np.log(table[:, 0] + 1)
    place = np.log(sizes / sizes[0]) / np.log(sizes[-1] / sizes[0])
    design = np.vander(place, 4)
    errors = logs - design @ np.linalg.lstsq(design, logs)[0]
    return bool(np.ptp(logs) > 1 and errors.std() < 0.006)


def _tick(table: Floats, costs: Floats) -> float:
    """Return the step to which values were rounded, if zeros or ties betray one."""
    values = np.unique(np.append(table[table > 0], 0))
    if len(values) == 1 or (costs.all() and len(np.unique(costs)) == len(costs)):
        return 0.0
    if not costs.all():
        return float(values[1])
    steps = np.diff(values)
    step = steps[steps > 1e-6 * values[1:]].min()
    ticks = values[values < 20 * step] / step
    return float(step) if np.abs(ticks - ticks.round()).max() < 0.1 else 0.0


def _too_few(usable: int, zeros: int) -> str:
    if zeros:
        return (
            f"The time is zero at {zeros} of {usable + zeros} sizes: the clock is too "
            "coarse for this work. Time many calls in a loop, use a finer clock such "
            "as time.perf_counter, or measure larger sizes."
        )
    return (
        f"Too few sizes to judge growth: {usable}. At least {FEWEST_SIZES} are needed; "
        "measure 6 or more, the largest at least 100 times the smallest."
    )
