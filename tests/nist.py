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


NONLINEAR = """Misra1a Chwirut2 Chwirut1 Lanczos3 Gauss1 Gauss2 DanWood Misra1b Kirby2
Hahn1 Nelson MGH17 Lanczos1 Lanczos2 Gauss3 Misra1c Misra1d Roszman1 ENSO MGH09 Thurber
BoxBOD Rat42 MGH10 Eckerle4 Rat43 Bennett5""".split()  # noqa: SIM905


@dataclass
class Nonlinear(Linear):
    starts: list


def nonlinear_problem(folder, name):
    """The equation is NIST's own text, with round brackets and no error term."""
    text = (folder / "nist" / "nonlinear" / f"{name}.dat").read_text()
    lines = text.splitlines()
    rows = [line.split() for line in lines if re.match(r"\s+b\d+\s+=", line)]
    stated = re.search(r"^\s+((?:y|log\[y\])\s+=[^=]*?)\+\s+e\s*$", text, re.M)[1]
    columns = np.loadtxt(lines[FIRST_DATA_LINE - 1 :], unpack=True)
    *starts, certified, stderr = (
        {row[0]: float(row[place]) for row in rows} for place in range(2, 6)
    )
    return Nonlinear(
        name,
        dict(zip(lines[FIRST_DATA_LINE - 2].split()[1:], columns, strict=True)),
        " ".join(stated.replace("[", "(").replace("]", ")").split()),
        certified,
        stderr,
        starts,
    )


def nonlinear_problems(folder):
    return [nonlinear_problem(folder, name) for name in NONLINEAR]
