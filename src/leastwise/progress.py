"""The progress bar, on standard error."""

import sys
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

lazy from rich.console import Console
lazy from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn

from leastwise.wording import printable

#: Unless it is asked for, the bar waits this long, so that quick work shows none.
DELAY_SECONDS = 0.3
REDRAW_SECONDS = 0.1
# The bar of a glob stands for those of its files, and a terminal has room for one.
_terminal = threading.Lock()


class Bar:
    """Call it with the amount done so far, and a new label if there is one.

    It is redrawn only when called. A thread of its own would disturb a measurement,
    and make the process unsafe to fork.
    """

    def __init__(self, label: str, total: float, due: float, stack: ExitStack) -> None:
        self._label, self._total, self._due, self._stack = label, total, due, stack
        self._display: Any = None

    def __call__(self, done: float, label: str = "") -> None:
        if (now := time.monotonic()) < self._due:
            return
        self._due = now + REDRAW_SECONDS
        if self._display is None:
            self._display = self._stack.enter_context(_display())
            self._task = self._display.add_task("", total=self._total)
        text = printable(label or self._label)
        self._display.update(self._task, completed=done, description=text, refresh=True)


@contextmanager
def progress(label: str, total: float, shown: bool | None = None) -> Iterator[Bar]:
    """Give a bar, which by default is shown only on a terminal."""
    delay = 0.0 if shown else DELAY_SECONDS
    if shown is None:
        shown = bool(sys.stderr and sys.stderr.isatty())
    with ExitStack() as stack:
        if shown and _terminal.acquire(blocking=False):
            stack.callback(_terminal.release)
        else:
            delay = float("inf")
        yield Bar(label, total, time.monotonic() + delay, stack)


def _display() -> Any:
    return Progress(
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        TaskProgressColumn(),
        console=Console(stderr=True, force_jupyter=False, force_terminal=True),
        auto_refresh=False,
        transient=True,
        redirect_stdout=False,
        redirect_stderr=False,
    )
