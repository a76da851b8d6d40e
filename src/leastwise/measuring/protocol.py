"""What passes between the code that chooses sizes and the code that measures one."""

import enum
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple, Protocol

from leastwise.errors import LeastwiseError
from leastwise.measuring.measurements import Place
from leastwise.measuring.metrics import Metric


class Habit(enum.Flag):
    """Something learnt about a function that changes how it must be measured."""

    NONE = 0
    CHANGES_INPUT = enum.auto()
    OPAQUE_INPUT = enum.auto()
    FASTER_ON_REUSE = enum.auto()
    TOUCHES_LITTLE = enum.auto()
    CACHED = enum.auto()
    REMEMBERS = enum.auto()
    SLOWS = enum.auto()
    LAZY = enum.auto()
    AWAITABLE = enum.auto()
    NATIVE_MEMORY = enum.auto()
    UNCHECKED_MEMORY = enum.auto()


NEEDS_FRESH_INPUT = Habit.CHANGES_INPUT | Habit.OPAQUE_INPUT | Habit.FASTER_ON_REUSE
NEEDS_FRESH_PROCESS = Habit.REMEMBERS | Habit.SLOWS | Habit.NATIVE_MEMORY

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
    Habit.SLOWS: "The function slows with every earlier call, so each value is a first "
    "call. Look for state that it keeps and goes through again.",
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


class Line(NamedTuple):
    """One way into a line of Python."""

    place: Place
    #: For a line of a library, the user's own line that led to it.
    caller: Place | None = None
    #: The first turn of `for x in costly():` does other work than the later ones, and
    #: enters the line at another bytecode.
    offset: int = 0


Trace = dict[Line, tuple[float, int]]
"""The seconds, or the bytes, and the runs of each line in one call."""
Functions = frozenset[tuple[str, str]]
"""The file and the name of each."""


class Look(enum.Enum):
    """What a trace finds out about each line."""

    SECONDS = enum.auto()
    SAMPLES = enum.auto()
    BYTES = enum.auto()


@dataclass(frozen=True)
class Request:
    """Measure once at `size`, after warming up at `smallest` if that is still due."""

    size: int
    smallest: int
    habits: Habit = Habit.NONE
    #: Whether this size has been inspected for habits, perhaps in an earlier process.
    inspected: bool = False
    #: For a trace, the functions that it is confined to, if any.
    only: Functions = frozenset()
    look: Look = Look.SECONDS
    #: For a screening, the source of a builder, and the seconds to allow a call.
    recipe: str = ""
    patience: float = 0.0

    @property
    def title(self) -> str:
        return f"The run at n = {self.size:,}"


@dataclass(frozen=True)
class Readout:
    """The cost of one call, or None where no sound value can be had."""

    value: float | None
    habits: Habit = Habit.NONE
    #: Seconds that another reading at this size is expected to take.
    effort: float = 0.0
    #: Seconds that went into warming up a new process.
    warming: float = 0.0
    #: Seconds of one call, where the metric is not time but must be checked by it.
    seconds: float | None = None
    #: Seconds that the garbage collector took beside `value`.
    collecting: float = 0.0
    #: Bytes by which the measuring process has grown since it warmed up.
    resident: int = 0
    trace: Trace = field(default_factory=dict)
    #: The lines of that trace that name a sort, a heap or a binary search.
    sorting: frozenset[Place] = frozenset()
    #: For a screening, what ended the call early, or what the ordinary input showed.
    stop: Stop | None = None
    clues: Clues | None = None


class Clues(NamedTuple):
    """The ordinary input, if it can be searched, and what the code had at hand."""

    ordinary: Any
    kind: str
    #: The text and the flags of each regular expression.
    patterns: tuple[tuple[str, int], ...]
    texts: tuple[str, ...]
    numbers: tuple[int, ...]


class Stop(enum.Enum):
    """Why a size could not be measured."""

    TIMEOUT = "time-out"
    MEMORY = "memory"
    RECURSION = "recursion"
    CRASH = "crash"
    ERROR = "error"
    #: A builder of several sizes refused these together.
    NO_INPUT = "no input"
    #: The function refuses larger inputs of a family that a search made up.
    REJECTED = "rejected"


class SizeFailed(Exception):
    """One size could not be measured; the text says which, and why."""

    def __init__(self, stop: Stop, text: str) -> None:
        super().__init__(stop, text)
        self.stop, self.text = stop, text


class NoInput(LeastwiseError):
    """The builder refused every size of a sweep."""


class SeveralSizes(LeastwiseError):
    """The builder takes several sizes, whose names are the arguments."""


class CutShort(BaseException):
    """Carries a `SizeFailed` out through the measured code, past its own handlers."""


def timed_out(what: str, timeout: float) -> SizeFailed:
    return SizeFailed(Stop.TIMEOUT, f"{what} timed out after {timeout:.1f} s.")


def past_memory_cap(what: str, cap: float) -> SizeFailed:
    return SizeFailed(
        Stop.MEMORY, f"{what} passed the memory cap of {cap / 1e6:,.0f} MB."
    )


class Probe(Protocol):
    """Measures in the process where the user's code runs."""

    def read(self, request: Request) -> Readout: ...


class Job(Protocol):
    """A description of what to measure, small enough to send to a worker."""

    @property
    def metric(self) -> Metric: ...

    @property
    def runs_python(self) -> bool:
        """Whether the measured code runs in the worker itself."""

    def open(self, folder: Path) -> Probe:
        """Load the user's code; `folder` is for temporary files."""

    def launcher(self, folder: Path) -> list[str]:
        """Return the program that the worker must run under, if any."""


class Meter(Protocol):
    """Reaches a probe, in this process or another."""

    def start(self, timeout: float) -> None:
        """Get ready, so that starting up is not taken for the cost of a size."""

    def read(self, request: Request, timeout: float) -> Readout: ...

    def close(self) -> None:
        """Release everything; a later `start` begins afresh."""
