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
    "log": "log n",
    "logarithmic": "log n",
    "sqrt": "sqrt n",
    "squareroot": "sqrt n",
    "linear": "n",
    "linearithmic": "n log n",
    "loglinear": "n log n",
    "quasilinear": "n log n",
    "quadratic": "n^2",
    "cubic": "n^3",
    "quartic": "n^4",
    "exponential": "2^n",
    "factorial": "n!",
}
_SIGNS = str.maketrans(
    {"²": "^2", "³": "^3", "⁴": "^4", "ⁿ": "^n", "√": "sqrt", "₂": "2"}
    | dict.fromkeys("·×⋅", "*")
    | {"{": "(", "}": ")", "_": " "}
)
_NUMBER = r"\d{1,3}(?:\.\d{1,6})?"
_OF_N = r" ?(?:n|\( ?n ?\))"
_LOG = r"(?:log(?: ?2| ?10)?|lg|ln)"
#: One factor of a product. A bare number is none, so `n*2` cannot pass for `n**2`.
_FACTOR = re.compile(
    rf"(?:(?P<base>{_NUMBER}|e) ?\^{_OF_N}"
    rf"|(?P<factorial>n!)"
    rf"|(?P<root>sqrt{_OF_N})"
    rf"|(?P<log>{_LOG}(?:\^(?P<logs>[1-9]))?{_OF_N}"
    rf"|\({_LOG}{_OF_N}\)(?:\^(?P<outer>[1-9]))?)"
    rf"|n(?:(?: ?\^ ?)?(?P<power>{_NUMBER})"
    rf"| ?\^ ?\((?P<above>{_NUMBER})(?:/(?P<below>[1-9]))?\))?"
    r")(?![\d.])(?: ?\* ?(?=.)| )?"
)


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


def parse_class(text: str | GrowthClass) -> GrowthClass:
    """Read a class as people write it: "n log n", "O(n²)", "linear", "n^1.5"."""
    if isinstance(text, GrowthClass):
        return text
    typed = str(text).strip().lower().replace("**", "^")
    plain = " ".join(typed.translate(_SIGNS).split())
    if wrapped := re.fullmatch(r"(?:o|θ|theta)? ?\( ?(.*?) ?\)", plain):
        plain = wrapped[1]
    plain = _WORDS.get(re.sub(r"[- ]", "", plain), plain)
    if plain == "1":
        return GrowthClass()
    factors = list(_FACTOR.finditer(plain))
    whole = factors and "".join(factor[0] for factor in factors) == plain
    if whole and (product := _product(factors)):
        return product
    raise LeastwiseError(
        f"{text!r} is not a complexity class.{did_you_mean(typed, [*NAMED, *_WORDS])} "
        f"Use one of {', '.join(NAMED)}, or a form such as n^1.5, n^2 log n, 1.6^n "
        "or n!, without constant factors."
    )


def _product(factors: list[re.Match[str]]) -> GrowthClass | None:
    power, logs = 0.0, 0
    for factor in factors:
        if factor["factorial"]:
            return GrowthClass(factorial=True) if len(factors) == 1 else None
        if factor["base"]:
            base = 2.72 if factor["base"] == "e" else float(factor["base"])
            return GrowthClass(base=base) if len(factors) == 1 and base > 1 else None
        if factor["log"]:
            logs += int(factor["logs"] or factor["outer"] or 1)
        elif factor["root"]:
            power += 0.5
        else:
            above = factor["power"] or factor["above"] or 1
            power += float(above) / int(factor["below"] or 1)
    return GrowthClass(power=power, logs=logs) if logs < 10 and power < 1000 else None


def exceeds(found: str | GrowthClass, bound: str | GrowthClass) -> bool:
    """Whether `found` grows faster than `bound`."""
    return parse_class(found) > parse_class(bound)


def within_a_log_factor(one: str | GrowthClass, other: str | GrowthClass) -> bool:
    """Whether two classes are the same, or differ by only one factor of log n."""
    first, second = parse_class(one), parse_class(other)
    return abs(first.logs - second.logs) <= 1 and first == replace(
        second, logs=first.logs
    )
