"""Reads values that a caller gives to parameters."""

import math
from collections.abc import Sequence
from typing import Any

from leastwise.errors import LeastwiseError, did_you_mean
from leastwise.wording import listed


def values_by_name(
    option: str, given: Any, parameters: Sequence[str]
) -> dict[str, float]:
    """Read a mapping of some parameters, or a sequence of all in the order written."""
    if not hasattr(given, "items"):
        is_list = isinstance(given, list | tuple) or getattr(given, "ndim", 0) == 1
        if not is_list or len(given) != len(parameters):
            raise LeastwiseError(
                f"{option} must give values by name, as in "
                f"{{{parameters[-1]!r}: 1.0}}, or one for each of "
                f"{listed(parameters, '')} in that order."
            )
        given = dict(zip(parameters, given, strict=True))
    values = {}
    for name, value in given.items():
        if name not in parameters:
            raise LeastwiseError(
                f"{option} names {name!r}, which is not a parameter."
                f"{did_you_mean(str(name), parameters)} The parameters are "
                f"{listed(parameters, '')}."
            )
        try:
            values[name] = float(value)
        except (TypeError, ValueError, OverflowError):
            values[name] = math.nan
        if not math.isfinite(values[name]):
            raise LeastwiseError(
                f"In {option}, {name} is {value!r:.40}. Give a finite number."
            )
    return values
