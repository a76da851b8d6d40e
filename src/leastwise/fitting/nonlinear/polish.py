"""Takes a minimum of the sample to that of all rows, and makes sure that it is one."""

from typing import NamedTuple

import numpy as np

from leastwise.errors import LeastwiseError
from leastwise.fitting import passes
from leastwise.fitting.correction import Corrector, Local, Pass, centre_response
from leastwise.fitting.iteration import Reading, iterate
from leastwise.fitting.nonlinear import refusals
from leastwise.fitting.nonlinear.landscape import Landscape
from leastwise.fitting.rows import Numbers, Rows
from leastwise.solve.jit import Array
from leastwise.solve.solution import Solution
from leastwise.tables.numeric import DOUBLE_GRAIN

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

    def __init__(self, rows: Rows, landscape: Landscape) -> None:
        self.rows, self.landscape, self.curve = rows, landscape, landscape.curve
        self.advance = landscape.advance

    def local(self, point: Array) -> Local:
        rows, program = self.rows, self.curve.features
        names, response = self.curve.slope_names, self.curve.model.response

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
        changes = self.curve.design.params(solution.coefficients)
        return np.array([changes[name] for name in self.curve.names])

    def magnitude(self, point: Array) -> float:
        landscape = self.landscape
        slopes = landscape.jacobian(point) * point[:, None]
        return float(1 + np.sqrt(np.vecdot(slopes, slopes)).sum()) * landscape.unit


def polish(rows: Rows, landscape: Landscape, point: Array, *, huber: bool) -> Polished:
    """Return the minimum near a point, or raise why there is none."""
    curves, design, sample = (
        Curves(rows, landscape),
        landscape.curve.design,
        landscape.sample,
    )
    computed, numbers = curves.curve.computed, curves.local(point)(sample.numbers)[0]
    columns = passes.kernel_columns(rows, computed.variables, numbers, False)
    frame = centre_response(
        passes.frame_of(design, columns), sample.response, shifted=True
    )
    basis = design.basis(dict.fromkeys(rows.columns, DOUBLE_GRAIN))
    corrector = Corrector(rows, computed, basis, frame)
    failed: list[Pass] = []
    point, reading, settled = iterate(
        curves, point, corrector, sample, huber=huber, unsolved=failed.append
    )
    if reading is None:
        raise refusals.unsolvable(landscape, point, failed[0].solution)
    if not settled:
        raise refusals.unsettled(landscape, point, reading.step)
    if unsteady := _unsteady(landscape, point, reading):
        raise unsteady
    return Polished(point, reading, curves, corrector)


def _unsteady(
    landscape: Landscape, point: Array, reading: Reading
) -> LeastwiseError | None:
    """Refuse a point on a plateau, where only rounding sets the values."""
    curve, design = landscape.curve, landscape.curve.design
    factor = reading.made.solution.factor[design.slots] / design.multipliers[:, None]
    factor = factor[[design.parameters.index(name) for name in curve.names]]
    doubt = np.abs(reading.step) + np.hypot.reduce(np.abs(factor), 1) * reading.noise
    if (doubt <= 1e-10 * np.abs(point)).all():
        return None
    slopes = landscape.jacobian(point)
    sizes = np.abs(slopes).max(axis=1)
    for place in np.argsort(-doubt / np.abs(point)):
        moved = point.copy()
        moved[place] += doubt[place]
        change = np.abs(landscape.jacobian(moved) - slopes).max(axis=1)
        if not (change <= STEADY * sizes).all():
            return refusals.undetermined(landscape, point, [curve.names[place]])
    return None
