"""A progress bar on standard error, if that is a terminal and the wait is long."""

import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager

from leastwise.tables.cells.numbers import tidy

DELAY_SECONDS = 0.3
# The bar of a glob stands for those of its files, and a terminal has room for one.
_terminal = threading.Lock()


@contextmanager
def progress(label: str, total: int) -> Iterator[Callable[[int], None]]:
    """Give a function to call with the amount done so far."""
    if not (sys.stderr and sys.stderr.isatty() and _terminal.acquire(blocking=False)):
        yield lambda done: None
        return
    started = time.monotonic()
    show: Callable[[int], None] | None = None
    with ExitStack() as stack:
        stack.callback(_terminal.release)

        def advance(done: int) -> None:
            nonlocal show
            if show is None and time.monotonic() - started >= DELAY_SECONDS:
                show = stack.enter_context(_bar(label, total))
            if show is not None:
                show(done)

        yield advance


@contextmanager
def _bar(label: str, total: int) -> Iterator[Callable[[int], None]]:
    from rich.console import Console
    from rich.markup import escape
    from rich.progress import Progress

    console = Console(stderr=True)
    with Progress(
        console=console, transient=True, redirect_stdout=False, redirect_stderr=False
    ) as bar:
        task = bar.add_task(f"Reading {escape(tidy(label))}", total=total)
        yield lambda done: bar.update(task, completed=done)
