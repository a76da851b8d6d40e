"""A plain thread pool, whose results come back in order."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from functools import cache
from typing import TYPE_CHECKING, TypeVar

if TYPE_CHECKING:
    from concurrent.futures import Future, ThreadPoolExecutor

A = TypeVar("A")
B = TypeVar("B")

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
    affinity = getattr(os, "sched_getaffinity", None)
    cores = len(affinity(0)) if affinity else os.cpu_count() or 1
    settings = [os.environ.get(name, "").split(",")[0].strip() for name in LIMITS]
    own, *usual = [int(text) if text.isdecimal() else 0 for text in settings]
    return own or min([cores, *filter(None, usual)])


@cache
def _pool(threads: int) -> "ThreadPoolExecutor":
    from concurrent.futures import ThreadPoolExecutor

    return ThreadPoolExecutor(threads, thread_name_prefix="leastwise")


def in_parallel(task: Callable[[A], B], items: Iterable[A]) -> Iterator[B]:
    """Yield `task` of each item in order. A task must not itself call this."""
    threads = thread_count()
    if threads == 1:
        yield from map(task, items)
        return
    pending: deque[Future[B]] = deque()
    try:
        for item in items:
            pending.append(_pool(threads).submit(task, item))
            if len(pending) > 4 * threads:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        for future in pending:
            future.cancel()


# A forked child inherits the pool but none of its threads.
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_pool.cache_clear)
