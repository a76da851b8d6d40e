"""What a fit says of each of its own rows, computed on demand."""

import sys
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from leastwise.inference import statistics
from leastwise.inference.fingerprint import fitted_rows
from leastwise.inference.record import Record
from leastwise.models.evaluate import evaluate
from leastwise.models.expression import Field
from leastwise.problem.indicators import blocked
from leastwise.problem.rows import Rows
from leastwise.problem.sample import Sampling
from leastwise.problem.usable_rows import Numbers, joined
from leastwise.problem.weighting import SIGMA_X
from leastwise.solve.jit import Array, compiler
from leastwise.tables.sampling import Places

#: With more levels than this, leverage is too dear to choose a sample by.
WIDE = 40
PerRow = Callable[[Record, Rows, Numbers], Array]


class Points(NamedTuple):
    """Rows that were fitted, in the table's order."""

    #: As the model sees them: a date in days, and a category's level by its code.
    predictors: Mapping[Field, Array]
    response: Array
    fitted: Array
    residuals: Array
    #: 1 / sigma² where sigma was given; None if the fit has no weights.
    weights: Array | None
    leverage: Array
    #: Where each stands in the table, counted from 0.
    rows: Places
    #: Weighted residuals over the residual standard deviation.
    standardised: Array
    #: The weighted terms, one to a row, in a basis orthonormal over all the data.
    basis: Array
    #: The standard deviations that were given, of the response and of the predictor.
    sigma: Array | None = None
    sigma_x: Array | None = None


def each_row(record: Record, data: Any, compute: PerRow) -> Array:
    """Return `compute` for every row that was fitted."""
    rows = fitted_rows(record, data)
    return np.concatenate(
        list(each_piece(record, rows, partial(compute, record, rows)))
    )


def in_place(record: Record, data: Any, compute: PerRow, aligned: bool) -> Any:
    """Return `compute` for the fitted rows, so that it fits back into their table."""
    rows = fitted_rows(record, data)

    def write(numbers: Numbers, out: Array) -> None:
        out[:] = compute(record, rows, numbers)

    _expect(record)
    values: Any
    values, labelled = rows.per_row(write), getattr(rows.table, "labelled", {})
    is_whole = len(values) == record.sums.n_obs
    if labelled and not is_whole:
        values = sys.modules["pandas"].Series(
            values, next(iter(labelled.values())).index
        )
        # Labels that repeat can only be matched whole.
        aligned |= not values.index.is_unique
    return values if is_whole or aligned else values[~np.isnan(values)]


def each_piece(
    record: Record, rows: Rows, task: Callable[[Numbers], Any]
) -> Iterator[Any]:
    """Yield `task` of the usable rows, in runs whose Jacobian is small."""
    width = _expect(record)
    done = rows.map(lambda numbers: list(map(task, numbers.pieces(width))))
    return (result for results in done for result in results)


def fitted_values(record: Record, rows: Rows, numbers: Numbers) -> Array:
    """Return the model's value at each row."""
    return record.curve.values(rows, numbers)


def residuals(record: Record, rows: Rows, numbers: Numbers) -> Array:
    """Return the response less the fitted value."""
    return record.curve.residuals(rows, numbers)


def scaled_residuals(record: Record, rows: Rows, numbers: Numbers) -> Array:
    """Return the weighted residuals in the fit's scaled unit."""
    return record.variation.scaled(
        residuals(record, rows, numbers), numbers.root_weight
    )


@np.errstate(all="ignore")
def whitened(record: Record, rows: Rows, numbers: Numbers) -> Array:
    """Return the Jacobian in a basis that is orthonormal over the data."""
    return record.covariance.whitener @ record.curve.jacobian(rows, numbers)


def leverage(record: Record, rows: Rows, numbers: Numbers) -> Array:
    """Return the diagonal of the hat matrix."""
    return statistics.leverage(whitened(record, rows, numbers))


def cooks_distance(record: Record, rows: Rows, numbers: Numbers) -> Array:
    """Return Cook's distance of each row."""
    errors, hat = _standardised(record, rows, numbers), leverage(record, rows, numbers)
    return statistics.cooks_distance(errors, hat, record.variation.n_params)


def points(
    record: Record, data: Any = None, most: int | None = None, run: int = 1
) -> Points:
    """Return every row, or about `most` of them with the most extreme added.

    A sample is taken in runs of so many neighbours.
    """
    rows, count = record.problem.rows, record.sums.n_obs
    how = Sampling(most or 2 * count, partial(_scores, record, rows), run=run)
    kept = rows.excerpt() if data is None else None
    if kept and (kept.complete or how.size < count):
        return _points(record, rows, kept.thinned(how).numbers)
    rows = fitted_rows(record, data)
    _expect(record)
    if how.size >= count:
        return _points(record, rows, joined(list(rows.map(lambda numbers: numbers))))
    how = how._replace(scores=partial(_scores, record, rows))
    return _points(record, rows, rows.sample(how).thinned(how).numbers)


def _expect(record: Record) -> int:
    """Announce a pass to the compiler, and return the Jacobian's width."""
    width = record.curve.features.size
    compiler.expect(3e-4 + 4e-8 * record.sums.n_obs * width, record.sums.n_obs * width)
    return width


def _scores(record: Record, rows: Rows, numbers: Numbers) -> Iterator[Array]:
    """Yield the ways in which a row may stand out."""
    errors, features = (
        np.nan_to_num(_standardised(record, rows, numbers)),
        record.curve.features,
    )
    yield errors
    if features.size <= WIDE or not blocked(features):
        pieces = numbers.pieces(features.size)
        yield (hat := np.concatenate([leverage(record, rows, p) for p in pieces]))
        with np.errstate(all="ignore"):
            influence = np.nan_to_num(statistics.cooks_distance(errors, hat, 1))
        yield influence


@np.errstate(all="ignore")
def _points(record: Record, rows: Rows, numbers: Numbers) -> Points:
    model, basis = record.problem.model, whitened(record, rows, numbers)
    return Points(
        {field: numbers.values[field][0] for field in model.inputs},
        rows.compute(model.response, numbers)[0],
        fitted_values(record, rows, numbers),
        residuals(record, rows, numbers),
        None if numbers.root_weight is None else numbers.root_weight**2,
        statistics.leverage(basis),
        numbers.places,
        _standardised(record, rows, numbers),
        basis,
        *_sigmas(rows, numbers),
    )


def _sigmas(rows: Rows, numbers: Numbers) -> tuple[Array | None, Array | None]:
    weighting, roots = rows.weighting, numbers.root_weight
    if roots is None or not (weighting and weighting.is_sigma):
        return None, None
    if weighting.gradient is None:
        return 1 / roots, None
    across = numbers.values[SIGMA_X][0]
    carried = across * np.nan_to_num(
        evaluate(weighting.gradient, numbers.values)[0], posinf=0, neginf=0
    )
    return np.sqrt(np.maximum(roots**-2 - carried**2, 0)), across


@np.errstate(all="ignore")
def _standardised(record: Record, rows: Rows, numbers: Numbers) -> Array:
    errors = scaled_residuals(record, rows, numbers)
    return np.asarray(errors / record.variation.residual_scale)
