"""Trying many families of inputs quickly, and finding what the code looks for."""

import re
import signal
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from types import CodeType, FrameType
from typing import Any

from leastwise.measuring.jobs import FunctionJob
from leastwise.measuring.metrics import TIME
from leastwise.measuring.probes.failures import OWN_FOLDER
from leastwise.measuring.probes.stopwatch import collector_off
from leastwise.measuring.probes.subject import Subject
from leastwise.measuring.protocol import (
    Clues,
    CutShort,
    Probe,
    Readout,
    Request,
    SizeFailed,
    Stop,
)

#: The name by which a recipe calls the function, where it needs to.
FUNCTION = "function"
MOST_CLUES, LONGEST_CLUE = 2000, 40
#: Quicker calls are made twice, and the second counts.
BRIEF_SECONDS = 1e-3


@dataclass(frozen=True)
class ScreeningJob:
    job: FunctionJob
    examples: tuple[Any, ...]
    metric = TIME
    runs_python = True

    def open(self, folder: Path) -> Probe:
        return Screener(self.job.subject(), self.examples)

    def launcher(self, folder: Path) -> list[str]:
        return []


@dataclass(frozen=True)
class Recipe:
    """The builder that some source of our own making defines as `make`."""

    source: str
    function: Callable[..., Any] | str

    def __call__(self, n: int) -> Any:
        from leastwise.measuring.references import resolve

        function = self.function
        needed = isinstance(function, str) and f"{FUNCTION}(" in self.source
        names: dict[str, Any] = {
            FUNCTION: resolve(str(function)) if needed else function
        }
        exec(self.source, names)
        return names["make"](n)


class Screener:
    """Times a recipe at one size. With no recipe, it looks at the ordinary input."""

    def __init__(self, subject: Subject, examples: tuple[Any, ...]) -> None:
        self._subject, self._examples = subject, examples

    def read(self, request: Request) -> Readout:
        subject, size = self._subject, request.size
        if not request.recipe:
            subject.prepare(request)
            (ordinary,) = subject.build(size)
            clues = self._clues([ordinary, *self._examples])
            return Readout(None, clues=clues)
        seconds, stop = self._time(request)
        if seconds < BRIEF_SECONDS:
            seconds = min(seconds, self._time(request)[0])
        return Readout(seconds, stop=stop)

    def _time(self, request: Request) -> tuple[float, Stop | None]:
        subject = self._subject
        try:
            with _cut_after(20 * request.patience):
                argument = Recipe(request.recipe, subject.func)(request.size)
        except Exception, CutShort:
            return 0.0, Stop.NO_INPUT
        # While a timer runs on the process's own clock, Linux moves it only in ticks.
        stop, started = None, time.thread_time()
        try:
            with collector_off(), _cut_after(request.patience):
                started = time.thread_time()
                try:
                    subject.explore(request.size, argument)
                finally:
                    seconds = time.thread_time() - started
        except SizeFailed as failure:
            stop = failure.stop
        except CutShort:
            stop, seconds = Stop.TIMEOUT, request.patience
        return seconds, stop

    def _clues(self, inputs: list[Any]) -> Clues:
        """Return the constants and the patterns that the code has at hand."""
        codes: dict[CodeType, dict[str, Any]] = {}
        found: list[Any] = []

        def watch(frame: FrameType, event: str, called: Any) -> None:
            code = frame.f_code
            if event == "c_call" and isinstance(
                getattr(called, "__self__", 0), re.Pattern
            ):
                found.append(called.__self__)
            ours = code.co_filename.startswith(OWN_FOLDER)
            if (
                event == "call"
                and not ours
                and frame.f_globals.get("__package__") != "re"
            ):
                codes[code] = frame.f_globals

        previous, kept = sys.getprofile(), _plain_copy(inputs[0])
        for argument in inputs:
            with suppress(SizeFailed):
                sys.setprofile(watch)
                try:
                    self._subject.explore(0, _plain_copy(argument))
                finally:
                    sys.setprofile(previous)
        for code, names in codes.items():
            found += code.co_consts
            found += [names[name] for name in code.co_names if name in names]
        flat = list(_flattened(found))
        return Clues(
            kept if _is_plain(kept) else None,
            type(kept).__name__,
            _distinct(
                (_text(one.pattern), one.flags & re.VERBOSE)
                for one in flat
                if isinstance(one, re.Pattern)
            ),
            _distinct(
                _text(one)
                for one in flat
                if type(one) in (str, bytes) and 0 < len(one) <= LONGEST_CLUE
            ),
            _distinct(one for one in flat if type(one) is int and 2 < one < 2**64),
        )


def _plain_copy(value: Any) -> Any:
    return list(value) if type(value) is list else value


def _is_plain(value: Any) -> bool:
    numbers = type(value) is list and all(type(one) in (int, float) for one in value)
    return numbers or type(value) in (str, bytes)


def _text(value: str | bytes) -> str:
    return value if isinstance(value, str) else value.decode("latin-1")


def _flattened(values: list[Any]) -> Iterator[Any]:
    for value in values:
        is_few = (
            type(value) in (tuple, frozenset, set, list, dict) and len(value) <= 100
        )
        yield from value if is_few else [value]


def _distinct(values: Any) -> tuple[Any, ...]:
    return tuple(dict.fromkeys(values))[:MOST_CLUES]


@contextmanager
def _cut_after(seconds: float) -> Iterator[None]:
    """Stop Python code and regular expressions. For the rest, the worker is ended."""
    if (
        sys.platform == "win32"
        or threading.current_thread() is not threading.main_thread()
    ):
        yield
        return

    def cut(*_: object) -> None:
        raise CutShort

    handler = signal.signal(signal.SIGPROF, cut)
    signal.setitimer(signal.ITIMER_PROF, seconds, 0.05)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)
        signal.signal(signal.SIGPROF, handler or signal.SIG_DFL)
