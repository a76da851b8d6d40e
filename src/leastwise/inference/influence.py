"""What a fit says of each of its own rows, computed on demand."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from leastwise.inference import curve, statistics
from leastwise.inference.fingerprint import fitted_rows
from leastwise.problem.indicators import blocked
from leastwise.problem.rows import Numbers, Rows
from leastwise.solve.features import SCALE
from leastwise.solve.jit import Array, compiler
from leastwise.tables.sampled import Excerpt, SampledTable, spread
from leastwise.tables.table import Batch

if TYPE_CHECKING:
    from leastwise.inference.result import Fit

WIDE = 40
PerRow = Callable[["Fit", Rows, Numbers], Array]


class Points(NamedTuple):
    """Rows that were fitted, in the table's order."""

    #: As the model sees them: a date in days, a level by its index.
    predictors: Mapping[str, Array]
    response: Array
    fitted: Array
    residuals: Array
    #: 1 / sigma² where sigma was given; None if the fit has no weights.
    weights: Array | None
    leverage: Array
    #: Where each stands in the table, counted from 0.
    rows: NDArray[np.intp]
    #: Weighted residuals over the residual standard deviation.
    standardised: Array
    #: The weighted terms, one to a row, in a basis orthonormal over all the data.
    basis: Array


def each_row(fit: "Fit", data: Any, compute: PerRow) -> Array:
    """Return `compute` for every row that was fitted."""
    rows = fitted_rows(fit, data)
    return np.concatenate(list(each_batch(fit, rows, partial(compute, fit, rows))))


def each_batch(fit: "Fit", rows: Rows, task: Callable[[Numbers], Any]) -> Iterator[Any]:
    """Yield `task` of the usable rows of each batch."""
    cells = fit.n_obs * fit.design.size
    compiler.expect(3e-4 + 4e-8 * cells, cells)
    width = fit.design.size
    done = rows.table.map(
        rows.needed, lambda batch: list(map(task, rows.read(batch).pieces(width)))
    )
    return (result for results in done for result in results)


def fitted_values(fit: "Fit", rows: Rows, numbers: Numbers) -> Array:
    """Return the model's value at each row."""
    curve.values_into(fit, rows, numbers, out := np.empty(numbers.length))
    return out


def leverage(fit: "Fit", rows: Rows, numbers: Numbers) -> Array:
    """Return the diagonal of the hat matrix."""
    return _leverage(curve.whitened(fit, rows, numbers))


def cooks_distance(fit: "Fit", rows: Rows, numbers: Numbers) -> Array:
    """Return Cook's distance of each row."""
    errors = _standardised(fit, numbers, curve.residuals_of(fit, rows, numbers))
    hat = leverage(fit, rows, numbers)
    return statistics.cooks_distance(errors, hat, len(fit.params))


def hc3_stderr(fit: "Fit", data: Any) -> Array:
    """Return the root sum of squares of the changes as each row is left out."""
    rows, sizes = fitted_rows(fit, data), np.abs(fit.factor).max(axis=1)
    factor = fit.factor / np.where(sizes > 0, sizes, 1.0)[:, None]

    def squares(numbers: Numbers) -> Array:
        basis = curve.whitened(fit, rows, numbers)
        errors = weighted(fit, numbers, curve.residuals_of(fit, rows, numbers))
        deleted = statistics.deleted_residuals(errors, _leverage(basis))
        return np.square(factor @ basis * deleted).sum(axis=1)  # type: ignore[no-any-return]

    errors: Array = sizes * np.sqrt(sum(each_batch(fit, rows, squares)))
    return errors


def weighted(fit: "Fit", numbers: Numbers, residuals: Array) -> Array:
    """Return weighted residuals in the solution's own units."""
    root_scale, scale = fit.solution.scaling[SCALE, [0, -1]]
    root_weight = (
        1.0 if numbers.root_weight is None else numbers.root_weight * root_scale
    )
    with np.errstate(over="ignore"):
        return np.asarray(residuals * scale * root_weight)


def points(fit: "Fit", data: Any, most: int | None) -> Points:
    """Return every row, or about `most` of them with the most extreme added."""
    rows = fit.problem.rows
    share = 1.0 if most is None else most / fit.n_obs
    if data is None and isinstance(rows.table, SampledTable):
        kept, excerpts = rows.table.kept.get(rows.needed, (0.0, []))
        if excerpts and (kept == 1 or share < 1):
            parts = [_excerpt_points(fit, rows, excerpt) for excerpt in excerpts]
            return _thinned(_joined(parts), share)
    rows = fitted_rows(fit, data)
    if share < 1 and fit.design.size > WIDE and blocked(fit.design):
        task = partial(_screened_points, fit, rows, share)
        return _joined(list(rows.table.map(rows.needed, task)))
    batches = each_batch(fit, rows, lambda n: _thinned(_points(fit, rows, n), share))
    return _thinned(_joined(list(batches)), share)


def _points(fit: "Fit", rows: Rows, numbers: Numbers) -> Points:
    basis = curve.whitened(fit, rows, numbers)
    residuals = curve.residuals_of(fit, rows, numbers)
    places = np.arange(numbers.length) if numbers.kept is None else numbers.kept
    with np.errstate(over="ignore"):
        weights = None if numbers.root_weight is None else numbers.root_weight**2
    return Points(
        {name: numbers.values[name][0] for name in fit.model.predictors},
        rows.compute(fit.model.response, numbers)[0],
        fitted_values(fit, rows, numbers),
        residuals,
        weights,
        _leverage(basis),
        numbers.batch.start + places,
        _standardised(fit, numbers, residuals),
        basis,
    )


def _screened_points(fit: "Fit", rows: Rows, share: float, batch: Batch) -> Points:
    """Choose the rows first, since leverage costs the square of the levels for each."""
    numbers = rows.read(batch)
    keys = [weighted(fit, numbers, curve.residuals_of(fit, rows, numbers))]
    keys += [numbers.values[name][0] for name in fit.model.predictors]
    ends = [f(key) for key in keys for f in (np.argmin, np.argmax) if len(key)]
    places = np.arange(numbers.length) if numbers.kept is None else numbers.kept
    kept = np.union1d(spread(batch.start + places, share), ends).astype(np.intp)
    return _points(fit, rows, numbers.take(kept))


def _excerpt_points(fit: "Fit", rows: Rows, excerpt: Excerpt) -> Points:
    batch: Batch = excerpt.batch
    if rows.weighting and rows.weighting.column:
        column = rows.weighting.column.take(excerpt.rows)
        rows = rows._replace(weighting=rows.weighting._replace(column=column))
    found = _points(fit, rows, rows.read(batch))
    return found._replace(rows=excerpt.rows[found.rows])


def _leverage(basis: Array) -> Array:
    return np.minimum(np.einsum("ij,ij->j", basis, basis), 1.0)  # type: ignore[no-any-return]


def _standardised(fit: "Fit", numbers: Numbers, residuals: Array) -> Array:
    with np.errstate(all="ignore"):
        return weighted(fit, numbers, residuals) / fit.residual_scale


def _thinned(found: Points, share: float) -> Points:
    if share >= 1 or not len(found.rows):
        return found
    size = np.nan_to_num(np.abs(found.standardised))
    influence = np.nan_to_num(statistics.cooks_distance(size, found.leverage, 1))
    extremes = [int(np.argmax(key)) for key in (size, found.leverage, influence)]
    kept = np.union1d(spread(found.rows, share), extremes)
    return _each_array([found], lambda arrays: arrays[0][..., kept])


def _joined(parts: Sequence[Points]) -> Points:
    return _each_array(parts, lambda arrays: np.concatenate(arrays, axis=-1))


def _each_array(parts: Sequence[Points], change: Callable[[Any], Any]) -> Points:
    predictors, *fields = zip(*parts, strict=True)
    return Points(
        {name: change([part[name] for part in predictors]) for name in predictors[0]},
        *(None if arrays[0] is None else change(arrays) for arrays in fields),  # type: ignore[arg-type]
    )
