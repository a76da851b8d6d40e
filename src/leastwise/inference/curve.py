"""A fit's value at given rows, and how far that value can be trusted."""

import math
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from leastwise.errors import LeastwiseError
from leastwise.inference import statistics
from leastwise.models import expression as tree
from leastwise.models.evaluate import Values, evaluate
from leastwise.models.expression import Expression, Number, Parameter
from leastwise.problem import new_rows, passes
from leastwise.problem.rows import Numbers, Rows
from leastwise.solve import features
from leastwise.solve.features import SCALE
from leastwise.solve.jit import Array
from leastwise.solve.solution import Solution
from leastwise.tables.table import Batch

if TYPE_CHECKING:
    from leastwise.inference.result import Fit


class Band(NamedTuple):
    """The fitted values, with a low and a high array for each kind of interval."""

    fitted: Array
    #: For the curve itself.
    confidence: tuple[Array, Array]
    #: For one new observation.
    prediction: tuple[Array, Array]


def with_params(expression: Expression, params: Mapping[str, float]) -> Expression:
    """Put numbers in the place of parameters."""
    values: dict[Expression, Expression] = {
        Parameter(name): Number(value) for name, value in params.items()
    }
    return tree.substitute(expression, values)


def curve_of(fit: "Fit") -> Solution | None:
    """Return the solution whose coefficients are the parameters, if there is one."""
    return fit.solution if fit.adjustment is None else fit.adjustment.curve


def values_into(fit: "Fit", rows: Rows, numbers: Numbers, out: Array) -> None:
    """Write the fitted values."""
    if (solution := curve_of(fit)) is None:
        out[:] = rows.compute(with_params(fit.model.prediction, fit.params), numbers)[0]
        return
    new_rows.predict_into(rows, fit.design, solution, numbers, out)
    if not math.isfinite(out.max(initial=0.0)):
        # Far outside the data, double-doubles overflow before the value does.
        plain = evaluate(with_params(fit.model.prediction, fit.params), numbers.values)
        np.copyto(out, plain[0], where=~np.isfinite(out))


def residuals_of(fit: "Fit", rows: Rows, numbers: Numbers) -> Array:
    """Return the response less the fitted values, with no loss to cancellation."""
    if (solution := curve_of(fit)) is None:
        return residuals_at(fit, fit.params, rows, numbers)
    scaled = passes.scaled_residuals(rows, fit.design, solution, numbers)
    with np.errstate(over="ignore"):
        scaled /= solution.scaling[SCALE, -1]
    return scaled


def residuals_at(
    fit: "Fit", params: Mapping[str, float], rows: Rows, numbers: Numbers
) -> Array:
    """Return the residuals that any parameters leave."""
    guess = with_params(fit.model.prediction, params)
    difference = tree.add(fit.model.response, tree.negate(guess))
    return np.array(rows.compute(difference, numbers)[0])


def whitened(fit: "Fit", rows: Rows, numbers: Numbers) -> Array:
    """Return the terms in a basis that is orthonormal over the data, one to a row."""
    design, solution = fit.design, fit.solution
    columns = passes.kernel_columns(rows, design.variables[:-1], numbers, True)
    terms = features.features(
        columns, numbers.length, design.degrees[:-1], solution.scaling
    )
    with np.errstate(all="ignore"):
        return solution.whitener @ terms


def margin_into(
    fit: "Fit", level: float, noise: bool, rows: Rows, numbers: Numbers, out: Array
) -> None:
    """Write half the width of the confidence interval, or with `noise` the other."""
    pieces = list(numbers.pieces(fit.design.size))
    if len(pieces) > 1:
        parts = np.split(out, np.cumsum([piece.length for piece in pieces[:-1]]))
        for piece, part in zip(pieces, parts, strict=True):
            margin_into(fit, level, noise, rows, piece, part)
        return
    solution = fit.solution
    root_scale, scale = solution.scaling[SCALE, 0], solution.scaling[SCALE, -1]
    basis = whitened(fit, rows, numbers._replace(root_weight=None))
    with np.errstate(all="ignore"):
        spread = np.sqrt(np.einsum("ij,ij->j", basis, basis))
        if np.isinf(spread).any():
            spread = np.hypot.reduce(np.abs(basis))
        if noise:
            root_weight = (
                typical_root(solution)
                if numbers.root_weight is None
                else numbers.root_weight
            )
            spread = np.hypot(spread, 1 / (root_weight * root_scale))
        reach = statistics.t_quantile(level, fit.estimates.dof) * fit.error_scale
        np.divide(reach * spread, scale, out=out)


def typical_root(solution: Solution) -> float:
    """Return the root of the geometric mean of the weights."""
    return math.exp(solution.moments.log_weight / (2 * solution.moments.n_obs))


def band(fit: "Fit", predictors: Mapping[str, Any], level: float) -> Band:
    """Return the band over predictors given as the numbers that the model sees."""
    arrays = np.broadcast_arrays(*(np.asarray(v, float) for v in predictors.values()))
    shape = arrays[0].shape if arrays else (1,)
    values: dict[str, Values] = {
        name: (array.flatten(), None)
        for name, array in zip(predictors, arrays, strict=True)
    }
    if absent := [name for name in fit.model.predictors if name not in values]:
        raise LeastwiseError(f"The model needs {', '.join(absent)} too. Add it.")
    length = math.prod(shape)
    defined = np.ones(length, bool)
    formula = with_params(fit.model.prediction, fit.params)
    for term in (formula, *fit.design.variables[:-1]):
        defined &= np.isfinite(evaluate(term, values)[0])
    everywhere = Numbers(values, None, length, Batch({}, 0, length))
    numbers = everywhere.take(np.flatnonzero(defined))
    return band_at(fit, fit.problem.rows, numbers, level, shape)


def band_at(
    fit: "Fit", rows: Rows, numbers: Numbers, level: float, shape: Any = -1
) -> Band:
    """Return the band at each row of a batch; nan at those that are not usable."""
    found = np.empty((3, numbers.length))
    values_into(fit, rows, numbers, found[0])
    margin_into(fit, level, False, rows, numbers, found[1])
    margin_into(fit, level, True, rows, numbers, found[2])
    filled = np.full((3, numbers.batch.length), np.nan)
    filled[:, slice(None) if numbers.kept is None else numbers.kept] = found
    fitted, narrow, wide = (values.reshape(shape) for values in filled)
    return Band(fitted, around(fitted, narrow), around(fitted, wide))


def around(centre: Any, margin: Any) -> tuple[Any, Any]:
    """Return the low and the high end."""
    with np.errstate(all="ignore"):
        return centre - margin, centre + margin
