"""The error of a curve on a sample, as a function of its nonlinear parameters."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from leastwise.fitting.nonlinear.curve import Curve
from leastwise.fitting.sample import Sample
from leastwise.solve.jit import Array
from leastwise.solve.projection import Projection, leftover_squares, minimise, project

CELLS_AT_ONCE = 2**14
#: A sum of squares below this is rounding, in a response of size 1.
ROUNDING = 1e-26
FEWEST_TO_JUDGE = 40
#: Sums of squares closer than this many residual variances are equal.
SAME = 1e-4


class Minimum(NamedTuple):
    """Where a descent ended, and the sum of squares there."""

    squares: float
    point: Array
    converged: bool


class Landscape:
    """Sums of squares here are shares of that of the weighted response."""

    def __init__(self, curve: Curve, sample: Sample, trust: Any = 1.0) -> None:
        self.curve, self.sample = curve, sample
        self.basis = curve.basis.bind(sample.numbers.values)
        self.slopes = curve.slopes.bind(sample.numbers.values)
        root = trust * np.sqrt(sample.counts / sample.counts.sum())
        if sample.numbers.root is not None:
            root = root * sample.numbers.root
        #: The root mean square of the weighted response.
        self.unit = _length(root * sample.response) or 1.0
        self.root = root / self.unit
        self.target = self.root * sample.response
        self.dof = max(len(root) - len(curve.names), 1)

    def squares(self, shapes: Array) -> Array:
        """Return the least sum of squares that each of many shapes allows."""
        found = np.empty(len(shapes))
        step = max(CELLS_AT_ONCE // len(self.root), 1)
        for first in range(0, len(shapes), step):
            *terms, offset = self.basis(list(shapes[first : first + step].T[..., None]))
            found[first : first + step] = leftover_squares(
                [self.root * term for term in terms], self.target - self.root * offset
            )
        return found

    def projected(self, shape: Array) -> Projection | None:
        """Solve for the linear parameters of one shape."""
        *terms, offset = self.basis(list(shape))
        return project(self._weighted(terms), self.target - self.root * offset)

    def descend(self, shape: Array, most_trials: int) -> Minimum | None:
        """Go downhill from a shape; None if the curve is undefined there."""
        found = minimise(
            self.projected,
            lambda shape, linear: self._weighted(self.slopes([*shape, *linear])),
            shape,
            most_trials,
        )
        if found is None:
            return None
        shape, (linear, residuals, _), converged = found
        point = np.concatenate([shape, linear])
        return Minimum(float(residuals @ residuals), point, converged)

    def spread_squares(self) -> float:
        """Return the sum of squares that a constant leaves."""
        return float(leftover_squares([self.root], self.target))

    def fitted(self, point: Array) -> Array:
        """Return the weighted curve."""
        count = len(self.curve.nonlinear)
        terms = self._weighted(self.basis(list(point[:count])))
        values: Array = np.append(point[count:], 1.0) @ terms
        return values

    def jacobian(self, point: Array) -> Array:
        """Return the weighted slopes of the curve, one parameter to a row."""
        terms = self.basis(list(point[: len(self.curve.nonlinear)]))[:-1]
        return self._weighted([*self.slopes(list(point)), *terms])

    def advance(self, point: Array, step: Array) -> Array:
        """Take a step, bending the linear parameters to follow a curved valley."""
        moved, count = point + step, len(self.curve.nonlinear)
        if (np.abs(step) <= 1e-5 * np.abs(point)).all():
            return moved
        missed = self.fitted(point) + step @ self.jacobian(point) - self.fitted(moved)
        terms = self._weighted(self.basis(list(moved[:count]))[:-1])
        if (correction := project(terms, missed)) is not None:
            moved[count:] += correction.coefficients
        return moved

    def leaves_only_noise(self, minimum: Minimum) -> bool:
        """Whether the residuals scatter along the one predictor, with no shape left."""
        predictors = self.curve.model.predictors
        if len(predictors) != 1 or self.dof < FEWEST_TO_JUDGE or not minimum.converged:
            return False
        if minimum.squares < ROUNDING:
            return True
        order = np.argsort(self.sample.numbers.values[predictors[0]][0])
        left = (self.target - self.fitted(minimum.point))[order]
        return bool(
            left[1:] @ left[:-1] < minimum.squares / np.sqrt(self.dof)
            and np.square(left).max() < 16 * minimum.squares / self.dof
            and minimum.squares < self.spread_squares() / 4
        )

    def beats(self, squares: float, rival: float, margin: float) -> bool:
        """Whether `squares` is below its rival by `margin` residual variances."""
        return rival - squares > margin * squares / self.dof + ROUNDING

    def same(self, one: Minimum, other: Minimum) -> bool:
        """Whether two descents ended equally low, and so at the same minimum."""
        low, high = sorted([one.squares, other.squares])
        return not self.beats(low, high, SAME)

    def _weighted(self, columns: Sequence[Any]) -> Array:
        rows = np.empty((len(columns), len(self.root)))
        for row, column in zip(rows, columns, strict=True):
            np.multiply(column, self.root, out=row)
        return rows


def _length(values: Array) -> float:
    largest = float(np.abs(values).max())
    return largest and largest * float(np.linalg.norm(values / largest))
