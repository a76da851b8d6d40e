"""Corrects a curve, pass by pass over all rows, until it minimises its loss.

Each pass regresses the residuals on the curve's Jacobian, which is a Gauss-Newton step.
Under a robust loss it also reweights the rows, as in iteratively reweighted least
squares (IRLS).
"""

import math
from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple, Protocol

import numpy as np

from leastwise.fitting.robust_scale import error_scale, robust_scale
from leastwise.models.expression import Variable
from leastwise.problem import passes
from leastwise.problem.arguments import Problem
from leastwise.problem.design import Features
from leastwise.problem.indicators import blocked
from leastwise.problem.sample import Sample
from leastwise.problem.usable_rows import Numbers
from leastwise.solve.anderson import find_fixed_point
from leastwise.solve.features import SCALE, SHIFT, scale_for
from leastwise.solve.jit import Array
from leastwise.solve.precision import SOLVED, STEP_INFLATION
from leastwise.solve.solution import Solution, solve
from leastwise.solve.sums import Basis, Sums, binary_exponents

#: Returns the rows with whatever else the features need, and their residuals.
Linearised = Callable[[Numbers], tuple[Numbers, Array]]
#: A name that no column of a model can have.
RESIDUALS = "`residuals"
EPSILON = 2.0**-52
MOST_PASSES, MOST_ROBUST_PASSES = 40, 300


class Family(Protocol):
    """A set of curves, each given by a point."""

    def linearised(self, point: Array) -> Linearised:
        """Return the Jacobian and the residuals of one curve."""

    def step(self, solution: Solution) -> Array:
        """Read a change of point from a regression of residuals on the Jacobian."""

    def advance(self, point: Array, step: Array) -> Array:
        """Return the point that a step leads to."""

    def magnitude(self, point: Array) -> float:
        """Return the typical size of the weighted numbers that cancel in a residual."""


class Pass(NamedTuple):
    """The sums of the Jacobian, the response and the residuals, in that order."""

    sums: Sums
    #: The regression of the residuals.
    solution: Solution

    @property
    def unit(self) -> float:
        """What a scaled, weighted residual of 1 is in the data's units."""
        exponents = binary_exponents(self.sums.scaling[SCALE])
        return float(np.ldexp(1.0, -exponents[0] - exponents[-1]))

    @property
    def norm(self) -> float:
        """The length of the scaled, weighted residuals."""
        return math.sqrt(self.sums.gram[:, -1, -1].sum())

    @property
    def norms(self) -> tuple[float, float]:
        """In the data's units, that length and the response's about its mean."""
        gram = self.sums.gram.sum(axis=0)
        total = math.sqrt(max(gram[-2, -2] - gram[0, -2] ** 2 / gram[0, 0], 0.0))
        return self.norm * self.unit, total * self.unit

    def of_response(self) -> Solution:
        """Return the regression of the response itself."""
        return solve(self.sums.select(range(len(self.sums.basis.degrees) - 1)))


class Step(NamedTuple):
    """A pass at one point, as `find_fixed_point` takes it."""

    step: Array
    effect: Array
    norm: float
    noise: float
    made: Pass
    #: The robust standard deviation of the weighted residuals, if the loss has one.
    scale: float | None


class GaussNewton:
    """Makes passes in one scaling, turning to double-double sums once needed."""

    def __init__(
        self,
        problem: Problem,
        family: Family,
        features: Features,
        basis: Basis,
        scaling: Array,
    ) -> None:
        self.problem, self.family = problem, family
        self.precise = blocked(features) is not None
        #: The last pass whose regression had no solution.
        self.unsolved: Pass | None = None
        self.scaling = np.column_stack([scaling, [scaling[SCALE, -1], 0.0]])
        self.features = replace(
            features,
            variables=(*features.variables, Variable(RESIDUALS)),
            degrees=np.append(features.degrees, 1),
        )
        roundings = np.append(basis.roundings, basis.roundings[-1])
        self.basis = basis._replace(degrees=self.features.degrees, roundings=roundings)

    def iterate(
        self, point: Array, sample: Sample, *, stay: bool = False
    ) -> tuple[Array, Step | None, bool]:
        """Return the last point, the step from it, and whether that is negligible."""
        family, is_robust = self.family, self.problem.loss.is_robust

        def step_from(point: Array) -> Step | None:
            linearised, scale = family.linearised(point), None
            rounding = 2 * EPSILON * family.magnitude(point)
            if is_robust:
                found = robust_scale(
                    self.problem.rows, sample, lambda n: linearised(n)[1]
                )
                scale = max(found, rounding, 1e-300)
            made = self.regress(linearised, scale)
            if made.solution.status != SOLVED:
                self.unsolved = made
                return None
            per_row = math.sqrt(made.sums.n_obs) / made.unit
            norm = made.norm if scale is None else scale * per_row
            step, effects = family.step(made.solution), made.solution.effects
            return Step(step, effects, norm, rounding * per_row, made, scale)

        most = 0 if stay else MOST_ROBUST_PASSES if is_robust else MOST_PASSES
        with np.errstate(all="ignore"):
            return find_fixed_point(
                point,
                step_from,
                family.advance,
                downhill=not is_robust,
                most_passes=most,
            )

    def regress(self, linearised: Linearised, scale: float | None = None) -> Pass:
        """Make one pass; with a robust `scale`, the loss reweights the rows."""
        rows, loss = self.problem.rows, self.problem.loss

        def summed(numbers: Numbers) -> Sums:
            with np.errstate(all="ignore"):
                widened, residuals = linearised(numbers)
                roots = widened.root_weight
                if scale is not None:
                    irls = loss.irls_roots(numbers.weighted(residuals), scale)
                    roots = numbers.weighted(irls)
            values = {**widened.values, RESIDUALS: (residuals, None)}
            weighted = numbers._replace(values=values, root_weight=roots)
            about = self.features, self.basis, self.scaling, self.precise
            return passes.sums_of(rows, *about, weighted)

        passes.expect(self.features, rows.table.length or 0, self.precise)
        sums, count = rows.reduce(summed), len(self.features.degrees)
        solution = solve(sums.select([*range(count - 2), count - 1]))
        is_easy = solution.status == SOLVED and solution.inflation <= STEP_INFLATION
        if not (self.precise or is_easy) and math.isfinite(sums.gram.sum()):
            self.precise = True
            return self.regress(linearised, scale)
        return Pass(sums, solution)

    def conclude(
        self, point: Array, last: Step
    ) -> tuple[Pass, float | None, tuple[str, ...]]:
        """Return a pass without IRLS weights, and any robust error scale and note."""
        if last.scale is None:
            return last.made, None, ()
        linearised = self.family.linearised(point)
        scale, note = error_scale(
            self.problem,
            lambda numbers: linearised(numbers)[1],
            last.scale,
            len(last.effect),
        )
        return self.regress(linearised), scale, (note,)


def centre_response(scaling: Array, response: Array, *, shifted: bool) -> Array:
    """Return the scaling with the response about its median, which outliers spare."""
    scaling = scaling.copy()
    scaling[SCALE, -1] = scale = scale_for(np.abs(response).max())
    scaling[SHIFT, -1] = (
        np.sort(response)[len(response) // 2] * scale if shifted else 0.0
    )
    return scaling
