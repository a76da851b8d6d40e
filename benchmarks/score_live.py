"""Score `leastwise.complexity`, with no options, on workloads of known class.

python benchmarks/score_live.py live.jsonl
python benchmarks/score_live.py live.jsonl --crowded

With --keep, the measurements go to series/, where `calibrate.py` reads them.
"""

from functools import partial
from statistics import median

from campaigns import keep, portable
from guards import HIDDEN_SORTS
from held_out import HELD_OUT
from held_out_classes import HELD_OUT_CLASSES
from more_guards import HARD_CLASSES
from more_workloads import MORE
from trials import grouped, parser, print_table, run_trials
from workloads import WORKLOADS

import leastwise as lw

SETS = {
    "development": {"textbook": WORKLOADS + MORE, "hard": HIDDEN_SORTS + HARD_CLASSES},
    "held-out": {"textbook": HELD_OUT, "hard": HELD_OUT_CLASSES},
}


def verdict_of(workload):
    verdict = lw.complexity(workload.run, workload.make, name=workload.name)
    return {
        "best": verdict.best,
        "conclusive": verdict.conclusive,
        "candidates": verdict.candidates,
        "measurements": portable(verdict.measurements),
    }


def summary(rows):
    conclusive = [row for row in rows if row["conclusive"]]
    seconds = [row["seconds"] for row in rows]
    return [
        len(rows),
        sum(row["best"] == row["truth"] for row in rows),
        len(conclusive),
        sum(row["best"] != row["truth"] for row in conclusive),
        f"{median(seconds):.1f} s",
        f"{max(seconds):.1f} s",
    ]


def main():
    arguments = parser(__doc__)
    arguments.add_argument("--workloads", choices=SETS, default="held-out")
    arguments.add_argument("--keep", action="store_true")
    options = arguments.parse_args()
    trials = [
        (
            {
                "set": f"{options.workloads}, {kind}",
                "name": workload.name,
                "truth": workload.truth,
            },
            partial(verdict_of, workload),
        )
        for kind, workloads in SETS[options.workloads].items()
        for workload in workloads
    ]
    rows = run_trials(trials, options)
    if options.keep:
        own = [row for row in rows if row["set"].startswith(options.workloads)]
        keep(own, f"{options.workloads}-live")
    heading = "workloads,machine,runs,right,conclusive,of those wrong,median,longest"
    groups = grouped(rows, "set", "machine")
    print_table(heading.split(","), [[*key, *summary(group)] for key, group in groups])
    for row in rows:
        if row["best"] != row["truth"] or not row["conclusive"]:
            print(row["machine"], row["name"], "is", row["truth"], row["candidates"])


if __name__ == "__main__":
    main()
