"""Spending a budget of seconds on one series: growing, filling in and repeating."""

import math
import platform
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from leastwise.errors import LeastwiseError
from leastwise.measuring.failures import Misuse
from leastwise.measuring.ladder import (
    FIRST_SIZE,
    LAST_SIZE,
    Trend,
    steps_up,
    widest_gap,
)
from leastwise.measuring.measurements import Measurements
from leastwise.measuring.reading import (
    HABIT_NOTES,
    NEEDS_FRESH_PROCESS,
    Habit,
    Meter,
    Reading,
    Request,
    SizeFailed,
    Stop,
)
from leastwise.measuring.settings import UNITS, Settings

#: Code that needs a few items to work at all may fail below this size.
SMALL = 64
#: Time per executed line varies this much without any work being hidden in C.
HIDDEN_WORK = 8


@dataclass
class Rung:
    """What is known about one size."""

    #: Seconds that the first reading took, and that a further one should take.
    first_effort: float
    effort: float
    values: list[float] = field(default_factory=list)
    call_seconds: float = math.inf


class Campaign:
    """The measurements of one function on one kind of input, as they accumulate."""

    def __init__(
        self,
        meter: Meter,
        settings: Settings,
        name: str = "",
        report: Callable[[int, float], None] = lambda size, spent: None,
        clock: Callable[[], float] = time.monotonic,
    ) -> None:
        self.meter, self.settings, self.name = meter, settings, name
        self._report, self._clock, self._started = report, clock, clock()
        self.habits = Habit.NONE
        self.rungs: dict[int, Rung] = {}
        #: What ended the growth, if anything did.
        self.failure: SizeFailed | None = None
        self.interrupted = False
        self.readings = 0
        self._ceiling: float = math.inf
        self._tried: set[int] = set()
        self._notes: list[str] = []
        self._resident = 0
        self._may_fill = settings.sizes is None

    @property
    def spent(self) -> float:
        return self._clock() - self._started

    @property
    def remaining(self) -> float:
        return self.settings.budget - self.spent

    @property
    def sizes(self) -> list[int]:
        """The sizes that have a value, ascending."""
        return sorted(size for size, rung in self.rungs.items() if rung.values)

    def cost(self, size: int) -> float:
        return min(self.rungs[size].values)

    def grow(self, reach: float, largest: float = math.inf, keep: float = 0.6) -> bool:
        """Try one larger size, unless it should take over `reach` seconds.

        The share `keep` of the remaining time is saved for repeats. Returns whether
        there may be more to try.
        """
        if self.failure or self.remaining <= 0 or largest < FIRST_SIZE:
            return False
        if self.settings.sizes is not None:
            return self._grow_as_told([n for n in self.settings.sizes if n <= largest])
        if len(self.rungs) < 2:
            return self._take_first_steps()
        floor = min(rung.first_effort for rung in self.rungs.values())
        # Growth shows only well above a fixed cost, such as a program's start-up.
        allowed = min(max(reach, 40 * floor), (1 - keep) * self.remaining)
        top = max(self.rungs)
        choices = steps_up(self._trend(), leap=floor > self.settings.budget / 400)
        if not self._may_fill:
            choices = [2 * top]
        for size in choices:
            roomy = self._resident * size / top < self.settings.max_memory / 4
            if (
                size <= min(largest, LAST_SIZE)
                and roomy
                and self.expected(size) <= allowed
            ):
                patience = max(self.settings.budget / 4, 3 * self.expected(size))
                self._visit(size, patience)
                return True
        return False

    def fill(self, count: int) -> None:
        """Add sizes between those measured until there are `count`, time allowing."""
        while self._may_fill and len(sizes := self.sizes) < count:
            costs = [self.cost(size) or 1e-12 for size in sizes]
            size = widest_gap(sizes, costs, self._tried)
            if size is None:
                return
            above = self.rungs[min(n for n in sizes if n > size)]
            self._tried.add(size)
            if above.first_effort < self.remaining / 8:
                self._visit(size, self.remaining / 2)

    def repeat(self, dearest: float = math.inf) -> bool:
        """Measure each size once more; return whether there was time for them all."""
        complete = bool(self.rungs)
        for size, rung in sorted(self.rungs.items()):
            if size >= self._ceiling or (rung.effort > dearest and rung.values):
                continue
            if 1.2 * rung.effort < self.remaining:
                self._visit(size, max(self.settings.budget / 4, 5 * rung.first_effort))
            else:
                complete = False
        return complete

    def expected(self, size: int) -> float:
        """Return the seconds that a first reading at a larger size should take."""
        trend = self._trend()
        return self.rungs[trend.size].first_effort * trend.rise_to(size)

    def measurements(self) -> Measurements:
        sizes, metric = self.sizes, self.settings.metric
        notes = [HABIT_NOTES[habit] for habit in self.habits] + self._notes
        method: dict[str, str | float | bool] = {
            "tool": "leastwise",
            "interleaved": True,
            "isolated": self.settings.isolate,
            "seed": self.settings.seed,
            "seconds": round(self.spent, 3),
        }
        if self.failure:
            method["stopped"] = self.failure.stop.value
            notes.append(f"Growth ended early. {self.failure.text}")
        if self.interrupted:
            method["interrupted"] = True
            notes.append("Interrupted; these are the measurements taken until then.")
        elif missing := set(self.settings.sizes or ()) - self._tried:
            notes.append(f"Sizes from {min(missing):,} up were not reached.")
        if (rise := self._rise_in_time_per_step()) > HIDDEN_WORK:
            method["lower_bound"] = True
            notes.append(
                f"Time per executed line rose {rise:,.0f}-fold, so work is hidden in C "
                "and these counts are only a lower bound. Measure time or instructions."
            )
        python = f"{platform.python_implementation()} {platform.python_version()}"
        return Measurements(
            tuple(sizes),
            tuple(tuple(self.rungs[size].values) for size in sizes),
            metric=metric,
            unit=UNITS[metric],
            name=self.name,
            machine=f"{platform.system()} {platform.machine()}",
            interpreter=python,
            method=method,
            notes=tuple(notes),
        )

    def _grow_as_told(self, sizes: Sequence[int]) -> bool:
        size = next((n for n in sizes if n not in self._tried), None)
        if size is None:
            return False
        if len(self.rungs) > 2 and self.expected(size) > 2 * self.remaining:
            return False
        self._visit(size, self.remaining)
        return True

    def _take_first_steps(self) -> bool:
        size = 2 * max(self._tried, default=FIRST_SIZE // 2)
        self._visit(size, self.remaining)
        if self.failure and self.failure.stop is Stop.ERROR and not self.rungs:
            self._notes = self._notes or [
                f"Small sizes were skipped. {self.failure.text}"
            ]
            if size < SMALL:
                self.failure, self._ceiling = None, math.inf
        return True

    def _trend(self) -> Trend:
        """Return the steeper of the trends in the call's cost and in all the effort."""
        size = max(self.rungs)
        # Close neighbours differ by little more than noise.
        distant = [n for n in self.rungs if 4 * n <= 3 * size]
        before = max(distant, default=min(self.rungs))
        lower, upper = self.rungs[before], self.rungs[size]
        ratio = upper.first_effort / max(lower.first_effort, 1e-9)
        if lower.values and upper.values and min(lower.values) > 0:
            ratio = max(ratio, min(upper.values) / min(lower.values))
        return Trend(before, size, max(ratio, 1.0))

    def _visit(self, size: int, patience: float) -> None:
        self._report(size, self.spent)
        self._tried.add(size)
        request = Request(size, min(self.rungs, default=size), self.habits)
        try:
            asked = self._clock()
            self.meter.start(max(self.remaining, 0))
            started = self._clock()
            reading = self.meter.read(request, max(min(patience, self.remaining), 0))
        except Misuse as error:
            raise LeastwiseError(str(error)) from None
        except SizeFailed as failure:
            self._fail(size, failure)
        else:
            restart = started - asked if self.habits & NEEDS_FRESH_PROCESS else 0
            self._record(size, reading, self._clock() - started + restart)

    def _fail(self, size: int, failure: SizeFailed) -> None:
        if self.remaining <= 0 and size <= max(self.rungs, default=0):
            return  # The budget ended during a size that is known to finish.
        only_odd_one = size.bit_count() > 1 and all(
            n.bit_count() == 1 for n in self.rungs
        )
        if only_odd_one and failure.stop is Stop.ERROR and self._may_fill:
            self._may_fill = False
            self._notes.append(f"Sizes were kept to powers of two. {failure.text}")
        else:
            self.failure, self._ceiling = failure, size

    def _record(self, size: int, reading: Reading, effort: float) -> None:
        if reading.habits != self.habits:
            # What was measured before was not the function's real work.
            for rung in self.rungs.values():
                rung.values.clear()
            self.habits = reading.habits
        again = effort if self.habits & NEEDS_FRESH_PROCESS else reading.effort
        rung = self.rungs.setdefault(size, Rung(effort, again))
        rung.effort = again
        if reading.value is not None:
            rung.values.append(reading.value)
        if reading.seconds is not None:
            rung.call_seconds = min(rung.call_seconds, reading.seconds)
        self._resident = reading.resident
        self.readings += 1

    def _rise_in_time_per_step(self) -> float:
        rungs = [self.rungs[size] for size in self.sizes]
        # A short call is mostly cold caches and the clock.
        rates = [max(rung.call_seconds, 20e-6) / min(rung.values) for rung in rungs]
        if self.settings.metric != "steps" or len(rates) < 2:
            return 1.0
        return min(rates[-2:]) / min(rates)
