"""Classes of several sizes: sums of products, such as `n*m` and `n log n + m`."""

import math
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cache
from itertools import product

from leastwise.errors import LeastwiseError
from leastwise.growth.classes import GrowthClass, parse_class
from leastwise.wording import listed

Term = tuple[GrowthClass, ...]
"""One factor for each size."""
Ray = tuple[float, ...]
"""The power of t to which each size is set, as t grows."""

ONE = GrowthClass()
MOST_TERMS, LONGEST_TEXT = 64, 200


@dataclass(frozen=True)
class JointClass:
    """A sum of products, in which no term is outgrown by the others."""

    names: tuple[str, ...]
    terms: tuple[Term, ...]

    @classmethod
    def of(cls, names: Sequence[str], terms: Iterable[Term]) -> JointClass:
        kept = sorted(set(terms), reverse=True)
        for term in kept[::-1]:
            others = [other for other in kept if other != term]
            if others and not _outgrows([term], others):
                kept = others
        return cls(tuple(names), tuple(kept))

    def __str__(self) -> str:
        return " + ".join(spell_term(term, self.names) for term in self.terms)

    def along(self, ray: Ray) -> GrowthClass:
        """Return the class of one size that this is along a ray."""
        return max(along(term, ray) for term in self.terms)

    def exceeds(self, bound: JointClass, logs: int = 0) -> bool:
        """Whether it outgrows a bound, times so many logarithms, as any sizes grow."""
        return _outgrows(self.terms, bound.terms, logs)


@cache
def along(term: Term, ray: Ray) -> GrowthClass:
    factors = [
        (factor, power) for factor, power in zip(term, ray, strict=True) if power
    ]
    if any(factor.factorial for factor, _ in factors):
        return GrowthClass(factorial=True)
    if (base := math.prod(factor.base**power for factor, power in factors)) > 1:
        return GrowthClass(base=base)
    return GrowthClass(
        power=float(sum(factor.power * power for factor, power in factors)),
        logs=sum(factor.logs for factor, _ in factors),
    )


def _outgrows(terms: Sequence[Term], bound: Sequence[Term], logs: int = 0) -> bool:
    for ray in product((0, 1, 2, 3, 6), repeat=len(terms[0])):
        most = max(along(term, ray) for term in bound)
        if max(along(term, ray) for term in terms) > replace(
            most, logs=most.logs + logs
        ):
            return True
    return False


def spell_term(term: Term, names: Sequence[str], log: str = "log") -> str:
    """Return "n^2*m log m": the powers in the order of the sizes, then logarithms."""
    powers, logs = [], []
    for factor, name in zip(term, names, strict=True):
        if (plain := replace(factor, logs=0)) != ONE:
            powers.append(str(plain).replace("sqrt n", "n^0.5").replace("n", name))
        if factor.logs:
            logs.append(f"{log}{f'^{factor.logs}' * (factor.logs > 1)} {name}")
    return " ".join(filter(None, ["*".join(powers), *logs])) or "1"


def parse_joint(text: object, names: Sequence[str]) -> JointClass:
    """Read a class as people write it: "n*m", "O(V + E)", "(V + E) log V"."""
    plain = str(text).replace("**", "^").translate(_SIGNS).strip()
    plain = re.sub(r"^(?:O|Θ|Theta) ?(?=\()", "", plain)
    name = "|".join(map(re.escape, sorted(names, key=len, reverse=True)))
    token = re.compile(
        rf"\s*(?:(?:log2?|lg|ln)(?:\^(?P<logs>[1-9]))?(?P<log>)|(?P<root>sqrt)"
        rf"|(?P<base>\d+(?:\.\d+)?)\^(?P<of>{name})|(?P<name>{name})(?P<bang>!)?"
        rf"|\^(?P<power>\d(?:\.\d{{1,3}})?)(?!\d)|(?P<sign>[+*()]|1(?![\d.])))"
    )
    tokens = list(token.finditer(plain))
    try:
        if "".join(one[0] for one in tokens) != plain or len(plain) > LONGEST_TEXT:
            raise IndexError
        terms = _sum(tokens, names)
        if not tokens:
            return JointClass.of(names, terms)
    except IndexError, LeastwiseError:
        pass
    first, second = names[:2]
    raise LeastwiseError(
        f"{text!r} is not a complexity class in {listed(names)}. Write a sum of "
        f"products, such as '{first}*{second}', '{first} + {second}' or "
        f"'{second} log {first}', without constant factors."
    )


_SIGNS = str.maketrans(
    {"²": "^2", "³": "^3", "√": "sqrt", "|": ""} | dict.fromkeys("·×⋅", "*")
)


def _sum(tokens: list[re.Match[str]], names: Sequence[str]) -> list[Term]:
    terms = _factor(tokens, names)
    while tokens and tokens[0]["sign"] not in ("+", ")"):
        if tokens[0]["sign"] == "*":
            tokens.pop(0)
        terms = _times(terms, _factor(tokens, names))
    if tokens and tokens[0]["sign"] == "+":
        tokens.pop(0)
        return terms + _sum(tokens, names)
    return terms


def _factor(tokens: list[re.Match[str]], names: Sequence[str]) -> list[Term]:
    def only(name: str, growth: GrowthClass) -> Term:
        return tuple(growth if other == name else ONE for other in names)

    token = tokens.pop(0)
    if token["log"] is not None:
        inside = _factor(tokens, names)
        if not all(factor.polynomial for term in inside for factor in term):
            raise IndexError
        log = GrowthClass(logs=int(token["logs"] or 1))
        used = {
            n for term in inside for n, f in zip(names, term, strict=True) if f.power
        }
        return [only(name, log) for name in used] or [only("", ONE)]
    if token["root"]:
        return _raised(_factor(tokens, names), 0.5)
    if token["base"]:
        return [only(token["of"], parse_class(f"{token['base']}^n"))]
    if token["name"]:
        terms = [only(token["name"], parse_class("n!" if token["bang"] else "n"))]
    elif token["sign"] == "1":
        terms = [only("", ONE)]
    elif token["sign"] == "(":
        terms = _sum(tokens, names)
        tokens.pop(0)
    else:
        raise IndexError
    if tokens and tokens[0]["power"]:
        return _raised(terms, float(tokens.pop(0)["power"]))
    return terms


def _raised(terms: list[Term], power: float) -> list[Term]:
    """A power of a sum grows as the sum of the powers."""
    if any(f.logs * power % 1 or not f.polynomial for term in terms for f in term):
        raise IndexError
    return [
        tuple(
            GrowthClass(power=f.power * power, logs=int(f.logs * power)) for f in term
        )
        for term in terms
    ]


def _times(left: list[Term], right: list[Term]) -> list[Term]:
    if len(left) * len(right) > MOST_TERMS:
        raise IndexError
    return [
        tuple(along((a, b), (1, 1)) for a, b in zip(one, other, strict=True))
        for one, other in product(left, right)
    ]
