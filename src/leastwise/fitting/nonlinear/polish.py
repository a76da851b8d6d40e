"""Takes a minimum of the sample to that of all rows, and makes sure that it is one."""

import numpy as np

from leastwise.errors import LeastwiseError
from leastwise.fitting.gauss_newton import (
    GaussNewton,
    Linearised,
    Step,
    centre_response,
)
from leastwise.fitting.nonlinear import refusals
from leastwise.fitting.nonlinear.objective import Objective
from leastwise.fitting.nonlinear.separable import tangent_design
from leastwise.fitting.nonlinear.tangent import with_slopes
from leastwise.inference.curve import Curve
from leastwise.inference.record import Record, iterated_record
from leastwise.models import expression as tree
from leastwise.models.calculus import derivative
from leastwise.models.expression import Variable
from leastwise.problem import passes
from leastwise.problem.arguments import Problem
from leastwise.problem.orthogonal import nearest_points
from leastwise.problem.rows import Rows
from leastwise.problem.usable_rows import Numbers
from leastwise.problem.weighting import SIGMA_X
from leastwise.solve.jit import Array
from leastwise.solve.solution import Solution

#: How much of a slope may change within the doubt that is left about the point.
STEADY = 0.01


class Curves:
    """The curves of a nonlinear model, as `GaussNewton` takes them."""

    def __init__(self, rows: Rows, objective: Objective) -> None:
        self.rows, self.objective, self.separable = rows, objective, objective.separable
        self.advance = objective.advance

    def linearised(self, point: Array) -> Linearised:
        rows, response = self.rows, self.separable.model.response

        def linearised(numbers: Numbers) -> tuple[Numbers, Array]:
            (high, low), rise = rows.compute(response, numbers), None
            if SIGMA_X in numbers.values:
                params = dict(zip(self.separable.names, point.tolist(), strict=True))
                numbers, rise = nearest_points(
                    self.separable.model, params, numbers, high
                )
            numbers, fitted = with_slopes(self.separable, numbers, point)
            residuals = high - fitted if low is None else (high - fitted) + low
            residuals = residuals if rise is None else residuals + rise
            return numbers, residuals

        return linearised

    def step(self, solution: Solution) -> Array:
        changes = self.separable.design.params(solution.coefficients)
        return np.array([changes[name] for name in self.separable.names])

    def magnitude(self, point: Array) -> float:
        objective = self.objective
        jacobian = objective.jacobian(point) * point[:, None]
        return float(1 + np.sqrt(np.vecdot(jacobian, jacobian)).sum()) * objective.unit


def polish(
    problem: Problem, objective: Objective, point: Array, *, stay: bool = False
) -> Record:
    """Return the minimum near a point, or raise why there is none.

    With `stay`, the point is known to be the minimum, and only its tangent is wanted.
    """
    rows, separable, sample = problem.rows, objective.separable, objective.sample
    curves, design = Curves(rows, objective), separable.design
    numbers, _ = curves.linearised(point)(sample.numbers)
    columns = passes.kernel_columns(rows, separable.computed.variables, numbers, False)
    scaling = passes.scaling_of(design, columns)
    scaling = centre_response(scaling, sample.response, shifted=True)
    solver = GaussNewton(
        problem, curves, separable.computed, separable.tangent_basis, scaling
    )
    point, last, settled = solver.iterate(point, sample.rows, stay=stay)
    if last is None:
        assert solver.unsolved
        raise refusals.unsolvable(objective, point, solver.unsolved.solution)
    if stay:
        last = last._replace(step=0 * point)
    elif not settled:
        raise refusals.unsettled(objective, point, last.step)
    elif unsteady := _unsteady(objective, point, last):
        raise unsteady
    made, scale, notes = solver.conclude(point, last)
    at, ended = (
        dict(zip(separable.names, p.tolist(), strict=True))
        for p in (point, point + last.step)
    )
    model, tangent = problem.model, made.of_response()
    design, params = (
        tangent_design(separable, at),
        {name: ended[name] for name in model.parameters},
    )
    curve = Curve(model, params, design, tangent.sums.scaling)
    record = iterated_record(problem, curve, design, tangent, made.norms, scale, notes)
    return _with_effective_sigma(record) if problem.has_sigma_x else record


def _unsteady(objective: Objective, point: Array, last: Step) -> LeastwiseError | None:
    """Refuse a point on a plateau, where only rounding sets the values."""
    separable, design = objective.separable, objective.separable.design
    factor = design.by_parameter(last.made.solution.factor)
    factor = factor[[design.parameters.index(name) for name in separable.names]]
    doubt = np.abs(last.step) + np.hypot.reduce(np.abs(factor), 1) * last.noise
    if (doubt <= 1e-10 * np.abs(point)).all():
        return None
    jacobian = objective.jacobian(point)
    sizes = np.abs(jacobian).max(axis=1)
    for place in np.argsort(-doubt / np.abs(point)):
        moved = point.copy()
        moved[place] += doubt[place]
        change = np.abs(objective.jacobian(moved) - jacobian).max(axis=1)
        if not (change <= STEADY * sizes).all():
            return refusals.undetermined(objective, point, [separable.names[place]])
    return None


def _with_effective_sigma(record: Record) -> Record:
    """Weight the rows as measured by their sigma along y, from both errors."""
    problem, curve, then = record.problem, record.curve, record.sums
    (name,), rows = tree.names(Variable, curve.expression), problem.rows
    assert rows.weighting
    gradient = derivative(curve.expression, Variable(name))
    rows = rows._replace(weighting=rows.weighting._replace(gradient=gradient))
    record.problem = problem._replace(rows=rows)
    record.sums = passes.sum_rows(rows, curve.features, then.basis, then.scaling, True)
    record.variation = record.variation._replace(total_weight=record.sums.total_weight)
    return record
