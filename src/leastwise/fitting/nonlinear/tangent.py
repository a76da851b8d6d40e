"""The linear model that touches a nonlinear one at a point, and its statistics."""

import math
from functools import cached_property
from typing import Any

import numpy as np

from leastwise.fitting.nonlinear.separable import Separable, tangent_design
from leastwise.inference.covariance import Covariance
from leastwise.inference.curve import Curve
from leastwise.inference.record import Record, iterated_statistics
from leastwise.inference.variation import Variation
from leastwise.problem import passes
from leastwise.problem.arguments import Problem
from leastwise.problem.usable_rows import Numbers
from leastwise.solve.jit import Array
from leastwise.solve.many_curves import Report
from leastwise.solve.precision import STEP_INFLATION
from leastwise.solve.solution import Solution, solve
from leastwise.solve.sums import Sums


def with_slopes(
    separable: Separable, numbers: Numbers, point: Array
) -> tuple[Numbers, Any]:
    """Return the rows with the variables of `separable.computed`, and the curve."""
    *jacobian, fitted = separable.features.bind(numbers.values)(list(point))
    values = dict(numbers.values)
    for name, slope in zip(separable.jacobian_names, jacobian, strict=True):
        values[name] = slope if np.ndim(slope) else np.full(numbers.length, slope), None
    return numbers._replace(values=values), fitted


class TangentRecord(Record):
    """The record of a minimum on a few rows, each part worked out when asked for."""

    def __init__(
        self,
        problem: Problem,
        separable: Separable,
        numbers: Numbers,
        point: list[float],
        report: Report,
        root: Array,
    ) -> None:
        """`numbers` are a copy of all the rows, which the caller cannot change.

        `root` is R, such that R'R is the inverse of the descent's Gram matrix.
        """
        self.problem, self.separable, self.numbers = problem, separable, numbers
        self.point, self.report, self.root = point, report, root
        values = dict(zip(separable.names, point, strict=True))
        self.params = {name: values[name] for name in problem.model.parameters}

    @cached_property
    @np.errstate(all="ignore")
    def _tangent(self) -> Solution:
        separable, rows = self.separable, self.problem.rows
        numbers, _ = with_slopes(separable, self.numbers, np.array(self.point))
        features, precise = separable.computed, self.report.inflation > STEP_INFLATION
        columns = passes.kernel_columns(rows, features.variables, numbers, False)
        about = separable.tangent_basis, passes.scaling_of(separable.design, columns)
        return solve(passes.sums_of(rows, features, *about, precise, numbers))

    @cached_property
    def _statistics(self) -> tuple[Variation, Covariance]:
        design, report = self.separable.design, self.report
        norms = math.sqrt(report.squares), math.sqrt(report.total)
        return iterated_statistics(self.problem, design, self._tangent, norms)

    @cached_property
    def sums(self) -> Sums:  # type: ignore[override]
        return self._tangent.sums

    @cached_property
    def curve(self) -> Curve:  # type: ignore[override]
        design = tangent_design(self.separable, self.params)
        return Curve(self.problem.model, self.params, design, self.sums.scaling)

    @cached_property
    def variation(self) -> Variation:  # type: ignore[override]
        return self._statistics[0]

    @cached_property
    def covariance(self) -> Covariance:  # type: ignore[override]
        own, (variation, whole) = self._early_covariance(), self._statistics
        if own is None:
            return whole
        # A power of two and a rotation leave every standard error as it was read.
        factor = np.ldexp(own.factor, variation.exponent)
        scale = math.ldexp(own.scale, -int(variation.exponent))
        sizes = np.abs(factor).max(axis=1, keepdims=True)
        turn = np.linalg.solve(whole.factor / sizes, factor / sizes)
        return Covariance(factor, turn.T @ whole.whitener, scale, whole.dof)

    def _early_covariance(self) -> Covariance | None:
        if not self.report.inflation <= STEP_INFLATION:
            return None
        dof = self.numbers.length - len(self.point)
        scale = 1.0 if self.problem.has_sigma else math.sqrt(self.report.squares / dof)
        factor = self.root.take(self.separable.as_written, 1).T
        return Covariance(factor, factor[:0], scale, dof)
