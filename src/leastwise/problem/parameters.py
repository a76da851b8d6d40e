"""Reads what a caller says of parameters: their values, or their bounds."""

import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from leastwise.errors import LeastwiseError, did_you_mean
from leastwise.solve.jit import Array
from leastwise.wording import listed

ANYWHERE = (-math.inf, math.inf)


class Constraints(NamedTuple):
    """The least and the greatest value of some parameters; equal for a fixed one."""

    ranges: tuple[tuple[str, tuple[float, float]], ...] = ()

    @property
    def fixed(self) -> dict[str, float]:
        """The parameters that have only one value."""
        return {name: low for name, (low, high) in self.ranges if low == high}

    def limits(self, names: Sequence[str]) -> Array:
        """Return a row of the least values of these parameters, and one of greatest."""
        ranges = dict(self.ranges)
        return np.array([ranges.get(name, ANYWHERE) for name in names]).reshape(-1, 2).T

    def are_slack(self, names: Sequence[str], points: Any) -> Any:
        """Whether a point, or each row of points, lies strictly within the bounds."""
        least, most = self.limits(names)
        return ((least < points) & (points < most)).all(axis=-1)


FREE = Constraints()


def read_constraints(bounds: Any, fixed: Any, parameters: Sequence[str]) -> Constraints:
    """Read `bounds=` and `fixed=`."""
    for option, given, example in (
        ("bounds", bounds, "(0, None)"),
        ("fixed", fixed, 1),
    ):
        if given is not None and not hasattr(given, "items"):
            raise LeastwiseError(
                f"{option} must name its parameters, as in "
                f"{{{parameters[-1]!r}: {example}}}."
            )
    ranges = _by_name("bounds", {} if bounds is None else bounds, parameters, _range)
    held = values_by_name("fixed", {} if fixed is None else fixed, parameters)
    for name, value in held.items():
        low, high = ranges.get(name, ANYWHERE)
        if not low <= value <= high:
            raise LeastwiseError(
                f"{name} is fixed at {value:g}, outside its bounds. Change one of them."
            )
        ranges[name] = value, value
    found = Constraints(tuple(pair for pair in ranges.items() if pair[1] != ANYWHERE))
    if len(found.fixed) == len(parameters):
        raise LeastwiseError(
            "Every parameter is fixed, so there is nothing to fit. Free one; mse_at "
            "gives the error of any values."
        )
    return found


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
    return _by_name(option, given, parameters, _finite)


def unknown_parameter(
    option: str, name: Any, parameters: Sequence[str]
) -> LeastwiseError:
    """Return the refusal of a name that should have been a parameter."""
    return LeastwiseError(
        f"{option} names {name!r}, which is not a parameter."
        f"{did_you_mean(str(name), parameters)} The parameters are "
        f"{listed(parameters, '')}."
    )


def _by_name[T](
    option: str,
    given: Mapping[Any, Any],
    parameters: Sequence[str],
    read: Callable[[str, Any], T],
) -> dict[str, T]:
    """A bare `k` speaks for every `k[level]` that is not named itself."""
    found: dict[str, T] = {}
    known = set(parameters)
    if known.issuperset(given):
        return {n: read(f"In {option}, {n}", value) for n, value in given.items()}
    for name, value in sorted(given.items(), key=lambda item: item[0] in known):
        meant = (
            [name]
            if name in known
            else [p for p in parameters if p.startswith(f"{name}[")]
        )
        if not meant:
            raise unknown_parameter(option, name, parameters)
        found |= dict.fromkeys(meant, read(f"In {option}, {name}", value))
    return found


def _finite(subject: str, value: Any) -> float:
    if not math.isfinite(number := _number(value)):
        raise LeastwiseError(f"{subject} is {value!r:.40}. Give a finite number.")
    return number


def _range(subject: str, pair: Any) -> tuple[float, float]:
    low = high = math.nan
    if isinstance(pair, list | tuple | np.ndarray) and np.shape(pair) == (2,):
        low, high = (
            limit if end is None else _number(end)
            for end, limit in zip(pair, ANYWHERE, strict=True)
        )
    if not (low <= high and low < math.inf and high > -math.inf):
        raise LeastwiseError(
            f"{subject} is {pair!r:.40}. Give its least and then its greatest value, "
            "with None for no limit."
        )
    return low, high


def _number(value: Any) -> float:
    try:
        return float(value)
    except TypeError, ValueError, OverflowError:
        return math.nan
