"""Score `leastwise.complexity`, with no options, on workloads of two or three sizes.

    python benchmarks/score_several.py several.jsonl
    python benchmarks/score_several.py several.jsonl --extrap PYTHON

With --extrap, that Python, in which Extra-P is installed, models a 5 x 5 grid of
timings of each workload of two sizes.
"""

import json
import subprocess
import time
from functools import partial
from itertools import product
from pathlib import Path
from statistics import median

from held_out_sizes import HELD_OUT_SIZES
from several_sizes import WORKLOADS
from trials import grouped, parser, print_table, run_trials

import leastwise as lw
from leastwise.growth.classes import GrowthClass
from leastwise.growth.joint.products import JointClass, parse_joint
from leastwise.measuring.jobs import size_names

SETS = {"held-out": HELD_OUT_SIZES, "development": WORKLOADS}
#: The largest call of a grid takes about this long.
GRID_SECONDS = 0.05


def ours(workload):
    verdict = lw.complexity(workload.run, workload.make)
    return {
        "best": verdict.best,
        "right": verdict.classes[verdict.best]
        == parse_joint(workload.truth, verdict.size_names),
        "conclusive": verdict.conclusive,
        "detail": verdict.summary(),
    }


def timings(workload, sizes, repeats):
    argument, seconds = workload.make(*sizes), []
    for _ in range(repeats):
        started = time.perf_counter()
        workload.run(argument)
        seconds.append(time.perf_counter() - started)
    return seconds


def grid(workload):
    """Return the largest grid of doublings whose calls are quick, and that is valid."""
    top = 64
    while top < 2**17 and timings(workload, (top, top), 1)[0] < GRID_SECONDS:
        top *= 2
    for lower in (1, 16):
        sizes = [[t // 2**k for k in range(5)] for t in (top, top // lower)]
        try:
            return [(point, timings(workload, point, 5)) for point in product(*sizes)]
        except ValueError:
            continue
    raise ValueError(f"{workload.name} has no grid.")


def extrap(python, workload):
    names = size_names(workload.make)
    script = Path(__file__).with_name("extrap_terms.py")
    text = json.dumps(grid(workload))
    answer = subprocess.run(
        [python, script], input=text, capture_output=True, text=True, check=True
    )
    found = {}
    for setting, terms in json.loads(answer.stdout).items():
        factors = [
            tuple(GrowthClass(power=p, logs=int(k)) for p, k in term) for term in terms
        ]
        found[setting] = JointClass.of(
            names, factors or [(GrowthClass(),) * len(names)]
        )
    truth = parse_joint(workload.truth, names)
    return {
        "best": str(found["default"]),
        "right": found["default"] == truth,
        "right with whole powers": found["whole"] == truth,
        "conclusive": True,
    }


def summary(rows):
    conclusive = [row for row in rows if row["conclusive"]]
    helped = [
        r["right with whole powers"] for r in rows if "right with whole powers" in r
    ]
    return [
        len(rows),
        sum(row["right"] for row in rows),
        sum(helped) if helped else "",
        len(conclusive),
        sum(not row["right"] for row in conclusive),
        f"{median(row['seconds'] for row in rows):.1f} s",
    ]


def main():
    arguments = parser(__doc__)
    arguments.add_argument("--workloads", choices=SETS, default="held-out")
    arguments.add_argument("--extrap", metavar="PYTHON")
    options = arguments.parse_args()
    tool = "Extra-P" if options.extrap else "leastwise"
    trials = [
        (
            {
                "set": options.workloads,
                "tool": tool,
                "name": one.name,
                "truth": one.truth,
            },
            partial(extrap, options.extrap, one)
            if options.extrap
            else partial(ours, one),
        )
        for one in SETS[options.workloads]
        if not options.extrap or len(size_names(one.make)) == 2
    ]
    rows = run_trials(trials, options)
    heading = (
        "workloads,tool,runs,right,with whole powers,conclusive,of those wrong,median"
    )
    groups = grouped(rows, "set", "tool")
    print_table(heading.split(","), [[*key, *summary(group)] for key, group in groups])
    for row in rows:
        if not row["right"] or not row["conclusive"]:
            print(row["tool"], row["name"], "is", row["truth"], "called", row["best"])


if __name__ == "__main__":
    main()
