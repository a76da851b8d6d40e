"""Spending a budget of seconds on one series: growing, filling in and repeating."""

import math
import platform
import time
from collections.abc import Callable, Sequence
from typing import Any

from leastwise.errors import LeastwiseError
from leastwise.measuring.failures import Misuse
from leastwise.measuring.ladder import FIRST_SIZE, LAST_SIZE, steps_up, widest_gap
from leastwise.measuring.ledger import Ledger
from leastwise.measuring.measurements import Measurements, Provenance
from leastwise.measuring.reading import (
    Habit,
    Meter,
    Request,
    SizeFailed,
    Stop,
    habit_notes,
)
from leastwise.measuring.settings import UNITS, Settings

#: Code that needs a few items to work at all may fail up to this size.
SMALL = 64
LONG_SERIES = 2**15
#: Beyond this size a run of pushes or pops measures only cache misses.
LAST_LIGHT_SIZE = 2**16
#: Time per executed line varies this much without any work being hidden in C.
HIDDEN_WORK = 8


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
        self.ledger = Ledger()
        #: What ended the growth, if anything did.
        self.failure: SizeFailed | None = None
        self.interrupted = False
        self._ceiling: float = math.inf
        self._tried: set[int] = set()
        self._too_small: SizeFailed | None = None
        self._unsuitable: SizeFailed | None = None

    @property
    def spent(self) -> float:
        return self._clock() - self._started

    @property
    def remaining(self) -> float:
        return self.settings.budget - self.spent

    @property
    def sizes(self) -> list[int]:
        return self.ledger.sizes

    def grow(self, reach: float, largest: float = math.inf, keep: float = 0.6) -> bool:
        """Try one larger size, unless it should take over `reach` seconds.

        The share `keep` of the remaining time is saved for repeats. Returns whether a
        size was tried.
        """
        ledger, budget = self.ledger, self.settings.budget
        if self.failure or self.remaining <= ledger.restart:
            return False
        if self.settings.sizes is not None:
            return self._grow_as_told([n for n in self.settings.sizes if n <= largest])
        if len(ledger.rungs) < 2:
            return self._take_first_steps()
        light = ledger.habits & Habit.TOUCHES_LITTLE
        largest = min(largest, LAST_LIGHT_SIZE if light else LAST_SIZE)
        floor = min(rung.first_effort for rung in ledger.rungs.values())
        # Growth shows only well above a fixed cost, such as a program's start-up.
        allowed = min(max(reach, 40 * floor), (1 - keep) * self.remaining)
        top = max(ledger.rungs)
        choices = steps_up(ledger.trend(), leap=floor > budget / 400)
        if self._unsuitable:
            choices = [2 * top]
        elif top >= LONG_SERIES and reach < budget / 20:
            # Half a doubling adds little to a long series, and upsets hash tables.
            choices = [size for size in choices if size.bit_count() == 1]
        for size in choices:
            roomy = ledger.resident * size / top < self.settings.max_memory / 4
            if size <= largest and roomy and ledger.expected(size) <= allowed:
                self._visit(size, max(budget / 4, 3 * ledger.expected(size)))
                return True
        return False

    def fill(self, count: int) -> None:
        """Add sizes between those measured until there are `count`, time allowing."""
        ledger = self.ledger
        # Repeat only the sizes whose values were discarded.
        self.repeat(dearest=-1)
        while len(sizes := self.sizes) < count:
            costs = [ledger.cost(size) or 1e-12 for size in sizes]
            size = widest_gap(sizes, costs, self._tried)
            if size is None or self._unsuitable or self.settings.sizes is not None:
                return
            above = ledger.rungs[min(n for n in sizes if n > size)]
            self._tried.add(size)
            if above.first_effort + ledger.restart < self.remaining / 8:
                self._visit(size, self.remaining / 2)

    def repeat(self, dearest: float = math.inf, until: float = math.inf) -> bool:
        """Measure each size once more; return whether there was time for them all.

        Sizes that take over `dearest` seconds, or have `until` values, are left out.
        """
        complete = bool(self.ledger.rungs)
        for size, rung in sorted(self.ledger.rungs.items()):
            few = 0 < len(rung.values) < until
            wanted = not rung.current or (few and rung.effort <= dearest)
            if size >= self._ceiling or not wanted:
                continue
            if 1.2 * rung.effort < self.remaining:
                self._visit(size, max(self.settings.budget / 4, 5 * rung.first_effort))
            else:
                complete = False
        return complete

    def measure_afresh(self) -> bool:
        """Measure every size again in a new worker, as time allows.

        The largest, which matter most, go first. Returns whether the very largest was
        measured.
        """
        ledger = self.ledger
        sizes = [size for size in reversed(self.sizes) if size < self._ceiling]
        if self.settings.isolate and ledger.startup < self.remaining / 4:
            self.meter.close()
        for size in sizes:
            readings = ledger.readings
            if 1.1 * ledger.rungs[size].first_effort + ledger.restart < self.remaining:
                self._visit(size, self.remaining)
            if size == sizes[0] and ledger.readings == readings:
                return False
        return bool(sizes)

    def measurements(self) -> Measurements:
        ledger, sizes, metric = self.ledger, self.sizes, self.settings.metric
        notes = habit_notes(ledger.habits)
        method: dict[str, Any] = {
            "tool": "leastwise",
            "interleaved": True,
            "isolated": self.settings.isolate,
            "seed": self.settings.seed,
            "seconds": round(self.spent, 3),
        }
        if metric == "time":
            method["in_cache_up_to"] = ledger.largest_in_cache()
        if self._too_small:
            notes.append(f"The smallest sizes were skipped. {self._too_small.text}")
        if self._unsuitable:
            notes.append(f"Sizes were only doubled. {self._unsuitable.text}")
        if self.failure:
            method["stopped"] = self.failure.stop.value
            notes.append(f"Growth ended early. {self.failure.text}")
        if self.interrupted:
            method["interrupted"] = True
            notes.append("Interrupted; these are the measurements taken until then.")
        elif missing := set(self.settings.sizes or ()) - self._tried:
            notes.append(f"Sizes from {min(missing):,} up were not reached.")
        if metric == "steps" and (rise := ledger.rise_in_time_per_step()) > HIDDEN_WORK:
            method["lower_bound"] = True
            notes.append(
                f"Time per executed line rose {rise:,.0f}-fold, so work is hidden in C "
                "and these counts are only a lower bound. Measure time or instructions."
            )
        python = f"{platform.python_implementation()} {platform.python_version()}"
        return Measurements(
            tuple(sizes),
            tuple(tuple(ledger.rungs[size].values) for size in sizes),
            metric=metric,
            unit=UNITS[metric],
            name=self.name,
            machine=f"{platform.system()} {platform.machine()}",
            interpreter=python,
            method=Provenance(**method),
            notes=tuple(notes),
        )

    def _grow_as_told(self, sizes: Sequence[int]) -> bool:
        size = next((n for n in sizes if n not in self._tried), None)
        if size is None:
            return False
        # A worker can be stopped if the guess was wrong; a call in this process cannot.
        limit = self.remaining * (2 if self.settings.isolate else 1)
        if len(self.ledger.rungs) > 2 and self.ledger.expected(size) > limit:
            return False
        self._visit(size, self.remaining)
        return True

    def _take_first_steps(self) -> bool:
        size = 2 * max(self._tried, default=FIRST_SIZE // 2)
        self._visit(size, self.remaining)
        if self.failure and self.failure.stop is Stop.ERROR and not self.ledger.rungs:
            self._too_small = self._too_small or self.failure
            self.failure = self._too_small if size >= SMALL else None
            self._ceiling = math.inf
        return True

    def _visit(self, size: int, patience: float) -> None:
        self._report(size, self.spent)
        self._tried.add(size)
        ledger = self.ledger
        smallest = min(ledger.rungs, default=size)
        request = Request(size, smallest, ledger.habits, size in ledger.rungs)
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
            ledger.record(size, reading, started - asked, self._clock() - started)

    def _fail(self, size: int, failure: SizeFailed) -> None:
        rungs = self.ledger.rungs
        if self.remaining <= 0 and size <= max(rungs, default=0):
            return  # The budget ended during a size that is known to finish.
        between = size not in rungs and size < max(rungs, default=0)
        first_odd = size.bit_count() > 1 and all(n.bit_count() == 1 for n in rungs)
        chosen = self.settings.sizes is None and not self._unsuitable
        if failure.stop is Stop.ERROR and chosen and (between or first_odd):
            # Some code takes only powers of two.
            self._unsuitable = failure
        else:
            self.failure, self._ceiling = failure, size
