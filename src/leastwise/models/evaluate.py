"""Computes an expression on columns of numbers."""

from collections.abc import Callable, Mapping
from functools import reduce
from typing import Any

import numpy as np

from leastwise.models.expression import (
    COMPARISONS,
    Expression,
    Field,
    Indexed,
    Indicator,
    Labels,
    Number,
    Operation,
)
from leastwise.solve import double_double
from leastwise.solve.jit.primitives import error_function
from leastwise.solve.logarithm import quick_log

#: High and low parts whose sum is the value; None stands for a low part of zero.
Values = tuple[Any, Any | None]


def _or_zero(values: Any) -> Any:
    undefined = np.isnan(values)
    return np.where(undefined, 0.0, values) if undefined.any() else values


UFUNCS: dict[str, Callable[..., Any]] = {
    "+": np.add,
    "*": np.multiply,
    "/": np.divide,
    "^": np.power,
    "<": lambda a, b: np.heaviside(b - a, 0.0),
    "<=": lambda a, b: np.heaviside(b - a, 1.0),
    ">": lambda a, b: np.heaviside(a - b, 0.0),
    ">=": lambda a, b: np.heaviside(a - b, 1.0),
    "or0": _or_zero,
    "log": np.log,
    "log2": np.log2,
    "log10": np.log10,
    "exp": np.exp,
    "sqrt": np.sqrt,
    "abs": np.abs,
    "sin": np.sin,
    "cos": np.cos,
    "tan": np.tan,
    "asin": np.arcsin,
    "acos": np.arccos,
    "atan": np.arctan,
    "sinh": np.sinh,
    "cosh": np.cosh,
    "tanh": np.tanh,
    "log1p": np.log1p,
    "expm1": np.expm1,
    "erf": error_function,
    "min": np.minimum,
    "max": np.maximum,
}
DOUBLE_DOUBLE = {
    "+": double_double.add,
    "*": double_double.multiply,
    "/": double_double.divide,
}
LARGEST_EXACT_POWER = 64


def ufunc_of(operator: str) -> Callable[..., Any]:
    """Return what computes an operator."""
    return operator if callable(operator) else UFUNCS[operator]


def evaluate(
    expression: Expression,
    columns: Mapping[Field, Values],
    *,
    exact: bool = False,
    quick: bool = False,
) -> Values:
    """Compute an expression without parameters; where it is undefined, nan or inf.

    With `exact`, or on values that have low parts, arithmetic is in double-double
    up to the first function that rounds anyway. With `quick`, a logarithm may differ
    from NumPy's in its last bit.
    """
    with np.errstate(all="ignore"):
        high, low, _ = _compute(expression, columns, exact, quick)
        if low is not None and not np.isfinite(low).all():
            # Splitting overflows a little before the product itself does.
            return _compute(expression, columns, None, quick)[0], None
    return high, low


def _compute(
    node: Expression, columns: Mapping[Field, Values], exact: bool | None, quick: bool
) -> tuple[Any, Any | None, bool]:
    """Return the high part, the low part and whether a function has rounded them."""
    if isinstance(node, Number):
        high = float(node.value)
        low = node.value - int(high) if isinstance(node.value, int) else 0
        return np.float64(high), np.float64(low) if low else None, False
    if isinstance(node, Indicator):
        codes, _ = columns[Labels(node.column)]
        return (codes == node.code).astype(np.float64), None, False
    if isinstance(node, Indexed):
        codes = columns[Labels(node.column)][0].astype(np.intp)
        return np.array(node.values).take(codes, mode="clip"), None, False
    if not isinstance(node, Operation):
        return *columns[node.name], False
    operator = node.operator
    operands = [_compute(operand, columns, exact, quick) for operand in node.operands]
    highs, lows, rounded = zip(*operands, strict=True)
    if operator in COMPARISONS and any(low is not None for low in lows):
        # Two large integers may differ in their low parts alone.
        a, b = (0.0 if low is None else low for low in lows)
        return UFUNCS[operator]((highs[0] - highs[1]) + (a - b), 0.0), None, False
    whole_power = operator == "^" and is_small_integer(node.operands[1])
    arithmetic = (operator in DOUBLE_DOUBLE or whole_power) and not any(rounded)
    wanted = exact or (exact is not None and any(low is not None for low in lows))
    if arithmetic and wanted:
        pairs = [(high, 0.0 if low is None else low) for high, low, _ in operands]
        if whole_power:
            return *_whole_power(pairs[0], int(highs[1])), False
        return *reduce(lambda a, b: DOUBLE_DOUBLE[operator](*a, *b), pairs), False
    if whole_power and highs[1] == 2:
        return highs[0] * highs[0], None, not arithmetic
    if quick and operator == "log":
        return quick_log(highs[0]), None, True
    ufunc = ufunc_of(operator)
    value = reduce(ufunc, highs) if operator in ("+", "*") else ufunc(*highs)
    return value, None, not arithmetic


def is_small_integer(node: Expression) -> bool:
    """Whether this is an exponent that multiplications can stand for."""
    return (
        isinstance(node, Number)
        and 0 < abs(node.value) <= LARGEST_EXACT_POWER
        and node.value == int(node.value)
    )


def _whole_power(base: double_double.Pair, exponent: int) -> double_double.Pair:
    result = base
    for bit in f"{abs(exponent):b}"[1:]:
        result = double_double.multiply(*result, *result)
        if bit == "1":
            result = double_double.multiply(*result, *base)
    return double_double.divide(1.0, 0.0, *result) if exponent < 0 else result
