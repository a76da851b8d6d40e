"""Hold real complexity bugs, and their fixes, to the bound n log n.

    python benchmarks/score_regressions.py regressions.jsonl --packages /tmp/packages

Each release is installed with pip into a folder of its own under --packages.
"""

import subprocess
import sys
from functools import partial
from pathlib import Path

from regressions import REGRESSIONS
from trials import (
    OUTCOME_HEADING,
    grouped,
    guard_outcome,
    outcome_cells,
    parser,
    print_table,
    run_trials,
)


def install(requirement, packages):
    folder = packages.resolve() / requirement
    if not folder.is_dir():
        pip = [sys.executable, "-m", "pip", "install", "--quiet", "--target", folder]
        subprocess.run([*pip, requirement], check=True)
    return folder


def guard_with(folder, regression):
    """Only the worker, a copy of this process, imports the package."""
    sys.path.insert(0, str(folder))
    try:
        return guard_outcome(regression.run, regression.make, "n log n")
    finally:
        sys.path.remove(str(folder))


def main():
    arguments = parser(__doc__)
    arguments.add_argument("--packages", type=Path, required=True)
    arguments.add_argument("--runs", type=int, default=10)
    options = arguments.parse_args()
    trials = [
        (
            {"release": release, "should": should, "run": run},
            partial(guard_with, install(release, options.packages), regression),
        )
        for run in range(options.runs)
        for regression in REGRESSIONS
        for release, should in [(regression.slow, "fail"), (regression.fixed, "pass")]
    ]
    groups = grouped(run_trials(trials, options), "release", "should", "machine")
    heading = ["release", "should", "machine", *OUTCOME_HEADING]
    print_table(heading, [[*key, *outcome_cells(group)] for key, group in groups])


if __name__ == "__main__":
    main()
