"""Starting a worker process, and making sure that it ends."""

import os
import signal
import subprocess
import sys
import tempfile
import traceback
import warnings
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import IO, Any

import psutil

from leastwise.errors import LeastwiseError
from leastwise.measuring.protocol import Job
from leastwise.measuring.worker import serve

BOOT = (
    "import sys; sys.path[:] = sys.argv[1:]; del sys.argv[1:]; "
    "from leastwise.measuring.worker.serve import serve_spawned; serve_spawned()"
)
TRACING = ("COV_CORE_", "COVERAGE_PROCESS_", "PYTHONTRACEMALLOC", "PYTHONINSPECT")
#: Waits for its input to close, which happens however the caller ends, and cleans up.
#: No handler could do that for SIGKILL, nor for any signal off the main thread.
GUARDIAN = (
    'read _; kill -s KILL -- "-$1"; rm -rf -- "$2" || { sleep 1; rm -rf -- "$2"; }'
)
SHOWN_BYTES = 2000
MOST_ERROR_BYTES = 2**20

_running: set[Worker] = set()


class Worker:
    """A process in a session of its own, with its pipes and a temporary folder."""

    requests: IO[bytes]
    replies: IO[bytes]
    process: Any

    def __init__(self) -> None:
        self._folder = tempfile.TemporaryDirectory(
            prefix="leastwise-", ignore_cleanup_errors=True
        )
        self.folder = Path(self._folder.name)
        self._errors = (self.folder / "stderr").open("a+b", buffering=0)
        self._guardian: subprocess.Popen[bytes] | None = None
        self._status: int | None = None
        #: Whether the caller has threads that a copy of it lacks.
        self.lost_threads = False

    @classmethod
    def forked(cls, job: Job) -> Worker:
        """Start a copy of this process, which has all that was set or opened in it."""
        worker = cls()
        (asked, asking), (answered, answering) = os.pipe(), os.pipe()
        worker.requests, worker.replies = open(asking, "wb"), open(answered, "rb")  # noqa: SIM115
        # Python warns of threads here. `IsolatedMeter` deals with what they cause.
        with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
            pid = os.fork()
        if pid == 0:
            try:
                os.setsid()
                for other in (worker, *_running):
                    other._let_go()
                errors = worker._errors.fileno()
                serve.serve_forked(job, asked, answering, errors, worker.folder)
            except BaseException:
                os.write(worker._errors.fileno(), traceback.format_exc().encode())
            finally:
                os._exit(1)
        os.close(asked)
        os.close(answering)
        worker.process = psutil.Process(pid)
        # Counted only now, since OpenBLAS ends its threads before a fork.
        worker.lost_threads = psutil.Process().num_threads() > 1
        return worker._guarded()

    @classmethod
    def spawned(cls, job: Job, seed: int) -> Worker:
        """Start a new Python, to which the job must then be sent."""
        worker = cls()
        python = [sys.executable, *["-O"] * sys.flags.optimize, "-c", BOOT]
        inherited = {k: v for k, v in os.environ.items() if not k.startswith(TRACING)}
        worker.process = psutil.Popen(
            [*job.launcher(worker.folder), *python, *_search_path()],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=worker._errors,
            env={"PYTHONHASHSEED": str(seed % 2**32), **inherited},
            start_new_session=True,
        )
        worker.requests, worker.replies = worker.process.stdin, worker.process.stdout
        return worker._guarded()

    def family(self) -> list[Any]:
        """Return the worker and every process that it has started."""
        try:
            return [self.process, *self.process.children(recursive=True)]
        except psutil.Error:
            return []

    def status(self, patience: float = 0) -> int | None:
        """Return the exit status, negative for a signal, or None while it runs."""
        if self._status is None:
            with suppress(psutil.TimeoutExpired):
                self._status = int(self.process.wait(patience) or 0)
        return self._status

    def errors(self) -> str:
        """Return what it has written to standard error, or at least the end of that."""
        self._errors.seek(max(0, self._errors.seek(0, os.SEEK_END) - MOST_ERROR_BYTES))
        return self._errors.read().decode(errors="replace")

    def trim_errors(self, most: int = MOST_ERROR_BYTES) -> None:
        """Cut standard error down to its end, so that it cannot fill the disk."""
        # Only when needed: a write to a busy disk can stall for seconds.
        if os.fstat(self._errors.fileno()).st_size > most:
            end = self.errors()[-SHOWN_BYTES:] if most else ""
            self._errors.truncate(0)
            self._errors.write(end.encode())

    def kill(self) -> None:
        """End it and whatever it started, after which its pipe of replies closes."""
        family = self.family()
        if sys.platform != "win32":
            with suppress(OSError):
                os.killpg(self.process.pid, signal.SIGKILL)
        for member in family:
            with suppress(psutil.Error):
                member.kill()
        self.status(60)

    def release(self) -> None:
        """Remove all that is left of a worker that has been killed."""
        _running.discard(self)
        if self._guardian:
            with self._guardian:
                self._guardian.kill()
        with suppress(OSError):
            self.requests.close()
        self._errors.close()
        self._folder.cleanup()

    def _guarded(self) -> Worker:
        _running.add(self)
        if sys.platform != "win32":
            self._guardian = subprocess.Popen(
                ["/bin/sh", "-c", GUARDIAN, "sh", str(self.process.pid), self.folder],
                stdin=subprocess.PIPE,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                env={"PATH": os.defpath},
                start_new_session=True,
            )
        return self

    def _let_go(self) -> None:
        """In a copy, drop the caller's ends of the pipes: their closing is a signal."""
        lifeline = self._guardian.stdin if self._guardian else None
        for pipe in filter(None, (self.requests, self.replies, lifeline)):
            with suppress(OSError, ValueError), open(os.devnull, "rb") as void:
                os.dup2(void.fileno(), pipe.fileno())


def _search_path() -> Sequence[str]:
    """Return our own import path, ending with wherever this package was found."""
    if not sys.executable:
        raise LeastwiseError("There is no Python to start. Pass isolate=False.")
    return [*map(os.path.abspath, sys.path), str(Path(__file__).parents[3])]
