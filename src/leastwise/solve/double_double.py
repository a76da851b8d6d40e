"""Double-double arithmetic: a number is the unevaluated sum of a high and a low part.

That carries about 32 digits. Each function takes floats or arrays alike.
"""

from typing import Any

from leastwise.solve.jit import inlined
from leastwise.solve.jit.primitives import product_minus, shifted

Pair = tuple[Any, Any]


@inlined
def two_sum(a: Any, b: Any) -> Pair:
    """Return a + b rounded, and the error of that rounding (Knuth's TwoSum)."""
    total = a + b
    b_part = total - a
    return total, (a - (total - b_part)) + (b - b_part)


@inlined
def add(a: Any, a_low: Any, b: Any, b_low: Any) -> Pair:
    """Return a + b."""
    high, error = two_sum(a, b)
    return two_sum(high, error + (a_low + b_low))


@inlined
def multiply(a: Any, a_low: Any, b: Any, b_low: Any) -> Pair:
    """Return a * b; the low part may slightly exceed half a unit of the high."""
    high = a * b
    return high, shifted(a, b_low, -shifted(a_low, b, -product_minus(a, b, high)))


@inlined
def divide(a: Any, a_low: Any, b: Any, b_low: Any) -> Pair:
    """Return a / b."""
    quotient = a / b
    remainder = a_low - product_minus(quotient, b, a) - quotient * b_low
    return two_sum(quotient, remainder / b)
