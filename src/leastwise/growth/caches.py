"""Telling the rise of a steeper term from that of cache misses.

Misses make a step dearer by a bounded amount, raggedly. A steeper term adds an excess
that doubles whenever n does, without end. This one test serves for a single line and
for the whole call.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum
from itertools import pairwise
from statistics import fmean

from leastwise.growth import calibration
from leastwise.growth.calibration import FAR_BEYOND, MISS_FACTOR

#: Sizes are compared with others at least this far apart, which is about a doubling.
APART = 1.9


class Level(IntEnum):
    """How surely a cost outgrows a class."""

    FLAT = 0
    #: Worth a look at a larger size, but no evidence.
    SUSPECT = 1
    #: It rises as a steeper term does, and has used up half of what misses can add.
    RISING = 2
    #: It has passed what misses can add. A larger size would still be welcome.
    LIKELY = 3
    CERTAIN = 4


@dataclass(frozen=True)
class Rise:
    """The cost of one step at sizes about a doubling apart, ascending."""

    sizes: Sequence[float]
    costs: Sequence[float]
    #: The least cost of a step at any smaller size.
    base: float
    #: The most that caches could add to a step.
    allowance: float

    @property
    def excess(self) -> float:
        return self.costs[-1] - self.base

    @property
    def factor(self) -> float:
        return self.costs[-1] / self.base

    @property
    def powers(self) -> list[float]:
        """The power of n by which the excess grew in each doubling, the last first."""
        # Below a hundredth of the base, an excess is noise.
        logs = [math.log(max(cost - self.base, self.base / 100)) for cost in self.costs]
        steps = zip(pairwise(logs), pairwise(self.sizes), strict=True)
        return [(b - a) / math.log(m / n) for (a, b), (n, m) in steps][::-1]

    @property
    def slopes(self) -> list[float]:
        """What each further item added to the cost in each doubling, the last first."""
        steps = zip(pairwise(self.costs), pairwise(self.sizes), strict=True)
        return [(b - a) / (m - n) for (a, b), (n, m) in steps][::-1]

    @property
    def doubles(self) -> bool:
        """Whether the excess has kept pace with n over the last three doublings."""
        if len(self.sizes) < 4:
            return False
        limits = calibration.RISE
        (*lately, third), (late, middle, early) = self.powers[:3], self.slopes[:3]
        # The excess of a root or a logarithm starts as steeply, but its slope falls.
        if late < limits.slope_kept * middle:
            return False
        keeps_up = min(lately) > limits.pace and fmean(lately) > limits.mean_pace
        if keeps_up and third > limits.slow_pace:
            return True
        # Where misses have raised the base, a straight climb above them shows the same.
        climb = self.costs[-1] - self.costs[-4]
        high = climb > max(FAR_BEYOND * self.allowance, self.costs[-4])
        return high and late > limits.slope_kept * early > 0 and middle > late / 2

    @property
    def long_doubling(self) -> bool:
        """Whether it has done so over four, and has come to rule the cost."""
        return self.doubles and self._rules(calibration.RISE.pace)

    @property
    def beyond_caches(self) -> bool:
        """Whether it is too large for misses, whatever its shape."""
        large = self._is_far and self.factor > calibration.RISE.ample_factor
        return large or self.factor > MISS_FACTOR

    @property
    def level(self) -> Level:
        limits, factor, powers = calibration.RISE, self.factor, self.powers
        if len(self.sizes) < 3 or factor < limits.noise_factor:
            return Level.FLAT
        beyond = self.excess > self.allowance and factor > limits.likely_factor
        if self.doubles:
            long = self.long_doubling and beyond
            if long or (self.beyond_caches and powers[2] > limits.pace):
                return Level.CERTAIN
            if beyond:
                return Level.LIKELY
            if self.excess > self.allowance / 2 and factor > limits.rising_factor:
                return Level.RISING
        # A root never doubles, nor does a copy whose speed varies, but both climb on.
        far = self.beyond_caches or (self._is_far and self.allowance > 0)
        if far and self._rules(limits.slow_pace):
            return Level.LIKELY
        pace, beyond = fmean(powers[:2]), beyond and self.allowance > 0
        if beyond and self._is_far and pace > limits.quick_pace:
            return Level.RISING
        quick = powers[0] > limits.pace and pace > limits.quick_pace
        # One disturbed size must not clear a cost that has been doubling.
        if len(lately := powers[:3]) == 3 and min(lately) > limits.slow_pace:
            quick |= fmean(lately) > limits.quick_pace
        # Misses can slow the rise of a steeper term that shares a line with them.
        climbing = beyond and pace > limits.slow_pace
        return Level.SUSPECT if quick or climbing else Level.FLAT

    def power_above(self, power: float) -> float:
        """Return the power of n that this rise above `power` points to.

        A root shows in an excess that has long ruled the cost, or in a slope that falls
        at every doubling.
        """
        limits = calibration.RISE
        ruled = len(self.sizes) > 4 and self.costs[0] > limits.likely_factor * self.base
        slow = ruled and fmean(self.powers) < limits.quick_pace
        if power % 1 == 0 and (slow or self._flattens):
            return power + 0.5
        return math.floor(power) + 1.0

    @property
    def slowed(self) -> bool:
        """Whether it rose far and has since slowed, as no higher power would."""
        limits = calibration.RISE
        far = len(self.sizes) > 1 and self.factor > limits.ample_factor
        return far and self.powers[0] < limits.slow_pace

    @property
    def levelled_off(self) -> bool:
        """Whether a step has cost much the same over the last three doublings."""
        most = calibration.RISE.rising_factor * min(self.costs[-4:])
        return len(self.costs) > 3 and self.costs[-1] < most

    @property
    def _flattens(self) -> bool:
        """Whether the slope keeps falling, more as a root's does than as a line's."""
        slopes = self.slopes
        if len(slopes) < 4 or not all(0 < a < b for a, b in pairwise(slopes)):
            return False
        # A root's slope goes as n^-1/2, and a straight line's as n^0.
        midway = (self.sizes[-1] / self.sizes[1]) ** -0.25
        return not self.doubles and slopes[0] < midway * slopes[-1]

    @property
    def _is_far(self) -> bool:
        return self.excess > FAR_BEYOND * self.allowance

    def _rules(self, pace: float) -> bool:
        """Whether four doublings at this pace have made the excess most of the cost."""
        ruling = self.factor > calibration.RISE.ruling_factor
        return ruling and len(self.sizes) > 4 and min(self.powers) > pace


def doublings(sizes: Sequence[float], count: int) -> list[int]:
    """Return the places of up to `count` sizes, about a doubling apart, to the last."""
    rows = [len(sizes) - 1]
    for row in reversed(range(len(sizes) - 1)):
        if len(rows) < count and APART * sizes[row] <= sizes[rows[-1]]:
            rows.append(row)
    return rows[::-1]


def rise_of(sizes: Sequence[float], costs: Sequence[float], allowance: float) -> Rise:
    """Return how the cost of one step rises toward the largest of ascending sizes."""
    rows = doublings(sizes, 5)
    base = max(min(costs[:-1] or costs), 1e-300)
    return Rise([sizes[r] for r in rows], [costs[r] for r in rows], base, allowance)
