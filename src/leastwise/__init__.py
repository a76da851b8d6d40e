"""Exact, fast least-squares fits, and verdicts on how the cost of code grows."""

from importlib import import_module
from typing import TYPE_CHECKING

from leastwise.errors import LeastwiseError as LeastwiseError
from leastwise.errors import LeastwiseWarning as LeastwiseWarning
from leastwise.errors import Undecided as Undecided

__version__ = "0.1.0"

# Each name is imported on first use, so that the command line and the measuring
# worker start without NumPy.
_HOMES = {
    "fit": "fitting.fit",
    "fit_groups": "fitting.fit",
    "Fit": "inference.result",
    "Estimate": "inference.questions",
    "select": "fitting.selection",
    "Selection": "fitting.selection",
    "descend": "fitting.descent",
    "Descent": "fitting.descent",
    "GradientDescent": "fitting.descent",
    "read_table": "tables.files",
    "load": "loading",
    "measure": "measuring.measure",
    "Command": "measuring.probes.shell",
    "args": "measuring.inputs",
    "Measurements": "measuring.measurements",
    "Sweeps": "measuring.sweeps",
    "JointVerdict": "growth.joint.joint_verdict",
    "classify": "growth.classify",
    "Verdict": "growth.verdict",
    "complexity": "growth.complexity",
    "assert_complexity": "growth.guard",
    "compare": "growth.compare",
    "read_measurements": "formats.read",
    "figure": "report.export",
    "write_report": "report.export",
}

if TYPE_CHECKING:
    from leastwise.fitting.descent import Descent as Descent
    from leastwise.fitting.descent import GradientDescent as GradientDescent
    from leastwise.fitting.descent import descend as descend
    from leastwise.fitting.fit import fit as fit
    from leastwise.fitting.fit import fit_groups as fit_groups
    from leastwise.fitting.selection import Selection as Selection
    from leastwise.fitting.selection import select as select
    from leastwise.formats.read import read_measurements as read_measurements
    from leastwise.growth.classify import classify as classify
    from leastwise.growth.compare import compare as compare
    from leastwise.growth.complexity import complexity as complexity
    from leastwise.growth.guard import assert_complexity as assert_complexity
    from leastwise.growth.joint.joint_verdict import JointVerdict as JointVerdict
    from leastwise.growth.verdict import Verdict as Verdict
    from leastwise.inference.questions import Estimate as Estimate
    from leastwise.inference.result import Fit as Fit
    from leastwise.loading import load as load
    from leastwise.measuring.inputs import args as args
    from leastwise.measuring.measure import measure as measure
    from leastwise.measuring.measurements import Measurements as Measurements
    from leastwise.measuring.probes.shell import Command as Command
    from leastwise.measuring.sweeps import Sweeps as Sweeps
    from leastwise.report.export import figure as figure
    from leastwise.report.export import write_report as write_report
    from leastwise.tables.files import read_table as read_table
else:
    __all__ = ["LeastwiseError", "LeastwiseWarning", "Undecided", *_HOMES]

    def __getattr__(name: str) -> object:
        if name not in _HOMES:
            raise AttributeError(f"module 'leastwise' has no attribute {name!r}")
        globals()[name] = getattr(import_module(f"leastwise.{_HOMES[name]}"), name)
        return globals()[name]

    def __dir__() -> list[str]:
        return __all__
