"""The parent's side of the worker: starting it, capping it and ending it."""

import os
import pickle
import queue
import signal
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import psutil

from leastwise.errors import LeastwiseError
from leastwise.measuring.counting import peak_resident
from leastwise.measuring.reading import (
    NEEDS_FRESH_PROCESS,
    Job,
    Reading,
    Request,
    SizeFailed,
    Stop,
)
from leastwise.measuring.shipping import cannot_send, pack
from leastwise.measuring.worker import GREETING, Unloadable

POLL_SECONDS = 0.05
SHOWN_BYTES = 1500
BOOT = (
    "import sys; sys.path[:] = sys.argv[1:]; del sys.argv[1:]; "
    "from leastwise.measuring.worker import serve; serve()"
)
#: Each of these would otherwise put a step in the curve, at the size where a library
#: starts its threads or where glibc starts returning freed pages to the system.
STEADYING = {
    "OMP_NUM_THREADS": "1",
    "OPENBLAS_NUM_THREADS": "1",
    "MKL_NUM_THREADS": "1",
    "VECLIB_MAXIMUM_THREADS": "1",
}
KEEP_PAGES = {
    "MALLOC_MMAP_THRESHOLD_": str(2**25),
    "MALLOC_TRIM_THRESHOLD_": str(2**30),
}
TRACING = ("COV_CORE_", "COVERAGE_PROCESS_", "PYTHONTRACEMALLOC", "PYTHONINSPECT")
_GONE = object()


def worker_environment(metric: str, seed: int) -> dict[str, str]:
    """Return the environment in which a Python function is measured."""
    inherited = {k: v for k, v in os.environ.items() if not k.startswith(TRACING)}
    pages = KEEP_PAGES if metric == "time" else {}
    return {"PYTHONHASHSEED": str(seed % 2**32), **STEADYING, **pages, **inherited}


class IsolatedMeter:
    """Runs a job in a worker process, which is ended when it passes a cap."""

    def __init__(
        self,
        job: Job,
        functions: list[Any],
        max_memory: float,
        environment: dict[str, str] | None,
    ) -> None:
        self._job, self._functions = job, functions
        self._max_memory, self._environment = max_memory, environment
        self._by_value = False
        self._shipped = pack(job, functions, by_value=False)
        self._process: Any = None
        self._folder: tempfile.TemporaryDirectory[str] | None = None

    def start(self, timeout: float) -> None:
        if self._process is not None:
            return
        folder = self._spawn()
        message = (self._shipped, _search_path(), folder)
        try:
            self._ask(message, timeout, "Loading the code")
        except Unloadable as error:
            self.close()
            if self._by_value:
                raise cannot_send(str(error)) from None
            self._by_value = True
            self._shipped = pack(self._job, self._functions, by_value=True)
            self.start(timeout)

    def read(self, request: Request, timeout: float) -> Reading:
        reading: Reading = self._ask(
            request, timeout, f"The run at n = {request.size:,}"
        )
        resident = peak_resident(self._process.pid) or self._resident()
        if reading.habits & NEEDS_FRESH_PROCESS:
            self.close()
        return replace(reading, resident=resident)

    def close(self) -> None:
        """End the worker and whatever it started, and remove its files."""
        if (process := self._process) is not None:
            family = self._family()
            if sys.platform != "win32":
                with suppress(OSError):
                    os.killpg(process.pid, signal.SIGKILL)
            for member in family:
                with suppress(psutil.Error):
                    member.kill()
            process.wait()
            self._process = None
            with suppress(OSError):
                process.stdin.close()
        if self._folder is not None:
            self._folder.cleanup()
            self._folder = None

    def _spawn(self) -> Path:
        self._folder = tempfile.TemporaryDirectory(
            prefix="leastwise-", ignore_cleanup_errors=True
        )
        folder = Path(self._folder.name)
        self._errors = folder / "stderr"
        python = [sys.executable, *["-O"] * sys.flags.optimize, "-c", BOOT]
        with self._errors.open("ab") as errors:
            self._process = subprocess.Popen(
                [*self._job.launcher(folder), *python, *_search_path()],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=errors,
                env=self._environment,
                start_new_session=True,
            )
        self._replies: queue.SimpleQueue[Any] = queue.SimpleQueue()
        pipe = self._process.stdout
        threading.Thread(target=_relay, args=(pipe, self._replies), daemon=True).start()
        return folder

    def _ask(self, message: object, timeout: float, what: str) -> Any:
        deadline = time.monotonic() + timeout
        with suppress(OSError):
            # Only when needed: a write to a busy disk can stall for seconds.
            if self._errors.stat().st_size:
                os.truncate(self._errors, 0)
        with suppress(OSError):
            self._process.stdin.write(pickle.dumps((message, timeout)))
            self._process.stdin.flush()
        while True:
            try:
                reply = self._replies.get(timeout=POLL_SECONDS)
            except queue.Empty:
                failure = self._overrun(what, deadline, timeout)
            else:
                if isinstance(reply, Exception):
                    raise reply
                if reply is not _GONE:
                    return reply
                failure = self._crash(what)
            if failure:
                self.close()
                raise failure

    def _overrun(self, what: str, deadline: float, timeout: float) -> SizeFailed | None:
        if self._resident() > self._max_memory:
            cap = f"{self._max_memory / 1e6:,.0f} MB"
            return SizeFailed(Stop.MEMORY, f"{what} passed the memory cap of {cap}.")
        if time.monotonic() > deadline:
            return SizeFailed(Stop.TIMEOUT, f"{what} timed out after {timeout:.1f} s.")
        return None

    def _crash(self, what: str) -> SizeFailed:
        with suppress(subprocess.TimeoutExpired):
            self._process.wait(0.5)
        status = self._process.returncode or 0
        how = signal.strsignal(-status) if status < 0 else f"exit status {status}"
        said = self._errors.read_bytes().decode(errors="replace")
        fatal = said.find("Fatal Python error")
        lines = (said[fatal:] if fatal >= 0 else said[-SHOWN_BYTES:]).splitlines()
        shown = [
            line for line in lines[:8] if line and os.path.dirname(__file__) not in line
        ]
        return SizeFailed(Stop.CRASH, "\n".join([f"{what} crashed ({how}).", *shown]))

    def _family(self) -> list[Any]:
        try:
            worker = psutil.Process(self._process.pid)
            return [worker, *worker.children(recursive=True)]
        except psutil.Error:
            return []

    def _resident(self) -> int:
        try:
            return sum(member.memory_info().rss for member in self._family())
        except psutil.Error:
            return 0


def _search_path() -> list[str]:
    """Return our own import path, ending with wherever this package was found."""
    if not sys.executable:
        raise LeastwiseError("There is no Python to start. Pass isolate=False.")
    return [*map(os.path.abspath, sys.path), str(Path(__file__).parents[2])]


def _relay(pipe: Any, replies: "queue.SimpleQueue[Any]") -> None:
    """Pass on each reply. A thread is the one way to time out on a pipe everywhere."""
    with pipe, suppress(EOFError, OSError, pickle.UnpicklingError):
        # A sitecustomize may have printed before the worker took over.
        if any(line.endswith(GREETING) for line in pipe):
            while True:
                replies.put(pickle.load(pipe))
    replies.put(_GONE)
