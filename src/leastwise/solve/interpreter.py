"""Runs an equation's program on blocks of problems, so no equation is ever compiled.

`models.bytecode` writes the code. Its first row holds the numbers of scalar registers,
of registers of rows, and of outputs; each other row is an instruction, the register
that it writes and the two that it reads. A scalar register holds one number for each
problem of the block, and is written as the complement of its place.
"""

from typing import Any

import numpy as np

from leastwise.solve.jit import Array, Integers, inlined
from leastwise.solve.jit.primitives import (
    add_row_products,
    block_cells,
    error_function,
    exponential,
    for_rows,
    hyperbolic_tangent,
    lanes,
    logarithm,
    sine,
    where,
)

#: The instructions that move numbers, and then the operators, in the order of `_apply`.
CONSTANT, SPREAD, LOAD, PRODUCT, STORE = range(-5, 0)
OPERATORS = (
    *("+", "-", "*", "/", "exp", "log", "or0", "sqrt", "sin", "cos", "tanh", "abs"),
    *("min", "max", ">", ">=", "^", "tan", "asin", "acos", "atan", "sinh", "cosh"),
    *("log2", "log10", "log1p", "expm1", "erf"),
)


@inlined
def registers(code: Integers, problems: int, rows: int) -> tuple[Array, Array]:
    """Return scalar registers and registers of rows, for a block of problems."""
    block = max(min(block_cells() // rows, problems), 1)
    return np.empty((code[0, 0], block)), np.empty((code[0, 1], block, rows))


@inlined
def run(
    code: Integers,
    data: Array,
    groups: Integers,
    points: Array,
    scalars: Array,
    cells: Array,
    gram: Array,
    stored: Array,
    places: Integers,
) -> None:
    """Write the Gram matrix of the outputs at each point, on the rows of its group.

    `data` has axes of columns, groups and rows, and `points` and `gram` end in an axis
    of problems. Code that stores an output puts it in these `places` of `stored`.
    """
    _, block, rows = cells.shape
    flat, constants = cells.reshape(len(cells), -1), code.view(np.float64)
    for first in range(0, len(groups), block):
        count = min(block, len(groups) - first)
        given, own, sums = points[:, first:], groups[first:], gram[:, :, first:]
        for j in range(len(points)):
            for k in lanes(0, count):
                scalars[j, k] = given[j, k]
        for step in range(1, len(code)):
            kind, out, a, b = code[step, 0], code[step, 1], code[step, 2], code[step, 3]
            if kind == PRODUCT:
                for k in lanes(0, count):
                    total = 0.0
                    for i in lanes(0, rows):
                        total = add_row_products(total, cells[a, k, i], cells[b, k, i])
                    sums[out // len(gram), out % len(gram), k] = total
            elif kind == SPREAD:
                for k in lanes(0, count):
                    value = for_rows(scalars[~a, k])
                    for i in lanes(0, rows):
                        cells[out, k, i] = value
            elif kind == LOAD:
                for k in lanes(0, count):
                    group = own[k]
                    for i in lanes(0, rows):
                        cells[out, k, i] = data[a, group, i]
            elif kind == STORE:
                targets = places[first:]
                for k in lanes(0, count):
                    place = targets[k]
                    for i in lanes(0, rows):
                        stored[place, i] = cells[a, k, i]
            elif kind == CONSTANT:
                for k in lanes(0, count):
                    scalars[~out, k] = constants[step, 2]
            elif out < 0:
                _apply(kind, scalars, ~out, ~a, ~b, count)
            else:
                _apply(kind, flat, out, a, b, count * rows)


@inlined
def _apply(operator: int, z: Array, out: int, a: int, b: int, count: int) -> None:
    """The operators that most equations spend their time in, each a SIMD loop."""
    if operator == 0:
        for i in lanes(0, count):
            z[out, i] = z[a, i] + z[b, i]
    elif operator == 1:
        for i in lanes(0, count):
            z[out, i] = z[a, i] - z[b, i]
    elif operator == 2:
        for i in lanes(0, count):
            z[out, i] = z[a, i] * z[b, i]
    elif operator == 3:
        for i in lanes(0, count):
            z[out, i] = z[a, i] / z[b, i]
    elif operator == 4:
        for i in lanes(0, count):
            z[out, i] = exponential(z[a, i])
    elif operator == 5:
        for i in lanes(0, count):
            z[out, i] = logarithm(z[a, i])
    elif operator == 6:
        for i in lanes(0, count):
            z[out, i] = where(np.isnan(z[a, i]), 0.0, z[a, i])
    elif operator == 7:
        for i in lanes(0, count):
            z[out, i] = np.sqrt(z[a, i])
    elif operator in (8, 9):
        for i in lanes(0, count):
            z[out, i] = sine(z[a, i], (operator - 8) / 2)
    elif operator == 10:
        for i in lanes(0, count):
            z[out, i] = hyperbolic_tangent(z[a, i])
    elif operator == 11:
        for i in lanes(0, count):
            z[out, i] = np.abs(z[a, i])
    elif operator <= 15:
        for i in lanes(0, count):
            z[out, i] = _compared(operator, z[a, i], z[b, i])
    else:
        for i in lanes(0, count):
            z[out, i] = _rare(operator, z[a, i], z[b, i])


@inlined
def _compared(operator: int, a: Any, b: Any) -> Any:
    """Return a least, a greatest or a comparison; nan if either side is."""
    above = where(operator == 12, b, where(operator == 13, a, 1.0))
    below = where(operator == 12, a, where(operator == 13, b, 0.0))
    tied = where(operator == 14, below, above)
    return where(a > b, above, where(a < b, below, where(a == b, tied, np.nan)))


@inlined
def _rare(operator: int, a: Any, b: Any) -> Any:
    match operator:
        case 16:
            return np.power(a, b)
        case 17:
            return np.tan(a)
        case 18:
            return np.arcsin(a)
        case 19:
            return np.arccos(a)
        case 20:
            return np.arctan(a)
        case 21:
            return np.sinh(a)
        case 22:
            return np.cosh(a)
        case 23:
            return np.log2(a)
        case 24:
            return np.log10(a)
        case 25:
            return np.log1p(a)
        case 26:
            return np.expm1(a)
    return error_function(a)
