"""Long campaigns of live runs that can be paused, with one line of JSON for each."""

import argparse
import contextlib
import json
import sys
from pathlib import Path
from time import perf_counter

from record_series import busy_core


def parser(description):
    arguments = argparse.ArgumentParser(
        description=description, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    arguments.add_argument("file", type=Path, help="where the results accumulate")
    arguments.add_argument("--busy", action="store_true", help="keep one core busy")
    arguments.add_argument("--seconds", type=float, default=1e9, help="then pause")
    return arguments


def run_trials(trials, options):
    """Run each (labels, action) that the file lacks; return all of the file's rows."""
    options.file.touch()
    rows = [json.loads(line) for line in options.file.read_text().splitlines()]
    deadline = perf_counter() + options.seconds
    with busy_core() if options.busy else contextlib.nullcontext():
        for labels, action in trials:
            row = {**labels, "machine": "busy" if options.busy else "quiet"}
            if any(row.items() <= done.items() for done in rows):
                continue
            if (started := perf_counter()) > deadline:
                sys.exit("Paused; run the same command again to go on.")
            row |= action()
            rows.append(row | {"seconds": round(perf_counter() - started, 2)})
            with options.file.open("a") as file:
                file.write(json.dumps(rows[-1]) + "\n")
    return rows


def guard_outcome(workload, bound, seed=0):
    """Run the guard with no option but its bound and seed, and say how it ended."""
    import leastwise as lw

    try:
        verdict = lw.assert_complexity(
            workload.run, workload.make, at_most=bound, seed=seed
        )
    except lw.Undecided as error:
        return {"outcome": "undecided", "message": str(error)}
    except AssertionError as error:
        return {"outcome": "fail", "message": str(error)}
    return {"outcome": "pass", "message": verdict.notes[-1]}


def grouped(rows, *keys):
    groups = {}
    for row in rows:
        groups.setdefault(tuple(row[key] for key in keys), []).append(row)
    return sorted(groups.items())


def print_table(heading, rows):
    for row in [heading, ["---"] * len(heading), *rows]:
        print("| " + " | ".join(map(str, row)) + " |")
