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

from leastwise.growth.calibration import MISS_FACTOR

#: Sizes are compared with others at least this far apart, which is about a doubling.
APART = 1.9
#: One step can miss several times, but hardly this many.
FAR_BEYOND = 4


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
    def doubles(self) -> bool:
        """Whether the excess has kept pace with n over the last three doublings."""
        if len(self.sizes) < 4:
            return False
        last, second, third, *_ = self.powers
        steps = zip(pairwise(self.costs[-4:]), pairwise(self.sizes[-4:]), strict=True)
        early, middle, late = ((b - a) / (m - n) for (a, b), (n, m) in steps)
        # The excess of a root or a logarithm starts as steeply, but its slope falls.
        if late < 0.75 * middle:
            return False
        if min(last, second) > 0.6 and last + second > 1.65 and third > 0.35:
            return True
        # Where misses have raised the base, a straight climb above them shows the same.
        climb = self.costs[-1] - self.costs[-4]
        high = climb > max(FAR_BEYOND * self.allowance, self.costs[-4])
        return high and late > 0.7 * early > 0 and middle > late / 2

    @property
    def long_doubling(self) -> bool:
        """Whether it has done so over four, and has come to rule the cost."""
        return self.doubles and self.factor > 3 and min([*self.powers, 0][:4]) > 0.55

    @property
    def beyond_caches(self) -> bool:
        """Whether it is too large for misses, whatever its shape."""
        large = self.excess > FAR_BEYOND * self.allowance and self.factor > 5
        return large or self.factor > MISS_FACTOR

    @property
    def level(self) -> Level:
        if len(self.sizes) < 3 or self.factor < 1.15:
            return Level.FLAT
        if self.doubles:
            long = self.long_doubling and self.excess > self.allowance
            if long or (self.beyond_caches and self.powers[2] > 0.6):
                return Level.CERTAIN
            if self.excess > self.allowance and self.factor > 2:
                return Level.LIKELY
            if self.excess > self.allowance / 2 and self.factor > 1.5:
                return Level.RISING
        # A root never doubles, but it too climbs without end.
        steady = len(self.sizes) > 4 and min(self.powers) > 0.35
        if steady and self.beyond_caches and self.factor > 2 * FAR_BEYOND:
            return Level.LIKELY
        last, second, *_ = self.powers
        quick = last > 0.55 and last + second > 1.35
        # One disturbed size must not clear a cost that has been doubling.
        lately = self.powers[:3]
        quick |= len(lately) == 3 and sum(lately) > 2.1 and min(lately) > 0.3
        beyond = self.excess > self.allowance > 0 and self.factor > 2
        if beyond and self.excess > FAR_BEYOND * self.allowance and last + second > 1.5:
            return Level.RISING
        # Misses can slow the rise of a steeper term that shares a line with them.
        return (
            Level.SUSPECT if quick or (beyond and last + second > 0.65) else Level.FLAT
        )

    def power_above(self, power: float) -> float:
        """Return the power of n that this rise above `power` points to.

        Once the excess has long ruled the cost, it shows whether it is only a root's.
        """
        ruled = len(self.sizes) > 4 and self.costs[0] > 2 * self.base
        if ruled and power % 1 == 0 and sum(self.powers) / len(self.powers) < 0.72:
            return power + 0.5
        return math.floor(power) + 1.0

    @property
    def slowed(self) -> bool:
        """Whether it rose far and has since slowed, as no higher power would."""
        return len(self.sizes) > 1 and self.factor > 6 and self.powers[0] < 0.4

    @property
    def levelled_off(self) -> bool:
        """Whether a step has cost much the same over the last three doublings."""
        return len(self.costs) > 3 and self.costs[-1] < 1.5 * min(self.costs[-4:])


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
