"""Long campaigns of live runs that can be paused, with one line of JSON for each."""

import argparse
import contextlib
import json
import os
import subprocess
import sys
from collections import Counter
from pathlib import Path
from statistics import median
from time import perf_counter

CROWD = 3
OUTCOME_HEADING = ["runs", "passed", "failed", "undecided", "median", "longest"]


def parser(description):
    arguments = argparse.ArgumentParser(
        description=description, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    arguments.add_argument("file", type=Path, help="where the results accumulate")
    arguments.add_argument(
        "--crowded",
        action="store_true",
        help=f"share one core with {CROWD} busy processes (Linux)",
    )
    arguments.add_argument("--seconds", type=float, default=1e9, help="then pause")
    return arguments


@contextlib.contextmanager
def crowded_core():
    os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])
    command = [sys.executable, "-c", "while True: pass"]
    spinners = [subprocess.Popen(command) for _ in range(CROWD)]
    try:
        yield
    finally:
        for spinner in spinners:
            spinner.kill()
            spinner.wait()


def run_trials(trials, options):
    """Run each (labels, action) that the file lacks; return all of the file's rows."""
    options.file.touch()
    rows = [json.loads(line) for line in options.file.read_text().splitlines()]
    deadline = perf_counter() + options.seconds
    with crowded_core() if options.crowded else contextlib.nullcontext():
        for labels, action in trials:
            row = {**labels, "machine": "crowded" if options.crowded else "quiet"}
            if any(row.items() <= done.items() for done in rows):
                continue
            if (started := perf_counter()) > deadline:
                sys.exit("Paused; run the same command again to go on.")
            row |= action()
            rows.append(row | {"seconds": round(perf_counter() - started, 2)})
            with options.file.open("a") as file:
                file.write(json.dumps(rows[-1]) + "\n")
    return rows


def guard_outcome(run, make, bound, seed=0, **search):
    """Run the guard with no option but its bound and seed, and say how it ended."""
    import leastwise as lw

    try:
        verdict = lw.assert_complexity(run, make, at_most=bound, seed=seed, **search)
    except lw.Undecided as error:
        return {"outcome": "undecided", "message": str(error)}
    except AssertionError as error:
        return {"outcome": "fail", "message": str(error)}
    return {"outcome": "pass", "message": verdict.notes[-1]}


def outcome_cells(rows):
    counts = Counter(row["outcome"] for row in rows)
    seconds = [row["seconds"] for row in rows]
    outcomes = [counts[outcome] for outcome in ("pass", "fail", "undecided")]
    return [len(rows), *outcomes, f"{median(seconds):.1f} s", f"{max(seconds):.1f} s"]


def grouped(rows, *keys):
    groups = {}
    for row in rows:
        groups.setdefault(tuple(row[key] for key in keys), []).append(row)
    return sorted(groups.items())


def print_table(heading, rows):
    for row in [heading, ["---"] * len(heading), *rows]:
        print("| " + " | ".join(map(str, row)) + " |")
