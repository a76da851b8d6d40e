"""Time workloads the way people do, for `score_verdicts.py` to judge.

    python benchmarks/record_series.py held-out quiet series.jsonl

Three series are appended for each workload that the file does not hold yet:

    wide         13 geometric sizes, 5 repeats of one size before the next
    interleaved  the same sizes, in 5 rounds over all of them
    casual       10 evenly spaced sizes over a tenfold range, 3 repeats

The timing is deliberately plain and shares no code with `leastwise.measure`.
"""

import argparse
import contextlib
import copy
import gc
import json
import math
import os
import subprocess
import sys
from pathlib import Path
from time import perf_counter

os.environ["OPENBLAS_NUM_THREADS"] = "1"

import numpy as np
from held_out import HELD_OUT
from more_workloads import MORE
from workloads import WORKLOADS

SETS = {"development": WORKLOADS + MORE, "held-out": HELD_OUT}
LONGEST_CALL = 0.04
LONGEST_BUILD = 0.08
SHORTEST_SAMPLE = 0.001


def sample(workload, data, loops):
    """Return the seconds for one call, averaged over a loop."""
    inputs = [fresh(data) if workload.mutates else data for _ in range(loops)]
    run = workload.run
    start = perf_counter()
    for item in inputs:
        run(item)
    return (perf_counter() - start) / loops


def fresh(data):
    nested = isinstance(data[0], list)
    return [copy.copy(row) for row in data] if nested else copy.copy(data)


def largest_size(workload):
    """Grow n until a call or its input takes too long."""
    size = 8
    sample(workload, workload.make(size), 1)  # A first call may import modules.
    while size < 10**9:
        start = perf_counter()
        data = workload.make(size)
        built = perf_counter() - start
        took = sample(workload, data, 1)
        room = min(LONGEST_CALL / took, LONGEST_BUILD / built)
        if room < 1 or sys.getsizeof(data) > 5e7:
            break
        factor = 2 if room > 8 else 1.4
        size = size + 1 if workload.truth == "2^n" else math.ceil(size * factor)
    return min(size, 10**9)


def sizes_for(workload, largest):
    """Return the wide sizes and the casual ones."""
    if workload.truth == "2^n":
        wide, casual = np.linspace(4, largest, 13), np.linspace(2, largest - 1, 10)
    else:
        wide = np.geomspace(16 if largest > 2000 else 8, largest, 13)
        round_numbers = [m * 10**e for e in range(6) for m in (1, 2, 3, 5)]
        step = max(n for n in round_numbers if n <= min(largest / 10, 100_000))
        casual = step * np.arange(1, 11)
    return [sorted({round(float(n)) for n in sizes}) for sizes in (wide, casual)]


def prepared(workload, sizes):
    """Return an input and a loop count for each size."""
    inputs = [workload.make(size) for size in sizes]
    loops = []
    for data in inputs:
        took = sample(workload, data, 1)
        if took < SHORTEST_SAMPLE / 5:
            took = sample(workload, data, 5)
        loops.append(math.ceil(SHORTEST_SAMPLE / took))
    return list(zip(inputs, loops, strict=True))


def record(workload):
    """Yield the style, sizes and seconds of each of a workload's series."""
    wide, casual = sizes_for(workload, largest_size(workload))
    cases = prepared(workload, wide)
    yield "wide", wide, [[sample(workload, *c) for _ in range(5)] for c in cases]
    rounds = [[sample(workload, *c) for c in cases] for _ in range(5)]
    yield "interleaved", wide, list(zip(*rounds, strict=True))
    cases = prepared(workload, casual)
    yield "casual", casual, [[sample(workload, *c) for _ in range(3)] for c in cases]


@contextlib.contextmanager
def busy_core():
    spinner = subprocess.Popen([sys.executable, "-c", "while True: pass"])
    try:
        yield
    finally:
        spinner.kill()
        spinner.wait()


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("workloads", choices=SETS)
    parser.add_argument("machine", choices=["quiet", "busy"])
    parser.add_argument("file", type=Path)
    parser.add_argument("--seconds", type=float, default=math.inf, help="then pause")
    options = parser.parse_args()
    options.file.touch()
    rows = map(json.loads, options.file.read_text().splitlines())
    done = {row["name"] for row in rows if row["machine"] == options.machine}
    deadline = perf_counter() + options.seconds
    gc.disable()
    with busy_core() if options.machine == "busy" else contextlib.nullcontext():
        for workload in SETS[options.workloads]:
            if perf_counter() > deadline:
                sys.exit("Paused; run the same command again to go on.")
            if workload.name in done:
                continue
            lines = []
            for style, sizes, seconds in record(workload):
                row = {"name": workload.name, "truth": workload.truth, "style": style}
                row |= {"machine": options.machine, "sizes": sizes}
                row["seconds"] = [[float(f"{s:.3g}") for s in at] for at in seconds]
                lines.append(json.dumps(row, separators=(",", ":")) + "\n")
            with options.file.open("a") as file:
                file.writelines(lines)
            gc.collect()


if __name__ == "__main__":
    main()
