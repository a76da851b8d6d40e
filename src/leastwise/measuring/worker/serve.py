"""The worker's side: loading one job, then answering requests."""

import faulthandler
import gc
import os
import pickle
import signal
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import IO, Any, NoReturn

from leastwise.errors import LeastwiseError
from leastwise.measuring.probes.failures import Misuse, user_traceback
from leastwise.measuring.protocol import Job, Probe, SizeFailed
from leastwise.measuring.worker.shipping import cannot_send

GREETING = b"leastwise worker\n"
THREAD_SETTINGS = (
    "OMP_NUM_THREADS",
    "OPENBLAS_NUM_THREADS",
    "MKL_NUM_THREADS",
    "VECLIB_MAXIMUM_THREADS",
)
M_TRIM_THRESHOLD, M_MMAP_THRESHOLD = -1, -3


def serve_forked(
    job: Job, requests: int, replies: int, errors: int, folder: Path
) -> NoReturn:
    """Serve in a copy of the caller, first shedding what watches over the caller."""
    # The caller's objects are shared pages until touched, and its garbage is its own.
    gc.freeze()
    # Full collections wait for the heap to grow by a quarter. Forget how large it was.
    gc.collect()
    for stop_watching in (sys.settrace, sys.setprofile):
        stop_watching(None)
    threading.settrace(None)
    if tracemalloc := sys.modules.get("tracemalloc"):
        tracemalloc.stop()
    # The caller's fork server is no child of this copy, so pools here need their own.
    if forking := sys.modules.get("multiprocessing.forkserver"):
        forking._forkserver._forkserver_pid = None
    signal.set_wakeup_fd(-1)
    for number in (signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, signal.SIG_DFL)
    os.dup2(errors, 2)
    _take_away_the_terminal()
    # If the caller's streams were dropped, their buffers would be written twice.
    _callers_streams = sys.stdout, sys.stderr
    sys.stdout = open(1, "w", encoding="utf-8", errors="replace", closefd=False)  # noqa: SIM115
    sys.stderr = open(2, "w", 1, encoding="utf-8", errors="replace", closefd=False)  # noqa: SIM115
    _serve(lambda _: _open(job, folder), open(requests, "rb"), open(replies, "wb"))  # noqa: SIM115


def serve_spawned() -> NoReturn:
    """Serve in a new Python, whose first request is the job itself."""
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    _take_away_the_terminal()
    _serve(_unpack, requests, replies)


def _serve(load: Callable[[Any], Probe], requests: Any, replies: IO[bytes]) -> NoReturn:
    faulthandler.enable(2)
    replies.write(GREETING)
    probe, pid = None, os.getpid()
    while requests.peek(1):
        message = pickle.load(requests)
        reply: Any = None
        try:
            if probe is None:
                probe = load(message)
            else:
                reply = probe.read(message)
        except (SizeFailed, Misuse, LeastwiseError) as error:
            # A new one: a library may have taught pickle to take tracebacks along.
            reply = type(error)(*error.args)
        except Exception as error:
            print(user_traceback(error), file=sys.stderr)
            os._exit(1)
        if os.getpid() != pid:
            break  # The measured code forked, and its copy has come back here.
        pickle.dump(reply, replies)
        replies.flush()
    os._exit(0)


def _unpack(message: tuple[bytes, Path]) -> Probe:
    shipped, folder = message
    try:
        job: Job = pickle.loads(shipped)
    except (Exception, SystemExit) as error:
        raise cannot_send(user_traceback(error)) from None
    return _open(job, folder)


def _open(job: Job, folder: Path) -> Probe:
    if job.runs_python:
        _steady(pages=job.metric.timed)
    return job.open(folder)


def _steady(pages: bool) -> None:
    """Remove two causes of a step in the curve, unless the user has had their say.

    They are the size at which a library starts its threads, and the size at which glibc
    starts to return freed pages to the system.
    """
    if not os.environ.keys() & set(THREAD_SETTINGS):
        os.environ.update(dict.fromkeys(THREAD_SETTINGS, "1"))
        if "numpy" in sys.modules:
            from threadpoolctl import threadpool_limits

            threadpool_limits(1)
    if pages and sys.platform == "linux" and "MALLOC_TRIM_THRESHOLD_" not in os.environ:
        import ctypes

        with suppress(AttributeError):
            ctypes.CDLL(None).mallopt(M_MMAP_THRESHOLD, 2**25)
            ctypes.CDLL(None).mallopt(M_TRIM_THRESHOLD, 2**30)


def _take_away_the_terminal() -> None:
    void = os.open(os.devnull, os.O_RDWR)
    os.dup2(void, 0)
    os.dup2(void, 1)
