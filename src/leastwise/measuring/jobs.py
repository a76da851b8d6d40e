"""The job of measuring a Python function."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from leastwise.errors import LeastwiseError
from leastwise.measuring.inputs import builtin_input
from leastwise.measuring.measurements import MOST_SIZES, Provenance
from leastwise.measuring.metrics import CPU, INSTRUCTIONS, MEMORY, STEPS, Metric
from leastwise.measuring.probes import valgrind
from leastwise.measuring.probes.counting import (
    CountingProbe,
    count_bytes,
    count_steps,
    count_total,
)
from leastwise.measuring.probes.failures import user_traceback
from leastwise.measuring.probes.stopwatch import processor_watch, stopwatch
from leastwise.measuring.probes.subject import Subject
from leastwise.measuring.probes.timing import TimeProbe
from leastwise.measuring.probes.tracing import TraceProbe
from leastwise.measuring.protocol import Probe, SeveralSizes, SizeFailed, Stop
from leastwise.measuring.references import resolve
from leastwise.wording import listed

Function = Callable[..., Any] | str
"""A function, or where to find it: "FILE.py:FUNCTION"."""

OneSize = Callable[[int], Any] | str
"""A function from n to an input, where to find one, or a built-in input's name."""
SeveralSizesBuilder = Callable[[int, int], Any] | Callable[[int, int, int], Any]
Builder = OneSize | SeveralSizesBuilder


@dataclass(frozen=True)
class FunctionJob:
    func: Function
    make: Builder
    metric: Metric
    seed: int
    #: For a count of the user's own, the function that returns its running total.
    total: Callable[[], Any] | None = None
    #: Whether lines are traced, in place of the metric.
    tracing: bool = False
    caches: list[Any] | None = None
    #: For a builder of several sizes, the sweep through them.
    course: Provenance | None = None
    #: Whether an exception is the function's way to reject an input, and no failure.
    tolerant: bool = False
    #: Whether a search made the inputs up, so that nobody has promised they are valid.
    searched: bool = False
    runs_python = True

    def subject(self) -> Subject:
        func: Any = self.func
        make: Any = self.make
        if isinstance(make, str):
            make = resolve(make) if ":" in make else builtin_input(make)
        if self.course:
            make = partial(_on_course, make, self.course)
        elif names := size_names(make):
            raise SeveralSizes(*names)
        func = resolve(func) if isinstance(func, str) else func
        return Subject(func, make, self.seed, self.caches or (), self.tolerant)

    def open(self, folder: Path) -> Probe:
        subject = self.subject()
        if self.tracing:
            return TraceProbe(subject)
        if self.metric.timed:
            return TimeProbe(
                subject, processor_watch if self.metric == CPU else stopwatch
            )
        if self.total is not None:
            return CountingProbe(subject, partial(count_total, self.total))
        if self.metric == STEPS:
            return CountingProbe(subject, count_steps, timed=True)
        if self.metric == MEMORY:
            return CountingProbe(subject, partial(count_bytes, subject))
        return CountingProbe(subject, valgrind.CallCounter(folder))

    def launcher(self, folder: Path) -> list[str]:
        return valgrind.worker_prefix(folder) if self.metric == INSTRUCTIONS else []


def size_names(make: Callable[..., Any]) -> tuple[str, ...]:
    """Return the builder's parameters without defaults, if there are several."""
    try:
        parameters = inspect.signature(make).parameters.values()
    except TypeError, ValueError:
        return ()
    names = tuple(
        one.name
        for one in parameters
        if one.default is one.empty and one.kind <= one.POSITIONAL_OR_KEYWORD
    )
    if len(names) > MOST_SIZES:
        raise LeastwiseError(
            f"The builder has {len(names)} sizes: {listed(names)}. At most "
            f"{MOST_SIZES} can be judged, so give the others defaults."
        )
    return names if len(names) > 1 else ()


def _on_course(make: Callable[..., Any], course: Provenance, n: int) -> Any:
    sizes = list(map(int, course.point(n)))
    try:
        return make(*sizes)
    except MemoryError, RecursionError:
        raise
    except Exception as error:
        at = listed(map("{} = {:,}".format, course.size_names, sizes, strict=False))
        text = f"Building the input at {at} raised:\n{user_traceback(error)}"
        raise SizeFailed(Stop.NO_INPUT, text) from None
