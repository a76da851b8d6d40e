"""Fits a linear model under Huber's loss, by reweighted least squares."""

import numpy as np

from leastwise.errors import LeastwiseError
from leastwise.fitting.exact import solve_exactly
from leastwise.fitting.gauss_newton import Corrector, Local, centre_response
from leastwise.fitting.iteration import iterate
from leastwise.inference.record import Adjustment
from leastwise.inference.result import Fit
from leastwise.problem import passes
from leastwise.problem.arguments import Problem
from leastwise.problem.design import Design, design_of
from leastwise.problem.loss import check_enough_rows
from leastwise.problem.rows import Numbers, Rows
from leastwise.problem.sample import Sample, gather
from leastwise.solve.double_double import two_sum
from leastwise.solve.features import HIGH, LOW, SCALE, SHIFT
from leastwise.solve.jit import Array
from leastwise.solve.solution import Solution

SAMPLE_ROWS = 2**13


class Planes:
    """The curves of a linear design. A point holds a multiple of each feature."""

    def __init__(
        self, rows: Rows, design: Design, scaling: Array, sample: Sample
    ) -> None:
        self.rows, self.design, self.scaling, self.sample = (
            rows,
            design,
            scaling,
            sample,
        )
        sizes = np.abs(sample.response[sample.response != 0])
        #: A scale for rounding that remains when the curve itself goes to zero.
        self.least = float(sizes.min()) if len(sizes) else 0.0

    def local(self, point: Array) -> Local:
        rows, design, scaling = self.rows, self.design, self.scaling
        amounts = np.zeros((2, design.size))
        amounts[HIGH] = *(-point * scaling[SCALE, -1]), 1.0
        amounts[:, 0] = two_sum(amounts[HIGH, 0], scaling[SHIFT, -1])

        def local(numbers: Numbers) -> tuple[Numbers, Array]:
            residuals = np.empty(numbers.length)
            passes.combine(rows, design, scaling, amounts, numbers, residuals)
            return numbers, np.divide(residuals, scaling[SCALE, -1], out=residuals)

        return local

    def step(self, solution: Solution) -> Array:
        amounts = solution.prediction_amounts
        step: Array = (amounts[HIGH] + amounts[LOW]) / solution.scaling[SCALE, -1]
        return step

    def advance(self, point: Array, step: Array) -> Array:
        return point + step

    def magnitude(self, point: Array) -> float:
        root_weight = self.sample.numbers.root_weight
        size = max(float(np.abs(point).sum()), self.least)
        return size if root_weight is None else size * float(np.median(root_weight))


def fit_huber(problem: Problem) -> Fit:
    """Return the Huber fit of a model that is linear in its parameters."""
    rows, design = problem.rows, design_of(problem.model)
    ordinary = solve_exactly(rows, design)
    check_enough_rows(ordinary.moments.n_obs, len(design.parameters))
    sample = gather(rows, design.variables[-1], SAMPLE_ROWS, tails=False)
    assert sample is not None
    scaling = centre_response(
        ordinary.scaling, sample.response, shifted=design.has_intercept
    )
    planes = Planes(rows, design, scaling, sample)
    corrector = Corrector(rows, design, ordinary.basis, scaling)
    point, last, settled = iterate(
        planes, planes.step(ordinary), corrector, sample, huber=True
    )
    if not (settled and last and last.clipping):
        raise LeastwiseError(
            "The fit with loss='huber' did not converge. Look for a term that only "
            "outlying rows determine and remove it, or fit by least squares."
        )
    local = planes.local(point + last.step)
    scale, note = last.clipping.error_scale(
        rows, lambda numbers: local(numbers)[1], len(design.parameters)
    )
    plain, curve = corrector(local), last.made.ordinary()
    norms = plain.in_units(plain.norm), plain.in_units(plain.total_norm)
    adjustment = Adjustment(*norms, "huber", scale, curve, (note,))
    return Fit(design.params(curve.coefficients), problem, design, ordinary, adjustment)
