"""Turns a formula's terms into parameters, coding categories as statsmodels does."""

import math
from collections.abc import Iterator, Mapping
from functools import lru_cache
from itertools import combinations, product

from leastwise.errors import LeastwiseError, did_you_mean
from leastwise.models import expression as tree
from leastwise.models.expression import (
    Expression,
    Number,
    Operation,
    Parameter,
    Variable,
)
from leastwise.models.formula import Formula, Term
from leastwise.models.formula_factors import Factor
from leastwise.models.model import Model, check_terms

MOST_CROSSED = 8

#: For each category in a run of parameters, whether it keeps its baseline level.
Coding = dict[Factor, bool]
#: A column's name, its levels and, if they are numbers, their values.
Levels = tuple[str, tuple[str, ...], tuple[float, ...] | None]


@lru_cache(maxsize=64)
def lower(formula: Formula, found: tuple[Levels, ...]) -> Model:
    """Return the linear model of a formula, given the levels of its categories."""
    levels = {name: names for name, names, _ in found}
    # A column that is a category holds the index of its level, so where the formula
    # also uses it as a number, that number is looked up.
    numbers: dict[Expression, Expression] = {
        Variable(name): tree.add(
            *(tree.multiply(Number(v), _is(name, i)) for i, v in enumerate(values))
        )
        for name, _, values in found
        if values is not None
    }
    categories = {
        factor: levels[factor.value.name]
        for factor in formula.factors
        if isinstance(factor.value, Variable) and _is_category(factor, levels, numbers)
    }
    for outer, refusal in formula.nestings:
        if categories.keys().isdisjoint(outer):
            raise LeastwiseError(refusal)
    plain = [f.value for f in formula.factors if f not in categories]
    for name in tree.names(Variable, formula.response, *plain):
        if name in levels and Variable(name) not in numbers:
            raise LeastwiseError(
                f"The column {name!r} holds categories, so it cannot be the response "
                "or be used in arithmetic. Convert it to numbers, or write it alone as "
                "a term."
            )
    codings = list(_codings(formula.terms, categories))
    check_terms(
        sum(
            math.prod(len(categories[f]) - (not full) for f, full in coding.items())
            for _, coding in codings
        )
    )
    columns: dict[str, Expression] = {}
    for term, coding in codings:
        choices = [
            _indicators(f, categories[f], coding[f])
            if f in coding
            else [(f.label, tree.substitute(f.value, numbers))]
            for f in term
            if f in coding or f not in categories
        ]
        for chosen in product(*reversed(choices)):
            name = ":".join(label for label, _ in reversed(chosen)) or "Intercept"
            if name in columns:
                raise LeastwiseError(
                    f"Two parameters of the formula would be called {name!r}. Rename "
                    "the column of that name."
                )
            columns[name] = tree.multiply(
                Parameter(name), *(v for _, v in chosen[::-1])
            )
    response = tree.substitute(formula.response, numbers)
    return Model(formula.text, response, tree.add(*columns.values()), levels)


def _is_category(
    factor: Factor,
    levels: Mapping[str, tuple[str, ...]],
    numbers: Mapping[Expression, Expression],
) -> bool:
    assert isinstance(factor.value, Variable)
    if factor.categorical or (names := levels.get(factor.value.name)) is None:
        return factor.categorical
    return factor.value not in numbers or names == ("False", "True")


def _codings(
    terms: tuple[Term, ...], categories: Mapping[Factor, tuple[str, ...]]
) -> Iterator[tuple[Term, Coding]]:
    """Yield runs of parameters that together span each term, and overlap nowhere.

    Terms with the same numeric factors are taken together, simplest first. Each adds
    the subsets of its categories that none before it had, without their baselines.
    """
    families: dict[frozenset[Factor], list[Term]] = {frozenset(): []}
    for term in terms:
        families.setdefault(frozenset(term).difference(categories), []).append(term)
    for family in families.values():
        spanned: set[frozenset[Factor]] = set()
        for term in sorted(family, key=len):
            crossed = [factor for factor in term if factor in categories]
            if len(crossed) > MOST_CROSSED:
                raise LeastwiseError(
                    f"A term crosses {len(crossed)} categories; the limit is "
                    f"{MOST_CROSSED}. Combine some of them into one column."
                )
            sizes = range(len(crossed) + 1)
            subsets = [s for size in sizes for s in combinations(crossed, size)]
            runs = [dict.fromkeys(s, False) for s in subsets if set(s) not in spanned]
            spanned.update(map(frozenset, subsets))
            check_terms(len(spanned))
            while _merge_one(runs):
                pass
            yield from ((term, coding) for coding in runs)


def _merge_one(runs: list[Coding]) -> bool:
    """Let a category take back its baseline in place of a run that lacks it."""
    for place, short in enumerate(runs):
        for long in runs[place + 1 :]:
            if len(long) == len(short) + 1 and short.items() <= long.items():
                (extra,) = long.keys() - short.keys()
                long[extra] = True
                del runs[place]
                return True
    return False


def _indicators(
    factor: Factor, levels: tuple[str, ...], full: bool
) -> list[tuple[str, Expression]]:
    assert isinstance(factor.value, Variable)
    name, baseline = factor.value.name, factor.baseline or levels[0]
    if len(levels) < 2 and not full:
        raise LeastwiseError(
            f"{name} is {levels[0]!r:.60} in every usable row, so it has no effect to "
            "fit. Leave it out of the formula."
        )
    if baseline not in levels and (baseline := f"{baseline}.0") not in levels:
        raise LeastwiseError(
            f"{factor.baseline!r} is not a level of {name}."
            f"{did_you_mean(baseline[:-2], levels)} Choose from {levels!r:.200}."
        )
    return [
        (f"{factor.label}[{'' if full else 'T.'}{level}]", _is(name, index))
        for index, level in enumerate(levels)
        if full or level != baseline
    ]


def _is(name: str, index: int) -> Expression:
    return Operation("==", (Variable(name), Number(index)))
