"""Elapsed time, less the time for which other processes held the processor."""

import gc
import os
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any

lazy import psutil

Stopwatch = Callable[..., float]

if sys.platform == "linux":
    import resource

    def _waits() -> int | None:
        # The thread's own count: any other thread of the process waits all the time.
        return resource.getrusage(resource.RUSAGE_THREAD).ru_nvcsw

    def _queued() -> float:
        """Return the seconds for which this thread has been ready, but not running."""
        try:
            file = os.open("/proc/thread-self/schedstat", os.O_RDONLY)
        except OSError:
            return 0.0
        try:
            return int(os.read(file, 100).split()[1]) * 1e-9
        finally:
            os.close(file)

else:
    # macOS does not count a sleep as a wait, and Windows counts none.
    def _waits() -> int | None:
        return None

    def _queued() -> float:
        return 0.0


def stopwatch(action: Callable[..., object], *arguments: Any) -> float:
    """Return the seconds that the action takes.

    Long calls are pre-empted more often than short ones, which would bend the curve
    upward on a busy machine. If the action never chose to wait, any elapsed time
    beyond its processor time was another process's. If it did, only its time in the
    scheduler's queue was.
    """
    queued, waits, processor = _queued(), _waits(), time.process_time()
    start = time.perf_counter()
    action(*arguments)
    elapsed = time.perf_counter() - start
    processor = time.process_time() - processor
    if waits is None or processor <= 0:
        return elapsed
    if waits == _waits():
        return min(elapsed, processor)
    return min(elapsed, max(elapsed - (_queued() - queued), processor))


def processor_watch(action: Callable[..., object], *arguments: Any) -> float:
    """Return the processor time that the action takes, in all threads and children."""
    children, own = _childrens_seconds(), time.process_time()
    action(*arguments)
    own = time.process_time() - own
    return own + max(_childrens_seconds() - children, 0.0)


def _childrens_seconds() -> float:
    seconds = sum(os.times()[2:4])
    # A pool's processes are children of a fork server, which outlives the call.
    if "multiprocessing.forkserver" in sys.modules:
        for child in psutil.Process().children(recursive=True):
            with suppress(psutil.Error):
                seconds += sum(child.cpu_times()[:4])
    return seconds


class NetOfCollector:
    """A stopwatch that leaves the garbage collector on, and its pauses out.

    Full collections begin only at some size, so they would pass for a steeper class.
    They still belong in a prediction, and so are kept.
    """

    def __init__(self, clock: Stopwatch) -> None:
        self._clock = clock
        #: The seconds left out of the latest timing.
        self.collecting = 0.0

    def __call__(self, action: Callable[..., object], *arguments: Any) -> float:
        self.collecting = 0.0
        gc.callbacks.append(self._on_collection)
        try:
            seconds = self._clock(action, *arguments)
        finally:
            gc.callbacks.remove(self._on_collection)
        self.collecting = min(max(self.collecting, 0), 0.99 * seconds)
        return seconds - self.collecting

    def _on_collection(self, phase: str, _: object) -> None:
        self.collecting += time.process_time() * (1 if phase == "stop" else -1)


@contextmanager
def collector_off() -> Iterator[None]:
    """Hold the garbage collector off, then age what was made as it would have."""
    if not gc.isenabled():
        yield
        return
    gc.disable()
    try:
        yield
    finally:
        if gc.get_count()[0] > gc.get_threshold()[0]:
            gc.collect(1)
        gc.enable()
