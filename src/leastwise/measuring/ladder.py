"""Which size to try next, and what it is likely to cost."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

FIRST_SIZE = 4
#: Past 2^30 Python's integers take a second digit, which puts a step in any curve.
LAST_SIZE = 2**29
#: Growth faster than this power of n is treated as exponential when looking ahead.
STEEP_POWER = 3.5


@dataclass(frozen=True)
class Trend:
    """How cost rose between the last two sizes."""

    before: int
    size: int
    ratio: float

    @property
    def power(self) -> float:
        return math.log(self.ratio) / math.log(self.size / self.before)

    @property
    def steep(self) -> bool:
        return self.power > STEEP_POWER and self.ratio > 1.5

    def rise_to(self, size: int) -> float:
        """Return the factor by which cost is expected to rise from the last size."""
        if self.steep:
            steps = (size - self.size) / (self.size - self.before)
            return math.exp(min(steps * math.log(self.ratio), 100))
        return float((size / self.size) ** max(self.power, 0.25))


def steps_up(trend: Trend, leap: bool) -> list[int]:
    """Return the sizes to try next, the preferred one first.

    Doubling keeps hash tables equally full and suits code that needs a power of two.
    `leap` asks for more, where a fixed cost makes each of many flat sizes dear.
    """
    size = trend.size
    if trend.steep:
        grain = max(1, size // 8)
        ahead = range(size + grain, 2 * size + 1, grain)
        return [max((n for n in ahead if trend.rise_to(n) < 5), default=ahead[0])]
    if leap and trend.power < 0.2 and size.bit_count() == 1:
        return [(8 if size >= 256 else 4) * size, 2 * size]
    if size.bit_count() > 1:
        return [1 << size.bit_length()]
    return [2 * size, size + size // 2]


def widest_gap(
    sizes: Sequence[int], costs: Sequence[float], tried: set[int]
) -> int | None:
    """Return an untried size in the gap over which cost rises most."""
    gaps = []
    for (low, cheap), (high, dear) in pairwise(zip(sizes, costs, strict=True)):
        middle = (low + high) // 2 if high <= 2 * low else math.isqrt(low * high)
        if middle not in tried:
            gaps.append((math.sqrt(dear / cheap) * high / low, middle))
    return max(gaps)[1] if gaps else None
