"""Computes several expressions for many parameter values, sharing their parts."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from leastwise.models import expression as tree
from leastwise.models.evaluate import Values, evaluate, ufunc_of
from leastwise.models.expression import (
    Expression,
    Field,
    Number,
    Operation,
    Parameter,
)

#: Takes a value for each parameter and returns one for each expression.
Bound = Callable[[Sequence[Any]], list[Any]]


class Program:
    """A list of steps in which no sub-expression is computed twice."""

    def __init__(
        self, expressions: Sequence[Expression], parameters: Sequence[str]
    ) -> None:
        self.n_parameters = len(parameters)
        self.slots: dict[Expression, int] = {
            Parameter(name): slot for slot, name in enumerate(parameters)
        }
        #: The parts without parameters, which are computed once for a set of rows.
        self.inputs: dict[int, Expression] = {}
        self.steps: list[tuple[int, str, list[int]]] = []
        self.outputs = [self._slot(expression) for expression in expressions]
        last_use = {slot: step for step, _, used in self.steps for slot in used}
        #: What each step is the last to need; freeing it keeps the work in cache.
        self.spent: dict[int, list[int]] = {step: [] for step, _, _ in self.steps}
        for slot in last_use.keys() - set(self.outputs):
            self.spent[last_use[slot]].append(slot)

    def bind(self, columns: Mapping[Field, Values]) -> Bound:
        """Return the program on these rows. The caller silences NumPy's warnings."""
        blank: list[Any] = [None] * len(self.slots)
        for slot, expression in self.inputs.items():
            blank[slot] = evaluate(expression, columns)[0]

        def run(params: Sequence[Any]) -> list[Any]:
            values = [*params, *blank[len(params) :]]
            for slot, operator, used in self.steps:
                function = np.square if operator == "square" else ufunc_of(operator)
                values[slot] = function(*[values[place] for place in used])
                for place in self.spent[slot]:
                    values[place] = None
            return [values[slot] for slot in self.outputs]

        return run

    def _slot(self, node: Expression) -> int:
        if node in self.slots:
            return self.slots[node]
        if not tree.names(Parameter, node):
            self.inputs[len(self.slots)] = node
            return self.slots.setdefault(node, len(self.slots))
        assert isinstance(node, Operation)
        operator, operands = node.operator, node.operands
        if operator == "^" and not tree.names(Parameter, operands[0]):
            # The logarithm is taken once, and exp is several times quicker than pow.
            exponent = tree.multiply(operands[1], Operation("log", operands[:1]))
            operator, operands = "exp", (exponent,)
        elif len(operands) > 2 and operator in ("+", "*"):
            # Single numbers combine first, and then meet the rows once.
            if operator == "*":
                operands = tuple(sorted(operands, key=_varies))
            half = len(operands) - 1 if len(operands) < 8 else len(operands) // 2
            sides = operands[:half], operands[half:]
            operands = tuple(Operation(operator, s) if s[1:] else s[0] for s in sides)
        elif operator == "^" and operands[1] == Number(2):
            operator, operands = "square", operands[:1]
        used = [self._slot(operand) for operand in operands]
        self.steps.append((len(self.slots), operator, used))
        return self.slots.setdefault(node, len(self.slots))


def _varies(node: Expression) -> bool:
    return bool(tree.fields(node))
