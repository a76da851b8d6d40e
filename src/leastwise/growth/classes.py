"""Complexity classes: their spelling, their order and their shape."""

import math
import re
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from leastwise.errors import LeastwiseError, did_you_mean

Floats = NDArray[np.float64]

NAMED = ("1", "log n", "sqrt n", "n", "n log n", "n^2", "n^3", "2^n")

_WORDS = {
    "constant": "1",
    "const": "1",
    "log": "logn",
    "logarithmic": "logn",
    "sqrt": "sqrtn",
    "squareroot": "sqrtn",
    "linear": "n",
    "linearithmic": "nlogn",
    "loglinear": "nlogn",
    "quasilinear": "nlogn",
    "quadratic": "n^2",
    "cubic": "n^3",
    "quartic": "n^4",
    "exponential": "2^n",
    "factorial": "n!",
}
_SIGNS = str.maketrans(
    {"²": "^2", "³": "^3", "⁴": "^4", "ⁿ": "^n", "√": "sqrt", "₂": "2"}
    | dict.fromkeys("*·×⋅_-(){} \t")
)
_NUMBER = r"\d{1,3}(?:\.\d{1,6})?"
_LOG = r"(?:log2?|log10|lg|ln)"
_POLYNOMIAL = re.compile(
    rf"(?:(?P<root>sqrtn)|(?P<n>n)(?:\^?(?P<power>{_NUMBER})(?:/(?P<over>[1-9]))?)?)?"
    rf"(?P<log>{_LOG}(?:\^(?P<logs>[1-9]))?n)?"
)
_EXPONENTIAL = re.compile(rf"(?P<base>{_NUMBER}|e)\^n")


@dataclass(frozen=True, order=True, kw_only=True)
class GrowthClass:
    """A rate of growth. The fields run so that a steeper class compares greater."""

    factorial: bool = False
    base: float = 1.0
    power: float = 0.0
    logs: int = 0

    def __str__(self) -> str:
        if self.factorial:
            return "n!"
        if self.base > 1:
            return f"{self.base:g}^n"
        power = {0: "", 0.5: "sqrt n", 1: "n"}.get(self.power, f"n^{self.power:g}")
        logs = {0: "", 1: "log n"}.get(self.logs, f"log^{self.logs} n")
        return f"{power} {logs}".strip() or "1"

    @property
    def polynomial(self) -> bool:
        """Whether some power of n bounds it."""
        return not self.factorial and self.base == 1

    def log_cost(self, sizes: Floats) -> Floats:
        """Return log f(n), which stays finite where f(n) itself would overflow."""
        if self.factorial:
            return np.asarray(np.vectorize(math.lgamma, otypes=[float])(sizes + 1))
        cost: Floats = self.power * np.log(sizes) + math.log(self.base) * sizes
        if self.logs:
            cost = cost + self.logs * np.log(np.maximum(np.log(sizes), 1e-300))
        return cost


def parse_class(text: "str | GrowthClass") -> GrowthClass:
    """Read a class as people write it: "n log n", "O(n²)", "linear", "n^1.5"."""
    if isinstance(text, GrowthClass):
        return text
    typed = str(text).strip().lower().replace("**", "^")
    plain = re.sub(r"^(?:o|θ|theta)\s*(?=\()", "", typed)
    # Hyphens join words such as "log-linear", but "n^-1" must not be read as "n^1".
    plain = "" if re.search(r"-\W*\d", plain) else plain.translate(_SIGNS)
    plain = _WORDS.get(plain, plain)
    if plain == "1":
        return GrowthClass()
    if plain == "n!":
        return GrowthClass(factorial=True)
    if match := _EXPONENTIAL.fullmatch(plain):
        base = 2.72 if match["base"] == "e" else float(match["base"])
        if base > 1:
            return GrowthClass(base=base)
    elif plain and (match := _POLYNOMIAL.fullmatch(plain)):
        power = float(match["power"] or bool(match["n"])) / int(match["over"] or 1)
        logs = int(match["logs"] or bool(match["log"]))
        return GrowthClass(power=0.5 if match["root"] else power, logs=logs)
    raise LeastwiseError(
        f"{text!r} is not a complexity class.{did_you_mean(typed, [*NAMED, *_WORDS])} "
        f"Use one of {', '.join(NAMED)}, or a form such as n^1.5, 1.6^n or n!."
    )


def exceeds(found: "str | GrowthClass", bound: "str | GrowthClass") -> bool:
    """Whether `found` grows faster than `bound`."""
    return parse_class(found) > parse_class(bound)


def within_a_log_factor(one: "str | GrowthClass", other: "str | GrowthClass") -> bool:
    """Whether two classes are the same, or differ by only one factor of log n."""
    first, second = parse_class(one), parse_class(other)
    return abs(first.logs - second.logs) <= 1 and first == replace(
        second, logs=first.logs
    )
