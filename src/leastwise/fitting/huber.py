"""Fits a linear model under Huber's loss, by iteratively reweighted least squares."""

import numpy as np

from leastwise.errors import LeastwiseError
from leastwise.fitting.gauss_newton import GaussNewton, Linearised, centre_response
from leastwise.fitting.linear import solve_exactly
from leastwise.inference.curve import LinearCurve
from leastwise.inference.record import iterated_record, linear_curve
from leastwise.inference.result import Fit
from leastwise.problem.arguments import Problem
from leastwise.problem.design import Design, design_of
from leastwise.problem.sample import Sampling
from leastwise.problem.usable_rows import Numbers
from leastwise.solve.features import SCALE
from leastwise.solve.jit import Array
from leastwise.solve.solution import Solution

SAMPLE_ROWS = 2**13


def fit_huber(problem: Problem) -> Fit:
    """Return the Huber fit of a model that is linear in its parameters."""
    rows, design = problem.rows, design_of(problem.model)
    ordinary = solve_exactly(problem, design)
    problem.loss.check_rows(ordinary.sums.n_obs, len(design.parameters))

    def response(numbers: Numbers) -> list[Array]:
        return [rows.compute(design.variables[-1], numbers)[0]]

    sample = rows.sample(Sampling(SAMPLE_ROWS, response))
    (sampled,), own = response(sample.numbers), ordinary.sums.scaling
    scaling = centre_response(own, sampled, shifted=design.has_intercept)
    planes = Planes(problem, design, scaling, sampled, sample.numbers.root_weight)
    solver = GaussNewton(problem, planes, design, ordinary.sums.basis, scaling)
    point, last, settled = solver.iterate(planes.step(ordinary), sample)
    if not (settled and last):
        raise LeastwiseError(
            "The fit with loss='huber' did not converge. Look for a term that only "
            "outlying rows determine and remove it, or fit by least squares."
        )
    plain, scale, notes = solver.conclude(point + last.step, last)
    curve = linear_curve(problem, design, last.made.of_response(), ordinary.sums)
    record = iterated_record(
        problem, curve, design, ordinary, plain.norms, scale, notes
    )
    return Fit(curve.params, record)


class Planes:
    """The curves of a linear design. A point holds a multiple of each feature."""

    def __init__(
        self,
        problem: Problem,
        design: Design,
        scaling: Array,
        responses: Array,
        root_weights: Array | None,
    ) -> None:
        self.problem, self.design, self.scaling = problem, design, scaling
        sizes = np.abs(responses[responses != 0])
        #: A scale for rounding that remains when the curve itself goes to zero.
        self.least = float(sizes.min()) if len(sizes) else 0.0
        self.usual_root = (
            1.0 if root_weights is None else float(np.median(root_weights))
        )

    def linearised(self, point: Array) -> Linearised:
        coefficients = np.outer([self.scaling[SCALE, -1], 0.0], point)
        model, rows = self.problem.model, self.problem.rows
        curve = LinearCurve(model, {}, self.design, self.scaling, coefficients)
        return lambda numbers: (numbers, curve.residuals(rows, numbers))

    def step(self, solution: Solution) -> Array:
        scale = solution.sums.scaling[SCALE, -1]
        return np.asarray(solution.scaled_coefficients.sum(axis=0) / scale)

    def advance(self, point: Array, step: Array) -> Array:
        return point + step

    def magnitude(self, point: Array) -> float:
        return max(float(np.abs(point).sum()), self.least) * self.usual_root
