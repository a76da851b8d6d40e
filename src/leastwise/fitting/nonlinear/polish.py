"""Takes a minimum of the sample to that of all rows, and makes sure that it is one."""

from typing import NamedTuple

import numpy as np

from leastwise.errors import LeastwiseError
from leastwise.fitting.gauss_newton import Corrector, Local, Pass, centre_response
from leastwise.fitting.iteration import Reading, iterate
from leastwise.fitting.nonlinear import refusals
from leastwise.fitting.nonlinear.objective import Objective
from leastwise.problem import passes
from leastwise.problem.rows import Numbers, Rows
from leastwise.solve.jit import Array
from leastwise.solve.solution import Solution
from leastwise.tables.numeric import DOUBLE_ROUNDING

#: How much of a slope may change within the doubt that is left about the point.
STEADY = 0.01


class Polished(NamedTuple):
    """A minimum on all rows: `reading` was made at `point`, and holds the last step."""

    point: Array
    reading: Reading
    curves: "Curves"
    corrector: Corrector


class Curves:
    """The curves of a nonlinear model, as `iterate` takes them."""

    def __init__(self, rows: Rows, objective: Objective) -> None:
        self.rows, self.objective, self.separable = rows, objective, objective.separable
        self.advance = objective.advance

    def local(self, point: Array) -> Local:
        rows, program = self.rows, self.separable.features
        names, response = self.separable.jacobian_names, self.separable.model.response

        def local(numbers: Numbers) -> tuple[Numbers, Array]:
            *slopes, fitted = program.bind(numbers.values)(list(point))
            high, low = rows.compute(response, numbers)
            values = dict(numbers.values)
            for name, slope in zip(names, slopes, strict=True):
                values[name] = (
                    slope if np.ndim(slope) else np.full(len(high), slope),
                    None,
                )
            residuals = high - fitted if low is None else (high - fitted) + low
            return numbers._replace(values=values), residuals

        return local

    def step(self, solution: Solution) -> Array:
        changes = self.separable.design.params(solution.coefficients)
        return np.array([changes[name] for name in self.separable.names])

    def magnitude(self, point: Array) -> float:
        objective = self.objective
        slopes = objective.jacobian(point) * point[:, None]
        return float(1 + np.sqrt(np.vecdot(slopes, slopes)).sum()) * objective.unit


def polish(rows: Rows, objective: Objective, point: Array, *, huber: bool) -> Polished:
    """Return the minimum near a point, or raise why there is none."""
    curves, design, sample = (
        Curves(rows, objective),
        objective.separable.design,
        objective.sample,
    )
    computed, numbers = (
        curves.separable.computed,
        curves.local(point)(sample.numbers)[0],
    )
    columns = passes.kernel_columns(rows, computed.variables, numbers, False)
    scaling = centre_response(
        passes.scaling_of(design, columns), sample.response, shifted=True
    )
    basis = design.basis(dict.fromkeys(rows.columns, DOUBLE_ROUNDING))
    corrector = Corrector(rows, computed, basis, scaling)
    failed: list[Pass] = []
    point, reading, settled = iterate(
        curves, point, corrector, sample, huber=huber, unsolved=failed.append
    )
    if reading is None:
        raise refusals.unsolvable(objective, point, failed[0].solution)
    if not settled:
        raise refusals.unsettled(objective, point, reading.step)
    if unsteady := _unsteady(objective, point, reading):
        raise unsteady
    return Polished(point, reading, curves, corrector)


def _unsteady(
    objective: Objective, point: Array, reading: Reading
) -> LeastwiseError | None:
    """Refuse a point on a plateau, where only rounding sets the values."""
    separable, design = objective.separable, objective.separable.design
    factor = reading.made.solution.factor[design.slots] / design.multipliers[:, None]
    factor = factor[[design.parameters.index(name) for name in separable.names]]
    doubt = np.abs(reading.step) + np.hypot.reduce(np.abs(factor), 1) * reading.noise
    if (doubt <= 1e-10 * np.abs(point)).all():
        return None
    slopes = objective.jacobian(point)
    sizes = np.abs(slopes).max(axis=1)
    for place in np.argsort(-doubt / np.abs(point)):
        moved = point.copy()
        moved[place] += doubt[place]
        change = np.abs(objective.jacobian(moved) - slopes).max(axis=1)
        if not (change <= STEADY * sizes).all():
            return refusals.undetermined(objective, point, [separable.names[place]])
    return None
