"""Prints the correct digits on NIST's nonlinear problems, beside curve_fit's.

    python -m benchmarks.accuracy_nonlinear PUBLIC_DATA_FOLDER

Each cell is the worst parameter, with default settings. NIST certifies 11 digits.
"""

import sys
import warnings
from pathlib import Path

import numpy as np
from scipy.optimize import curve_fit

import leastwise as lw
from leastwise.models.equation import read_equation
from leastwise.models.evaluate import evaluate
from tests import nist

TARGET = 8
#: The two free cycles of ENSO are interchangeable, so without a start either is first.
TWINS = {"ENSO": [("b4", "b7"), ("b5", "b8"), ("b6", "b9")]}
HEADINGS = ["start 1", "start 2", "no start", "standard errors"]
HEADINGS += ["curve_fit, start 1", "curve_fit, start 2"]


def digits(found, certified):
    return min(nist.digits([found[name] for name in certified], certified.values()), 11)


def ours(problem, start):
    """Return the digits of the parameters and of their errors; None for a refusal."""
    try:
        fit = lw.fit(problem.table, problem.equation, start=start)
    except lw.LeastwiseError:
        return None, None
    twins = [] if start else TWINS.get(problem.name, [])
    swaps = dict(twins) | {second: first for first, second in twins}
    swapped = {swaps.get(name, name): value for name, value in fit.params.items()}
    best = max(digits(params, problem.certified) for params in (fit.params, swapped))
    return best, digits(fit.stderr, problem.stderr)


def theirs(problem, start):
    model = read_equation(problem.equation, tuple(problem.table))
    columns = {name: (values, None) for name, values in problem.table.items()}

    def curve(_, *values):
        params = {name: (v, None) for name, v in zip(start, values, strict=True)}
        return evaluate(model.prediction, columns | params)[0]

    y = evaluate(model.response, columns)[0]
    try:
        with warnings.catch_warnings(action="ignore"):
            values, _ = curve_fit(curve, np.zeros(len(y)), y, list(start.values()))
    except RuntimeError:
        return None
    return digits(dict(zip(start, values, strict=True)), problem.certified)


def row(problem):
    first, second = (ours(problem, start) for start in problem.starts)
    errors = min(first[1] or 0.0, second[1] or 0.0)
    peer = [theirs(problem, start) for start in problem.starts]
    return [first[0], second[0], ours(problem, None)[0], errors, *peer]


def main(folder):
    rows = {p.name: row(p) for p in nist.nonlinear_problems(Path(folder))}
    lines = [["problem", *HEADINGS], ["---", *["---:"] * len(HEADINGS)]]
    for name, cells in rows.items():
        lines.append([name, *("error" if c is None else f"{c:.1f}" for c in cells)])
    columns = zip(*rows.values(), strict=True)
    reached = [sum((cell or 0) >= TARGET for cell in column) for column in columns]
    lines.append([f"**{TARGET} or more, of {len(rows)}**", *map(str, reached)])
    for line in lines:
        print(f"| {' | '.join(line)} |")


if __name__ == "__main__":
    main(*sys.argv[1:])
