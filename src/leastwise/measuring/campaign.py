"""Spending a budget on one series: growing, filling in, repeating, tracing.

Each step returns whether it measured anything. A goal chooses among them.
"""

import math
import platform
import time
from collections.abc import Callable, Iterator, Sequence
from operator import add

from leastwise.errors import LeastwiseError
from leastwise.measuring.allocations import Allocations
from leastwise.measuring.ladder import FIRST_SIZE, LAST_SIZE, steps_up, widest_gap
from leastwise.measuring.ledger import Ledger
from leastwise.measuring.measurements import Measurements, Provenance
from leastwise.measuring.metrics import COUNT, STEPS
from leastwise.measuring.probes.failures import Misuse
from leastwise.measuring.protocol import (
    Functions,
    Habit,
    Look,
    Meter,
    Readout,
    Request,
    SizeFailed,
    Stop,
    habit_notes,
)
from leastwise.measuring.settings import Settings
from leastwise.measuring.traces import Traces

#: Code that needs a few items to work at all may fail up to this size, and a builder of
#: several sizes until this one has caught up with the others.
SMALL = {Stop.ERROR: 64, Stop.NO_INPUT: 2**14}
LONG_SERIES = 7
#: Beyond this size a run of pushes or pops measures only cache misses.
LAST_LIGHT_SIZE = 2**16
#: Time per executed line varies this much without any work being hidden in C.
HIDDEN_WORK = 8
#: After a size has run out of time or memory, so many may in all.
MOST_OVERRUNS = 3
#: From this size on it is the machine that runs short of either, not the code.
FAR_SIZE = 2**20
FEW_ITEMS = 2**13


class Campaign:
    """The measurements of one function on one kind of input, as they accumulate."""

    def __init__(
        self,
        meter: Meter,
        tracer: Meter | None,
        settings: Settings,
        name: str = "",
        report: Callable[[int, float], None] = lambda size, spent: None,
        clock: Callable[[], float] = time.perf_counter,
        isolated: Callable[[], bool] = lambda: True,
        input_name: str = "",
        may_reject: bool = False,
    ) -> None:
        self.meter, self.settings, self.name = meter, settings, name
        self._report, self._clock, self._started = report, clock, clock()
        self.tracer, self._isolated, self._input = tracer, isolated, input_name
        self._may_reject = may_reject
        self.ledger, self.traces, self.allocations = Ledger(), Traces(), Allocations()
        #: The largest size that there was when all were last measured afresh.
        self._afresh_up_to = 0
        self.confirmed_up_to = 0
        self._overruns = 0
        #: How many readings of any kind have been tried.
        self.steps = 0
        #: What ended the growth, if anything did.
        self.failure: SizeFailed | None = None
        self.interrupted = False
        #: The first time that a builder of several sizes refused them.
        self.refusal: SizeFailed | None = None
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
        if self.remaining <= ledger.restart:
            return False
        if self.failure:
            return not self.settings.sizes and self._approach_the_ceiling(reach)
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
        elif (
            len(ledger.rungs) >= LONG_SERIES
            and reach < budget / 20
            and not ledger.trend().steep
        ):
            # Half a doubling adds little to a long series, and upsets hash tables.
            choices = [size for size in choices if size.bit_count() == 1]
        for size in choices:
            roomy = ledger.resident * size / top < self.settings.max_memory / 4
            if size <= largest and roomy and ledger.expected(size) <= allowed:
                self._visit(size, max(budget / 4, 3 * ledger.expected(size)))
                return True
        return False

    def fill(self, count: int) -> bool:
        """Add a size between those measured, unless there are `count` already."""
        ledger = self.ledger
        # Values that were discarded come first.
        if self.repeat(until=0):
            return True
        while len(sizes := self.sizes) < count:
            costs = [ledger.cost(size) or 1e-12 for size in sizes]
            size = widest_gap(sizes, costs, self._tried)
            if size is None or self._unsuitable or self.settings.sizes is not None:
                break
            above = ledger.rungs[min(n for n in sizes if n > size)]
            self._tried.add(size)
            if above.first_effort + ledger.restart < self.remaining / 8:
                self._visit(size, self.remaining / 2)
                return True
        return False

    def repeat(self, until: float, dearest: float = math.inf) -> bool:
        """Measure each size once more, in turn.

        Sizes that have been read `until` times, or take over `dearest` seconds, are
        left out.
        """
        readings = self.ledger.readings
        for size, rung in sorted(self.ledger.rungs.items()):
            few = bool(rung.values) and rung.visits < until and rung.effort <= dearest
            wanted = size < self._ceiling and (few or not rung.current)
            if wanted and 1.2 * rung.effort < self.remaining:
                self._visit(size, max(self.settings.budget / 4, 5 * rung.first_effort))
        return self.ledger.readings > readings

    def measure_afresh(self) -> bool:
        """Measure every size again in a new worker, once for each largest size.

        The largest, which matter most, go first. `confirmed_up_to` says whether there
        was time for the very largest.
        """
        ledger = self.ledger
        sizes = [size for size in reversed(self.sizes) if size < self._ceiling]
        if not sizes or self._afresh_up_to == sizes[0]:
            return False
        self._afresh_up_to = sizes[0]
        if ledger.startup < self.remaining / 4:
            self.meter.close()
        for size in sizes:
            readings = ledger.readings
            if 1.1 * ledger.rungs[size].first_effort + ledger.restart < self.remaining:
                self._visit(size, self.remaining)
            if ledger.readings > readings:
                self.confirmed_up_to = max(self.confirmed_up_to, size)
        return True

    def trace(
        self, reach: float, only: Functions = frozenset(), largest: float = math.inf
    ) -> bool:
        """Trace the next size, unless it should take over `reach` seconds.

        With `only`, just those functions are traced, which is much quicker.
        """
        traces = self.traces
        done = [
            n for n, had in traces.covered.items() if not had or (only and only <= had)
        ]
        size = next((n for n in self._sizes_to_trace() if n > max(done, default=0)), 0)
        if not 0 < size <= largest or not self._can_trace():
            return False
        expected = traces.expected(size, only) + self.ledger.restart
        if expected > min(reach, self.remaining / 1.3):
            return False
        self._trace(size, only)
        return True

    def sample(self, reach: float) -> bool:
        """Sample the largest size within `reach` and a small one, or trace them."""
        traces, ledger = self.traces, self.ledger
        if traces.samples or not self._can_trace() or len(ledger.rungs) < 2:
            return False
        # The dearer an item is, the more it can hide: a few thousand get more time.
        near = [
            n
            for n in self._sizes_to_trace()
            if n <= FAR_SIZE
            and ledger.expected(n)
            <= min(
                reach * (4 if n <= FEW_ITEMS else 2 if n <= 4 * FEW_ITEMS else 1),
                self.remaining / 4,
            )
        ]
        if len(near) < 5 or near[-1] <= traces.whole:
            return False
        # Code that mostly waits, or works in C, is hardly slowed by a trace.
        if traces.expected(near[-1], frozenset()) < 1.5 * ledger.expected(near[-1]):
            return self.trace(math.inf, largest=near[-1])
        if near[-1] <= 2 * traces.whole:
            return False
        for size in (near[-5], near[-1]):
            reading = self._ask_tracer(size, self.remaining / 2, look=Look.SAMPLES)
            traces.samples[size] = reading.trace if reading else {}
        return True

    def count_bytes(
        self, reach: float, largest: float, only: Functions = frozenset()
    ) -> bool:
        """Count what each line allocates at a further size, if one is within reach."""
        allocations, ledger = self.allocations, self.ledger
        if allocations.ended or not self._can_trace() or len(ledger.rungs) < 2:
            return False
        sizes = [n for n in self._sizes_to_trace() if n <= largest]
        reach = min(reach, self.remaining / 1.2) - ledger.restart
        size = allocations.next_size(sizes, ledger.trend(span=8), reach)
        if size is None or ledger.trend().steep:
            return False
        if reading := self._ask_tracer(size, 2 * reach, only, Look.BYTES):
            allocations.record(size, reading)
        return True

    def trace_again(self, size: int, only: Functions, until: int) -> bool:
        """Trace a size once more, unless it has been traced `until` times."""
        traces = self.traces
        if not self._can_trace() or not 0 < traces.visits[size] < until:
            return False
        if 1.2 * traces.expected(size, only) > self.remaining:
            return False
        self._trace(size, only)
        return True

    def measurements(self) -> Measurements:
        ledger, sizes, metric = self.ledger, self.sizes, self.settings.metric
        rungs = [ledger.rungs[size] for size in sizes]
        rise = ledger.rise_in_time_per_step() if metric == STEPS else 1
        notes = [*habit_notes(ledger.habits), *self._notes()]
        if rise > HIDDEN_WORK:
            notes.append(
                f"Time per executed line rose {rise:,.0f}-fold, so work is hidden in C "
                "and these counts are only a lower bound. Measure time or instructions."
            )
        python = f"{platform.python_implementation()} {platform.python_version()}"
        collected = any(any(rung.collecting) for rung in rungs)
        return Measurements(
            tuple(sizes),
            tuple(
                tuple(map(add, rung.values, rung.collecting, strict=False))
                for rung in rungs
            ),
            metric=metric.name,
            unit=metric.unit,
            name=self.name,
            machine=f"{platform.system()} {platform.machine()}",
            interpreter=python,
            method=Provenance(
                "leastwise",
                input=self._input,
                interleaved=True,
                isolated=self._isolated(),
                seed=self.settings.seed,
                seconds=round(self.spent, 3),
                in_cache_up_to=ledger.largest_in_cache() if metric.timed else None,
                stopped=self.failure.stop.value if self.failure else "",
                interrupted=self.interrupted,
                lower_bound=rise > HIDDEN_WORK,
                slows_with_use=Habit.SLOWS in ledger.habits,
                unseen=tuple(self._unseen()),
            ),
            notes=tuple(notes),
            collecting=tuple(tuple(rung.collecting) for rung in rungs if collected),
            lines=self.traces.lines(),
            allocations=self.allocations.lines(),
        )

    def _notes(self) -> Iterator[str]:
        if (
            self.settings.isolate
            and not self._isolated()
            and self.settings.metric != COUNT
        ):
            yield "The code ran in the caller's process, since a copy would not do."
        if self._too_small and self._too_small.stop is Stop.ERROR:
            yield f"The smallest sizes were skipped. {self._too_small.text}"
        if self._unsuitable and self._unsuitable.stop is Stop.ERROR:
            yield f"Sizes were only doubled. {self._unsuitable.text}"
        if self.failure and self.failure.stop is not Stop.NO_INPUT:
            yield f"Growth ended early. {self.failure.text}"
        if self.interrupted:
            yield "Interrupted; these are the measurements taken until then."
        elif missing := set(self.settings.sizes or ()) - self._tried:
            yield f"Sizes from {min(missing):,} up were not reached."

    def _unseen(self) -> Iterator[str]:
        top, asked = max(self.sizes, default=0), self.settings.sizes
        excused = self._ran_short() and top >= FAR_SIZE and not asked
        if self.failure and self.failure.stop in (Stop.NO_INPUT, Stop.REJECTED):
            return
        if self.interrupted:
            yield "It was interrupted."
        elif self.failure and not excused:
            yield "The growth ended early. Mend the cause, or give smaller sizes."
        elif asked and top < asked[-1]:
            yield f"n = {asked[-1]:,} was not reached. Raise the budget."

    def _ran_short(self) -> bool:
        return bool(self.failure and self.failure.stop in (Stop.TIMEOUT, Stop.MEMORY))

    def _approach_the_ceiling(self, reach: float) -> bool:
        """Halve the way to a size that ran short, to see how the cost gets there.

        An exponential can lie under a fixed cost at one size and outlast the budget at
        the next.
        """
        ledger = self.ledger
        top = max(ledger.rungs, default=FAR_SIZE)
        if not self._ran_short() or self._overruns >= MOST_OVERRUNS or self._unsuitable:
            return False
        if top >= FAR_SIZE or ledger.rungs[top].first_effort > reach / 2:
            return False
        size = top + max(int(self._ceiling - top) // 3, 1)
        if len(ledger.rungs) > 1 and (trend := ledger.trend()).steep:
            size = min(size, *steps_up(trend, leap=False))
        if size >= self._ceiling or size - top < top // 32 or size in self._tried:
            return False
        self._visit(size, self.settings.budget / 12)
        return True

    def _can_trace(self) -> bool:
        # The first push onto a full list moves all of it, which a run of them does not.
        light = Habit.TOUCHES_LITTLE in self.ledger.habits
        return bool(self.tracer and self.sizes and not self.traces.ended and not light)

    def _sizes_to_trace(self) -> list[int]:
        sizes = [size for size in self.sizes if size < self._ceiling]
        if len(sizes) < 2 or self.settings.sizes or self.ledger.trend().steep:
            return sizes
        # Lines are compared from one doubling to the next, also beyond the sizes timed.
        room = self.settings.max_memory / 4 / max(self.ledger.resident, 1)
        limit = sizes[-1] if self.failure else min(max(room, 1) * sizes[-1], LAST_SIZE)
        return [n for k in range(30) if sizes[0] <= (n := 2**k) <= limit]

    def _trace(self, size: int, only: Functions) -> None:
        if reading := self._ask_tracer(
            size, 4 * self.traces.expected(size, only), only
        ):
            self.traces.record(size, only, reading)

    def _ask_tracer(
        self,
        size: int,
        patience: float,
        only: Functions = frozenset(),
        look: Look = Look.SECONDS,
    ) -> Readout | None:
        assert self.tracer is not None
        self._begin(size)
        request = Request(size, self.sizes[0], self.ledger.habits, True, only, look)
        patience = max(patience, self.settings.budget / 8)
        try:
            self.tracer.start(max(self.remaining, 0))
            return self.tracer.read(request, max(min(patience, self.remaining), 0))
        except SizeFailed, Misuse:
            # A trace is slower and takes more stack. What ails the code, timing finds.
            (self.allocations if look is Look.BYTES else self.traces).ended = True
            return None

    def _begin(self, size: int) -> None:
        self.steps += 1
        self._report(size, self.spent)

    def _grow_as_told(self, sizes: Sequence[int]) -> bool:
        size = next((n for n in sizes if n not in self._tried), None)
        if size is None:
            return False
        # A worker can be stopped if the guess was wrong; a call in this process cannot.
        limit = self.remaining * (2 if self._isolated() else 1)
        if len(self.ledger.rungs) > 2 and self.ledger.expected(size) > limit:
            return False
        self._visit(size, self.remaining)
        return True

    def _take_first_steps(self) -> bool:
        size = 2 * max(self._tried, default=FIRST_SIZE // 2)
        self._visit(size, self.remaining)
        failure = self.failure
        if failure and failure.stop in SMALL and not self.ledger.rungs:
            self._too_small = self._too_small or failure
            self.failure = self._too_small if size >= SMALL[failure.stop] else None
            self._ceiling = math.inf
        return True

    def _visit(self, size: int, patience: float) -> None:
        self._begin(size)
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
        if failure.stop is Stop.NO_INPUT:
            self.refusal = self.refusal or failure
            if self.settings.sizes:
                return
        between = size not in rungs and size < max(rungs, default=0)
        first_odd = size.bit_count() > 1 and all(n.bit_count() == 1 for n in rungs)
        chosen = self.settings.sizes is None and not self._unsuitable
        if failure.stop in SMALL and chosen and (between or first_odd):
            # Some code takes only powers of two.
            self._unsuitable = failure
            return
        # A parser may limit the length of a field. A long series below that stands.
        accepted = sum(n < size for n in rungs) >= LONG_SERIES
        if failure.stop is Stop.ERROR and self._may_reject and accepted:
            failure = SizeFailed(Stop.REJECTED, failure.text)
        self.failure, self._ceiling = failure, size
        self._overruns += 1
