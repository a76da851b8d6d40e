"""Measuring in the caller's own process, by choice or where a copy will not do."""

import os
import random
import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, redirect_stdout, suppress
from dataclasses import dataclass
from pathlib import Path
from time import perf_counter

import psutil

from leastwise.limits import resident_bytes
from leastwise.measuring.protocol import (
    CutShort,
    Job,
    Probe,
    Readout,
    Request,
    SizeFailed,
    Stop,
    past_memory_cap,
    timed_out,
)
from leastwise.measuring.worker.isolated import IsolatedMeter, NeedsThreads

POLL_SECONDS = 0.1


class LocalMeter:
    """A meter whose caps act only between bytecodes, and which survives no crash."""

    def __init__(self, job: Job, max_memory: float) -> None:
        self._job, self._max_memory = job, max_memory
        self._probe: Probe | None = None
        self._held = resident_bytes(psutil.Process())

    def start(self, timeout: float) -> None:
        if self._probe is None:
            with _silenced():
                self._probe = self._job.open(Path())

    def read(self, request: Request, timeout: float) -> Readout:
        assert self._probe is not None
        with _silenced(), _random_state_kept(), self._capped(request.title, timeout):
            return self._probe.read(request)

    def close(self) -> None:
        self._probe = None

    @contextmanager
    def _capped(self, what: str, timeout: float) -> Iterator[None]:
        is_main = threading.current_thread() is threading.main_thread()
        if sys.platform == "win32" or not is_main:
            yield
            return
        started, process = perf_counter(), psutil.Process()

        def check(*_: object) -> None:
            if perf_counter() - started > timeout:
                raise CutShort(timed_out(what, timeout))
            if resident_bytes(process) - self._held > self._max_memory:
                raise CutShort(past_memory_cap(what, self._max_memory))

        handler = signal.signal(signal.SIGALRM, check)
        due, interval = signal.setitimer(signal.ITIMER_REAL, POLL_SECONDS, POLL_SECONDS)
        try:
            yield
        except CutShort as cut:
            raise cut.args[0] from None
        finally:
            signal.setitimer(signal.ITIMER_REAL, 0)
            signal.signal(signal.SIGALRM, handler or signal.SIG_DFL)
            if due:  # A test runner's own time-out goes on from where it would be.
                left = max(due - (perf_counter() - started), 1e-3)
                signal.setitimer(signal.ITIMER_REAL, left, interval)


@dataclass
class Whereabouts:
    """Where the code of one experiment has to run, which all its meters share."""

    in_caller: bool = False


class CopyOrCallerMeter:
    """Measures in a copy of the caller until that turns out to lack a thread."""

    def __init__(self, job: Job, max_memory: float, whereabouts: Whereabouts) -> None:
        self._copy = IsolatedMeter(job, max_memory)
        self._caller = LocalMeter(job, max_memory)
        self._where = whereabouts

    def start(self, timeout: float) -> None:
        if not self._where.in_caller:
            with suppress(NeedsThreads):
                return self._copy.start(timeout)
        self._where.in_caller = True
        return self._caller.start(timeout)

    def read(self, request: Request, timeout: float) -> Readout:
        where = self._where
        if not where.in_caller:
            try:
                reading = self._copy.read(request, timeout)
            except NeedsThreads:
                where.in_caller = True
            except SizeFailed as failure:
                # Some libraries notice that they have been forked, and raise.
                suspicious = self._copy.lost_threads and "fork" in failure.text.lower()
                if failure.stop is not Stop.ERROR or not suspicious:
                    raise
                where.in_caller = True
            else:
                return reading
        self._copy.close()
        self._caller.start(timeout)
        return self._caller.read(request, timeout)

    def close(self) -> None:
        self._copy.close()
        self._caller.close()


@contextmanager
def _silenced() -> Iterator[None]:
    """Discard what thousands of calls print, from Python or from C."""
    sys.stdout.flush()
    with open(os.devnull, "w", encoding="utf-8") as void, redirect_stdout(void):
        original = os.dup(1)
        os.dup2(void.fileno(), 1)
        try:
            yield
        finally:
            if sys.__stdout__ is not None:
                sys.__stdout__.flush()
            os.dup2(original, 1)
            os.close(original)


@contextmanager
def _random_state_kept() -> Iterator[None]:
    """Give back the caller's random sequences, which building an input reseeds."""
    with ExitStack() as restore:
        restore.callback(random.setstate, random.getstate())
        if legacy := sys.modules.get("numpy.random"):
            restore.callback(legacy.set_state, legacy.get_state())
        yield
