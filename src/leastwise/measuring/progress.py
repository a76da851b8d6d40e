"""The progress bar, on standard error."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager


@contextmanager
def progress_bar(
    name: str, budget: float, shown: bool | None
) -> Iterator[Callable[[int, float], None]]:
    """Yield a function to call with the size under way and the seconds spent."""
    if shown is None:
        shown = bool(sys.stderr and sys.stderr.isatty())
    if not shown:
        yield lambda size, spent: None
        return

    from rich.console import Console
    from rich.progress import BarColumn, Progress, TextColumn

    label = TextColumn("{task.description}", markup=False)
    state = TextColumn("{task.completed:.0f} s of at most {task.total:g} s")
    with Progress(
        *(label, BarColumn(), state),
        console=Console(stderr=True, force_jupyter=False, force_terminal=True),
        transient=True,
        refresh_per_second=4,
        redirect_stdout=False,
        redirect_stderr=False,
    ) as bar:
        task = bar.add_task(name, total=budget)
        yield lambda size, spent: bar.update(
            task, completed=spent, description=f"{name[:30]}  n = {size:<11,}"
        )
