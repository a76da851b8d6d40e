"""Growth line by line: how often each line runs, and what one run of it costs.

A total time mixes the two. Counts of runs are exact. The cost of a run is raised by
caches, by a bounded amount, and by work hidden in C, without bound.
"""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from operator import truediv
from statistics import median_low

import numpy as np

from leastwise.growth import calibration
from leastwise.growth.caches import Level, Rise, doublings, rise_of
from leastwise.growth.calibration import (
    AMPLE_RUNS,
    CLOSE,
    COLD_SECONDS,
    FAR_BEYOND,
    FASTEST_COPY,
    FULL_CLIMB,
    LOG_ITEMS,
    MISS_SECONDS,
    NOTABLE_SHARE,
    SLOWEST_SEARCH,
    STALL_SECONDS,
    STEADY_LINES,
    STEADY_RUNS,
    WORTH_FOLLOWING,
)
from leastwise.growth.classes import GrowthClass
from leastwise.growth.series import Series
from leastwise.measuring.measurements import LineBytes, LineCosts, Place

MOST_POWER = 6
#: n log n stands for n (log n + d) with each of these d.
SHIFTS = (-2.0, -1.5, -1.0, -0.5, 0.0, 1.0, 2.0)


@dataclass(frozen=True)
class LineGrowth:
    """A line of the user's code, and how its cost grows."""

    file: str
    line: int
    function: str
    growth: str
    #: Its part of the traced time, with that of any library that it calls.
    share: float
    #: The line of a library where that growth arises, if it is not this line itself.
    inside: Place | None
    #: What was seen, in words.
    evidence: str


@dataclass(frozen=True)
class Steepening:
    """A line that outgrows a power of n: by its runs, or by the cost of each."""

    line: LineCosts | LineBytes
    power: float
    rise: Rise
    level: Level
    by_runs: bool

    @property
    def function(self) -> tuple[str, str]:
        return self.line.place.file, self.line.place.function


class Lines:
    """The lines of one series, beside its total times."""

    def __init__(self, lines: Sequence[LineCosts], total: Series | None) -> None:
        self._total = total
        self._as_traced = [line for line in lines if len(line.sizes) >= 3]
        self._lines = _at_one_pace(self._as_traced)
        #: The largest size at which every function was traced.
        self.size = min((line.sizes[-1] for line in lines), default=0)
        self._seconds = sum(_at(line, line.seconds, self.size) for line in lines)
        #: How many lines ran at that size.
        self.runs = sum(_at(line, line.runs, self.size) for line in lines)
        self._steepenings: dict[float, list[Steepening]] = {}

    @cached_property
    def busiest(self) -> LineCosts | None:
        """The line that runs most often, whose count no other can stay above."""
        return max(
            self._lines, key=lambda one: _at(one, one.runs, self.size), default=None
        )

    @cached_property
    def counted(self) -> list[GrowthClass]:
        """The classes that the busiest line's count fits, the best first; often one."""
        line = self.busiest
        classes = count_classes(line.sizes, line.runs) if line else []
        if not line or not classes or not classes[0].polynomial:
            return classes
        share = _at(line, line.runs, self.size) / self.runs
        lasts = self._lasts(
            self.size, share * self._time_at(self.size), classes[0].power
        )
        return classes if lasts else []

    def about(self, power: float) -> bool:
        """Whether a count that fits no class still lies near a power of n."""
        line = self.busiest
        if line is None or self.counted or power < 1:
            return False
        near = -0.1 < _slope(line.sizes, line.runs) - power < 0.4
        return near and line.runs[-1] >= line.sizes[-1] ** power

    def steepenings(self, power: float) -> list[Steepening]:
        """Return the lines that may outgrow a power of n, the surest first."""
        if power not in self._steepenings:
            pairs = zip(self._lines, self._as_traced, strict=True)
            found = [one for pair in pairs for one in self._tests(*pair, power)]
            found.sort(key=lambda one: (one.level, one.rise.factor), reverse=True)
            self._steepenings[power] = found
        return self._steepenings[power]

    def had_time_to_copy(self, line: LineBytes, copied: float, power: float) -> bool:
        """Whether the times leave room to write bytes that grow as a power of n.

        `copied` are those at the line's largest size. A buffer can be reserved and
        never filled, as by `recv(remaining)`, and that takes no time.
        """
        size, own = line.sizes[-1], line.caller or line.place
        spent = sum(
            _at(one, one.seconds, self.size)
            for one in self._as_traced
            if (one.caller or one.place) == own
        )
        times = [(self.size, spent)] if spent else []
        if (total := self._total) is not None:
            times.append((total.sizes[-1], total.costs[-1]))
        return all(copied * (n / size) ** power < FASTEST_COPY * t for n, t in times)

    def sorting(self, power: float) -> float:
        """From 0 to 1: how plainly a sort or a search adds a logarithm to a power."""
        least = NOTABLE_SHARE * self._seconds
        sorts = (
            k for k in self._lines if k.sorts and _at(k, k.seconds, self.size) > least
        )
        return max((_climb(line, power) for line in sorts), default=0)

    def ranked(
        self, ceiling: GrowthClass
    ) -> Iterator[tuple[LineCosts, GrowthClass, float]]:
        """Yield each line with its class, at most `ceiling`, and its share of time."""
        for line in self._lines:
            share = _at(line, line.seconds, self.size) / self._seconds
            yield line, min(self._class_of(line, ceiling), ceiling), share

    def _class_of(self, line: LineCosts, ceiling: GrowthClass) -> GrowthClass:
        growth = next(iter(count_classes(line.sizes, line.runs)), None)
        if growth is None:
            growth = GrowthClass(
                power=max(round(2 * _slope(line.sizes, line.runs)) / 2, 0)
            )
        while growth.polynomial and growth.power < MOST_POWER:
            rise = self._time_rise(line, growth.power)
            if rise.level < Level.RISING and not rise.beyond_caches:
                break
            growth = GrowthClass(power=rise.power_above(growth.power))
        if growth.power >= MOST_POWER - 1 and not ceiling.polynomial:
            return ceiling
        if line.sorts and _climb(line, growth.power) > 0.5:
            return replace(growth, logs=1)
        return growth

    def _tests(
        self, line: LineCosts, as_traced: LineCosts, power: float
    ) -> Iterator[Steepening]:
        top = line.sizes[-1]
        per_step = [r / n**power for n, r in zip(line.sizes, line.runs, strict=True)]
        rise = rise_of(line.sizes, per_step, 0)
        if (level := rise.level) and rise.factor > calibration.RISE.likely_factor:
            if not rise.doubles or rise.excess < AMPLE_RUNS:
                level = Level.SUSPECT
            share = _at(line, line.runs, self.size) / self.runs
            lasts = self._lasts(self.size, share * self._time_at(self.size), power + 1)
            # A count that is still tiny will not come to matter at any size in reach.
            if lasts and rise.excess > 1 / AMPLE_RUNS**2:
                yield Steepening(line, power, rise, level, by_runs=True)
        rise, plain = self._time_rise(line, power), self._time_rise(as_traced, power)
        # The pace can be wrong too, so a rise that is large either way stands as seen.
        if plain.level > rise.level and rise.factor > calibration.RISE.ruling_factor:
            rise = plain
        hidden = rise.excess * max(line.runs[-1], top**power)
        large = rise.excess > WORTH_FOLLOWING * rise.allowance
        notable = rise.doubles or (large and hidden > NOTABLE_SHARE * self._seconds)
        notable = notable and hidden > COLD_SECONDS
        if notable and rise.level and self._lasts(top, hidden, power + 1):
            yield Steepening(line, power, rise, rise.level, by_runs=False)

    def _time_rise(self, line: LineCosts, power: float) -> Rise:
        """A step is one run of the line, or one item if the line runs less often."""
        steps = [max(r, n**power) for n, r in zip(line.sizes, line.runs, strict=True)]
        costs = [seconds / k for seconds, k in zip(line.seconds, steps, strict=True)]
        # A heap or a search can miss at every level, and after a wait everything does.
        allowance = MISS_SECONDS * (FAR_BEYOND if line.sorts or self._waits else 1)
        return rise_of(
            line.sizes[-8:], costs[-8:], max(allowance, STALL_SECONDS / steps[-1])
        )

    @cached_property
    def _waits(self) -> bool:
        return self._seconds < self._time_at(self.size) / 2

    def _time_at(self, size: float) -> float:
        if (total := self._total) is None:
            return 0.0
        logs = np.log(total.sizes), np.log(total.costs)
        return math.exp(np.interp(math.log(size), *logs))

    def _lasts(self, size: float, seconds: float, power: float) -> bool:
        """Whether work that grew on from a size would fit into the largest time.

        Code that is quadratic within a batch is linear beyond one, and tracing is too
        slow to get that far.
        """
        if (total := self._total) is None or total.sizes[-1] <= size:
            return True
        grown = seconds * (total.sizes[-1] / size) ** power
        return bool(grown < 2 * total.costs[-1])


def count_classes(sizes: Sequence[float], counts: Sequence[float]) -> list[GrowthClass]:
    """Return the classes that exact counts fit at their largest sizes, best first."""
    if len(sizes) >= 4 and (steep := _exponential(sizes[-4:], counts[-4:])):
        return [steep]
    rows = doublings(sizes, 5)
    rows = [row for row in rows[:-4] if sizes[row] >= 32] + rows[-4:]
    if len(rows) < 4 or sizes[rows[0]] < 4:
        return []
    x, y = (np.log([values[row] for row in rows]) for values in (sizes, counts))
    slope = float((y[-1] - y[0]) / (x[-1] - x[0]))
    # The last doubling is the least bent by lower terms.
    half = max(round(2 * (y[-1] - y[-2]) / (x[-1] - x[-2])), 0) / 2
    # Loops over pairs and triples fall short of n^2 and n^3, as n (n - 1) / 2 does, and
    # that gap closes as steadily as a logarithm rises.
    gaps = np.arange(0, 3.01, 0.125) if half >= 2 else np.zeros(1)
    shortened = np.log(np.maximum(np.exp(x) - gaps[:, None], 0.1))
    misfits = {
        GrowthClass(power=half): float(np.std(y - half * shortened, axis=1).min())
    }
    whole = float(max(math.floor(slope), 0))
    misfits[GrowthClass(power=whole, logs=1)] = min(
        float(np.std(y - whole * x - np.log(np.maximum(x + shift, 0.1))))
        for shift in SHIFTS
    )
    least = min(misfits.values())
    if least < CLOSE:
        close = [g for g, misfit in misfits.items() if misfit < 2 * least + 0.003]
        return sorted(close, key=misfits.__getitem__)
    # A recursion such as Karatsuba's has the same power at every doubling.
    if slope > 0 and np.std(y - slope * x) < CLOSE / 10:
        return [GrowthClass(power=round(slope, 3))]
    return []


def _exponential(sizes: Sequence[float], counts: Sequence[float]) -> GrowthClass | None:
    """Return the class of counts that each further item multiplies by the same."""
    steps = list(zip(pairwise(sizes), pairwise(counts), strict=True))
    rates = [math.log(b / a) / (m - n) for (n, m), (a, b) in steps]
    powers = [math.log(b / a) / math.log(m / n) for (n, m), (a, b) in steps]
    if (
        powers[-1] < 4.5
        or max(rates[1:]) > 1.1 * min(rates[1:])
        or sizes[-1] < 1.3 * sizes[1]
    ):
        return None
    base = math.exp(min(rates[-1], 6))
    whole = max(round(base), 2)
    return GrowthClass(base=whole if abs(base / whole - 1) < 0.02 else round(base, 4))


def _at_one_pace(lines: list[LineCosts]) -> list[LineCosts]:
    """Take out what slowed most lines of a trace alike, which the machine did."""
    paces = defaultdict(list)
    for line in lines:
        rows = zip(line.sizes, line.runs, line.seconds, strict=True)
        each = {
            size: seconds / runs for size, runs, seconds in rows if runs >= STEADY_RUNS
        }
        if len(each) >= 3:
            usual = median_low(each.values())
            for size, cost in each.items():
                paces[size].append(cost / usual)
    pace = {size: median_low(p) for size, p in paces.items() if len(p) >= STEADY_LINES}
    return [
        replace(
            line,
            seconds=tuple(
                s / pace.get(n, 1)
                for n, s in zip(line.sizes, line.seconds, strict=True)
            ),
        )
        for line in lines
    ]


def _climb(line: LineCosts, power: float) -> float:
    """From 0 to 1: how steadily a step grows dearer while its data are still small.

    A logarithm adds the same at each doubling. Caches add only from some size on, so
    the lesser half of the climb is what counts.
    """
    # A slow run for each item is a sort of a few values, whose number does not grow.
    slow = min(map(truediv, line.seconds, line.runs, strict=False)) > SLOWEST_SEARCH
    if slow and _slope(line.sizes, line.runs) > power - 0.25:
        return 0.0
    sizes = [size for size in line.sizes if size <= LOG_ITEMS / 32 ** (power > 1)]
    rows = doublings(sizes, 9) if sizes else []
    costs = np.log([line.seconds[row] / sizes[row] ** power for row in rows])
    if len(rows) < 4:
        return 0.0
    costs = costs[min(int(np.argmin(costs)), len(costs) - 4) :]
    middle = np.median(costs[1:-1])
    return float(
        np.clip(min(middle - costs[0], costs[-2:].max() - middle) / FULL_CLIMB, 0, 1)
    )


def _slope(sizes: Sequence[float], values: Sequence[float]) -> float:
    first = doublings(sizes, 3)[0] % (len(sizes) - 1)
    return math.log(values[-1] / values[first]) / math.log(sizes[-1] / sizes[first])


def _at(line: LineCosts, values: Sequence[float], size: float) -> float:
    return values[line.sizes.index(size)] if size in line.sizes else 0
