"""Predictions and their intervals, at rows that the caller supplies."""

import math
import warnings
from collections.abc import Iterator, Mapping
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from leastwise.errors import LeastwiseError, LeastwiseWarning
from leastwise.inference import statistics
from leastwise.inference.record import Record
from leastwise.models import expression as tree
from leastwise.models.calculus import inverse
from leastwise.models.evaluate import Values, evaluate
from leastwise.models.expression import Expression, Field, Labels, Variable
from leastwise.models.spelling import spell
from leastwise.problem.arguments import measured_columns
from leastwise.problem.new_rows import is_single, new_rows
from leastwise.problem.rows import Rows
from leastwise.problem.usable_rows import Numbers
from leastwise.problem.weighting import PLUS_MINUS, Amounts, Weighting, read_weighting
from leastwise.solve.jit import Array
from leastwise.tables.table import Batch
from leastwise.wording import format_size, listed, printable

#: Rows are soon written out as text, which takes many times the room.
BAND_ROWS = 2**14


class Band(NamedTuple):
    """The fitted values, with a low and a high array for each kind of interval."""

    fitted: Array
    #: For the curve itself.
    confidence: tuple[Array, Array]
    #: For one new observation; nan if its weight is not known.
    prediction: tuple[Array, Array]
    #: Whether some predictor lies beyond those that were fitted.
    outside: NDArray[np.bool_]
    #: The standard error of the curve.
    errors: Array


def predict(record: Record, new: Any) -> Any:
    """Return the model's value at each new row."""
    rows = new_rows(record.problem, new)
    return _shaped_like(new, rows, _values(record, rows))


def interval(
    record: Record, new: Any, level: float, noise: Mapping[str, Any] | None
) -> tuple[Any, Any]:
    """Return the confidence interval, or with `noise` the prediction interval.

    `noise` holds the `weights` and `sigma` of the new rows, either of them None.
    """
    reach = statistics.t_quantile(level, record.covariance.dof)
    rows = new_rows(record.problem, new)
    weighted = rows if noise is None else weighted_like(record, rows, **noise)
    if noise is not None and not weighted.weighting and math.isnan(even_root(record)):
        raise LeastwiseError(
            f"{weight_request(record)} Pass it to predict_interval, or in a column of "
            "the new rows. confidence_interval, for the curve itself, needs none."
        )
    values = _values(record, rows)
    errors = weighted.per_row(
        partial(_errors_into, record, noise is not None, weighted)
    )
    low, high = _around(values, reach, errors)
    return _shaped_like(new, rows, low), _shaped_like(new, rows, high)


def bands(record: Record, new: Any, level: float) -> Iterator[tuple[Batch, Band]]:
    """Yield each batch of new rows with its band, in one pass."""
    rows = weighted_like(record, new_rows(record.problem, new))
    for batch in rows.table.batches(rows.needed or [Labels(rows.table.names[0])]):
        for start in range(0, batch.length, BAND_ROWS):
            part = batch.take(slice(start, start + BAND_ROWS))
            yield part, _band(record, rows, rows.read(part), level, (part.length,))


def band_over(record: Record, inputs: Mapping[Field, Any], level: float = 0.95) -> Band:
    """Return the band over inputs given as the numbers that the model sees."""
    arrays = np.broadcast_arrays(*(np.asarray(v, float) for v in inputs.values()))
    shape, curve = arrays[0].shape if arrays else (1,), record.curve
    values: dict[Field, Values] = {
        field: (array.flatten(), None)
        for field, array in zip(inputs, arrays, strict=True)
    }
    defined = np.ones(length := math.prod(shape), bool)
    for term in (curve.expression, *curve.features.variables[:-1]):
        defined &= np.isfinite(evaluate(term, values)[0])
    numbers = Numbers(values, None, length).take(np.flatnonzero(defined))
    weighting = record.problem.rows.weighting
    if (
        weighting
        and (own := _on_curve(record, weighting.amounts))
        and not weighting.slope
    ):
        assert own.formula
        with np.errstate(all="ignore"):
            amounts = evaluate(own.formula, numbers.values)[0] * np.ones(numbers.length)
            roots = 1 / amounts if weighting.is_sigma else np.sqrt(amounts)
        numbers = numbers._replace(root_weight=roots)
    return _band(record, record.problem.rows, numbers, level, shape)


def weighted_like(record: Record, rows: Rows, **amounts: Any) -> Rows:
    """Weight new rows as asked, else as the fit's own were, if they can be."""
    old, given = record.problem.rows.weighting, own_amount(record, amounts)
    keyword = "weights" if old is None else old.keyword
    if given is None and old and set(old.amounts.columns) <= set(rows.table.names):
        given = old.amounts.text
    elif given is None and old and keyword in set(rows.table.names) - set(rows.fields):
        given = keyword
    table, weighting = read_weighting(rows.table, **{keyword: given})
    if old and not weighting and (own := _on_curve(record, old.amounts)):
        weighting = Weighting(old.is_sigma, own)
    if weighting and old and old.slope is not None:
        weighting = weighting._replace(slope=_slope_on_curve(record, old.slope))
    return rows._replace(table=table, weighting=weighting)


def own_amount(record: Record, amounts: Mapping[str, Any]) -> Any:
    """Return the new rows' `weights` or `sigma`, whichever the fit has."""
    old = record.problem.rows.weighting
    keyword = "weights" if old is None else old.keyword
    if wrong := [
        k for k, value in amounts.items() if value is not None and k != keyword
    ]:
        raise LeastwiseError(
            f"The fit was not made with {wrong[0]}, so new rows cannot have "
            f"{wrong[0]}. Pass {keyword}= instead."
        )
    return amounts.get(keyword)


def _on_curve(record: Record, amounts: Amounts) -> Amounts | None:
    """Return an expression such as 1/y^2 with the fitted y, if it needs no more."""
    if amounts.formula is None or amounts.text.startswith(PLUS_MINUS):
        return None
    formula = _with_fitted(record, amounts.formula)
    is_known = set(tree.fields(formula)) <= set(record.problem.model.inputs)
    return amounts._replace(formula=formula) if is_known else None


def _with_fitted(record: Record, expression: Expression) -> Expression:
    """Put the curve's value in the place of the measured column, where it gives one."""
    model = record.problem.model
    measured = Variable(measured_columns(model)[0])
    value = inverse(model.response, measured, record.curve.expression)
    return (
        expression if value is None else tree.substitute(expression, {measured: value})
    )


def weight_request(record: Record) -> str:
    """Say what a prediction interval lacks; nothing if all rows weigh the same."""
    weighting = record.problem.rows.weighting
    if weighting is None or not math.isnan(even_root(record)):
        return ""
    own = "sigma" if weighting.is_sigma else "weight"
    return (
        "The fitted rows differ in weight, so the interval for a new observation "
        f"depends on its own {own} ({weighting.amounts.text})."
    )


def extrapolation(record: Record, names: list[str]) -> str:
    """Say which predictors were asked for beyond the data, and what the data span."""

    def span(name: str) -> str:
        ends = [
            f"{end:.6g}" if end % 1 else format_size(end) for end in record.ranges[name]
        ]
        if (origin := record.problem.rows.origins.get(name)) is not None:
            steps = np.round(np.multiply(record.ranges[name], 86_400)).astype("m8[s]")
            ends = np.datetime_as_string(origin + steps, "auto").tolist()
        return f"{record.problem.labels.get(name, name)} from {ends[0]} to {ends[1]}"

    return (
        f"lies outside the data, which have {listed(map(span, names), most=4)}. It is "
        "an extrapolation: it holds only if the model does there, which no interval "
        "allows for."
    )


def beyond_data(record: Record, numbers: Numbers) -> list[str]:
    """Return the predictors that some of these rows take beyond the fitted ones."""
    return [
        name
        for name, (low, high) in record.ranges.items()
        if numbers.length
        and not low <= (values := numbers.values[name][0]).min() <= values.max() <= high
    ]


def _values(record: Record, rows: Rows) -> Array:
    """Return the curve at new rows, and warn of what the values cannot show."""
    beyond, _ = set[str](), record.ranges

    def task(numbers: Numbers, out: Array) -> None:
        record.curve.values_into(rows, numbers, out)
        beyond.update(beyond_data(record, numbers))

    values = rows.per_row(task)
    notes = list(rows.table.notes)
    if names := [name for name in record.ranges if name in beyond]:
        notes.append(f"A prediction {extrapolation(record, names)}")
    for note in notes:
        warnings.warn(printable(note), LeastwiseWarning, stacklevel=4)
    return values


def _band(
    record: Record, rows: Rows, numbers: Numbers, level: float, shape: tuple[int, ...]
) -> Band:
    """Return the band at each row of a batch; nan at those that are not usable."""
    found = np.zeros((4, numbers.length))
    record.curve.values_into(rows, numbers, found[0])
    _errors_into(record, False, rows, numbers, found[1])
    found[2] = _with_noise(record, numbers, found[1])
    for name, (low, high) in record.ranges.items():
        found[3] += (numbers.values[name][0] < low) | (numbers.values[name][0] > high)
    filled = np.full((4, math.prod(shape)), np.nan)
    filled[:, slice(None) if numbers.kept is None else numbers.kept] = found
    fitted, narrow, wide, outside = filled.reshape(4, *shape)
    reach = statistics.t_quantile(level, record.covariance.dof)
    ends = _around(fitted, reach, narrow), _around(fitted, reach, wide)
    return Band(fitted, *ends, outside > 0, narrow)


@np.errstate(all="ignore")
def _errors_into(
    record: Record, noise: bool, rows: Rows, numbers: Numbers, out: Array
) -> None:
    """Write the standard error of the curve, or with `noise` of a new observation."""
    unweighted, curve, start = numbers._replace(root_weight=None), record.curve, 0
    for piece in unweighted.pieces(curve.features.size):
        scaled = record.covariance.of_curve(curve.jacobian(rows, piece))
        part = out[start : (start := start + piece.length)]
        np.ldexp(scaled, -record.variation.response_exponent, out=part)
    if noise:
        out[:] = _with_noise(record, numbers, out)


@np.errstate(all="ignore")
def _with_noise(record: Record, numbers: Numbers, errors: Array) -> Array:
    roots, variation = numbers.root_weight, record.variation
    scaled = np.ldexp(
        even_root(record) if roots is None else roots, variation.weight_exponent
    )
    noise = np.ldexp(record.covariance.scale / scaled, -variation.response_exponent)
    return np.asarray(np.hypot(errors, noise))


def even_root(record: Record) -> float:
    """Return the root of the weight that all fitted rows have, or else nan."""
    variation, count = record.variation, record.sums.n_obs
    # The geometric and the arithmetic mean are equal only then.
    geometric = record.sums.log_weight / count
    mean = math.log(
        variation.total_weight / count
    ) - variation.weight_exponent * math.log(4)
    return math.exp(geometric / 2) if mean - geometric < 1e-9 else math.nan


def _slope_on_curve(record: Record, slope: Expression) -> Expression:
    """Return the left side's slope where the measured column takes its fitted value."""
    model = record.problem.model
    slope = _with_fitted(record, slope)
    if not set(tree.fields(slope)) <= set(model.inputs):
        raise LeastwiseError(
            f"The sigma of a new {measured_columns(model)[0]} cannot be carried "
            f"through {spell(model.response)}. Fit that as a column, with its own "
            "sigma."
        )
    return slope


@np.errstate(all="ignore")
def _around(centre: Array, reach: float, errors: Array) -> tuple[Array, Array]:
    return centre - reach * errors, centre + reach * errors


def _shaped_like(new: Any, rows: Rows, values: Array) -> Any:
    return float(values[0]) if is_single(new, rows) else values
