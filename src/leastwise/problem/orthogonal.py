"""Orthogonal distance regression: moves each row to its nearest point on the curve.

Distance is in units of the row's two standard deviations. At that point, the residual
from the curve's tangent, over its effective sigma, is the distance itself. So a
Gauss-Newton step on the moved rows is ODRPACK's (Boggs, Byrd and Schnabel, 1987).
"""

from collections.abc import Mapping
from typing import Any

import numpy as np

from leastwise.models import expression as tree
from leastwise.models.calculus import derivative
from leastwise.models.evaluate import evaluate
from leastwise.models.expression import Variable
from leastwise.models.model import Model
from leastwise.problem.misfit import Misfit
from leastwise.problem.usable_rows import Numbers
from leastwise.problem.weighting import SIGMA_X
from leastwise.solve.jit import Array

MOST_STEPS = 60


def nearest_points(
    model: Model, params: Mapping[str, float], numbers: Numbers, response: Array
) -> tuple[Numbers, Array]:
    """Return the moved and reweighted rows, and how far each tangent rises to them."""
    (name,), curve = tree.names(Variable, model.prediction), model.prediction
    parts = [
        tree.with_params(e, params) for e in (curve, derivative(curve, Variable(name)))
    ]
    x, across = numbers.values[name][0], numbers.values[SIGMA_X][0]
    assert numbers.root_weight is not None
    roots = numbers.root_weight

    def at(moves: Array) -> tuple[Array, Array, Array]:
        """Return the residual, the slope and the squared distance, all in sigmas."""
        values = {**numbers.values, name: (x + moves * across, None)}
        fitted, slope = (evaluate(part, values)[0] for part in parts)
        errors = (response - fitted) * roots
        rates = np.where(across > 0, slope * across * roots, 0.0)
        return errors, rates, errors**2 + moves**2

    moves, reach = np.zeros(len(x)), np.ones(len(x))
    errors, rates, distances = at(moves)
    for _ in range(MOST_STEPS):
        step = np.nan_to_num(reach * (rates * errors - moves) / (1 + rates**2))
        if np.abs(step).max(initial=0.0) < 1e-13:
            break
        trial = at(moves + step)
        # Past the foot of the normal, the next step would point back as far.
        is_past = (trial[1] * trial[0] - moves - step) / (rates * errors - moves) < -0.5
        is_nearer = (trial[2] <= distances * (1 + 1e-12) + 1e-24) & ~is_past
        moves, reach = moves + step * is_nearer, np.where(is_nearer, reach, reach / 2)
        errors, rates, distances = np.where(
            is_nearer, trial, (errors, rates, distances)
        )
    values = {**numbers.values, name: (x + moves * across, None)}
    moved = numbers._replace(values=values, root_weight=roots / np.hypot(1, rates))
    return moved, rates * moves / roots


class OrthogonalMisfit(Misfit):
    """Residuals that are each row's distance from the curve, with a sign."""

    def __init__(self, model: Model, numbers: Numbers, response: Array) -> None:
        super().__init__(model, numbers, response)
        self.model, self._latest = model, dict[bytes, Misfit]()

    def residuals(self, point: Array) -> Array:
        return self._moved(point).residuals(point)

    def jacobian(self, point: Array, *, sparse: bool = False) -> Any:
        return self._moved(point).jacobian(point, sparse=sparse)

    def _moved(self, point: Array) -> Misfit:
        if (key := point.tobytes()) not in self._latest:
            params = dict(zip(self.model.parameters, point.tolist(), strict=True))
            moved, rise = nearest_points(
                self.model, params, self.numbers, self.response
            )
            self._latest = {key: Misfit(self.model, moved, self.response + rise)}
        return self._latest[key]
