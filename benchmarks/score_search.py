"""Score the search for a slow input, with the bound n log n and default options.

    python benchmarks/score_search.py search.jsonl --packages /tmp/packages

A case with a witness should fail, and a sound one pass. Each release that a case needs
is installed with pip into a folder of its own under --packages.
"""

import sys
from functools import partial
from pathlib import Path

from held_out_inputs import HELD_OUT_CASES
from score_regressions import install
from slow_inputs import CASES
from trials import (
    OUTCOME_HEADING,
    grouped,
    guard_outcome,
    outcome_cells,
    parser,
    print_table,
    run_trials,
)

SETS = {"held-out": HELD_OUT_CASES, "development": CASES}
QUICK_SECONDS = 15


def search(case, folder, seed):
    sys.path.insert(0, str(folder))
    try:
        return guard_outcome(
            case.run,
            case.ordinary,
            "n log n",
            seed,
            search=True,
            examples=case.examples,
        )
    finally:
        sys.path.remove(str(folder))


def main():
    arguments = parser(__doc__)
    arguments.add_argument("--packages", type=Path, required=True)
    arguments.add_argument("--workloads", choices=SETS, default="held-out")
    arguments.add_argument("--runs", type=int, default=1)
    options = arguments.parse_args()
    trials = [
        (
            {
                "set": options.workloads,
                "name": case.name,
                "run": run,
                "should": "fail" if case.witness else "pass",
            },
            partial(
                search,
                case,
                case.requirement and install(case.requirement, options.packages),
                run,
            ),
        )
        for run in range(options.runs)
        for case in SETS[options.workloads]
    ]
    rows = run_trials(trials, options)

    def quick(group):
        return sum(
            r["outcome"] == "fail" and r["seconds"] <= QUICK_SECONDS for r in group
        )

    print_table(
        ["cases", "should", *OUTCOME_HEADING, f"failed within {QUICK_SECONDS} s"],
        [
            [*key, *outcome_cells(g), quick(g)]
            for key, g in grouped(rows, "set", "should")
        ],
    )
    for row in rows:
        if row["outcome"] != row["should"]:
            print(row["name"], row["message"].splitlines()[0])


if __name__ == "__main__":
    main()
