"""The bytes that each line has allocated at the sizes tried so far."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import takewhile

from leastwise.measuring.ladder import Trend
from leastwise.measuring.measurements import LineBytes
from leastwise.measuring.protocol import Line, Readout

#: Counts are exact, so their sizes can be further apart than those of times.
APART = 4
MOST_LINES = 20


@dataclass
class Allocations:
    #: The bytes and the runs of each line at each size.
    counts: dict[Line, dict[int, tuple[float, int]]] = field(
        default_factory=lambda: defaultdict(dict)
    )
    #: The seconds that each size took.
    efforts: dict[int, float] = field(default_factory=dict)
    #: Whether a count has failed, after which none is tried.
    ended: bool = False

    def record(self, size: int, reading: Readout) -> None:
        for line, count in reading.trace.items():
            self.counts[line][size] = count
        self.efforts[size] = max(reading.effort, 1e-6)

    def next_size(self, sizes: Sequence[int], trend: Trend, reach: float) -> int | None:
        """Return the size to count next, if any should take under `reach` seconds.

        `trend` is that of the times. Near the end of the reach, the steps between are
        left out, which saves their time for the largest.
        """
        if not self.efforts:
            return min(sizes, default=None)
        last, power = max(self.efforts), max(trend.power, 1)
        furthest = last * (max(reach, 0) / self.efforts[last]) ** (1 / power)
        ahead = [n for n in sizes if 2 * last <= n <= furthest]
        if len(self.efforts) < 3 or max(ahead, default=0) > APART**2 * last:
            return next((n for n in ahead if n >= APART * last), None)
        return max(ahead, default=None)

    def lines(self) -> tuple[LineBytes, ...]:
        """Return the lines whose runs have gained most by the largest size."""
        latest, found = sorted(self.efforts)[-4:], []
        for line, counts in self.counts.items():
            sizes = tuple(takewhile(counts.__contains__, reversed(latest)))[::-1]
            if len(sizes) >= 3:
                allocated, runs = zip(*(counts[n] for n in sizes), strict=True)
                found.append(LineBytes(line.place, line.caller, sizes, runs, allocated))
        found.sort(key=_gain, reverse=True)
        return tuple(line for line in found[:MOST_LINES] if _gain(line) > 0)


def _gain(line: LineBytes) -> float:
    return line.allocated[-1] - line.allocated[-2] * line.runs[-1] / line.runs[-2]
