"""Exact, fast least-squares fits, and verdicts on how the cost of code grows.

Each name is imported on first use, so that the command line and the measuring worker
start without NumPy.
"""

from leastwise.errors import LeastwiseError, LeastwiseWarning, Undecided
lazy from leastwise.fitting.descent import Descent, GradientDescent, descend
lazy from leastwise.fitting.fit import fit, fit_groups
lazy from leastwise.fitting.selection import Selection, select
lazy from leastwise.formats.read import read_measurements
lazy from leastwise.growth.classify import classify
lazy from leastwise.growth.compare import compare
lazy from leastwise.growth.complexity import complexity
lazy from leastwise.growth.guard import assert_complexity
lazy from leastwise.growth.joint.joint_verdict import JointVerdict
lazy from leastwise.growth.verdict import Verdict
lazy from leastwise.inference.questions import Estimate
lazy from leastwise.inference.result import Fit
lazy from leastwise.loading import load
lazy from leastwise.measuring.inputs import args
lazy from leastwise.measuring.measure import measure
lazy from leastwise.measuring.measurements import Measurements
lazy from leastwise.measuring.probes.shell import Command
lazy from leastwise.measuring.sweeps import Sweeps
lazy from leastwise.report.export import figure, write_report
lazy from leastwise.tables.files import read_table

__version__ = "0.1.0"
__all__ = [
    "Command",
    "Descent",
    "Estimate",
    "Fit",
    "GradientDescent",
    "JointVerdict",
    "LeastwiseError",
    "LeastwiseWarning",
    "Measurements",
    "Selection",
    "Sweeps",
    "Undecided",
    "Verdict",
    "args",
    "assert_complexity",
    "classify",
    "compare",
    "complexity",
    "descend",
    "figure",
    "fit",
    "fit_groups",
    "load",
    "measure",
    "read_measurements",
    "read_table",
    "select",
    "write_report",
]
