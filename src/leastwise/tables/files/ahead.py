"""Work on the next few items in threads while the caller deals with this one."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

from leastwise.solve.threads import thread_count

A = TypeVar("A")
B = TypeVar("B")

# Each thread holds a chunk, and past this many the disk is what takes the time.
_MOST_THREADS = 6


def ahead(task: Callable[[A], B], items: Iterable[A]) -> Iterator[tuple[A, B]]:
    """Yield each item with its result, in order, holding only a few at once."""
    threads = min(thread_count(), _MOST_THREADS)
    if threads == 1:
        yield from ((item, task(item)) for item in items)
        return
    pending: deque[tuple[A, Future[B]]] = deque()
    pool = ThreadPoolExecutor(threads)
    try:
        for item in items:
            pending.append((item, pool.submit(task, item)))
            if len(pending) > threads + 1:
                oldest, future = pending.popleft()
                yield oldest, future.result()
        for item, future in pending:
            yield item, future.result()
    finally:
        pool.shutdown(wait=False, cancel_futures=True)
