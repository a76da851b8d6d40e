"""The fitted curve: its values, residuals and Jacobian at any rows."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from leastwise.models import expression as tree
from leastwise.models.evaluate import evaluate
from leastwise.models.expression import Expression
from leastwise.models.model import Model
from leastwise.problem import passes
from leastwise.problem.design import Features
from leastwise.problem.rows import Rows
from leastwise.problem.usable_rows import Numbers
from leastwise.solve.features import SCALE, features
from leastwise.solve.jit import Array
from leastwise.solve.solution import residual_coefficients


@dataclass(frozen=True, eq=False)
class Curve:
    """A model at some parameters, computed as it is written."""

    model: Model
    params: Mapping[str, float]
    #: Features that span the curve's derivatives by its parameters, and their scaling.
    features: Features
    scaling: Array

    @cached_property
    def expression(self) -> Expression:
        """The right side, with numbers for its parameters."""
        return tree.with_params(self.model.prediction, self.params)

    def values(self, rows: Rows, numbers: Numbers) -> Array:
        """Return the curve's value at each row."""
        self.values_into(rows, numbers, out := np.empty(numbers.length))
        return out

    def values_into(self, rows: Rows, numbers: Numbers, out: Array) -> None:
        """Write the curve's value at each row."""
        out[:] = rows.compute(self.expression, numbers)[0]

    def residuals(self, rows: Rows, numbers: Numbers) -> Array:
        """Return the response less the curve."""
        difference = tree.add(self.model.response, tree.negate(self.expression))
        return np.array(rows.compute(difference, numbers)[0])

    def jacobian(self, rows: Rows, numbers: Numbers) -> Array:
        """Return the weighted, scaled `features` of these rows, one to a row."""
        variables, degrees = self.features.variables[:-1], self.features.degrees[:-1]
        columns = passes.kernel_columns(rows, variables, numbers, True)
        return features(columns, numbers.length, degrees, self.scaling)

    def at(self, params: Mapping[str, float]) -> Curve:
        """Return the same model's curve for other parameters."""
        return Curve(self.model, params, self.features, self.scaling)


@dataclass(frozen=True, eq=False)
class LinearCurve(Curve):
    """A linear model, summed about the middle of the data so that no digits cancel."""

    #: The double-double multiples of the features that sum to the scaled curve.
    coefficients: Array

    def values_into(self, rows: Rows, numbers: Numbers, out: Array) -> None:
        passes.combine(
            rows, self.features, self.scaling, self.coefficients, numbers, out
        )
        with np.errstate(over="ignore"):
            out *= 1 / self.scaling[SCALE, -1]
            if self.features.offset != tree.ZERO:
                out += rows.compute(self.features.offset, numbers, True)[0]
        if not math.isfinite(out.max(initial=0.0)):
            # Far outside the data, double-doubles overflow before the value does.
            plain, _ = evaluate(self.expression, numbers.values)
            np.copyto(out, plain, where=~np.isfinite(out))

    def residuals(self, rows: Rows, numbers: Numbers) -> Array:
        with np.errstate(over="ignore"):
            return np.asarray(
                self.scaled_residuals(rows, numbers) / self.scaling[SCALE, -1]
            )

    def scaled_residuals(self, rows: Rows, numbers: Numbers) -> Array:
        """Return the residuals, times the response's scale."""
        coefficients = residual_coefficients(self.coefficients, self.scaling)
        out = np.empty(numbers.length)
        passes.combine(rows, self.features, self.scaling, coefficients, numbers, out)
        return out
