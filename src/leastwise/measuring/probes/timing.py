"""Timing one size: calibrating loops, and reusing inputs where that is sound."""

import math
import time
from dataclasses import dataclass
from itertools import pairwise, repeat
from typing import Any

from leastwise.measuring.probes.failures import blaming
from leastwise.measuring.probes.inspection import Inspector
from leastwise.measuring.probes.stopwatch import NetOfCollector, Stopwatch, stopwatch
from leastwise.measuring.probes.subject import Subject
from leastwise.measuring.protocol import (
    NEEDS_FRESH_INPUT,
    Habit,
    Readout,
    Request,
    SizeFailed,
)

#: Calls are looped until they fill this many seconds. Longer loops on one input
#: train the branch predictor, which makes small sizes look too fast.
LOOP_SECONDS = 100e-6
#: Calls shorter than this get an untimed one first. Otherwise looped sizes would find
#: their input in cache, and the next ones up would not.
WARMED_SECONDS = 2e-3
#: At most this long is spent on fresh inputs for one loop.
BUILD_SECONDS = 2e-3
#: Calls that touch little of their input are timed in runs of this many.
RUN_LENGTH = 128
#: The smallest size serves as a control if it is this quick. No busy neighbour makes it
#: `SLOWED` times dearer, and dearer again.
CONTROL_SECONDS, SLOWED = 0.02, 3
#: A timing is repeated if the garbage collector took so many times as long as the call.
SWAMPING = 5


@dataclass
class Bench:
    """What is kept about one size between rounds."""

    #: The input to use again, unless each call needs its own.
    inputs: list[Any]
    build_seconds: float
    first_seconds: float
    call_seconds: float


class TimeProbe:
    def __init__(self, subject: Subject, clock: Stopwatch = stopwatch) -> None:
        self.subject, self._clock = subject, NetOfCollector(clock)
        self._inspector = Inspector(subject, self._clock)
        self._collecting = 0.0
        #: What the smallest size has cost after each new size, in order.
        self._controls: list[float] = []
        self._benches: dict[int, Bench] = {}

    def read(self, request: Request) -> Readout:
        subject, size = self.subject, request.size
        warming = subject.prepare(request)
        is_new = size not in self._benches
        value = self._first_visit(request) if is_new else None
        collecting = self._clock.collecting
        bench = self._benches[size]
        known = subject.habits
        brief = value is None or value < 10 * LOOP_SECONDS
        if subject.knows_too_much(request):
            value = None
        elif brief and not known & (Habit.REMEMBERS | Habit.SLOWS):
            value = bench.call_seconds = self._time_again(size, bench)
            collecting = self._collecting
            self._inspector.compare_with_first(size, bench.first_seconds, value)
            value = value if subject.habits == known else None
        if is_new and not known & (Habit.REMEMBERS | Habit.SLOWS):
            started = time.perf_counter()
            value = None if self._slows_with_use(request.smallest) else value
            warming += time.perf_counter() - started
        rebuilds = subject.habits & NEEDS_FRESH_INPUT
        effort = bench.call_seconds + collecting + bench.build_seconds * bool(rebuilds)
        return Readout(
            value,
            subject.habits,
            effort,
            warming,
            collecting=collecting,
            resident=subject.growth(),
        )

    def _slows_with_use(self, smallest: int) -> bool:
        """Time the smallest size again, as a control: it should cost what it did."""
        bench, controls = self._benches.get(smallest), self._controls
        if bench is None or bench.first_seconds + bench.build_seconds > CONTROL_SECONDS:
            return False
        controls.append(self._time_again(smallest, bench))
        for _ in range(2):
            if controls[-1] > 1.5 * min(controls):
                controls[-1] = min(controls[-1], self._time_again(smallest, bench))
        latest = controls[-3:]
        rising = all(1.1 * before < after for before, after in pairwise(latest))
        if len(latest) == 3 and rising and latest[1] > SLOWED * min(controls):
            self.subject.habits |= Habit.SLOWS
        return Habit.SLOWS in self.subject.habits

    def _first_visit(self, request: Request) -> float | None:
        """Make the first call at a size; return its time if that is a sound value."""
        subject, known = self.subject, self.subject.habits
        started = time.perf_counter()
        (argument,) = subject.build(request.size)
        building = time.perf_counter() - started
        first = self._inspector.first_call(request, argument, building)
        reusable = [] if subject.habits & NEEDS_FRESH_INPUT else [argument]
        self._benches[request.size] = Bench(reusable, building, first, first)
        learnt = subject.habits & ~known
        return None if learnt & (Habit.CACHED | Habit.REMEMBERS) else first

    def _time_again(self, size: int, bench: Bench) -> float:
        seconds = self._time_loop(size, bench)
        # A larger size's garbage fell due. So long a pause is not taken out exactly.
        is_swamped = self._collecting > SWAMPING * seconds
        return self._time_loop(size, bench) if is_swamped else seconds

    def _time_loop(self, size: int, bench: Bench) -> float:
        subject = self.subject
        loops = math.ceil(LOOP_SECONDS / max(bench.call_seconds, 20e-9))
        if bench.inputs and not subject.habits & NEEDS_FRESH_INPUT:
            if bench.call_seconds < WARMED_SECONDS:
                self._time(size, bench.inputs, 1)
            return self._time(size, repeat(bench.inputs[0], loops), loops)
        affordable = max(1, int(BUILD_SECONDS / max(bench.build_seconds, 1e-7)))
        if subject.habits & Habit.TOUCHES_LITTLE:
            try:
                return self._time_runs(size, affordable)
            except SizeFailed:
                self._inspector.rule_out_runs()
        arguments = subject.build(size, min(loops, affordable))
        return self._time(size, arguments, len(arguments))

    def _time_runs(self, size: int, affordable: int) -> float:
        """Average a run of calls on each input, too short to change its size much."""
        length = max(1, min(size // 16, RUN_LENGTH))
        arguments = self.subject.build(size, min(RUN_LENGTH // length, affordable))
        # The first push onto a full list pays for moving all of it.
        self._time(size, arguments, len(arguments))
        return self._time(size, arguments * length, length * len(arguments))

    def _time(self, size: int, arguments: Any, calls: int) -> float:
        """Return the seconds of one of the calls."""
        run = self.subject.runner()
        self.subject.forget()
        with blaming("The call", size):
            seconds = self._clock(run, arguments)
        self._collecting = self._clock.collecting / calls
        return seconds / calls
