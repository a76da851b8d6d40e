"""The readings of one series so far, and what they suggest about the next size."""

import math
from dataclasses import dataclass, field

from leastwise.measuring.ladder import Trend
from leastwise.measuring.protocol import NEEDS_FRESH_PROCESS, Habit, Readout

#: A shorter call is mostly cold caches and the clock.
SHORTEST_CHECK = 20e-6
#: All smaller inputs are kept too, so the largest is about half of this.
CACHE_BYTES = 12e6


@dataclass
class Rung:
    """What is known about one size."""

    #: Seconds that the first reading took, and that a further one should take.
    first_effort: float
    effort: float
    values: list[float] = field(default_factory=list)
    collecting: list[float] = field(default_factory=list)
    call_seconds: float = math.inf
    #: Bytes by which the process had grown when this size was first measured.
    resident: int = 0
    #: Whether a reading was tried under the present habits, with or without a value.
    current: bool = True
    #: How many readings were tried under those habits.
    visits: int = 0


@dataclass
class Ledger:
    rungs: dict[int, Rung] = field(default_factory=dict)
    habits: Habit = Habit.NONE
    readings: int = 0
    #: Bytes by which the measuring process has grown since it warmed up.
    resident: int = 0
    #: Seconds that the first process took to start and warm up.
    startup: float = 0.0
    #: Seconds that go before each reading, where each needs a new process.
    restart: float = 0.0
    _stalled: bool = False

    @property
    def sizes(self) -> list[int]:
        """The sizes that have a value, ascending."""
        return sorted(size for size, rung in self.rungs.items() if rung.values)

    def cost(self, size: int) -> float:
        return min(self.rungs[size].values)

    def record(self, size: int, reading: Readout, starting: float, took: float) -> None:
        """Enter a reading, given the seconds to start its process and to take it."""
        self.startup = self.startup or starting + reading.warming
        learnt = reading.habits != self.habits
        if learnt:
            self._start_over(size, reading.habits)
        if self.habits & NEEDS_FRESH_PROCESS:
            self.restart = starting + reading.warming
        self.resident = reading.resident
        effort = reading.effort + self.restart
        if size not in self.rungs:
            first = self._without_stall(
                size, reading, max(took - reading.warming, 1e-6)
            )
            self.rungs[size] = Rung(first, effort, resident=self.resident)
        rung = self.rungs[size]
        if not learnt and effort < rung.effort / 2:
            # The first call was disturbed, and should not hold back the growth.
            rung.first_effort = max(rung.first_effort - rung.effort, 0) + effort + 1e-6
        rung.effort = effort
        rung.visits += 1
        rung.current = not learnt or reading.value is not None
        if reading.value is not None:
            rung.values.append(reading.value)
            rung.collecting.append(reading.collecting)
        if reading.seconds is not None:
            rung.call_seconds = min(rung.call_seconds, reading.seconds)
        self.readings += 1

    def trend(self, span: float = 4 / 3) -> Trend:
        """Return the steeper of the trends in the call's cost and in all the effort."""
        size = max(self.rungs)
        # Close neighbours differ by little more than noise.
        distant = [n for n in self.rungs if span * n <= size]
        before = max(distant, default=min(self.rungs))
        lower, upper = self.rungs[before], self.rungs[size]
        ratio = upper.first_effort / lower.first_effort
        if lower.values and upper.values and min(lower.values) > 0:
            ratio = max(ratio, min(upper.values) / min(lower.values))
        return Trend(before, size, max(ratio, 1.0))

    def expected(self, size: int) -> float:
        """Return the seconds that a first reading at a larger size should take."""
        trend = self.trend()
        return self.rungs[trend.size].first_effort * trend.rise_to(size)

    def largest_in_cache(self) -> int:
        """Return the largest size measured before memory grew past a cache's worth."""
        small = [n for n, rung in self.rungs.items() if rung.resident <= CACHE_BYTES]
        return max(small, default=0)

    def rise_in_time_per_step(self) -> float:
        """Return how many times dearer a counted step is at the top than at best."""
        rungs = [self.rungs[size] for size in self.sizes]
        rates = [max(r.call_seconds, SHORTEST_CHECK) / min(r.values) for r in rungs]
        return min(rates[-2:]) / min(rates) if rates else 1.0

    def _without_stall(self, size: int, reading: Readout, took: float) -> float:
        """Discount a lone leap in effort that the call's cost does not share."""
        below = max((n for n in self.sizes if n < size), default=0)
        if not below or not reading.value or not self.cost(below):
            return took
        rise = max(reading.value / self.cost(below), (size / below) ** 2)
        usual = max(self.rungs[below].first_effort * rise, reading.effort)
        self._stalled = took > 10 * usual and not self._stalled
        return usual if self._stalled else took

    def _start_over(self, size: int, habits: Habit) -> None:
        """Discard what was measured before: it was not the function's real work."""
        for earlier, rung in self.rungs.items():
            rung.values.clear()
            rung.collecting.clear()
            rung.visits = 0
            # Resident size, only now large enough to notice, shows nothing far below.
            rung.current = bool(habits & Habit.NATIVE_MEMORY) and earlier < size / 4
        self.habits = habits
