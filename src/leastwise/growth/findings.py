"""What the total times and the lines say together, as one belief in each class."""

import math
from collections import defaultdict
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import cached_property

import numpy as np

from leastwise.growth import calibration
from leastwise.growth.belief import Belief, weigh
from leastwise.growth.caches import Level, Rise, rise_of
from leastwise.growth.calibration import (
    COLD_SECONDS,
    COLLECTOR_RISE,
    COLLECTOR_SECONDS,
    COLLECTOR_SHARE,
    FEWEST_IN_CACHE,
    MISS_SECONDS,
    MOST_LOG_ODDS,
    MOST_MISSING_LINES,
    UNSETTLED,
    LogSigns,
)
from leastwise.growth.classes import GrowthClass
from leastwise.growth.copying import copying
from leastwise.growth.lines import MOST_POWER, Lines, Steepening
from leastwise.growth.series import FEWEST_SIZES, reduce_repeats, with_pauses
from leastwise.measuring.measurements import Measurements


class Findings:
    """The evidence in one series, each part worked out when it is asked for."""

    def __init__(self, measurements: Measurements) -> None:
        self.measurements = measurements
        #: One cost for each size, without the collector's pauses.
        self.series = reduce_repeats(with_pauses(measurements, lambda _: 0)).thinned()
        timed = self.series.timed
        self.lines = Lines(measurements.lines, self.series if timed else None)
        #: Only of our own timings is it known how much data they went through.
        self.live = timed and measurements.method.in_cache_up_to is not None

    def total_rise(self, power: float) -> Rise:
        """Return how the whole call's cost for each step of a power of n rises."""
        series, counted = self.series, self._counted_at(power)
        growth = counted or GrowthClass(power=power)
        steps = np.exp(np.minimum(growth.log_cost(np.maximum(series.sizes, 2)), 600))
        allowance = 0.0
        if series.timed:
            carried = self.carried(power)
            lines = self.lines.runs / self.lines.size**power if carried else 1
            allowance = MISS_SECONDS * min(max(lines, 1), MOST_MISSING_LINES)
            allowance = max(allowance, COLD_SECONDS / steps[-1])
        return rise_of(
            series.sizes.tolist(), (series.padded / steps).tolist(), allowance
        )

    def carried(self, power: float) -> bool:
        """Whether lines run as often as this power of n, and so can account for it."""
        return self._counted_at(power) is not None or self.lines.about(power)

    def copying(self, power: float) -> list[Steepening]:
        """Return the lines whose bytes may outgrow a power of n, the surest first."""
        lines = self.measurements.allocations if self.live else ()
        return copying(lines, self.lines, power, self.series.sizes[-1])

    def steepening(self, power: float) -> tuple[Level, Steepening | None]:
        """Return how surely the code outgrows a power of n, and the line to blame."""
        total = self.total_rise(power)
        found = self.lines.steepenings(power) if self.live else []
        found = sorted([*found, *self.copying(power)], key=lambda one: -one.level)
        if found and found[0].level >= max(total.level, Level.LIKELY):
            return found[0].level, found[0]
        # A line that doubles by little is believed if the whole call does the same.
        doubling = [one for one in found if one.rise.doubles and not one.by_runs]
        if doubling and total.long_doubling and self._counted_at(power):
            return max(total.level, Level.LIKELY), doubling[0]
        line = found[0] if found else None
        return max(total.level, line.level if line else Level.FLAT), line

    @property
    def collector_unsettled(self) -> bool:
        """Whether the garbage collector may take a larger share at larger sizes."""
        pauses = self.measurements.collecting
        if not pauses:
            return False
        before, last = np.divide(
            [min(row) for row in pauses[-2:]], self.series.padded[-2:]
        )
        rising = min(pauses[-1]) < COLLECTOR_SECONDS or last > COLLECTOR_RISE * before
        return bool(last > COLLECTOR_SHARE and rising)

    @cached_property
    def floor(self) -> tuple[GrowthClass, Steepening | None]:
        """The class that the code is shown to reach, and the line that shows it."""
        growth, witness = min(self.lines.counted, default=GrowthClass()), None
        while growth.polynomial and growth.power < MOST_POWER:
            level, line = self.steepening(growth.power)
            if level < Level.LIKELY:
                break
            shown = line and line.level >= Level.LIKELY
            rise = line.rise if line and shown else self.total_rise(growth.power)
            growth, witness = GrowthClass(power=rise.power_above(growth.power)), line
        return growth, witness

    @cached_property
    def belief(self) -> Belief:
        """The belief in each class."""
        belief = self.belief_in_powers
        if (signs := self.log_signs) is not None:
            chance = 1 / (1 + math.exp(-float(np.dot(signs, calibration.LOG_WEIGHTS))))
            plain = replace(_best(belief), logs=0)
            logged = replace(plain, logs=1)
            belief = _moved(
                belief,
                lambda g: (
                    {plain: 1 - chance, logged: chance}
                    if g in (plain, logged)
                    else {g: 1}
                ),
            )
        return belief

    @cached_property
    def belief_in_powers(self) -> Belief:
        """The belief before a factor of log n has been weighed by its own signs."""
        belief = self._timed
        if not self.live:
            return belief
        belief = self._without_misses(belief)
        floor, counted = self.floor[0], self.lines.counted
        is_root = floor.power % 1 == 0.5 and not self.steepening(floor.power)[0]
        floors = counted if floor in counted else [floor]

        def raised(growth: GrowthClass) -> Mapping[GrowthClass, float]:
            # A count is exact, so timing cannot add a fraction to its power or base.
            if counted and _near(growth, counted[0]) and floor in counted:
                growth = floor
            # In the total, a root beside a linear part looks like a square taking over.
            if is_root and growth.polynomial and growth.power < floor.power + 1:
                growth = floor
            return _even([max(growth, one) for one in floors])

        belief = _moved(belief, raised)
        best = _best(belief)
        if best.polynomial and self.steepening(best.power)[0] >= Level.RISING:
            steeper = GrowthClass(power=math.floor(best.power) + 1.0)
            belief = _moved(
                belief,
                lambda g: (
                    _even([g])
                    if g >= steeper
                    else {g: 1 - UNSETTLED, steeper: UNSETTLED}
                ),
            )
        return belief

    @cached_property
    def log_signs(self) -> LogSigns | None:
        """What there is to say on a factor of log n, unless counts have settled it."""
        best = _best(self.belief_in_powers)
        if not self.measurements.lines or not self.live or best.power not in (1, 2):
            return None
        if any(one.power == best.power and one.logs for one in self.lines.counted):
            return None
        whole = _log_odds(self._timed, best.power)
        inner = _log_odds(self._in_cache or self._timed, best.power)
        sorting, counted = self.lines.sorting(best.power), self.carried(best.power)
        return LogSigns(1, whole, inner, sorting, counted)

    @cached_property
    def _timed(self) -> Belief:
        return weigh(self.series, self.measurements.method.lower_bound)

    @cached_property
    def _in_cache(self) -> Belief | None:
        inside = self.series.sizes <= (self.measurements.method.in_cache_up_to or 0)
        if inside.all() or inside.sum() < FEWEST_IN_CACHE:
            return None
        return weigh(self.series.take(inside))

    def _counted_at(self, power: float) -> GrowthClass | None:
        counted = self.lines.counted
        fits = (
            power > 0
            and counted
            and counted[0].polynomial
            and counted[0].power == power
        )
        return counted[0] if fits else None

    def _without_misses(self, belief: Belief) -> Belief:
        """Take belief from powers that only cache misses, or small sizes, suggest."""
        if len(self.series.sizes) <= FEWEST_SIZES:
            return belief
        counted = [one.power for one in self.lines.counted if one.power >= 1]
        for power in sorted({1.0, 2.0, 3.0, *counted}):
            steeper = {g for g in belief if g > GrowthClass(power=power, logs=1)}
            if sum(belief[growth] for growth in steeper) < 0.01:
                break
            rise, carried = self.total_rise(power), self.carried(power)
            if not rise.levelled_off:
                explained = carried or _share(self._in_cache or {}, power) > 0.9
                if (
                    not (explained or rise.slowed)
                    or rise.beyond_caches
                    or rise.level >= Level.LIKELY
                ):
                    continue
            # With no lines to vouch for it, a rise that goes on stays in doubt.
            going_on = rise.doubles or (
                rise.level and rise.factor > calibration.RISE.ample_factor
            )
            kept = 0.5 if going_on and not carried else 0.0
            gentle = self._counted_at(power) or GrowthClass(power=power)
            spare = (1 - kept) * sum(belief[growth] for growth in steeper)
            belief = {g: p * kept if g in steeper else p for g, p in belief.items()}
            return belief | {gentle: belief.get(gentle, 0) + spare}
        return belief


def _moved(
    belief: Belief, whither: Callable[[GrowthClass], Mapping[GrowthClass, float]]
) -> Belief:
    """Share out the belief in each class among those that `whither` names for it."""
    moved: Belief = defaultdict(float)
    for growth, share in belief.items():
        for other, part in whither(growth).items():
            moved[other] += share * part
    return dict(moved)


def _even(classes: list[GrowthClass]) -> dict[GrowthClass, float]:
    return {growth: classes.count(growth) / len(classes) for growth in classes}


def _near(timed: GrowthClass, counted: GrowthClass) -> bool:
    if not counted.polynomial:
        return not timed.polynomial and abs(math.log(timed.base / counted.base)) < 0.15
    fractional = timed.polynomial and (timed.power % 1 or counted.power % 1)
    return bool(fractional) and abs(timed.power - counted.power) < 0.35


def _best(belief: Belief) -> GrowthClass:
    return max(belief, key=belief.__getitem__)


def _share(belief: Belief, power: float) -> float:
    """Return the belief in a power of n, with or without a logarithm."""
    return sum(belief.get(GrowthClass(power=power, logs=logs), 0) for logs in (0, 1))


def _log_odds(belief: Belief, power: float) -> float:
    plain, logged = (belief.get(GrowthClass(power=power, logs=k), 0) for k in (0, 1))
    odds = math.log((logged + 1e-9) / (plain + 1e-9))
    return min(max(odds, -MOST_LOG_ODDS), MOST_LOG_ODDS)
