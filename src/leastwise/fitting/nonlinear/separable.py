"""What is worked out once for a nonlinear model, before any rows are seen."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import replace
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from leastwise.errors import LeastwiseError
from leastwise.models import expression as tree
from leastwise.models.calculus import Terms, derivative, linear_terms
from leastwise.models.evaluate import Values, evaluate
from leastwise.models.expression import (
    Expression,
    Field,
    Operation,
    Parameter,
    Variable,
)
from leastwise.models.model import Model
from leastwise.models.program import Program
from leastwise.problem.design import Design, lay_out
from leastwise.problem.parameters import FREE, Constraints
from leastwise.solve.jit import Array, Integers
from leastwise.tables.numeric import DOUBLE_ROUNDING

MAX_PARAMETERS = 60
MAX_OPERATIONS = 1_000
WAVES = ("sin", "cos", "tan")
KINKS = ("abs", "min", "max", *tree.COMPARISONS)


class Separable:
    """A model's parameters split into linear and nonlinear, with its derivatives.

    `theta` is a value for each nonlinear parameter. A `point` is a theta followed by
    a value for each linear one, in the order of `names`.
    """

    def __init__(self, model: Model, constraints: Constraints) -> None:
        _check_size(model)
        self.model, self.constraints, prediction = model, constraints, model.prediction
        #: The columns that the curve takes as numbers.
        self.predictors = tree.names(Variable, prediction)
        self.linear: list[str] = []
        for name in model.parameters:
            if linear_terms(prediction, {*self.linear, name}) is not None:
                self.linear.append(name)
        self.nonlinear = [p for p in model.parameters if p not in self.linear]
        self.names = [*self.nonlinear, *self.linear]
        #: The place among those of each of the model's parameters.
        self.as_written = np.array([*map(self.names.index, model.parameters)], np.intp)
        #: The bounds of all, the nonlinear and the linear parameters, if they have any.
        self.limits, self.theta_limits, self.linear_limits = (
            limits if np.isfinite(limits := constraints.limits(names)).any() else None
            for names in (self.names, self.nonlinear, self.linear)
        )
        terms = linear_terms(prediction, self.linear) or {}
        #: What each linear parameter multiplies, and last the part with none.
        self.terms = [terms.get(name, tree.ZERO) for name in (*self.linear, None)]
        operations = [
            node
            for node in tree.walk(prediction)
            if isinstance(node, Operation) and tree.names(Parameter, node)
        ]
        #: The largest computed parts that have no parameter.
        self.data_parts = [
            part
            for node in operations
            for part in node.operands
            if isinstance(part, Operation) and not tree.names(Parameter, part)
        ]
        #: The nonlinear parameters that place a feature along a column, as x0 does in
        #: (x - x0)^2; and those of them that place a corner or a jump.
        self.positions = _positions(
            prediction, self.nonlinear, ("^", "sqrt", "exp", *KINKS)
        )
        self.corners = _positions(prediction, self.nonlinear, KINKS)
        #: Likewise those that shift a wave, as in sin(w*(x - x0)).
        self.shifts = _positions(prediction, self.nonlinear, WAVES)
        #: The column along which the curve may have a narrow feature.
        self.along = (
            self.predictors[0] if self.positions and len(self.predictors) == 1 else None
        )
        #: The places of the linear parameters that scale such a feature, or a wave.
        placing = self.positions.keys() | tree.names(Parameter, *angles(self))
        self.heights = [
            place
            for place, term in enumerate(self.terms[:-1], len(self.nonlinear))
            if placing.intersection(tree.names(Parameter, term))
        ]
        self.powers_of_data = [
            node
            for node in operations
            if node.operator == "^" and not tree.names(Parameter, node.operands[0])
        ]
        derivatives: Terms = {
            name: derivative(prediction, Parameter(name)) for name in model.parameters
        }
        #: The linearised problem, with the parameters still as names.
        self.design = lay_out(derivatives, model.response)
        self.tangent_basis = self.design.basis(
            dict.fromkeys(model.fields, DOUBLE_ROUNDING)
        )
        self.basis = Program(self.terms, self.nonlinear)
        self.derivatives = Program(
            [derivatives[name] for name in self.nonlinear], self.names
        )
        #: The slope by each of `names`, and last the curve.
        self.tangent = Program(
            [*(derivatives[n] for n in self.names), prediction], self.names
        )
        self.features = Program([*self.design.variables[:-1], prediction], self.names)
        self.jacobian_names = [f"`{n}" for n in range(len(self.design.variables) - 1)]
        #: The same problem, for rows to which the `features` have been added.
        self.computed = replace(
            self.design, variables=(*map(Variable, self.jacobian_names), model.response)
        )

    def on_rows(self, position: str, values: Mapping[Field, Values]) -> Array:
        """Return the value that puts one of the `positions` on each row."""
        return np.asarray(evaluate(self.positions[position], values)[0])


@lru_cache(maxsize=64)
def separable_of(model: Model, constraints: Constraints = FREE) -> Separable:
    """Return the curve of a nonlinear model."""
    return Separable(model, constraints)


def tangent_design(separable: Separable, params: Mapping[str, float]) -> Design:
    """Return the design whose terms are the slopes of the curve at these values."""
    design = separable.design
    return replace(
        design,
        terms=tuple(tree.with_params(term, params) for term in design.terms),
        variables=tuple(tree.with_params(part, params) for part in design.variables),
    )


def _positions(
    prediction: Expression, names: list[str], within: tuple[str, ...]
) -> dict[str, Expression]:
    """Return the parameters that are set against data, inside one of these operators.

    Each comes with the value at which it cancels its data.
    """
    found: dict[str, Expression] = {}
    outer = (
        n
        for n in tree.walk(prediction)
        if isinstance(n, Operation) and n.operator in within
    )
    for node in (inner for each in outer for inner in tree.walk(each)):
        if not isinstance(node, Operation) or node.operator not in ("+", *KINKS[1:]):
            continue
        if node.operator != "+":
            node = switch_of(node)
        own = tree.names(Parameter, node)
        if (
            len(own) != 1
            or own[0] not in names
            or not (terms := linear_terms(node, own))
        ):
            continue
        if tree.fields(data := terms.get(None, tree.ZERO)) and not tree.fields(
            terms[own[0]]
        ):
            found.setdefault(own[0], tree.negate(tree.divide(data, terms[own[0]])))
    return found


def switch_of(kink: Operation) -> Expression:
    """Return what changes sign at a corner, which never lies on another's plateau."""
    first, *second = map(_sloping, kink.operands)
    return tree.add(first, *map(tree.negate, second))


def _sloping(part: Expression) -> Expression:
    for node in tree.walk(part):
        if isinstance(node, Operation) and node.operator in ("min", "max"):
            sloping = [side for side in node.operands if tree.fields(side)]
            if len(sloping) == 1:
                return _sloping(tree.substitute(part, {node: sloping[0]}))
    return part


def _check_size(model: Model) -> None:
    size = sum(1 for _ in tree.walk(model.prediction))
    if len(model.parameters) > MAX_PARAMETERS or size > MAX_OPERATIONS:
        raise LeastwiseError(
            f"This nonlinear equation has {len(model.parameters):,} parameters and "
            f"{size:,} parts; the limits are {MAX_PARAMETERS} and {MAX_OPERATIONS:,}. "
            "Compute part of it as a column first, or fit each group with by=."
        )


@lru_cache(maxsize=64)
def components(separable: Separable) -> list[frozenset[str]]:
    """Return the sets of parameters that shape one term each, such as one peak."""
    terms = [*separable.terms[:-1], *tree.parts(separable.terms[-1], "+")]
    sets = (frozenset(tree.names(Parameter, term)) for term in terms)
    return [names for names in dict.fromkeys(sets) if names]


class Alike(NamedTuple):
    """Interchangeable parts of a curve."""

    #: A row for each part, with the places of its parameters.
    places: Integers
    #: The column that puts them in rising order, and whether its sign counts.
    key: int
    is_signed: bool


@lru_cache(maxsize=64)
def like_terms(separable: Separable) -> list[Alike]:
    """Return each set of interchangeable terms, or sides of a min or a max."""
    terms = [*separable.terms[:-1], *tree.parts(separable.terms[-1], "+")]
    each = [
        [term for term in terms if set(tree.names(Parameter, term)) == part]
        for part in components(separable)
    ]
    found = []
    for places in _of_a_kind(separable, each):
        is_position = [separable.nonlinear[p] in separable.positions for p in places[0]]
        found.append(Alike(places, int(np.argmax(is_position)), any(is_position)))
    for node in dict.fromkeys(tree.walk(separable.model.prediction)):
        if isinstance(node, Operation) and node.operator in ("min", "max"):
            # The side that is written first holds on the left of the corner.
            sides = node.operands[:: 1 if node.operator == "max" else -1]
            for places in _of_a_kind(separable, [[side] for side in sides]):
                names = (Parameter(separable.nonlinear[p]) for p in places[0])
                varies = [bool(tree.fields(derivative(sides[0], n))) for n in names]
                found.append(Alike(places, int(np.argmax(varies)), True))
    return found


def _of_a_kind(separable: Separable, parts: list[list[Expression]]) -> list[Integers]:
    """Return the places of the parameters of parts that differ in those alone."""
    kinds: dict[frozenset[Expression], list[list[int]]] = defaultdict(list)
    for own in parts:
        if names := tree.names(Parameter, *own):
            blanks = {name: place + 0.5 for place, name in enumerate(names)}
            kind = frozenset(tree.with_params(term, blanks) for term in own)
            kinds[kind].append([separable.nonlinear.index(name) for name in names])
    return [np.array(places) for places in kinds.values() if len(places) > 1]


def is_simple(separable: Separable) -> bool:
    """Whether guesses lie so densely that the best one is in the best valley."""
    return len(separable.nonlinear) == 1 and not (
        has_waves(separable) or separable.positions
    )


def has_waves(separable: Separable) -> bool:
    """Whether a parameter sets a frequency or phase, which makes many minima."""
    return bool(angles(separable))


@lru_cache(maxsize=64)
def angles(separable: Separable) -> tuple[Expression, ...]:
    return tuple(
        node.operands[0]
        for node in tree.walk(separable.model.prediction)
        if isinstance(node, Operation)
        and node.operator in WAVES
        and tree.names(Parameter, node)
    )


@lru_cache(maxsize=64)
def is_one_wave(separable: Separable) -> bool:
    """Whether all that stands out of the curve are waves of one angle."""
    return len(set(angles(separable))) == 1 and not separable.positions


@lru_cache(maxsize=64)
def is_reversible(separable: Separable) -> bool:
    """Whether the curve is one feature, which may point up or down.

    A broad dip beside a peak can then fit better than any rough guess at the peak.
    """
    is_one = len(separable.heights) == len(components(separable)) == 1
    return is_one and not has_waves(separable)


def is_implicit(separable: Separable) -> bool:
    """Whether the response also stands on the right, where it could explain itself."""
    return set(tree.names(Variable, separable.model.response)) <= set(
        separable.predictors
    )
