"""Reads NIST's Statistical Reference Datasets for regression."""

import math
import re
from dataclasses import dataclass

import numpy as np

FIRST_DATA_LINE = 61
LINEAR = ["Norris", "Pontius", "NoInt1", "NoInt2", "Filip", "Longley"]
LINEAR += [f"Wampler{number}" for number in range(1, 6)]


@dataclass
class Linear:
    name: str
    table: dict
    equation: str
    certified: dict
    stderr: dict


def linear_problem(folder, name):
    """`folder` holds the public data; parameters keep NIST's names B0, B1, ..."""
    lines = (folder / "nist" / "linear" / f"{name}.dat").read_text().splitlines()
    rows = [line.split() for line in lines if re.match(r"\s+B\d+\s+-?\d", line)]
    y, *xs = np.loadtxt(lines[FIRST_DATA_LINE - 1 :], unpack=True)
    if len(xs) == 1:
        table, term = {"x": xs[0], "y": y}, "B{0}*x^{0}"
    else:
        table = {f"x{k}": x for k, x in enumerate(xs, 1)} | {"y": y}
        term = "B{0}*x{0}"
    terms = [p if p == "B0" else term.format(p[1:]) for p, *_ in rows]
    return Linear(
        name,
        table,
        "y = " + " + ".join(terms),
        {p: float(value) for p, value, _ in rows},
        {p: float(error) for p, _, error in rows},
    )


def linear_problems(folder):
    return [linear_problem(folder, name) for name in LINEAR]


def digits(found, certified):
    """The fewest correct digits among the values, by NIST's log relative error."""
    pairs = zip(found, certified, strict=True)
    errors = [abs(f - c) / abs(c) if c else abs(f) for f, c in pairs]
    if not all(map(math.isfinite, errors)):
        return 0.0
    return max(0.0, -math.log10(max(*errors, 1e-15)))
