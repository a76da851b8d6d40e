"""Predictions and their intervals at rows that the caller supplies."""

from collections.abc import Iterator, Mapping
from functools import partial
from typing import TYPE_CHECKING, Any

from leastwise.errors import LeastwiseError
from leastwise.inference import curve, statistics
from leastwise.problem import new_rows
from leastwise.problem.arguments import read_weighting
from leastwise.problem.rows import Rows
from leastwise.solve.jit import Array
from leastwise.tables.table import Batch

if TYPE_CHECKING:
    from leastwise.inference.result import Fit

#: Rows are soon written out as text, which takes many times the room.
BAND_ROWS = 2**14


def predict(fit: "Fit", new: Any) -> Any:
    """Return the model's value at each new row."""
    rows = new_rows.new_rows(fit.problem, new)
    values = new_rows.per_row(rows, partial(curve.values_into, fit, rows))
    return _shaped_like(new, rows, values)


def interval(
    fit: "Fit", new: Any, level: float, noise: Mapping[str, Any] | None
) -> tuple[Any, Any]:
    """Return the confidence interval, or with `noise` the prediction interval.

    `noise` holds the `weights` and `sigma` of the new rows, either of them None.
    """
    statistics.t_quantile(level, 1)
    rows = new_rows.new_rows(fit.problem, new)
    values = new_rows.per_row(rows, partial(curve.values_into, fit, rows))
    if noise is not None:
        rows = weighted_like(fit, rows, **noise)
    task = partial(curve.margin_into, fit, level, noise is not None, rows)
    low, high = curve.around(values, new_rows.per_row(rows, task))
    return _shaped_like(new, rows, low), _shaped_like(new, rows, high)


def bands(fit: "Fit", new: Any, level: float) -> Iterator[tuple[Batch, curve.Band]]:
    """Yield each batch of new rows with its band, in one pass."""
    rows = weighted_like(fit, new_rows.new_rows(fit.problem, new))
    for batch in rows.table.batches(rows.needed or rows.table.names[:1]):
        for start in range(0, batch.length, BAND_ROWS):
            part = batch.take(slice(start, start + BAND_ROWS))
            yield part, curve.band_at(fit, rows, rows.read(part), level)


def weighted_like(
    fit: "Fit", rows: Rows, weights: Any = None, sigma: Any = None
) -> Rows:
    """Weight new rows as asked, else by the fit's own column if they have it."""
    old = fit.problem.rows.weighting
    given = {"weights": weights, "sigma": sigma}
    kind = "weights" if old is None else old.kind
    if wrong := [k for k, value in given.items() if value is not None and k != kind]:
        raise LeastwiseError(
            f"The fit was not made with {wrong[0]}, so new rows cannot have "
            f"{wrong[0]}. Pass {kind}= instead."
        )
    if given[kind] is None and old is not None and old.name in rows.table.names:
        given[kind] = old.name
    return rows._replace(weighting=read_weighting(rows.table, **given))


def _shaped_like(new: Any, rows: Rows, values: Array) -> Any:
    return float(values[0]) if new_rows.is_single(new, rows) else values
