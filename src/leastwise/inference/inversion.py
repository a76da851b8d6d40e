"""Reads a curve backward, as in a calibration: the x that gives a y.

Its interval holds each x at which the reading would be no surprise (Fieller, 1954).
"""

import math
import warnings
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from numbers import Integral, Real
from typing import Any

import numpy as np

from leastwise.errors import LeastwiseError, LeastwiseWarning
from leastwise.inference import prediction, statistics
from leastwise.inference.confidence import is_profile
from leastwise.inference.naming import column_name, date_text, response_label, unit_of
from leastwise.inference.questions import Estimate
from leastwise.inference.record import Record
from leastwise.models import expression as tree
from leastwise.models.calculus import derivative, inverse
from leastwise.models.evaluate import evaluate
from leastwise.models.expression import Field, Labels, Number, Variable
from leastwise.problem.arguments import measured_columns
from leastwise.problem.new_rows import places_along
from leastwise.problem.weighting import PLUS_MINUS
from leastwise.solve.jit import Array
from leastwise.wording import listed, quoted, resolved

GRID = 2_001


@dataclass(frozen=True)
class Inversion:
    """One reading, set against the curve along one predictor."""

    record: Record
    name: str
    others: Mapping[Field, float]
    y: float
    #: How many readings `y` is the mean of; infinite if it is exact.
    replicates: float
    #: The weight or the sigma of one reading, if the caller gave it.
    amount: float | None

    @np.errstate(all="ignore")
    def misses(self, xs: Array) -> tuple[Array, Array]:
        """Return the curve less the reading, and the standard error of that."""
        band = prediction.band_over(self.record, {**self.others, self.name: xs})
        noise = 0.0 if math.isinf(self.replicates) else self._noise(xs)
        return band.fitted - self.y, np.hypot(band.errors, noise / self.replicates**0.5)

    def roots(self, xs: Array) -> list[float]:
        """Return each place between these at which the curve passes the reading."""
        misses = self.misses(xs)[0]
        found = xs[misses == 0].tolist()
        for k in np.flatnonzero(np.sign(misses[:-1]) * np.sign(misses[1:]) < 0)[:8]:
            side = np.sign(misses[k])
            root = _last(lambda x, s=side: self.misses(x)[0] * s > 0, xs[k], xs[k + 1])  # type: ignore[misc]
            # A pole or a jump changes the sign too.
            if (
                abs(self.misses(np.array([root]))[0][0])
                < 1e-3 * np.abs(misses[k : k + 2]).max()
            ):
                found.append(root)
        return sorted(found)

    def onward(self, xs: Array) -> Array:
        """Return the first of these places, until the curve turns, ends or leaps."""
        changes = np.diff(self.misses(xs)[0])
        is_onward = changes * changes[np.argmax(changes != 0)] >= 0
        return xs[: np.argmin(np.append(is_onward, False)) + 1]

    def slope(self, x: float) -> float:
        """Return how fast the curve changes at x."""
        rate = derivative(self.record.curve.expression, Variable(self.name))
        values = {
            f: (np.array([v]), None) for f, v in {**self.others, self.name: x}.items()
        }
        return float(np.ravel(evaluate(rate, values)[0])[0])

    def interval(self, x: float, error: float, level: float, method: Any) -> Any:
        """Return the ends of the stretch about x that the reading allows."""
        reach = statistics.t_quantile(level, self.record.covariance.dof)
        if not (is_profile(method) and 0 < error < math.inf):
            return (x - reach * error, x + reach * error), ""

        def is_allowed(xs: Array) -> Any:
            misses, errors = self.misses(xs)
            return np.abs(misses) <= reach * errors

        ends = []
        for sign in (-1, 1):
            xs = x + sign * error * np.append(0, np.geomspace(0.05, 1e12, 200))
            out = np.flatnonzero(~is_allowed(xs)[1:])
            ends.append(
                _last(is_allowed, *xs[out[0] :][:2]) if len(out) else sign * math.inf
            )
        return tuple(ends), ""

    def _noise(self, xs: Array) -> Any:
        """Return the standard deviation of one reading, were it taken at each x."""
        record, model = self.record, self.record.problem.model
        sd = np.ldexp(record.covariance.scale, record.variation.exponent)
        if (weighting := record.problem.rows.weighting) is None:
            return sd / math.sqrt(self.amount or 1.0)
        values: dict[Any, Any] = {
            f: (v, None) for f, v in {**self.others, self.name: xs}.items()
        }
        measured = Variable(measured_columns(model)[0])
        raw = inverse(model.response, measured, Number(self.y))
        if raw is not None and set(tree.fields(raw)) <= values.keys():
            values[measured.name] = evaluate(raw, values)
        text, formula = weighting.amounts
        source = Number(self.amount) if self.amount else formula or Variable(text)
        if weighting.slope:
            source = tree.multiply(source, weighting.slope)
        is_written = text.startswith(PLUS_MINUS) and not self.amount
        if set(tree.fields(source)) <= values.keys() and not is_written:
            amounts = np.abs(evaluate(source, values)[0])
            return sd * (amounts if weighting.is_sigma else amounts**-0.5)
        if request := prediction.weight_request(record):
            raise LeastwiseError(
                f"{request} Pass it as {weighting.keyword}= (--at "
                f"{weighting.keyword}=NUMBER), or ask where the curve itself has this "
                "value, with replicates=None (--replicates 0)."
            )
        return sd / prediction.even_root(record)


def invert(
    record: Record,
    y: Any,
    replicates: Any,
    at: Any,
    between: Any,
    amounts: Mapping[str, Any],
) -> Estimate:
    """Return the one x at which the curve is y, looking first within the data."""
    problem = record.problem
    amount = prediction.own_amount(record, amounts)
    for name, value in {"y": y, "The weight or sigma": amount}.items():
        is_number = isinstance(value, Real) and math.isfinite(value)
        if not (is_number and (name == "y" or value > 0)) and (
            name == "y" or value is not None
        ):
            raise LeastwiseError(f"{name} is {value!r:.40}. Give one finite number.")
    if replicates is not None and not (
        isinstance(replicates, Integral) and int(replicates) > 0
    ):
        raise LeastwiseError(
            f"replicates is {replicates!r:.40}. Give the number of readings that y is "
            "the mean of, or None if y is exact."
        )
    name, others = _predictors(record, at or {})
    reading = Inversion(
        record, name, others, float(y), float(replicates or math.inf), amount
    )
    shown, notes = column_name(problem, name), []
    if (span := between or record.ranges.get(name)) is None or np.shape(span) != (2,):
        raise LeastwiseError(
            f"Say where to look for {shown}, with between=(low, high)."
        )
    low, high = sorted(
        span if between is None else places_along(problem, name, "between", span)
    )
    roots = reading.roots(_grid(low, high))
    if not roots and between is None:
        steps = (high - low) * np.append(0, np.geomspace(1e-3, 1e9, 400))
        inward: Any = np.geomspace(low * 1e-12, low, 400) if low > 0 else []
        sides = np.union1d(low - steps, inward)[::-1], high + steps
        roots = [root for xs in sides for root in reading.roots(reading.onward(xs))]
        roots = sorted(roots, key=lambda x: max(low - x, x - high))[:1]
    title = f"{shown} where {response_label(problem)} = {y:g}"
    if len(roots) != 1:
        places = listed(
            (resolved(root, np.diff(roots).min(), 4) for root in roots), most=4
        )
        raise LeastwiseError(
            f"The curve has several values of {title}: {places}. Choose one with "
            "between=(low, high)."
            if roots
            else f"The curve has no {title}. Give a value that it reaches."
        )
    (x,), (first, last) = roots, record.ranges.get(name, (low, high))
    if not first <= x <= last:
        notes.append(f"This {shown} {prediction.extrapolation(record, [name])}")
        warnings.warn(notes[0], LeastwiseWarning, stacklevel=3)
    if (origin := problem.rows.origins.get(name)) is not None:
        moment = date_text(origin + np.timedelta64(round(x * 86_400), "s"))
        notes.append(f"That is {moment}, as {shown} counts {unit_of(problem, name)}.")
    error = statistics.ratio(
        float(reading.misses(np.array([x]))[1][0]), abs(reading.slope(x))
    )
    return Estimate(title, x, error, partial(reading.interval, x, error), tuple(notes))


def _predictors(
    record: Record, at: Mapping[str, Any]
) -> tuple[str, dict[Field, float]]:
    """Return the predictor to solve for, and the others as the model sees them."""
    model = record.problem.model
    given = {
        n: at[k]
        for n in model.predictors
        for k in (n, record.problem.labels.get(n, n))
        if k in at
    }
    rest = [field for field in model.inputs if tree.column_of(field) not in given]
    if len(rest) != 1 or not isinstance(rest[0], str) or len(given) != len(at):
        raise LeastwiseError(
            f"The model's predictors are {listed(model.predictors, most=8) or 'none'}. "
            "Give "
            "all but the numeric one to be found, as in at={'name': value}."
        )
    others: dict[Field, float] = {}
    for field in (field for field in model.inputs if field != rest[0]):
        value = given[name := tree.column_of(field)]
        labels = model.levels[name].labels if isinstance(field, Labels) else None
        try:
            if labels and model.levels[name].are_numbers:
                others[field] = [*map(float, labels)].index(float(value))
            else:
                others[field] = labels.index(str(value)) if labels else float(value)
        except TypeError, ValueError:
            wanted = f"one of {quoted(labels)}" if labels else "a number"
            raise LeastwiseError(
                f"In at, {name} is {value!r:.40}. Give {wanted}."
            ) from None
    return rest[0], others


def _grid(low: float, high: float) -> Array:
    """Return places spread evenly, and also by decades toward zero, as doses are."""
    decades: Any = (
        np.geomspace(low or high * 1e-15, high, GRID) if 0 <= low < high else []
    )
    return np.union1d(np.linspace(low, high, GRID), decades)


def _last(holds: Callable[[Array], Any], start: float, stop: float) -> float:
    """Return where a condition, true at the start and false at the stop, ends."""
    for _ in range(9):
        xs = np.linspace(start, stop, 65)
        first = int(np.argmin(np.append(holds(xs[1:-1]), False)))
        start, stop = xs[first : first + 2]
    return float(start)
