"""All that is known of a fit: its problem, curve, variation and covariance."""

import math
from collections.abc import Mapping
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from leastwise.errors import LeastwiseError
from leastwise.inference.covariance import Covariance
from leastwise.inference.curve import Curve, LinearCurve
from leastwise.inference.variation import Variation, variation_of
from leastwise.problem.arguments import Problem
from leastwise.problem.design import Design
from leastwise.problem.usable_rows import Numbers
from leastwise.solve.features import SCALE
from leastwise.solve.solution import Solution
from leastwise.solve.sums import Sums

#: The least and the greatest value of some columns.
Ranges = Mapping[str, tuple[float, float]]


class Remark(NamedTuple):
    """A sentence on the residuals.

    Its kind is "curve", "fan", "autocorrelation" or "point"; or "sample" or
    "unchecked".
    """

    kind: str
    text: str


class Record:
    """What `Fit` shows, and every function in this package takes."""

    #: Sentences from the solver.
    notes: tuple[str, ...] = ()
    #: Those of a loaded fit, whose rows are gone.
    saved_remarks: tuple[Remark, ...] | None = None

    def __init__(
        self,
        problem: Problem,
        sums: Sums,
        curve: Curve,
        variation: Variation,
        covariance: Covariance,
        notes: tuple[str, ...] = (),
    ) -> None:
        """`sums` are of the curve's features, and tell the fitted rows from others."""
        self.problem, self.sums, self.curve = problem, sums, curve
        self.variation, self.covariance, self.notes = variation, covariance, notes

    @cached_property
    def params(self) -> Mapping[str, float]:
        """Those of the curve."""
        return self.curve.params

    @property
    def param_covariance(self) -> Covariance:
        """One that gives the same `matrix` as `covariance`, and may be ready sooner."""
        # A copy of a record may have been given another, such as a sandwich.
        return (
            vars(self).get("covariance") or self._early_covariance() or self.covariance
        )

    def _early_covariance(self) -> Covariance | None:
        """Return the covariance without its whitener, if that saves time."""
        return None

    @property
    def has_f_test(self) -> bool:
        """Whether this is linear least squares with no parameter held."""
        return self.problem.is_linear and self.variation.n_params == len(
            self.problem.model.parameters
        )

    @cached_property
    def profiles(self) -> dict[float, Ranges]:
        """The parameters' profile intervals at each level that has been asked for."""
        return {}

    @cached_property
    def ranges(self) -> Ranges:
        """The range of each numeric predictor in the fitted rows, if at hand."""
        rows = self.problem.rows
        names = [field for field in self.problem.model.inputs if isinstance(field, str)]

        def ends(numbers: Numbers) -> list[tuple[float, float]]:
            each = (numbers.values[name][0] for name in names)
            return [(v.min(initial=math.inf), v.max(initial=-math.inf)) for v in each]

        try:
            kept = rows.excerpt()
            found = np.array([ends(kept.numbers)] if kept else list(rows.map(ends)))
        except LeastwiseError:
            return {}
        return {
            name: (float(found[:, k, 0].min()), float(found[:, k, 1].max()))
            for k, name in enumerate(names)
        }


class LinearRecord(Record):
    """The record of linear least squares, each part worked out when it is asked for."""

    def __init__(self, problem: Problem, design: Design, solution: Solution) -> None:
        self.problem, self.design, self.solution = problem, design, solution
        self.sums = solution.sums

    @cached_property
    def curve(self) -> Curve:  # type: ignore[override]
        return linear_curve(self.problem, self.design, self.solution)

    @cached_property
    def variation(self) -> Variation:  # type: ignore[override]
        count, rss = len(self.design.parameters), self.solution.rss
        has_sigma = self.problem.has_sigma
        return variation_of(
            self.sums, count, has_sigma, rss, *self.solution.explained()
        )

    @cached_property
    def covariance(self) -> Covariance:  # type: ignore[override]
        return _covariance(self.design, self.solution, self.variation)


def linear_curve(
    problem: Problem, design: Design, solution: Solution, like: Sums | None = None
) -> LinearCurve:
    """Return the curve that a solution gives, with the response scaled as in `like`."""
    own, scaling = solution.sums.scaling, (like or solution.sums).scaling
    coefficients = solution.scaled_coefficients * (scaling[SCALE, -1] / own[SCALE, -1])
    params = design.params(solution.coefficients)
    return LinearCurve(problem.model, params, design, scaling, coefficients)


def iterated_record(
    problem: Problem,
    curve: Curve,
    design: Design,
    tangent: Solution,
    norms: tuple[float, float],
    robust_scale: float | None,
    notes: tuple[str, ...],
) -> Record:
    """Return the record of a nonlinear or a robust fit.

    `tangent` solves the `design` of the curve's Jacobian. `norms` are the lengths of
    the weighted residuals and of the response about its mean, in the data's units.
    """
    variation, covariance = iterated_statistics(problem, design, tangent, norms)
    if robust_scale is not None:
        with np.errstate(over="ignore"):
            scale = float(np.ldexp(robust_scale, -variation.exponent))
        covariance = replace(covariance, scale=scale, dof=variation.dof)
    return Record(problem, tangent.sums, curve, variation, covariance, notes)


@np.errstate(over="ignore")
def iterated_statistics(
    problem: Problem, design: Design, tangent: Solution, norms: tuple[float, float]
) -> tuple[Variation, Covariance]:
    """Return those two parts of an `iterated_record`, for least squares."""
    count = len(design.parameters)
    unit = variation_of(tangent.sums, count, problem.has_sigma, 0.0, 0.0)
    rss, total = np.square(np.ldexp(norms, -unit.exponent)).tolist()
    variation = unit._replace(rss=rss, explained=total - rss, total=total)
    return variation, _covariance(design, tangent, variation)


def _covariance(design: Design, solution: Solution, variation: Variation) -> Covariance:
    factor = design.by_parameter(solution.factor)
    dof = math.inf if variation.has_sigma else variation.dof
    return Covariance(factor, solution.whitener, float(variation.error_scale), dof)


class HeldRecord(Record):
    """The record of a whole model, from that of the model with some parameters held.

    Parameters that the caller fixed have no error. Those that were fitted, but ended
    on a bound or where the curve has no usable slope, have an unknown one.
    """

    def __init__(
        self, rest: Record, problem: Problem, held: Mapping[str, float], is_fitted: bool
    ) -> None:
        self.rest, self.is_fitted, self.notes = rest, is_fitted, rest.notes
        self.problem = problem._replace(rows=rest.problem.rows)
        values = {**rest.params, **held}
        self.params = {name: values[name] for name in problem.model.parameters}

    @cached_property
    def sums(self) -> Sums:  # type: ignore[override]
        return self.rest.sums

    @cached_property
    def curve(self) -> Curve:  # type: ignore[override]
        return replace(self.rest.curve, model=self.problem.model, params=self.params)

    @cached_property
    def variation(self) -> Variation:  # type: ignore[override]
        return self.rest.variation

    @cached_property
    def covariance(self) -> Covariance:  # type: ignore[override]
        return self._widened(self.rest.covariance)

    def _early_covariance(self) -> Covariance:
        return self._widened(self.rest.param_covariance)

    def _widened(self, own: Covariance) -> Covariance:
        shape, places = (len(self.params), own.factor.shape[1]), [*self.params]
        factor = np.full(shape, math.nan if self.is_fitted else 0.0)
        factor[[places.index(name) for name in self.rest.params]] = own.factor
        return replace(own, factor=factor)
