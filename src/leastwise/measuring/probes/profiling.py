"""Where a call spends its time, at sizes too large to trace."""

import signal
import sys
import threading
from collections import defaultdict
from collections.abc import Callable
from time import perf_counter, process_time
from types import FrameType

from leastwise.measuring.measurements import Place
from leastwise.measuring.protocol import Line, Trace

INTERVAL = 200e-6
#: Whoever had the alarm before is still called this often.
PASS_ON_SECONDS = 0.1


def can_sample() -> bool:
    is_main = threading.current_thread() is threading.main_thread()
    return sys.platform != "win32" and is_main


def sample(call: Callable[[], None]) -> Trace:
    """Return the processor time, and the number of samples, at each line.

    Python handles a signal only after a call or at the end of a loop's body. So the
    line may be a later one than took the time, but it is in the right function.
    """
    found: dict[tuple[str, int, str], list[float]] = defaultdict(lambda: [0.0, 0])
    last, passed_on = process_time(), perf_counter()

    def on_alarm(number: int, frame: FrameType | None) -> None:
        nonlocal last, passed_on
        # The alarm of a function that is just starting belongs to its caller.
        if (
            frame
            and frame.f_lineno == frame.f_code.co_firstlineno
            and frame.f_lasti < 8
        ):
            frame = frame.f_back
        if frame:
            code = frame.f_code
            cell = found[code.co_filename, frame.f_lineno or 0, code.co_name]
            cell[0] += process_time() - last
            cell[1] += 1
        if due and callable(handler) and perf_counter() > passed_on + PASS_ON_SECONDS:
            passed_on = perf_counter()
            handler(number, frame)
        last = process_time()
        # Set anew each time, so that alarms cannot pile up inside this handler.
        if sampling:
            signal.setitimer(signal.ITIMER_REAL, INTERVAL)

    due, interval = signal.setitimer(signal.ITIMER_REAL, 0)
    handler, sampling = signal.signal(signal.SIGALRM, on_alarm), True
    # Not all C code tries again after a system call has been interrupted.
    signal.siginterrupt(signal.SIGALRM, False)
    signal.setitimer(signal.ITIMER_REAL, INTERVAL)
    try:
        call()
    finally:
        sampling = False
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, handler or signal.SIG_DFL)
        signal.setitimer(signal.ITIMER_REAL, due, interval)
    return {
        Line(Place(*place)): (seconds, int(count))
        for place, (seconds, count) in found.items()
    }
