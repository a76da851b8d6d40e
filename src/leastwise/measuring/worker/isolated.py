"""The caller's side of a worker: asking it, and ending it when it passes a cap."""

import os
import pickle
import signal
import threading
from contextlib import suppress
from pathlib import Path
from time import perf_counter
from typing import IO, Any

import psutil

from leastwise.limits import resident_bytes
from leastwise.measuring.protocol import (
    NEEDS_FRESH_PROCESS,
    Job,
    Readout,
    Request,
    SizeFailed,
    Stop,
    past_memory_cap,
    timed_out,
)
from leastwise.measuring.worker.process import SHOWN_BYTES, Worker
from leastwise.measuring.worker.serve import GREETING

POLL_SECONDS = 0.05
#: A copy that has done nothing for this long is taken to wait for a thread it lacks.
STALL_SECONDS = 0.4
PACKAGE = str(Path(__file__).parents[2]) + os.sep


class NeedsThreads(Exception):
    """The code depends on threads of the caller's, which a copy does not have."""


class IsolatedMeter:
    """Runs a job in a copy of this process or, if it is `shipped`, in a new Python."""

    def __init__(
        self, job: Job, max_memory: float, shipped: bytes | None = None, seed: int = 0
    ) -> None:
        self._job, self._max_memory = job, max_memory
        self._shipped, self._seed = shipped, seed
        self._worker: Worker | None = None
        self._listener: _Listener | None = None
        self._inherited = 0
        #: Whether the caller had threads that the latest worker lacked.
        self.lost_threads = False

    def start(self, timeout: float) -> None:
        if self._worker is not None:
            return
        if self._shipped is None:
            self._inherited = resident_bytes(psutil.Process())
            self._worker = Worker.forked(self._job)
        else:
            self._worker = Worker.spawned(self._job, self._seed)
        self.lost_threads = self._worker.lost_threads and self._job.runs_python
        self._listener = None
        self._ask((self._shipped, self._worker.folder), timeout, "Loading the code")

    def read(self, request: Request, timeout: float) -> Readout:
        reading: Readout = self._ask(request, timeout, request.title)
        if reading.habits & NEEDS_FRESH_PROCESS:
            self.close()
        return reading

    def close(self) -> None:
        if (worker := self._worker) is None:
            return
        self._worker = None
        worker.kill()
        if self._listener:
            self._listener.join(1)
        # Closing would wait for a listener that some escaped process keeps reading.
        if not (self._listener and self._listener.is_alive()):
            worker.replies.close()
        worker.release()

    def _ask(self, message: object, timeout: float, what: str) -> Any:
        worker = self._worker
        assert worker is not None
        worker.trim_errors(0)
        listener = self._listener = _Listener(worker.replies, not self._listener)
        listener.start()
        with suppress(OSError):
            worker.requests.write(pickle.dumps(message))
            worker.requests.flush()
        try:
            self._watch(worker, listener, timeout, what)
        except SizeFailed, NeedsThreads:
            self.close()
            raise
        if isinstance(listener.reply, Exception):
            raise listener.reply
        return listener.reply

    def _watch(
        self, worker: Worker, listener: _Listener, timeout: float, what: str
    ) -> None:
        """Return once there is a reply."""
        started = active = now = perf_counter()
        work = -1.0
        while True:
            listener.join(POLL_SECONDS)
            if listener.answered:
                listener.join()
                return
            if not listener.is_alive() or worker.status() is not None:
                listener.join(POLL_SECONDS)
                if not listener.answered:
                    raise self._crash(worker, what)
            worker.trim_errors()
            # A pause of our own, such as the collector's, is not the worker's fault.
            started += max(perf_counter() - now - 5 * POLL_SECONDS, 0)
            family, now = worker.family(), perf_counter()
            if self._memory(family) > self._max_memory:
                raise past_memory_cap(what, self._max_memory)
            if self.lost_threads:
                before, work = work, _work_done(family)
                active = active if work == before else now
                if now - active > STALL_SECONDS:
                    raise NeedsThreads
            if now - started > timeout:
                raise timed_out(what, timeout)

    def _memory(self, family: list[Any]) -> int:
        """What a copy shares with the caller is not of the measured code's making."""
        return sum(
            max(resident_bytes(one) - self._inherited * _is_copy(one, family), 0)
            for one in family
        )

    def _crash(self, worker: Worker, what: str) -> Exception:
        status = worker.status(0.5) or 0
        how = signal.strsignal(-status) if status < 0 else f"exit status {status}"
        said = worker.errors()
        # OpenMP's runtimes and macOS end a copy that uses threads, and say why.
        if self.lost_threads and "fork()" in said:
            return NeedsThreads()
        fatal = said.rfind("Fatal Python error")
        shown = []
        for line in (said[fatal:] if fatal >= 0 else said[-SHOWN_BYTES:]).splitlines():
            if fatal >= 0 and PACKAGE in line:
                break
            shown += [line] if line else []
        shown = shown[:8] if fatal >= 0 else shown[-8:]
        return SizeFailed(Stop.CRASH, "\n".join([f"{what} crashed ({how}).", *shown]))


class _Listener(threading.Thread):
    """Waits for one reply. A thread is the one way to time out on a pipe everywhere."""

    def __init__(self, pipe: IO[bytes], first: bool) -> None:
        super().__init__(daemon=True)
        self._pipe, self._first = pipe, first
        self.answered = False
        self.reply: Any = None

    def run(self) -> None:
        with suppress(EOFError, OSError, pickle.UnpicklingError):
            # A sitecustomize may have printed before the worker took over.
            if not self._first or any(line.endswith(GREETING) for line in self._pipe):
                self.reply = pickle.load(self._pipe)
                self.answered = True


def _is_copy(member: Any, family: list[Any]) -> bool:
    try:
        return bool(member.exe() == family[0].exe())
    except psutil.Error:
        return True


def _work_done(family: list[Any]) -> float:
    """Return a number that changes unless the worker is waiting for something else."""
    try:
        (worker,) = family
        with suppress(OSError):
            if b"nanosleep" in Path(f"/proc/{worker.pid}/wchan").read_bytes():
                return perf_counter()
        idle = worker.status() == psutil.STATUS_SLEEPING
        return float(sum(worker.cpu_times()[:2])) if idle else perf_counter()
    except ValueError, psutil.Error:
        return perf_counter()
