"""Score `leastwise.complexity`, with no options, on workloads of known class.

python benchmarks/score_live.py live.jsonl
python benchmarks/score_live.py live.jsonl --busy
"""

from functools import partial
from statistics import median

from record_series import SETS
from trials import grouped, parser, print_table, run_trials

import leastwise as lw


def verdict_of(workload):
    verdict = lw.complexity(workload.run, workload.make)
    document = verdict.to_dict() | {"method": verdict.measurements.method}
    keys = ("best", "conclusive", "candidates", "sizes", "values", "method", "notes")
    return {key: document[key] for key in keys}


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
    options = arguments.parse_args()
    trials = [
        (
            {"set": options.workloads, "name": workload.name, "truth": workload.truth},
            partial(verdict_of, workload),
        )
        for workload in SETS[options.workloads]
    ]
    rows = run_trials(trials, options)
    heading = "workloads,machine,runs,right,conclusive,of those wrong,median,longest"
    groups = grouped(rows, "set", "machine")
    print_table(heading.split(","), [[*key, *summary(group)] for key, group in groups])
    for row in rows:
        if row["best"] != row["truth"] or not row["conclusive"]:
            print(row["machine"], row["name"], "is", row["truth"], row["candidates"])


if __name__ == "__main__":
    main()
