"""Finding out from the first call at each size whether a second does the same work."""

import hashlib
import time
from functools import partial
from types import SimpleNamespace
from typing import Any

import cloudpickle

from leastwise.measuring.probes.counting import count_steps
from leastwise.measuring.probes.failures import Misuse
from leastwise.measuring.probes.stopwatch import Stopwatch
from leastwise.measuring.probes.subject import Subject
from leastwise.measuring.protocol import (
    NEEDS_FRESH_INPUT,
    NEEDS_FRESH_PROCESS,
    Habit,
    Request,
    SizeFailed,
)

#: Sizes are inspected for new habits until an inspection takes this long.
INSPECT_SECONDS = 0.03
#: Below this, cold caches alone can make a first call several times slower.
COLD_SECONDS = 30e-6
#: A call that is as quick as that at these sizes has not been through its input.
TELLING_SIZES = range(2**15, 2**17)


class Inspector:
    """Adds to a subject's habits what its first calls give away."""

    def __init__(self, subject: Subject, clock: Stopwatch) -> None:
        self._subject, self._clock = subject, clock
        self._inspections = 0
        self._inspecting = True
        self._suspected = Habit.NONE
        self._runs_possible = True
        self._worth_warming = False
        self._dropped: set[int] = set()

    def first_call(self, request: Request, argument: Any, building: float) -> float:
        """Return the seconds of the first call on a new input."""
        habits, size = self._subject.habits, request.size
        if request.inspected:
            return self._call(size, argument)
        changing = habits & (Habit.CHANGES_INPUT | Habit.OPAQUE_INPUT)
        if changing and self._runs_possible and size in TELLING_SIZES:
            return self._look_for_a_light_touch(request, argument)
        if self._suspected == Habit.REMEMBERS:
            self._compare_steps(size, argument)
            return self._call(size, argument)
        if not self._inspecting or habits & (NEEDS_FRESH_INPUT | NEEDS_FRESH_PROCESS):
            return self._call(size, argument)
        started = time.perf_counter()
        first = self._inspect(request, argument)
        if size == request.smallest:
            self._worth_warming = first < 1e-3 and building < INSPECT_SECONDS
        quick = building + time.perf_counter() - started < INSPECT_SECONDS
        self._inspections += 1
        # Tiny sizes say little, however slow they are.
        self._inspecting = quick or self._inspections < 3 or bool(self._suspected)
        return first

    def compare_with_first(self, size: int, first: float, repeat: float) -> None:
        """Notice a habit that shows only at sizes too dear to have been inspected."""
        subject = self._subject
        fresh = subject.habits & NEEDS_FRESH_INPUT
        # Page faults alone can make a first call some tens of times slower.
        dropped = first > 1e-3 and repeat < first / (300 if fresh else 50)
        if dropped and Habit.TOUCHES_LITTLE not in subject.habits:
            self._dropped.add(size)
        if len(self._dropped) > 1:
            subject.habits |= Habit.REMEMBERS if fresh else Habit.FASTER_ON_REUSE
            self._dropped.clear()

    def rule_out_runs(self) -> None:
        self._runs_possible = False
        self._subject.habits &= ~Habit.TOUCHES_LITTLE

    def _call(self, size: int, argument: Any) -> float:
        self._subject.forget()
        with self._subject.watching_caches():
            return self._clock(self._subject.explore, size, argument)

    def _warm_the_code(self, request: Request) -> None:
        subject, size = self._subject, request.smallest
        for _ in range(2 if self._worth_warming else 0):
            self._clock(subject.explore, size, subject.build(size)[0])

    def _inspect(self, request: Request, argument: Any) -> float:
        subject, size = self._subject, request.size
        before = fingerprint(argument)
        self._warm_the_code(request)
        first = self._call(size, argument)
        if before is None:
            subject.habits |= Habit.OPAQUE_INPUT
        elif fingerprint(argument) != before:
            subject.habits |= Habit.CHANGES_INPUT
            if subject.build(size)[0] is argument:
                raise Misuse(
                    "The function changes its input, but the builder returns the "
                    "same object each time. Make it return a new one, or a copy."
                )
        elif first > COLD_SECONDS and size != request.smallest:
            self._compare_repeats(size, argument, first)
        return first

    def _compare_repeats(self, size: int, argument: Any, first: float) -> None:
        """Suspect a memory of past calls; act only when the next size agrees."""
        subject, habit = self._subject, Habit.NONE
        if self._call(size, argument) < first / 5:
            # The first twin may still be paying for new pages of memory.
            twin = min(self._call(size, subject.build(size)[0]) for _ in range(2))
            habit = Habit.REMEMBERS if twin < first / 4 else Habit.FASTER_ON_REUSE
        subject.habits |= habit & self._suspected & Habit.FASTER_ON_REUSE
        self._suspected = habit

    def _compare_steps(self, size: int, argument: Any) -> None:
        """Tell a cache from page faults, which also slow only a first call."""
        subject = self._subject
        with subject.watching_caches():
            first = count_steps(partial(subject.explore, size, argument))
        again = count_steps(partial(subject.explore, size, subject.build(size)[0]))
        if again < first and not subject.habits & Habit.CACHED:
            subject.habits |= Habit.REMEMBERS
        self._suspected = Habit.NONE

    def _look_for_a_light_touch(self, request: Request, argument: Any) -> float:
        """Notice a push, pop or look-up, which on a new input is all cache misses."""
        length = len(argument) if isinstance(argument, list) else None
        self._warm_the_code(request)
        first = typical = self._call(request.size, argument)
        if length is not None and len(argument) == length + 1 and first < 1e-3:
            # The first push onto a full list pays for moving all of it.
            try:
                typical = self._call(request.size, argument)
            except SizeFailed:
                self.rule_out_runs()
        if typical < COLD_SECONDS and self._runs_possible:
            self._subject.habits |= Habit.TOUCHES_LITTLE
        return first


def fingerprint(value: Any) -> bytes | None:
    """Digest the whole state of a value, or return None if it cannot be seen."""
    digest = hashlib.blake2b()
    sink = SimpleNamespace(write=lambda chunk: digest.update(bytes(chunk)))
    try:
        cloudpickle.dump(value, sink)
    except Exception:
        return None
    return digest.digest()
