"""Assembles a `Program` into the code that `solve.interpreter` runs."""

from functools import reduce
from itertools import combinations_with_replacement
from typing import NamedTuple

import numpy as np

from leastwise.models import expression as tree
from leastwise.models.evaluate import LARGEST_EXACT_POWER, evaluate
from leastwise.models.expression import Expression
from leastwise.models.program import Program
from leastwise.solve.interpreter import (
    CONSTANT,
    LOAD,
    OPERATORS,
    PRODUCT,
    SPREAD,
    STORE,
)
from leastwise.solve.jit import Integers

PARAMETER = -9
MULTIPLY = OPERATORS.index("*")
REVERSED = {"<": ">", "<=": ">="}


class Value(NamedTuple):
    """What an instruction computes: one number, or one for each row."""

    kind: int
    #: The places of the values that it reads, among the assembler's.
    operands: tuple[int, ...]
    has_rows: bool
    #: A constant, or the place of a parameter or of a column.
    detail: float = 0


def can_assemble(program: Program) -> bool:
    """Whether the interpreter has all the operators of a program."""
    known = "square", *REVERSED, *OPERATORS
    return all(operator in known for _, operator, _ in program.steps)


def data_parts(*programs: Program) -> list[Expression]:
    """Return what these programs read from the rows."""
    parts = (part for program in programs for part in program.inputs.values())
    return list(dict.fromkeys(part for part in parts if tree.fields(part)))


def assemble(
    program: Program, parts: list[Expression], *, weighted: bool, stores: bool
) -> Integers:
    """Return code for the Gram matrix of a program's outputs, the last as a residual.

    The columns of its data are the `parts`, the response and the roots of weights.
    With `stores`, the weighted residuals are kept too.
    """
    values = _Values(program, parts)
    *outputs, curve = (values.of_slot[slot] for slot in program.outputs)
    residual = values.column(len(parts))
    if curve != values.constant(0):
        residual = values.apply("-", residual, curve)
    outputs = [values.spread(output) for output in (*outputs, residual)]
    if weighted:
        roots = values.column(len(parts) + 1)
        outputs = [values.apply("*", output, roots) for output in outputs]
    code, register = _allocated(values.listed, outputs, program.n_parameters)
    code[0][2] = width = len(outputs)
    for j, k in combinations_with_replacement(range(width), 2):
        code.append([PRODUCT, j * width + k, *(register[outputs[n]] for n in (j, k))])
    code += [[STORE, 0, register[outputs[-1]], 0]] * stores
    return np.array(code, np.int64)


class _Values:
    """Numbers the values of a program, so that each comes after those that it reads."""

    def __init__(self, program: Program, parts: list[Expression]) -> None:
        self.listed: list[Value] = []
        self.places: dict[Value, int] = {}
        self.of_slot = {
            slot: self._place(Value(PARAMETER, (), False, slot))
            for slot in range(program.n_parameters)
        }
        for slot, part in program.inputs.items():
            self.of_slot[slot] = (
                self.column(parts.index(part))
                if part in parts
                else self.constant(float(evaluate(part, {})[0]))
            )
        for slot, operator, used in program.steps:
            operands = [self.of_slot[place] for place in used]
            if operator == "square":
                operator, operands = "*", operands * 2
            elif operator in REVERSED:
                operator, operands = REVERSED[operator], operands[::-1]
            self.of_slot[slot] = self.apply(operator, *operands)

    def constant(self, number: float) -> int:
        return self._place(Value(CONSTANT, (), False, number))

    def column(self, place: int) -> int:
        return self._place(Value(LOAD, (), True, place))

    def spread(self, place: int) -> int:
        """Return a value as one with rows."""
        has_rows = self.listed[place].has_rows
        return place if has_rows else self._place(Value(SPREAD, (place,), True))

    def apply(self, operator: str, *operands: int) -> int:
        """Return the value of an operator, by the cheapest instructions."""
        last = self.listed[operands[-1]]
        if operator == "^" and last.kind != CONSTANT:
            logarithm = self.apply("log", operands[0])
            return self.apply("exp", self.apply("*", operands[1], logarithm))
        if operator == "^" and last.detail in range(1, LARGEST_EXACT_POWER):
            factors = [operands[0]] * int(last.detail)
            return reduce(lambda a, b: self.apply("*", a, b), factors)
        if operator == "+" and last.kind == MULTIPLY and last.has_rows:
            sign, magnitude = last.operands
            if sign == self.spread(self.constant(-1)):
                return self.apply("-", operands[0], magnitude)
        if operator == "*" and operands[0] == self.spread(self.constant(1)):
            return operands[1]
        has_rows = any(self.listed[place].has_rows for place in operands)
        operands = tuple(map(self.spread, operands)) if has_rows else operands
        return self._place(Value(OPERATORS.index(operator), operands, has_rows))

    def _place(self, value: Value) -> int:
        if value not in self.places:
            self.places[value] = len(self.places)
            self.listed.append(value)
        return self.places[value]


def _allocated(
    values: list[Value], outputs: list[int], n_parameters: int
) -> tuple[list[list[int]], dict[int, int]]:
    """Return the code that the outputs need, and the register of each value.

    Registers of rows are reused, so that a block stays in the cache. None is read and
    written by one instruction, as that would stop vectorisation.
    """
    order: dict[int, None] = {}

    def visit(place: int) -> None:
        if place not in order:
            for operand in values[place].operands:
                visit(operand)
            order[place] = None

    for output in outputs:
        visit(output)
    last_use = {used: place for place in order for used in values[place].operands}
    header, spare = [n_parameters, 0, 0, 0], list[int]()
    code, register = [header], dict[int, int]()
    for place in order:
        kind, operands, has_rows, detail = values[place]
        if kind == PARAMETER:
            register[place] = ~int(detail)
            continue
        if has_rows and spare:
            register[place] = spare.pop()
        else:
            register[place] = header[1] if has_rows else ~header[0]
            header[has_rows] += 1
        read = [register[used] for used in operands] or [
            int(np.float64(detail).view(np.int64)) if kind == CONSTANT else int(detail)
        ]
        code.append([kind, register[place], read[0], read[-1]])
        spare += {
            register[used]
            for used in operands
            if last_use[used] == place and values[used].has_rows and used not in outputs
        }
    return code, register
