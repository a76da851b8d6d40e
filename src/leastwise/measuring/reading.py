"""What passes between the code that chooses sizes and the code that measures one."""

import enum
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol


class Habit(enum.Flag):
    """Something learnt about a function that changes how it must be measured."""

    NONE = 0
    CHANGES_INPUT = enum.auto()
    OPAQUE_INPUT = enum.auto()
    FASTER_ON_REUSE = enum.auto()
    TOUCHES_LITTLE = enum.auto()
    CACHED = enum.auto()
    REMEMBERS = enum.auto()
    LAZY = enum.auto()
    AWAITABLE = enum.auto()
    NATIVE_MEMORY = enum.auto()
    UNCHECKED_MEMORY = enum.auto()


NEEDS_FRESH_INPUT = Habit.CHANGES_INPUT | Habit.OPAQUE_INPUT | Habit.FASTER_ON_REUSE
NEEDS_FRESH_PROCESS = Habit.REMEMBERS | Habit.NATIVE_MEMORY

HABIT_NOTES = {
    Habit.CHANGES_INPUT: "The function changes its input, so every call had a fresh "
    "one.",
    Habit.OPAQUE_INPUT: "The input cannot be checked for changes, so every call had "
    "a fresh one.",
    Habit.FASTER_ON_REUSE: "The function is much faster on an input that it has seen, "
    "so every call had a fresh one.",
    Habit.TOUCHES_LITTLE: "The function may change its input but touches little of it, "
    "so the cost is an average over a short run of calls on each fresh input.",
    Habit.CACHED: "The function remembers answers, so its cache was cleared before "
    "every call.",
    Habit.REMEMBERS: "The function remembers answers in a cache that cannot be "
    "cleared, so only first calls were measured.",
    Habit.LAZY: "The function returns a generator or other iterator, which was "
    "consumed as part of the call.",
    Habit.AWAITABLE: "The function is a coroutine, which was awaited as part of the "
    "call.",
    Habit.NATIVE_MEMORY: "The function takes memory outside Python's allocator, so "
    "resident size was measured, which is too coarse for small sizes.",
    Habit.UNCHECKED_MEMORY: "Memory taken outside Python's allocator and NumPy's "
    "cannot be seen on this platform.",
}


def habit_notes(habits: Habit) -> list[str]:
    if habits & Habit.TOUCHES_LITTLE:
        habits &= ~NEEDS_FRESH_INPUT
    return [HABIT_NOTES[habit] for habit in habits]


Stack = tuple[tuple[str, int, str], ...]
"""File, line and function of each running frame, the innermost first."""


@dataclass(frozen=True)
class Request:
    """Measure once at `size`, after warming up at `smallest` if that is still due."""

    size: int
    smallest: int
    habits: Habit = Habit.NONE
    #: Whether this size has been inspected for habits, perhaps in an earlier process.
    inspected: bool = False


@dataclass(frozen=True)
class Reading:
    """The cost of one call, or None where no sound value can be had."""

    value: float | None
    habits: Habit = Habit.NONE
    #: Seconds that another reading at this size is expected to take.
    effort: float = 0.0
    #: Seconds that went into warming up a new process.
    warming: float = 0.0
    #: Seconds of one call, where the metric is not time but must be checked by it.
    seconds: float | None = None
    #: Resident bytes of the measuring process.
    resident: int = 0
    #: Where a profiled call was found running, once per sample.
    stacks: tuple[Stack, ...] = ()


class Stop(enum.Enum):
    """Why a size could not be measured."""

    TIMEOUT = "time-out"
    MEMORY = "memory"
    RECURSION = "recursion"
    CRASH = "crash"
    ERROR = "error"


class SizeFailed(Exception):
    """One size could not be measured; the text says which, and why."""

    def __init__(self, stop: Stop, text: str) -> None:
        super().__init__(stop, text)
        self.stop, self.text = stop, text


class Probe(Protocol):
    """Measures in the process where the user's code runs."""

    def read(self, request: Request) -> Reading: ...


class Job(Protocol):
    """A description of what to measure, small enough to send to a worker."""

    def open(self, folder: Path) -> Probe:
        """Load the user's code; `folder` is for temporary files."""

    def launcher(self, folder: Path) -> list[str]:
        """Return the program that the worker must run under, if any."""


class Meter(Protocol):
    """Reaches a probe, in this process or another."""

    def start(self, timeout: float) -> None:
        """Get ready, so that starting up is not taken for the cost of a size."""

    def read(self, request: Request, timeout: float) -> Reading: ...

    def close(self) -> None:
        """Release everything; a later `start` begins afresh."""
