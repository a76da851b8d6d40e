"""A plain thread pool, whose results come back in order.

Kernels release the GIL. Unlike Numba's `parallel=True`, a pool is safe after `fork` and
under the caller's own threads.
"""

import os
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import cache
from itertools import chain, islice
lazy from concurrent.futures import Future, ThreadPoolExecutor

from leastwise.limits import cpu_count

WAVE = 24
#: Each thread that reads ahead holds a chunk, and past this many the disk is the limit.
MOST_AHEAD = 6
LIMITS = (
    "LEASTWISE_NUM_THREADS",
    "NUMBA_NUM_THREADS",
    "OMP_NUM_THREADS",
    "OPENBLAS_NUM_THREADS",
    "MKL_NUM_THREADS",
    "VECLIB_MAXIMUM_THREADS",
)


def thread_count() -> int:
    """Return our own limit if one is set, else the least of the usual ones."""
    settings = [os.environ.get(name, "").split(",")[0].strip() for name in LIMITS]
    own, *usual = [int(text) if text.isdecimal() else 0 for text in settings]
    return own or min([cpu_count(), *filter(None, usual)])


@cache
def _pool(threads: int) -> ThreadPoolExecutor:
    return ThreadPoolExecutor(threads, thread_name_prefix="leastwise")


def in_parallel[A, B](task: Callable[[A], B], items: Iterable[A]) -> Iterator[B]:
    """Yield `task` of each item in order, a wave at a time to bound the memory."""
    remaining = iter(items)
    if len(wave := list(islice(remaining, 2))) < 2:
        yield from map(task, wave)
        return
    threads, remaining = thread_count(), chain(wave, remaining)
    while wave := list(islice(remaining, WAVE * threads)):
        yield from _wave(task, wave, threads)


def ahead[A, B](task: Callable[[A], B], items: Iterable[A]) -> Iterator[tuple[A, B]]:
    """Yield each item with `task` of it, which runs a few items ahead of the caller."""
    threads = min(thread_count(), MOST_AHEAD)
    if threads == 1 or not threading.main_thread().is_alive():
        yield from ((item, task(item)) for item in items)
        return
    # Nothing runs ahead of the first item, which is all that some callers want.
    items = iter(items)
    yield from ((item, task(item)) for item in islice(items, 1))
    pending: deque[tuple[A, Future[B]]] = deque()
    try:
        for item in items:
            pending.append((item, _pool(threads).submit(task, item)))
            if len(pending) > threads + 1:
                oldest, future = pending.popleft()
                yield oldest, future.result()
        for item, future in pending:
            yield item, future.result()
    finally:
        for _, future in pending:
            future.cancel()


def _wave[A, B](task: Callable[[A], B], items: list[A], threads: int) -> list[B]:
    """Share the items out as threads come free, the caller's among them."""
    waiting = deque(enumerate(items))
    results: dict[int, B] = {}
    failures: dict[int, Exception] = {}

    def work() -> None:
        while not failures:
            try:
                place, item = waiting.popleft()
            except IndexError:
                return
            try:
                results[place] = task(item)
            except Exception as error:
                failures[place] = error

    others = []
    # Once the main thread has ended no pool takes work, so the caller does it all.
    with suppress(RuntimeError):
        for _ in items[1:threads]:
            others.append(_pool(threads - 1).submit(work))
    try:
        work()
    finally:
        waiting.clear()
        for other in others:
            if not other.cancel():
                other.result()
    if failures:
        raise failures[min(failures)]
    return [results[place] for place in range(len(items))]


# A forked child inherits the pool but none of its threads.
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_pool.cache_clear)
