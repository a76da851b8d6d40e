"""Finds a curve's corners, and writes it so that one parameter places each.

In `a + b*max(x - k, 0)` that is k. In `min(a + b*x, c)` it is none, until the x at
which the line meets the plateau stands in for c.
"""

from dataclasses import replace
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from leastwise.fitting.nonlinear.separable import KINKS, Separable, switch_of
from leastwise.models import expression as tree
from leastwise.models.bytecode import can_assemble
from leastwise.models.calculus import derivative, inverse, linear_terms
from leastwise.models.evaluate import evaluate
from leastwise.models.expression import Expression, Operation, Parameter, Variable
from leastwise.models.program import Bound, Program
from leastwise.problem.parameters import Constraints
from leastwise.solve.jit import Array

PLACE = Parameter("`place")
Formulas = dict[str, Expression]


class Hinged(NamedTuple):
    """A curve whose `corners` are parameters, and how it relates to the one written."""

    separable: Separable
    #: Whether the curve is smooth for as long as no corner crosses a row.
    is_whole: bool
    #: The corners that only move a jump, which makes no difference between two rows.
    jumps: frozenset[str]
    #: These take a point of the written curve to one of this, and back, if they differ.
    maps: tuple[Bound, Bound] | None = None

    def there(self, points: Array) -> Array:
        return np.array(self.maps[0](list(points))) if self.maps else points

    def back(self, points: Array) -> Array:
        return np.array(self.maps[1](list(points))) if self.maps else points


@lru_cache(maxsize=64)
def kinks(separable: Separable) -> list[Operation]:
    """Return the corners and jumps that a parameter can move across the rows."""
    return [
        node
        for node in dict.fromkeys(tree.walk(separable.model.prediction))
        if isinstance(node, Operation)
        and node.operator in KINKS
        and tree.names(Parameter, node)
        and tree.fields(node)
    ]


@lru_cache(maxsize=64)
def hinged(separable: Separable) -> Hinged | None:
    """Return the curve with a parameter for its corners; None if it has none."""
    if not (kinks(separable) and can_assemble(separable.tangent)):
        return None
    unplaced = [k for k in kinks(separable) if not _is_placed(separable, switch_of(k))]
    if len(unplaced) == len(kinks(separable)) and (found := _rewritten(separable)):
        return found
    slopes = {
        name: derivative(separable.model.prediction, Parameter(name))
        for name in separable.corners
    }
    jumps = frozenset(name for name, slope in slopes.items() if slope == tree.ZERO)
    return Hinged(separable, not unplaced, jumps) if slopes else None


def _is_placed(separable: Separable, switch: Expression) -> bool:
    """Whether a switch is zero on the row at which some corner is put."""
    random = np.random.default_rng(0)
    values = {n: random.uniform(1, 2) for n in separable.names}
    rows = {f: (random.uniform(1, 2, 4), None) for f in separable.model.inputs}
    placed = (
        tree.with_params(tree.substitute(switch, {Parameter(name): place}), values)
        for name, place in separable.corners.items()
    )
    return any(np.all(np.abs(evaluate(each, rows)[0]) < 1e-9) for each in placed)


class _Trade(NamedTuple):
    """A parameter that gives its name to the x at which a corner lies."""

    name: str
    #: The parameter from that x, which has its name; and the x from the parameter.
    value: Expression
    place: Expression
    #: Which side of the corner a row is on, with that x as PLACE.
    side: Expression


def _trade(separable: Separable, kink: Operation) -> _Trade | None:
    """Choose a parameter that moves this corner alone, if formulas lead both ways."""
    x, switch = Variable(separable.predictors[0]), switch_of(kink)
    there = tree.substitute(switch, {x: PLACE})
    if line := linear_terms(there, [PLACE.name]):
        slope = line.get(PLACE.name, tree.ZERO)
        there = tree.add(line.get(None, tree.ZERO), tree.multiply(slope, PLACE))
    others = (switch_of(k) for k in kinks(separable) if k != kink)
    shared, bounded = tree.names(Parameter, *others), dict(separable.constraints.ranges)
    own = (n for n in reversed(tree.names(Parameter, switch)) if n not in shared)
    names = sorted(own, key=bounded.__contains__)
    solved = ((name, inverse(there, Parameter(name), tree.ZERO)) for name in names)
    name, value = next((pair for pair in solved if pair[1]), ("", None))
    if not (value and (place := inverse(there, PLACE, tree.ZERO))):
        return None
    beyond = tree.multiply(derivative(there, PLACE), tree.add(x, tree.negate(PLACE)))
    sign = "<" if kink.operator == "min" else ">"
    side: Expression = Operation(sign, (beyond, tree.ZERO))
    if kink.operator == "abs":
        side = tree.add(tree.multiply(tree.Number(2), side), tree.Number(-1))
    return _Trade(name, tree.substitute(value, {PLACE: Parameter(name)}), place, side)


def _rewritten(separable: Separable) -> Hinged | None:
    """Trade a parameter for the x at which each corner lies."""
    each = kinks(separable)
    if len(separable.predictors) != 1 or any(
        kink.operator in tree.COMPARISONS for kink in each
    ):
        return None
    curve, trades = separable.model.prediction, list[_Trade]()
    # From the outside in, so that each corner is still found as it was written.
    for kink in sorted(each, key=lambda kink: -len([*tree.walk(kink)])):
        if not (trade := _trade(separable, kink)):
            return None
        side = tree.substitute(trade.side, {PLACE: Parameter(f"`{trade.name}")})
        first, *second = kink.operands
        excess = tree.add(first, *map(tree.negate, second))
        corner = tree.add(*second, tree.multiply(excess, side))
        curve, trades = tree.substitute(curve, {kink: corner}), [*trades, trade]
    for name, value, *_ in trades:
        own = Parameter(name)
        curve = tree.substitute(curve, {own: value, Parameter(f"`{name}"): own})
    values, places = (
        {t.name: t.value for t in trades},
        {t.name: t.place for t in trades},
    )
    ranges = tuple(r for r in separable.constraints.ranges if r[0] not in values)
    other = Separable(replace(separable.model, prediction=curve), Constraints(ranges))
    if other.corners.keys() != values.keys() or len(other.names) != len(
        separable.names
    ):
        return None

    def mapping(given: Separable, wanted: Separable, formulas: Formulas) -> Bound:
        each = [formulas.get(name, Parameter(name)) for name in wanted.names]
        return Program(each, given.names).bind({})

    maps = mapping(separable, other, places), mapping(other, separable, values)
    return Hinged(other, True, frozenset(), maps)
