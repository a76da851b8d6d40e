"""The job of measuring a Python function."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from leastwise.measuring.inputs import builtin_input
from leastwise.measuring.reading import Probe
from leastwise.measuring.references import resolve
from leastwise.measuring.subject import Subject
from leastwise.measuring.timing import TimeProbe

Function = Callable[[Any], Any] | str
"""A function of one argument, or where to find it: "FILE.py:FUNCTION"."""

Builder = Callable[[int], Any] | str
"""A function from n to an input, where to find one, or a built-in input's name."""


@dataclass(frozen=True)
class FunctionJob:
    func: Function
    make: Builder
    metric: str
    seed: int

    def subject(self) -> Subject:
        func, make = self.func, self.make
        if isinstance(make, str):
            make = resolve(make) if ":" in make else builtin_input(make)
        return Subject(
            resolve(func) if isinstance(func, str) else func, make, self.seed
        )

    def open(self, folder: Path) -> Probe:
        subject = self.subject()
        if self.metric == "time":
            return TimeProbe(subject)

        from leastwise.measuring import counting, valgrind

        if self.metric == "steps":
            return counting.CountingProbe(subject, counting.count_steps, timed=True)
        if self.metric == "memory":
            counter = partial(counting.count_bytes, subject)
            return counting.CountingProbe(subject, counter)
        return counting.CountingProbe(subject, valgrind.CallCounter(folder))

    def launcher(self, folder: Path) -> list[str]:
        from leastwise.measuring import valgrind

        return valgrind.worker_prefix(folder) if self.metric == "instructions" else []
