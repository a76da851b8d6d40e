"""Finding the line whose share of the time grows fastest."""

import faulthandler
import linecache
import os
import re
import signal
import sys
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import IO

from leastwise.measuring.failures import OWN_FOLDER, blaming
from leastwise.measuring.jobs import FunctionJob
from leastwise.measuring.reading import Probe, Reading, Request, Stack
from leastwise.measuring.stopwatch import stopwatch
from leastwise.measuring.subject import Subject

INTERVAL = 1e-3
CALL_SECONDS = 0.1
MOST_SECONDS = 0.3
FRAME = re.compile(r'File "(.*)", line (\d+) in (.*)')
CALLERS_SHOWN = 4


@dataclass(frozen=True)
class ProfileJob:
    job: FunctionJob

    def open(self, folder: Path) -> Probe:
        return Sampler(self.job.subject(), folder / "stacks")

    def launcher(self, folder: Path) -> list[str]:
        return []


class Sampler:
    def __init__(self, subject: Subject, log: Path) -> None:
        self._subject, self._log = subject, log

    def read(self, request: Request) -> Reading:
        subject, size = self._subject, request.size
        subject.prepare(request)
        started = time.perf_counter()
        with self._log.open("w") as log, _sampling(log):
            calling = 0.0
            while (
                calling < CALL_SECONDS and time.perf_counter() - started < MOST_SECONDS
            ):
                arguments = subject.build(size)
                with blaming("The call", size):
                    calling += stopwatch(subject.runner(), arguments)
        return Reading(None, stacks=tuple(_stacks(self._log.read_text())))


@contextmanager
def _sampling(log: IO[str]) -> Iterator[None]:
    """Write the stack at intervals.

    A handler in Python would run only at the end of a loop's body, and so blame the
    wrong line for time spent in C. That of faulthandler runs at once.
    """
    if sys.platform == "win32":
        faulthandler.dump_traceback_later(INTERVAL, repeat=True, file=log)
        try:
            yield
        finally:
            faulthandler.cancel_dump_traceback_later()
    else:
        faulthandler.register(signal.SIGALRM, log, all_threads=False)
        previous = signal.setitimer(signal.ITIMER_REAL, INTERVAL, INTERVAL)
        try:
            yield
        finally:
            signal.setitimer(signal.ITIMER_REAL, *previous)
            faulthandler.unregister(signal.SIGALRM)


def _stacks(log: str) -> Iterator[Stack]:
    """Yield the user's frames of each sample that fell in a call, not in a build."""
    for sample in log.split("(most recent call first):"):
        frames = []
        for file, line, name in FRAME.findall(sample):
            path = file.encode().decode("unicode_escape") if os.sep == "/" else file
            if path.startswith(OWN_FOLDER):
                if not path.endswith("subject.py") or name in ("build", "<listcomp>"):
                    frames = []
                break
            frames.append((path, int(line), name))
        if frames:
            yield tuple(frames)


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
