"""Checks `start=` and `loss=`."""

import math
from typing import Any

from leastwise.errors import LeastwiseError, did_you_mean

LOSSES = ("squares", "huber")


def is_huber(loss: Any) -> bool:
    """Whether the loss is Huber's, as opposed to squares."""
    if not (isinstance(loss, str) and loss.lower() in LOSSES):
        raise LeastwiseError(
            f"{loss!r:.40} is not a loss. Use 'squares', or 'huber' to resist outliers."
        )
    return loss.lower() == "huber"


def read_start(start: Any, parameters: tuple[str, ...]) -> dict[str, float]:
    """Return the starting values by name; a sequence is in the order written."""
    if start is None:
        return {}
    example = f"start={{{parameters[-1]!r}: 1.0}}"
    if not hasattr(start, "items"):
        listed = isinstance(start, list | tuple) or getattr(start, "ndim", 0) == 1
        if not listed or len(start) != len(parameters):
            raise LeastwiseError(
                f"start must give values by name, as in {example}, or one for each of "
                f"{', '.join(parameters)} in that order."
            )
        start = dict(zip(parameters, start, strict=True))
    values = {}
    for name, value in start.items():
        if name not in parameters:
            raise LeastwiseError(
                f"start names {name!r}, which is not a parameter."
                f"{did_you_mean(str(name), parameters)} The parameters are "
                f"{', '.join(parameters)}."
            )
        try:
            values[name] = float(value)
        except (TypeError, ValueError, OverflowError):
            values[name] = math.nan
        if not math.isfinite(values[name]):
            raise LeastwiseError(
                f"The start for {name} is {value!r:.40}. Give a finite number."
            )
    return values
