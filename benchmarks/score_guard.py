"""Count the false alarms and the misses of `leastwise.assert_complexity`.

    python benchmarks/score_guard.py guard.jsonl --runs 5
    python benchmarks/score_guard.py guard.jsonl --crowded

Both halves of each realistic pair are held to n log n. Each textbook workload is held
to its own class, the tightest bound that should pass, and to one that should fail.
"""

from functools import partial

from further_guards import FURTHER_GUARDS
from guards import GUARDS
from held_out import HELD_OUT
from held_out_guards import HELD_OUT_GUARDS
from more_guards import MORE_GUARDS
from trials import (
    OUTCOME_HEADING,
    grouped,
    guard_outcome,
    outcome_cells,
    parser,
    print_table,
    run_trials,
)

PAIRS = {
    "development": GUARDS + MORE_GUARDS + FURTHER_GUARDS,
    "held-out": HELD_OUT_GUARDS,
}
TOO_TIGHT = {"n": "1", "n log n": "log n", "n^2": "n log n", "n^3": "n^2", "2^n": "n^3"}


def cases(workloads):
    """Yield the name, function, builder, bound and right outcome of each."""
    for pair in PAIRS.get(workloads, []):
        yield pair.name, pair.sound, pair.make, "n log n", "pass"
        yield pair.name, pair.faulty, pair.make, "n log n", "fail"
    for one in HELD_OUT if workloads == "textbook" else []:
        yield one.name, one.run, one.make, one.truth, "pass"
        if one.truth in TOO_TIGHT:
            yield one.name, one.run, one.make, TOO_TIGHT[one.truth], "fail"


def main():
    arguments = parser(__doc__)
    arguments.add_argument(
        "--workloads", choices=[*PAIRS, "textbook"], nargs="+", default=["held-out"]
    )
    arguments.add_argument("--runs", type=int, default=1)
    arguments.add_argument("--only", choices=["pass", "fail"], help="by what should")
    options = arguments.parse_args()
    trials = [
        (
            {"set": workloads, "name": name, "should": should, "run": run},
            partial(guard_outcome, function, make, bound, seed=run),
        )
        for run in range(options.runs)
        for workloads in options.workloads
        for name, function, make, bound, should in cases(workloads)
        if options.only in (None, should)
    ]
    rows = run_trials(trials, options)
    print_table(
        ["workloads", "machine", "should", *OUTCOME_HEADING],
        [[*k, *outcome_cells(g)] for k, g in grouped(rows, "set", "machine", "should")],
    )
    for row in rows:
        if row["outcome"] != row["should"]:
            print(row["machine"], row["name"], row["message"].splitlines()[0])


if __name__ == "__main__":
    main()
