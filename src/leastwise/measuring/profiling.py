"""Finding the line whose share of the time grows fastest."""

import linecache
import sys
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from time import perf_counter
from types import FrameType
from typing import Any

from leastwise.measuring.failures import OWN_FOLDER, blaming
from leastwise.measuring.jobs import FunctionJob
from leastwise.measuring.reading import Probe, Reading, Request, Stack
from leastwise.measuring.subject import Subject

INTERVAL = 50e-6
ENOUGH_SAMPLES = 500
MOST_SECONDS = 0.15
CALLERS_SHOWN = 4
#: Tracing slows Python code by up to about this factor.
SLOWDOWN = 12


@dataclass(frozen=True)
class ProfileJob:
    job: FunctionJob

    def open(self, folder: Path) -> Probe:
        return Profiler(self.job.subject())

    def launcher(self, folder: Path) -> list[str]:
        return []


class Profiler:
    def __init__(self, subject: Subject) -> None:
        self._subject = subject

    def read(self, request: Request) -> Reading:
        subject, size = self._subject, request.size
        subject.prepare(request)
        sampler, previous = Sampler(), sys.gettrace()
        deadline = perf_counter() + MOST_SECONDS
        while len(sampler.stacks) < ENOUGH_SAMPLES and perf_counter() < deadline:
            run, arguments = subject.runner(), subject.build(size)
            with subject.watching_caches(), blaming("The call", size):
                sys.settrace(sampler.trace)
                try:
                    run(arguments)
                finally:
                    sys.settrace(previous)
        return Reading(None, stacks=tuple(sampler.stacks))


class Sampler:
    """Notes the running line at even intervals of the traced code's own time.

    A timer's signal would be cheaper, but Python handles it only at the end of a
    loop's body, which blames the wrong line for time spent in C.
    """

    def __init__(self) -> None:
        self.stacks: list[Stack] = []
        self._frame: FrameType | None = None
        self._line, self._since, self._owed = 0, 0.0, 0.0

    def trace(self, frame: FrameType, event: str, argument: Any) -> Any:
        if self._frame is not None:
            self._owed += perf_counter() - self._since
            if self._owed > INTERVAL:
                samples, self._owed = divmod(self._owed, INTERVAL)
                if stack := _stack(self._frame, self._line):
                    self.stacks += [stack] * int(samples)
        running = frame.f_back if event == "return" else frame
        if running is None or (running.f_trace is None and event == "return"):
            self._frame = None
        else:
            self._frame, self._line = running, running.f_lineno
        self._since = perf_counter()
        return self.trace


def _stack(frame: FrameType | None, line: int) -> Stack:
    """Return the innermost of the user's frames."""
    frames: list[tuple[str, int, str]] = []
    while frame and len(frames) < 4 * CALLERS_SHOWN:
        code = frame.f_code
        if code.co_filename.startswith(OWN_FOLDER):
            break
        frames.append(
            (code.co_filename, (frame.f_lineno if frames else line) or 0, code.co_name)
        )
        frame = frame.f_back
    return tuple(frames)


def hot_line(
    small: int, before: Sequence[Stack], large: int, after: Sequence[Stack]
) -> str:
    """Describe the line whose share rose most between two sizes, and its callers."""
    if not after:
        return ""
    early, late = _shares(before), _shares(after)
    # Where one line is everything at both sizes no share rises: size breaks the tie.
    line = max(late, key=lambda frame: 1.2 * late[frame] - early.get(frame, 0))
    ((stack, _),) = Counter(s for s in after if s[0] == line).most_common(1)
    start = f"{early.get(line, 0):.0%} at n = {small:,} to " if before else ""
    lines = [
        f"The share of the time grows fastest here, {'from ' if before else 'to '}"
        f"{start}{late[line]:.0%} at n = {large:,}:"
    ]
    for depth, (file, number, name) in enumerate(dict.fromkeys(stack)):
        if depth <= CALLERS_SHOWN:
            called = "called from " if depth else ""
            lines.append(f"  {called}{file}:{number} in {name}")
            if source := linecache.getline(file, number).strip():
                lines.append(f"      {source[:120]}")
    return "\n".join(lines)


def _shares(stacks: Sequence[Stack]) -> dict[tuple[str, int, str], float]:
    counts = Counter(stack[0] for stack in stacks)
    return {frame: count / len(stacks) for frame, count in counts.items()}
