"""Exact, fast least-squares fits, and verdicts on how the cost of code grows."""

from importlib import import_module
from typing import TYPE_CHECKING

from leastwise.errors import LeastwiseError as LeastwiseError
from leastwise.errors import Undecided as Undecided

__version__ = "0.1.0"

# Each name is imported on first use, so that the command line and the measuring
# worker start without NumPy.
_HOMES = {
    "fit": "fitting.fit",
    "Fit": "fitting.result",
    "select": "fitting.selection",
    "Selection": "fitting.selection",
    "descend": "fitting.descent",
    "Descent": "fitting.descent",
    "GradientDescent": "fitting.descent",
    "read_table": "tables.files",
    "load": "loading",
    "measure": "measuring.measure",
    "Command": "measuring.command",
    "Measurements": "measuring.measurements",
    "classify": "growth.classify",
    "Verdict": "growth.verdict",
    "complexity": "growth.complexity",
    "assert_complexity": "growth.guard",
    "compare": "growth.compare",
    "read_measurements": "formats.read",
}

__all__ = ["LeastwiseError", "Undecided", *_HOMES]

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        if name not in _HOMES:
            raise AttributeError(f"module 'leastwise' has no attribute {name!r}")
        globals()[name] = getattr(import_module(f"leastwise.{_HOMES[name]}"), name)
        return globals()[name]

    def __dir__() -> list[str]:
        return __all__
