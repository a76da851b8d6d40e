"""Confidence intervals of parameters and their functions, by profile or by tangent."""

from typing import Any

import numpy as np

from leastwise.errors import LeastwiseError
from leastwise.inference import statistics
from leastwise.inference.record import Ranges, Record
from leastwise.models.expression import Expression, Parameter
from leastwise.models.quantity import Derived
lazy from leastwise.inference import profile

METHODS = ("profile", "tangent")


@np.errstate(all="ignore")
def of_parameters(record: Record, level: float, method: Any) -> tuple[Ranges, str, str]:
    """Return the intervals, their method, and why if that was not asked for."""
    reach, why = statistics.t_quantile(level, record.covariance.dof), ""
    if is_profile(method) and record.problem.is_curved:
        try:
            if profile.wants_profile(record):
                return profile.profile_intervals(record, level), "profile", ""
        except LeastwiseError as error:
            why = _fallback(record, error)
    params = record.curve.params
    ends = np.outer([-reach, reach], record.covariance.standard_errors)
    ends += list(params.values())
    if record.problem.constraints.ranges:
        ends = np.clip(ends, *record.problem.constraints.limits(list(params)))
    return (
        dict(zip(params, zip(*ends.tolist(), strict=True), strict=True)),
        "tangent",
        why,
    )


def of_function(
    record: Record, expression: Expression, level: float, method: Any
) -> tuple[tuple[float, float], str]:
    """Return a derived quantity's interval, and why it is cruder than was asked for.

    On a linear fit's own quadratic, the profile of a ratio is Fieller's interval.
    """
    names, why = record.problem.model.parameters, ""
    is_plain = record.problem.is_curved and level not in record.profiles
    if isinstance(expression, Parameter) and not (is_plain and is_profile(method)):
        return of_parameters(record, level, method)[0][expression.name], ""
    quantity, best = (
        Derived(expression, names),
        np.array([*record.curve.params.values()]),
    )
    surface = None
    if is_profile(method) and not record.problem.is_curved:
        surface = profile.tangent_surface(record, quantity.places)
    try:
        if is_profile(method) and profile.wants_profile(record):
            surface = profile.likelihood_surface(record)
    except LeastwiseError as error:
        why = _fallback(record, error)
    if surface is None:
        stderr = record.covariance.of_combination(quantity.gradient(best))
        reach = statistics.t_quantile(level, record.covariance.dof) * stderr
        return (quantity.value(best) - reach, quantity.value(best) + reach), why
    return profile.interval_on(surface, record, expression, level), why


def is_profile(method: Any) -> bool:
    """Read `method=`."""
    if method not in METHODS:
        raise LeastwiseError(
            f"{method!r:.40} is not a method of interval. Give profile or tangent."
        )
    return bool(method == "profile")


def _fallback(record: Record, error: LeastwiseError) -> str:
    why = "A saved fit has no rows." if record.saved_remarks is not None else str(error)
    return f"These intervals are the tangent's, not the profile's. {why}"
