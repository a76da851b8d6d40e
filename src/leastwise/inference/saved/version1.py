"""Reads format version 1, which holds the solver's own arrays."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from leastwise.inference.curve import Curve
from leastwise.inference.record import (
    LinearRecord,
    Record,
    iterated_record,
    linear_curve,
)
from leastwise.inference.saved import values
from leastwise.inference.saved.values import array, decode_tree, number, texts, triangle
from leastwise.models.model import Levels, Model
from leastwise.problem.design import Design
from leastwise.solve.features import HIGH
from leastwise.solve.ldl import RAW
from leastwise.solve.precision import SOLVED
from leastwise.solve.solution import Solution
from leastwise.solve.sums import Basis, Sums
from leastwise.storage import typed
from leastwise.tables.cells.numbers import PLAIN

SECTIONS = ("params", "model", "data", "remarks", "design", "solution", "adjustment")


def read_version1(document: Mapping[str, Any]) -> tuple[dict[str, float], Record]:
    """Return the parameters and the record."""
    model, adjusted = _model(document["model"]), document["adjustment"]
    loss = "squares" if adjusted is None else adjusted["loss"]
    problem = values.decode_problem(document["data"], model, loss)
    params = values.decode_params(document["params"], model)
    design = _design(document["design"], model)
    solution = _solution(document["solution"], design)
    if (adjusted is None) != problem.is_quadratic:
        raise ValueError("its model and its solution do not belong together")
    if adjusted is None:
        return params, LinearRecord(problem, design, solution)
    curve = Curve(model, params, design, solution.sums.scaling)
    if adjusted["curve"] is not None:
        reweighted = _solution(adjusted["curve"], design)
        curve = linear_curve(problem, design, reweighted, solution.sums)
    residual, total = (
        abs(number(adjusted[f"{k}_norm"])) for k in ("residual", "total")
    )
    scale = None if adjusted["scale"] is None else abs(number(adjusted["scale"]))
    notes = texts(adjusted["notes"])
    return params, iterated_record(
        problem, curve, design, solution, (residual, total), scale, notes
    )


def _model(saved: Mapping[str, Any]) -> Model:
    each = {name: texts(labels) for name, labels in saved["levels"].items()}
    # This version took any labels that look like numbers as numbers.
    levels = {n: Levels(each[n], all(map(PLAIN.fullmatch, each[n]))) for n in each}
    sides = (decode_tree(saved[side], levels) for side in ("response", "prediction"))
    return Model(typed(saved["text"], str), next(sides), next(sides), levels)


def _design(saved: Mapping[str, Any], model: Model) -> Design:
    features, names = (
        values.decode_features(saved, model, {}),
        texts(saved["parameters"]),
    )
    slots = [typed(slot, int) for slot in saved["slots"]]
    if not (
        sorted(names) == sorted(model.parameters)
        and len(saved["terms"]) == len(slots) == len(names)
        and sorted(slots) == list(range(not features.has_intercept, features.size - 1))
        and all(saved["multipliers"])
    ):
        raise ValueError("its parameters and terms do not pair up")
    order = [names.index(name) for name in model.parameters]
    return Design(
        features.variables,
        features.degrees,
        features.has_intercept,
        features.offset,
        model.parameters,
        tuple(decode_tree(saved["terms"][place], model.levels) for place in order),
        np.array(slots, np.int64)[order],
        array(saved["multipliers"], len(names))[order],
    )


def _solution(saved: Mapping[str, Any], design: Design) -> Solution:
    size, count = design.size, len(design.degrees)
    gram, work = np.zeros((2, size, size)), np.zeros((4, size, size))
    gram[0], gram[1] = (triangle(plane, size) for plane in saved["gram"])
    work[0], work[1] = (triangle(p, size, upper=False) for p in saved["elimination"])
    work[HIGH, :-1, -1] = array(saved["projections"], size - 1)
    work[RAW] = triangle(saved["unshifted"], size)
    roundings = array(saved["grains"], count)
    basis = Basis(
        design.degrees, design.has_intercept, roundings, design.spans_constant
    )
    counts = saved["n_obs"], saved["n_dropped"], number(saved["log_weight"])
    sums = Sums(basis, array(saved["frame"], 2, count + 1), gram, *counts)
    values.check_sums(sums, len(design.parameters))
    coefficients = np.append(array(saved["coefficients"], size - 1), 0.0)
    solution = Solution(sums, SOLVED, work, coefficients)
    if not (
        (solution.pivots[basis.first : -1] > 0).all()
        and work[RAW].diagonal().all()
        and solution.rss >= 0
        and solution.explained()[0] != math.inf
    ):
        raise ValueError("its solution is not that of any data")
    return solution
