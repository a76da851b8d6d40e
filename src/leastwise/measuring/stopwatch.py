"""Elapsed time, less the time for which other processes held the processor."""

import sys
import time
from collections.abc import Callable
from typing import Any

if sys.platform == "win32":

    def _waits() -> int | None:
        return None

else:
    import resource

    def _waits() -> int | None:
        return resource.getrusage(resource.RUSAGE_SELF).ru_nvcsw


Stopwatch = Callable[..., float]


def stopwatch(action: Callable[..., object], *arguments: Any) -> float:
    """Return the seconds that the action takes.

    Long calls are pre-empted more often than short ones, which would bend the curve
    upward on a busy machine. If the action never chose to wait, any elapsed time
    beyond its processor time was another process's.
    """
    waits, processor = _waits(), time.process_time()
    start = time.perf_counter()
    action(*arguments)
    elapsed = time.perf_counter() - start
    processor = time.process_time() - processor
    never_waited = waits is not None and waits == _waits()
    return min(elapsed, processor) if never_waited and processor > 0 else elapsed
