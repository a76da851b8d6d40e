"""Timing one size: inspecting the first calls, calibrating loops, reusing inputs."""

import hashlib
import math
import time
from collections.abc import Sized
from dataclasses import dataclass
from itertools import repeat
from types import SimpleNamespace
from typing import Any

import cloudpickle

from leastwise.measuring.failures import Misuse, blaming
from leastwise.measuring.reading import (
    NEEDS_FRESH_INPUT,
    Habit,
    Reading,
    Request,
)
from leastwise.measuring.stopwatch import Stopwatch, stopwatch
from leastwise.measuring.subject import Subject

#: Calls are looped until they fill this many seconds. Longer loops on one input
#: train the branch predictor, which makes small sizes look too fast.
LOOP_SECONDS = 100e-6
#: At most this long is spent on fresh inputs for one loop.
BUILD_SECONDS = 2e-3
#: Sizes are inspected for new habits until an inspection takes this long.
INSPECT_SECONDS = 0.03
#: Below this, cold caches alone can make a first call several times slower.
COLD_SECONDS = 30e-6


@dataclass
class Bench:
    """What is kept about one size between rounds."""

    #: The input to use again, unless each call needs its own.
    inputs: list[Any]
    build_seconds: float
    call_seconds: float


class TimeProbe:
    def __init__(self, subject: Subject, clock: Stopwatch = stopwatch) -> None:
        self.subject, self._clock = subject, clock
        self._benches: dict[int, Bench] = {}
        self._inspections = 0
        self._inspecting = True
        self._suspected = Habit.NONE

    def read(self, request: Request) -> Reading:
        subject, size = self.subject, request.size
        subject.prepare(request)
        value = None
        if size not in self._benches:
            value = self._first_visit(size, request.smallest)
        bench = self._benches[size]
        if subject.habits & Habit.REMEMBERS:
            # The warm-up has already taught the function the smallest size.
            value = None if size == request.smallest else value
        elif value is None or value < 10 * LOOP_SECONDS:
            value = bench.call_seconds = self._time_loop(size, bench)
        rebuilds = subject.habits & (NEEDS_FRESH_INPUT | Habit.PUSHES_OR_POPS)
        effort = bench.call_seconds + (bench.build_seconds if rebuilds else 0)
        return Reading(value, subject.habits, effort)

    def _first_visit(self, size: int, smallest: int) -> float | None:
        """Make the first call at a size; return its time if that is a sound value."""
        subject, known = self.subject, self.subject.habits
        started = time.perf_counter()
        (argument,) = subject.build(size)
        build_seconds = time.perf_counter() - started
        if self._inspecting and not known & (NEEDS_FRESH_INPUT | Habit.REMEMBERS):
            first = self._inspect(size, smallest, argument)
            # Tiny sizes say little, and the first of them pays for imports.
            self._inspections += 1
            self._inspecting = (
                self._inspections < 3
                or bool(self._suspected)
                or time.perf_counter() - started < INSPECT_SECONDS
            )
        else:
            first = self._first_call(size, argument)
        reusable = not subject.habits & (NEEDS_FRESH_INPUT | Habit.PUSHES_OR_POPS)
        self._benches[size] = Bench([argument] * reusable, build_seconds, first)
        learnt = subject.habits & ~known
        return None if learnt & (Habit.CACHED | Habit.PUSHES_OR_POPS) else first

    def _first_call(self, size: int, argument: Any) -> float:
        self.subject.forget()
        with self.subject.watching_caches():
            return self._clock(self.subject.explore, size, argument)

    def _inspect(self, size: int, smallest: int, argument: Any) -> float:
        """Time a first call, and find out whether a second does the same work."""
        subject = self.subject
        before, length = fingerprint(argument), _length(argument)
        # Warm the code, so that only the data can be cold.
        subject.explore(smallest, subject.build(smallest)[0])
        first = self._first_call(size, argument)
        if before is None:
            subject.habits |= Habit.OPAQUE_INPUT
        elif fingerprint(argument) != before:
            # No pass over the items is this quick: it can only have moved memory.
            quick = first < COLD_SECONDS + 8e-9 * length
            nudged = 0 < abs(_length(argument) - length) <= 2
            if quick and nudged:
                subject.habits |= Habit.PUSHES_OR_POPS
            else:
                subject.habits |= Habit.CHANGES_INPUT
                subject.habits &= ~Habit.PUSHES_OR_POPS
            if subject.build(size)[0] is argument:
                raise Misuse(
                    "The function changes its input, but the builder returns the "
                    "same object each time. Make it return a new one, or a copy."
                )
        elif first > COLD_SECONDS:
            self._compare_repeats(size, argument, first)
        return first

    def _compare_repeats(self, size: int, argument: Any, first: float) -> None:
        """Notice a memory of past calls: at two sizes running, to rule out luck."""
        subject, habit = self.subject, Habit.NONE
        if self._clock(subject.explore, size, argument) < first / 5:
            (twin,) = subject.build(size)
            remembered = self._clock(subject.explore, size, twin) < first / 4
            habit = Habit.REMEMBERS if remembered else Habit.FASTER_ON_REUSE
        subject.habits |= habit & self._suspected
        self._suspected = habit

    def _time_loop(self, size: int, bench: Bench) -> float:
        subject = self.subject
        loops = math.ceil(LOOP_SECONDS / max(bench.call_seconds, 20e-9))
        arguments: Any
        if subject.habits & NEEDS_FRESH_INPUT:
            affordable = int(BUILD_SECONDS / max(bench.build_seconds, 1e-7))
            loops = max(1, min(loops, affordable))
            arguments = subject.build(size, loops)
        elif subject.habits & Habit.PUSHES_OR_POPS:
            (argument,) = subject.build(size)
            loops = max(1, min(_length(argument) // 16, 10 * loops))
            if loops > 1:
                # The first push onto a full list pays for moving all of it.
                subject.explore(size, argument)
            arguments = repeat(argument, loops)
        else:
            arguments = repeat(bench.inputs[0], loops)
        run = subject.runner()
        subject.forget()
        with blaming("The call", size):
            return self._clock(run, arguments) / loops


def fingerprint(value: Any) -> bytes | None:
    """Digest the whole state of a value, or return None if it cannot be seen."""
    digest = hashlib.blake2b()
    try:
        cloudpickle.dump(
            value, SimpleNamespace(write=lambda b: digest.update(bytes(b)))
        )
    except Exception:
        return None
    return digest.digest()


def _length(value: Any) -> int:
    try:
        return len(value) if isinstance(value, Sized) else 0
    except Exception:
        return 0
