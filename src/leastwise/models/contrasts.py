"""Turns a formula's terms into parameters, coding categories as statsmodels does."""

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import lru_cache
from itertools import combinations, product

import numpy as np

from leastwise.errors import LeastwiseError, did_you_mean
from leastwise.models import expression as tree
from leastwise.models.expression import (
    Expression,
    Indicator,
    Parameter,
)
from leastwise.models.formula import Factor, Formula, Term
from leastwise.models.model import Levels, Model, check_terms
from leastwise.solve.jit import Array, Integers

MOST_CROSSED = 8

#: For each category in a run of parameters, whether it keeps its baseline level.
Coding = dict[Factor, bool]


@lru_cache(maxsize=64)
def lower(formula: Formula, found: tuple[tuple[str, Levels], ...]) -> Model:
    """Return the linear model of a formula, given the levels of its categories."""
    levels = dict(found)
    categories = {f: levels[f.category].labels for f in formula.factors if f.category}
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
            else [(f.label, f.value)]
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
    return Model(formula.text, formula.response, tree.add(*columns.values()), levels)


def without_empty_cells(
    model: Model, crossings: Sequence[tuple[str, ...]], seen: Mapping[str, Integers]
) -> Model:
    """Leave out the interactions that combinations of levels without a row undercut.

    `seen` lists the combinations that do occur, as codes of each crossed category. As
    in R, a parameter goes if its indicators follow from those of earlier ones.
    """
    empty = {}
    for names in crossings:
        occurs = np.zeros([len(model.levels[name].labels) for name in names], bool)
        occurs[tuple(seen[name] for name in names)] = True
        if not occurs.all():
            empty[names] = tuple(map(tuple, np.argwhere(~occurs).tolist()))
    if not empty:
        return model
    kept, spans = [], defaultdict[Expression, list[Array]](list)
    for term in tree.parts(model.prediction, "+"):
        _, *factors = tree.parts(term, "*")
        indicators = [factor for factor in factors if isinstance(factor, Indicator)]
        if all(indicator.column in seen for indicator in indicators):
            span = spans[tree.multiply(*(f for f in factors if f not in indicators))]
            own = np.ones(len(seen[crossings[0][0]]))
            for indicator in indicators:
                own *= seen[indicator.column] == indicator.code
            for unit in span:
                own -= unit * (unit @ own)
            if (length := np.linalg.norm(own)) > 1e-6:
                span.append(own / length)
            elif len(indicators) > 1:
                continue
        kept.append(term)
    return replace(model, prediction=tree.add(*kept), empty_cells=empty)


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
    name, baseline = factor.category, factor.baseline or levels[0]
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
        (
            f"{factor.label}[{'' if full else 'T.'}{level}]",
            Indicator(name, level, index),
        )
        for index, level in enumerate(levels)
        if full or level != baseline
    ]
