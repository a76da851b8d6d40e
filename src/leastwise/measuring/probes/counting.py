"""Probes that count rather than time: bytes, executed lines and instructions."""

import math
import re
import sys
import time
import tracemalloc
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from numbers import Real
from pathlib import Path
from types import FrameType
from typing import Any

from leastwise.measuring.probes.failures import OWN_FOLDER, Misuse, blaming
from leastwise.measuring.probes.stopwatch import collector_off, stopwatch
from leastwise.measuring.probes.subject import Subject
from leastwise.measuring.protocol import Habit, Readout, Request

#: Resident size moves by this much for reasons of the allocator's own.
RESIDENT_NOISE = 2**20
#: Sizes are counted twice, to expose a memory of answers, while once is this quick.
INSPECT_SECONDS = 0.03

Call = Callable[[], None]
Counter = Callable[[Call], float | None]


class CountingProbe:
    """Counts one call on a fresh input."""

    def __init__(self, subject: Subject, counter: Counter, timed: bool = False) -> None:
        self.subject, self._counter, self._timed = subject, counter, timed
        self._suspected = False
        self._seen: set[int] = set()

    def read(self, request: Request) -> Readout:
        subject, size = self.subject, request.size
        warming = subject.prepare(request)
        started = time.perf_counter()
        value = self._run(self._counter, size)
        effort = time.perf_counter() - started
        if subject.knows_too_much(request):
            value = None
        elif subject.habits & Habit.REMEMBERS:
            value = None if size in self._seen else value
        elif value and (effort < INSPECT_SECONDS or self._suspected):
            subject.explore(size, subject.build(size)[0])
            again = self._run(self._counter, size)
            cheaper = again is not None and again < value / 2
            if cheaper and self._suspected:
                subject.habits |= Habit.REMEMBERS
                value = None
            self._suspected = cheaper
        self._seen.add(size)
        seconds = self._run(stopwatch, size) if self._timed else None
        effort = time.perf_counter() - started
        return Readout(
            value, subject.habits, effort, warming, seconds, resident=subject.growth()
        )

    def _run(self, counter: Callable[[Call], float | None], size: int) -> float | None:
        """Apply the counter to a call, and again if that call revealed a cache."""
        subject, known = self.subject, self.subject.habits
        call = partial(subject.runner(), subject.build(size))
        subject.forget()
        with subject.watching_caches(), collector_off(), blaming("The call", size):
            count = counter(call)
        revealed = subject.habits & ~known & Habit.CACHED
        return self._run(counter, size) if revealed else count


def count_steps(call: Call) -> int:
    """Return how many lines of Python the call executes, counting itself as one."""
    steps = 1

    def on_line(frame: FrameType, event: str, argument: Any) -> Any:
        nonlocal steps
        steps += event == "line"
        return on_line

    def on_call(frame: FrameType, event: str, argument: Any) -> Any:
        return None if frame.f_code.co_filename.startswith(OWN_FOLDER) else on_line

    previous = sys.gettrace()
    sys.settrace(on_call)
    try:
        call()
    finally:
        sys.settrace(previous)
    return steps


def count_total(total: Callable[[], Any], call: Call) -> float:
    """Return how far the call moves a running total of the user's."""
    before = total()
    call()
    after = total()
    if not isinstance(before, Real) or not isinstance(after, Real):
        raise Misuse(
            f"The metric returned {after!r:.60}, which is no number. It must return a "
            "running total, such as lambda: len(queries)."
        )
    if not 0 <= (rise := float(after) - float(before)) < math.inf:
        raise Misuse(
            f"The metric went from {before} to {after} during a call. It must return a "
            "running total, which never falls: reset it in the builder, if at all."
        )
    return rise


def count_bytes(subject: Subject, call: Call) -> int | None:
    """Return the peak of memory that the call takes beyond what is already held."""
    resident = _reset_resident_peak()
    if resident is None:
        subject.habits |= Habit.UNCHECKED_MEMORY
        return _traced_peak(call)
    if subject.habits & Habit.NATIVE_MEMORY:
        call()
        rise = peak_resident() - resident
        return rise if rise > RESIDENT_NOISE else None
    traced = _traced_peak(call)
    # Tracing itself takes several times the size of a small object.
    if peak_resident() - resident > 10 * traced + 4 * RESIDENT_NOISE:
        subject.habits |= Habit.NATIVE_MEMORY
        return None
    return traced


@contextmanager
def tracing_memory() -> Iterator[None]:
    """Have `tracemalloc` on, and leave it as it was."""
    was_tracing = tracemalloc.is_tracing()
    tracemalloc.start()
    try:
        yield
    finally:
        if not was_tracing:
            tracemalloc.stop()


def _traced_peak(call: Call) -> int:
    with tracing_memory():
        tracemalloc.reset_peak()
        held = tracemalloc.get_traced_memory()[0]
        call()
        return tracemalloc.get_traced_memory()[1] - held


def _reset_resident_peak() -> int | None:
    """Lower the process's high-water mark to its present size, which only Linux can."""
    try:
        Path("/proc/self/clear_refs").write_text("5")
    except OSError:
        return None
    return peak_resident() or None


def peak_resident() -> int:
    """Return the process's high-water mark in bytes, or 0 where there is no /proc."""
    try:
        status = Path("/proc/self/status").read_bytes()
    except OSError:
        return 0
    return 1024 * sum(map(int, re.findall(rb"VmHWM:\s*(\d+)", status)))
