"""Finds a curve's corners, and writes it so that one parameter places each.

In `a + b*max(x - k, 0)` that is k. In `min(a + b*x, c)` it is none, until the x at
which the line meets the plateau stands in for c.
"""

from dataclasses import replace
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from leastwise.fitting.nonlinear.separable import KINKS, Separable
from leastwise.models import expression as tree
from leastwise.models.bytecode import can_assemble
from leastwise.models.calculus import derivative, inverse, linear_terms
from leastwise.models.evaluate import evaluate
from leastwise.models.expression import Expression, Operation, Parameter, Variable
from leastwise.models.program import Bound, Program
from leastwise.problem.parameters import Constraints
from leastwise.solve.jit import Array

PLACE = Parameter("`place")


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
    unplaced = [k for k in kinks(separable) if not _is_placed(separable, _switch(k))]
    if len(unplaced) == len(kinks(separable)) == 1 and (
        found := _rewritten(separable, unplaced[0])
    ):
        return found
    slopes = {
        name: derivative(separable.model.prediction, Parameter(name))
        for name in separable.corners
    }
    jumps = frozenset(name for name, slope in slopes.items() if slope == tree.ZERO)
    return Hinged(separable, not unplaced, jumps) if slopes else None


def _switch(kink: Operation) -> Expression:
    """Return what changes sign at a corner."""
    first, *second = kink.operands
    return tree.add(first, *map(tree.negate, second))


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


def _rewritten(separable: Separable, kink: Operation) -> Hinged | None:
    """Trade a parameter for the x at which a corner lies, if formulas give both."""
    if kink.operator in tree.COMPARISONS or len(separable.predictors) != 1:
        return None
    x, switch = Variable(separable.predictors[0]), _switch(kink)
    there = tree.substitute(switch, {x: PLACE})
    if line := linear_terms(there, [PLACE.name]):
        slope = line.get(PLACE.name, tree.ZERO)
        there = tree.add(line.get(None, tree.ZERO), tree.multiply(slope, PLACE))
    bounded = dict(separable.constraints.ranges)
    written = reversed(tree.names(Parameter, switch))
    names = sorted(written, key=bounded.__contains__)
    solved = ((name, inverse(there, Parameter(name), tree.ZERO)) for name in names)
    name, value = next((pair for pair in solved if pair[1]), ("", None))
    if not (value and (place := inverse(there, PLACE, tree.ZERO))):
        return None
    beyond = tree.multiply(derivative(there, PLACE), tree.add(x, tree.negate(PLACE)))
    sign = "<" if kink.operator == "min" else ">"
    side: Expression = Operation(sign, (beyond, tree.ZERO))
    if kink.operator == "abs":
        side = tree.add(tree.multiply(tree.Number(2), side), tree.Number(-1))
    corner = tree.add(*kink.operands[1:], tree.multiply(switch, side))
    curve, own = separable.model.prediction, Parameter(name)
    for old, new in ((kink, corner), (own, value), (PLACE, own)):
        curve = tree.substitute(curve, {old: new})
    ranges = tuple(pair for pair in bounded.items() if pair[0] != name)
    other = Separable(replace(separable.model, prediction=curve), Constraints(ranges))
    if [*other.corners] != [name] or len(other.names) != len(separable.names):
        return None

    def mapping(given: Separable, wanted: Separable, formula: Expression) -> Bound:
        each = [formula if n == name else Parameter(n) for n in wanted.names]
        return Program(each, given.names).bind({})

    back = mapping(other, separable, tree.substitute(value, {PLACE: own}))
    return Hinged(other, True, frozenset(), (mapping(separable, other, place), back))
