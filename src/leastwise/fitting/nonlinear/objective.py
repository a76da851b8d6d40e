"""The error of a curve on a sample, as a function of its nonlinear parameters."""

import operator
from bisect import insort
from collections.abc import Sequence
from functools import cached_property, reduce
from typing import Any, NamedTuple

import numpy as np

from leastwise.fitting.nonlinear.observed import Observed
from leastwise.fitting.nonlinear.separable import Separable, has_waves, is_one_wave
from leastwise.models import expression as tree
from leastwise.models.expression import Parameter
from leastwise.solve.jit import Array
from leastwise.solve.many_curves import Report
from leastwise.solve.varpro import (
    Projection,
    leftover_squares,
    minimise,
    project,
    project_within,
)

CELLS_AT_ONCE = 2**14
#: So many of the best guesses are ranked exactly, where linear parameters have bounds.
CONTENDERS = 48
#: A sum of squares below this is rounding, in a response of size 1.
ROUNDING = 1e-26
#: The best place for a peak in pure noise seldom gives it this many standard errors.
FAINT = 4.0
#: Sums of squares closer than this many residual variances are equal.
SAME = 1e-4


class Scrutiny(NamedTuple):
    """How closely residuals are looked at, before they are taken for noise."""

    #: The standard errors by which neighbours may be correlated.
    drift: float
    #: With fewer degrees of freedom, they cannot show that a lower minimum exists.
    fewest: int


#: For a minimum that nothing else speaks for, and for one that something does.
STRICTLY, LOOSELY = Scrutiny(1.0, 40), Scrutiny(2.5, 20)


def is_noise(
    separable: Separable,
    point: Any,
    variances: Any,
    report: Report,
    dof: Any,
    scrutiny: Scrutiny,
) -> Any:
    """Whether residuals, in the order of the one predictor, have no shape left.

    The `variances` are of the parameters, for errors of size 1. Each number may be an
    array, with an entry for each group.
    """
    variance, root = report.squares / dof, dof**0.5
    found = (
        (report.drift < scrutiny.drift * root * variance)
        & (report.largest < (16 + 0.06 * root) * variance)
        & (report.squares < report.total / 4)
        & (dof >= scrutiny.fewest)
        & (len(separable.predictors) == 1)
    )
    # A shape worth a few times that root, in variances, could hide from those tests,
    # and a quick wave of any size. A peak or a wave that explains no more may be
    # sitting on noise, while the real one is missed.
    hidden = (dof if has_waves(separable) else 8 * root) * variance
    shown = [point[k] * point[k] > hidden * variances[k] for k in separable.heights]
    # The sine and the cosine of one angle are one wave, which either may show.
    join = operator.or_ if is_one_wave(separable) else operator.and_
    return found & reduce(join, shown) if shown else found


class Minimum(NamedTuple):
    """Where a descent ended, and the sum of squares there."""

    squares: float
    point: Array
    converged: bool


class Objective:
    """Sums of squares here are shares of that of the weighted response."""

    def __init__(self, separable: Separable, sample: Observed, irls: Any = 1.0) -> None:
        self.separable, self.sample = separable, sample
        self.basis = separable.basis.bind(sample.numbers.values)
        self.derivatives = separable.derivatives.bind(sample.numbers.values)
        root_weight = irls * np.sqrt(sample.rows.counts / sample.rows.counts.sum())
        if sample.numbers.root_weight is not None:
            root_weight = root_weight * sample.numbers.root_weight
        #: The root mean square of the weighted response.
        self.unit = _length(root_weight * sample.response) or 1.0
        self.root_weight = root_weight / self.unit
        self.target = self.root_weight * sample.response
        self.dof = max(len(root_weight) - len(separable.names), 1)

    def squares(self, thetas: Array) -> Array:
        """Return the least sum of squares that each of many thetas allows.

        Bounds can only raise it, so they are ignored for thetas that are poor anyway.
        """
        found = np.empty(len(thetas))
        step = max(CELLS_AT_ONCE // len(self.root_weight), 1)
        for first in range(0, len(thetas), step):
            *terms, offset = self.basis(list(thetas[first : first + step].T[..., None]))
            found[first : first + step] = leftover_squares(
                [self.root_weight * term for term in terms],
                self.target - self.root_weight * offset,
            )
        if self.separable.linear_limits is not None:
            raised: list[float] = []
            for place in np.argsort(found):
                if len(raised) >= CONTENDERS and found[place] > raised[CONTENDERS - 1]:
                    break
                each = self.projected(thetas[place])
                found[place] = each.residuals @ each.residuals if each else np.inf
                insort(raised, found[place])
        return found

    def projected(self, theta: Array) -> Projection | None:
        """Solve for the linear parameters of one theta."""
        own, linear = self.separable.theta_limits, self.separable.linear_limits
        if own is not None and (np.clip(theta, *own) != theta).any():
            return None
        *terms, offset = self.basis(list(theta))
        problem = self._weighted(terms), self.target - self.root_weight * offset
        return project(*problem) if linear is None else project_within(*problem, linear)

    def descend(
        self, theta: Array, most_trials: int, held: Sequence[int] = ()
    ) -> Minimum | None:
        """Go downhill from a theta, but for its `held` places; None if undefined."""
        free = np.delete(np.arange(len(theta)), held) if held else slice(None)
        if (limits := self.separable.theta_limits) is not None:
            theta, limits = np.clip(theta, *limits), limits[:, free]

        def whole(part: Array) -> Array:
            if not held:
                return part
            full = theta.copy()
            full[free] = part
            return full

        def derivatives(part: Array, linear: Array) -> Array:
            return self._weighted(self.derivatives([*whole(part), *linear]))[free]

        found = minimise(
            lambda part: self.projected(whole(part)),
            derivatives,
            theta[free],
            most_trials,
            limits,
        )
        if found is None:
            return None
        part, (linear, residuals, _), converged = found
        point = np.concatenate([whole(part), linear])
        return Minimum(float(residuals @ residuals), point, converged)

    def unexplained(self, point: Array, without: frozenset[str]) -> Array:
        """Return the response less the terms that have none of these parameters."""
        *terms, offset = self.basis(list(point[: len(self.separable.nonlinear)]))
        uses = [
            without & set(tree.names(Parameter, term)) for term in self.separable.terms
        ]
        others = self._weighted(
            [t for t, used in zip(terms, uses, strict=False) if not used]
        )
        found = project(
            others, self.target - (0 if uses[-1] else self.root_weight * offset)
        )
        return (
            self.sample.response
            if found is None
            else found.residuals / self.root_weight
        )

    @cached_property
    def spread_squares(self) -> float:
        """The sum of squares that a constant leaves."""
        return float(leftover_squares([self.root_weight], self.target))

    def fitted(self, point: Array) -> Array:
        """Return the weighted curve."""
        count = len(self.separable.nonlinear)
        terms = self._weighted(self.basis(list(point[:count])))
        values: Array = np.append(point[count:], 1.0) @ terms
        return values

    def jacobian(self, point: Array) -> Array:
        """Return the weighted slopes of the curve, one parameter to a row."""
        terms = self.basis(list(point[: len(self.separable.nonlinear)]))[:-1]
        return self._weighted([*self.derivatives(list(point)), *terms])

    def advance(self, point: Array, step: Array) -> Array:
        """Take a step, bending the linear parameters to follow a curved valley."""
        moved, count = point + step, len(self.separable.nonlinear)
        if (np.abs(step) <= 1e-5 * np.abs(point)).all():
            return moved
        missed = self.fitted(point) + step @ self.jacobian(point) - self.fitted(moved)
        terms = self._weighted(self.basis(list(moved[:count]))[:-1])
        if (correction := project(terms, missed)) is not None:
            moved[count:] += correction.coefficients
        return moved

    def leaves_only_noise(self, minimum: Minimum) -> bool:
        """Whether the residuals scatter along the one predictor, with no shape left."""
        separable, point = self.separable, minimum.point
        if len(separable.predictors) != 1 or not minimum.converged:
            return False
        if minimum.squares < ROUNDING:
            return self.dof >= STRICTLY.fewest
        order = np.argsort(self.sample.numbers.values[separable.predictors[0]][0])
        left = (self.target - self.fitted(point))[order]
        drift, largest = left[1:] @ left[:-1], np.square(left).max()
        report = Report(minimum.squares, 1.0, self.spread_squares, 1.0, drift, largest)
        variances = self._height_variances(point)
        return bool(is_noise(separable, point, variances, report, self.dof, STRICTLY))

    def faint(self, minimum: Minimum) -> list[str]:
        """Return the heights that noise alone would reach somewhere along the rows."""
        variances = self._height_variances(minimum.point) * minimum.squares / self.dof
        return [
            self.separable.names[place]
            for place in self.separable.heights
            if not minimum.point[place] ** 2 > FAINT**2 * variances[place]
        ]

    def _height_variances(self, point: Array) -> Array:
        """Return variances for errors of size 1, in the places of the heights."""
        variances = np.zeros(len(point))
        slopes = self.jacobian(point) if self.separable.heights else variances
        for place in self.separable.heights:
            own = project(np.delete(slopes, place, 0), slopes[place])
            variances[place] = 1 / (own.residuals @ own.residuals) if own else np.inf
        return variances

    def beats(self, squares: float, rival: float, margin: float) -> bool:
        """Whether `squares` is below its rival by `margin` residual variances."""
        rounding = ROUNDING + 1e-15 * squares**0.5
        return bool(rival - squares > margin * squares / self.dof + rounding)

    def same(self, one: Minimum, other: Minimum) -> bool:
        """Whether two descents ended equally low, and so at the same minimum."""
        low, high = sorted([one.squares, other.squares])
        return not self.beats(low, high, SAME)

    def _weighted(self, columns: Sequence[Any]) -> Array:
        rows = np.empty((len(columns), len(self.root_weight)))
        for row, column in zip(rows, columns, strict=True):
            np.multiply(column, self.root_weight, out=row)
        return rows


def _length(values: Array) -> float:
    largest = float(np.abs(values).max())
    return largest and largest * float(np.linalg.norm(values / largest))
