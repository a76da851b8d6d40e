"""The traces of one series so far, and what they suggest about the next size."""

from collections import defaultdict
from dataclasses import dataclass, field

from leastwise.measuring.ladder import Trend
from leastwise.measuring.measurements import LineCosts, Place
from leastwise.measuring.protocol import Functions, Line, Readout, Trace

#: Lines are kept if they take this share of the time at their largest size.
LEAST_SHARE = 2e-4
MOST_LINES = 400


@dataclass
class Traces:
    #: The least seconds, and the runs, of each line at each size.
    costs: dict[Line, dict[int, tuple[float, int]]] = field(
        default_factory=lambda: defaultdict(dict)
    )
    #: The seconds that a trace took at each size: of all functions, and of a few.
    efforts: tuple[dict[int, float], ...] = field(default_factory=lambda: ({}, {}))
    #: The functions that were traced at each size, unless that was all of them.
    covered: dict[int, Functions] = field(default_factory=dict)
    visits: dict[int, int] = field(default_factory=lambda: defaultdict(int))
    sorting: set[Place] = field(default_factory=set)
    #: The seconds and the samples at each line, at a small and a large size.
    samples: dict[int, Trace] = field(default_factory=dict)
    #: Whether a trace has failed, after which none is tried.
    ended: bool = False
    _totals: dict[int, float] = field(default_factory=dict)
    _lines: tuple[LineCosts, ...] | None = None

    @property
    def whole(self) -> int:
        """The largest size at which every function was traced."""
        return max((n for n, only in self.covered.items() if not only), default=0)

    def record(self, size: int, only: Functions, reading: Readout) -> None:
        trace, effort = reading.trace, max(reading.effort, 1e-6)
        self.sorting |= reading.sorting
        for line, cost in trace.items():
            self.costs[line][size] = min(self.costs[line].get(size, cost), cost)
        had = self.covered.get(size, only)
        self.covered[size] = had | only if had and only else frozenset()
        self.visits[size] += 1
        total = sum(seconds for seconds, _ in trace.values())
        efforts = self.efforts[bool(only)]
        if before := max((n for n in efforts if n < size), default=0):
            # A leap in effort that the lines do not share was a stall of the machine.
            rise = max(total / (self._totals[before] or 1), (size / before) ** 2)
            effort = min(effort, 1.5 * rise * efforts[before])
        efforts[size] = effort
        self._totals[size] = max(self._totals.get(size, 0), total)
        self._lines = None

    def expected(self, size: int, only: Functions) -> float:
        """Return the seconds that a trace should take."""
        efforts = self.efforts[bool(only)]
        if (len(efforts) < 2 or max(efforts) < self.whole) and only:
            # Following a few functions is taken to save half.
            return self.expected(size, frozenset()) / 2
        if len(efforts) < 2 or size in efforts:
            return efforts.get(size, sum(efforts.values()))
        *_, before, last = sorted(efforts)
        ratio = max(efforts[last] / efforts[before], last / before if only else 1.0)
        return efforts[last] * Trend(before, last, ratio).rise_to(size)

    def runs(self, function: tuple[str, str], size: int) -> float:
        """Return how often a function's busiest line would run, were it linear."""
        own = (
            c
            for (at, *_), c in self.costs.items()
            if (at.file, at.function) == function
        )
        return max(
            (costs[max(costs)][1] * size / max(costs) for costs in own), default=0
        )

    def lines(self) -> tuple[LineCosts, ...]:
        """Return the lines that matter, of those that ran at the largest size."""
        if self._lines is None:
            whole = self.whole
            shares = {
                line: costs[top][0] / self._totals[top]
                for line, costs in self.costs.items()
                if (top := max(costs)) >= whole
            }
            ranked = sorted(shares, key=lambda line: -shares[line])[:MOST_LINES]
            self._lines = tuple(self._of(k) for k in ranked if shares[k] >= LEAST_SHARE)
        return self._lines

    def _of(self, line: Line) -> LineCosts:
        sizes = tuple(sorted(costs := self.costs[line]))
        runs = tuple(max(costs[size][1], 1) for size in sizes)
        return LineCosts(
            line.place,
            line.caller,
            sizes,
            runs,
            tuple(costs[size][0] for size in sizes),
            not self.sorting.isdisjoint((line.place, line.caller)),
        )
