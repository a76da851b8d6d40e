"""Count the false alarms and the misses of `leastwise.assert_complexity`.

    python benchmarks/score_guard.py guard.jsonl
    python benchmarks/score_guard.py guard.jsonl --busy

Each workload is held to its own class, which is the tightest bound that should pass,
and to bounds a whole power of n lower, which should fail. Quadratic workloads are also
held to n log n, the usual bound.
"""

from collections import Counter
from functools import partial
from statistics import median

from held_out import HELD_OUT
from more_workloads import MORE
from trials import grouped, guard_outcome, parser, print_table, run_trials

SETS = {"held-out": HELD_OUT, "development": MORE}
TOO_TIGHT = {
    "n": ["1"],
    "n log n": ["log n"],
    "n^2": ["n", "n log n"],
    "n^3": ["n^2"],
    "2^n": ["n^3"],
}


def trials(names):
    for name in names:
        for workload in SETS[name]:
            for bound in [workload.truth, *TOO_TIGHT.get(workload.truth, [])]:
                should = "pass" if bound == workload.truth else "fail"
                labels = {"set": name, "name": workload.name, "bound": bound}
                action = partial(guard_outcome, workload, bound)
                yield labels | {"should": should}, action


def summary(rows):
    counts = Counter(row["outcome"] for row in rows)
    seconds = [row["seconds"] for row in rows]
    outcomes = [counts[outcome] for outcome in ("pass", "fail", "undecided")]
    return [len(rows), *outcomes, f"{median(seconds):.1f} s", f"{max(seconds):.1f} s"]


def main():
    arguments = parser(__doc__)
    arguments.add_argument("--workloads", choices=SETS, nargs="+", default=list(SETS))
    options = arguments.parse_args()
    rows = run_trials(trials(options.workloads), options)
    heading = "should,workloads,machine,runs,passed,failed,undecided,median,longest"
    groups = grouped(rows, "should", "set", "machine")
    print_table(heading.split(","), [[*key, *summary(group)] for key, group in groups])
    for row in rows:
        if row["outcome"] != row["should"]:
            print(row["machine"], row["name"], row["message"].splitlines()[0])


if __name__ == "__main__":
    main()
