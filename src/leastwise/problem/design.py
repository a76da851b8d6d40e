"""Lays a linear model's terms out as the features that the kernels build."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np

from leastwise.models import expression as tree
from leastwise.models.calculus import Terms
from leastwise.models.expression import (
    Expression,
    Field,
    Indicator,
    Number,
    Operation,
    Variable,
)
from leastwise.models.model import Model
from leastwise.models.named import check_degree
from leastwise.solve.jit import Array, Integers
from leastwise.solve.sums import Basis
from leastwise.tables.numeric import DOUBLE_ROUNDING


@dataclass(frozen=True, eq=False)
class Features:
    """A constant, then the powers of each variable up to its degree."""

    #: The last is the response less the offset.
    variables: tuple[Expression, ...]
    degrees: Integers
    has_intercept: bool
    #: The part of the prediction that has no parameter.
    offset: Expression

    @cached_property
    def size(self) -> int:
        """The number of features, with the constant and the response."""
        return 1 + int(self.degrees.sum())

    @cached_property
    def computed(self) -> bool:
        """Whether any variable is more than a column."""
        return not all(isinstance(variable, Variable) for variable in self.variables)

    @cached_property
    def exposed(self) -> frozenset[Field]:
        """The columns in which a nan or an infinity is sure to reach the sums."""
        passing = {"+", "*", "log", "log2", "log10", "sqrt", "abs"}
        sure = (v for v in self.variables if _operators(v) <= passing)
        return frozenset(tree.names(Variable, *sure))

    @cached_property
    def spans_constant(self) -> bool:
        """Whether the levels of categories stand in for an intercept.

        In a formula without one, the first term of categories alone keeps all its
        levels, and every row has exactly one of them.
        """
        return not self.has_intercept and any(
            all(isinstance(factor, Indicator) for factor in tree.parts(variable, "*"))
            for variable in self.variables[:-1]
        )

    def basis(self, roundings: Mapping[Field, float]) -> Basis:
        """Describe the features to the solver, given each column's rounding."""
        each = np.array([_rounding(variable, roundings) for variable in self.variables])
        return Basis(self.degrees, self.has_intercept, each, self.spans_constant)


@dataclass(frozen=True, eq=False)
class Design(Features):
    """Parameter j multiplies `terms[j]`: `multipliers[j]` times feature `slots[j]`."""

    parameters: tuple[str, ...]
    terms: tuple[Expression, ...]
    slots: Integers
    multipliers: Array

    @cached_property
    def _places(self) -> list[tuple[str, int, float]]:
        columns = self.parameters, self.slots.tolist(), self.multipliers.tolist()
        return list(zip(*columns, strict=True))

    def params(self, coefficients: Array) -> dict[str, float]:
        """Name the coefficients of the features."""
        values = coefficients.tolist()
        return {name: values[slot] / by for name, slot, by in self._places}

    def by_parameter(self, rows: Array) -> Array:
        """Take a matrix with a row for each feature to one for each parameter."""
        return rows[self.slots] / self.multipliers[:, None]


@lru_cache(maxsize=256)
def design_of(model: Model) -> Design:
    """Return the design of a model that is linear in its parameters."""
    assert model.terms is not None
    return lay_out(
        {p: model.terms[p] for p in model.parameters} | model.terms, model.response
    )


def lay_out(terms: Terms, response: Expression) -> Design:
    """Return the design that regresses `response` on these terms.

    Powers 1 to k of one variable form a run, which is shifted before it is raised.
    """
    offset = terms.get(None, tree.ZERO)
    split = {n: _split(term) for n, term in terms.items() if n is not None}
    first_with: dict[tuple[Expression, int], str] = {}
    for name, (_, base, degree) in split.items():
        first_with.setdefault((base, degree), name)
    constant = first_with.get((tree.ONE, 1))
    slots = {} if constant is None else {constant: 0}
    variables, degrees, feature = [], [], 1
    for name in sorted(split, key=lambda name: split[name][2]):
        if name in slots:
            continue
        _, base, degree = split[name]
        run = [name]
        if degree == 1 and first_with[base, 1] == name:
            while (base, len(run) + 1) in first_with:
                run.append(first_with[base, len(run) + 1])
        check_degree(len(run))
        slots.update({member: feature + place for place, member in enumerate(run)})
        variables.append(tree.power(base, Number(degree)))
        degrees.append(len(run))
        feature += len(run)
    return Design(
        parameters=tuple(split),
        terms=tuple(terms[name] for name in split),
        variables=(*variables, tree.add(response, tree.negate(offset))),
        degrees=np.array([*degrees, 1], dtype=np.int64),
        has_intercept=constant is not None,
        slots=np.array([slots[name] for name in split], dtype=np.int64),
        multipliers=np.array([float(split[name][0]) for name in split]),
        offset=offset,
    )


def _split(term: Expression) -> tuple[float, Expression, int]:
    """Write a term as multiplier * base^degree."""
    first, *rest = tree.parts(term, "*")
    multiplier = 1.0
    if isinstance(first, Number) and first.value != 0:
        multiplier, term = first.value, tree.multiply(*rest)
    if isinstance(term, Operation) and term.operator == "^":
        base, exponent = term.operands
        if isinstance(exponent, Number) and exponent.value in range(2, 1000):
            return multiplier, base, int(exponent.value)
    return multiplier, term, 1


def _rounding(variable: Expression, roundings: Mapping[Field, float]) -> float:
    if isinstance(variable, Variable):
        return roundings[variable.name]
    inputs = [roundings[name] for name in tree.names(Variable, variable)]
    rounds = not _operators(variable) <= {"+", "*", *tree.COMPARISONS}
    return max([DOUBLE_ROUNDING if rounds else 0.0, *inputs])


def _operators(expression: Expression) -> set[str]:
    return {n.operator for n in tree.walk(expression) if isinstance(n, Operation)}
