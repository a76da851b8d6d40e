"""The job of measuring a Python function."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from leastwise.measuring.inputs import builtin_input
from leastwise.measuring.metrics import CPU, INSTRUCTIONS, MEMORY, STEPS, Metric
from leastwise.measuring.probes import valgrind
from leastwise.measuring.probes.counting import (
    CountingProbe,
    count_bytes,
    count_steps,
    count_total,
)
from leastwise.measuring.probes.stopwatch import processor_watch, stopwatch
from leastwise.measuring.probes.subject import Subject
from leastwise.measuring.probes.timing import TimeProbe
from leastwise.measuring.probes.tracing import TraceProbe
from leastwise.measuring.protocol import Probe
from leastwise.measuring.references import resolve

Function = Callable[..., Any] | str
"""A function, or where to find it: "FILE.py:FUNCTION"."""

Builder = Callable[..., Any] | str
"""A function from n to an input, where to find one, or a built-in input's name."""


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
    runs_python = True

    def subject(self) -> Subject:
        func, make = self.func, self.make
        if isinstance(make, str):
            make = resolve(make) if ":" in make else builtin_input(make)
        func = resolve(func) if isinstance(func, str) else func
        return Subject(func, make, self.seed, self.caches or ())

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
