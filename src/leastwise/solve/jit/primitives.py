"""The few operations that differ between NumPy and machine code, as NumPy does them.

`machine` gives each its compiled meaning. Every other line of a kernel is shared.
"""

from collections.abc import Iterable
from typing import Any

import numpy as np

from leastwise.solve.jit import Columns

SPLITTER = 2.0**27 + 1


def lanes(start: int, stop: int) -> Iterable[Any]:
    """Index a run of independent elements."""
    return (slice(start, stop),) if stop > start else ()


def entries(start: int, stop: int) -> Iterable[Any]:
    """As `lanes`, for a run that is often so short that arrays would slow NumPy."""
    return range(start, stop) if stop - start < 6 else (slice(start, stop),)


def block_rows(cached: int) -> int:
    """Rows to take at once: `cached` fit the cache, but NumPy needs longer runs."""
    return 8192


def block_cells() -> int:
    """The rows of all the problems that one instruction should work on."""
    return 2**14


def present(columns: Columns, index: int) -> bool:
    """Whether the column was given."""
    return columns[index] is not None


def cursor(columns: Columns, index: int, start: int) -> Any:
    """Point at a row of a column, for `at`."""
    column = columns[index]
    assert column is not None
    return column[start:]


def thinned(columns: Columns, step: int) -> Columns:
    """Return every so many rows of the columns."""
    return [None if column is None else column[::step] for column in columns]


def at(position: Any, offset: Any) -> Any:
    """Read a column `offset` rows past a cursor."""
    return position[offset]


def add_up(total: Any, terms: Any) -> Any:
    """Add to a sum whose order of additions is free."""
    return total + np.add.reduce(terms, None)


def add_products(total: Any, left: Any, right: Any) -> Any:
    """Add products to a sum whose order of additions is free."""
    return total + np.dot(left, right)


def add_row_products(total: Any, left: Any, right: Any) -> Any:
    """The same for each of several problems, whose rows are the last axis."""
    return total + np.vecdot(left, right)


def row_maximum(so_far: Any, values: Any) -> Any:
    """Raise each problem's maximum to that of these rows."""
    return np.fmax(so_far, np.fmax.reduce(values, -1))


def for_rows(value: Any) -> Any:
    """Return a number for each problem in the form that applies to all of its rows."""
    return value[:, None]


def shifted(a: Any, b: Any, c: Any) -> Any:
    """Return a*b - c, where it does not matter whether the product is rounded."""
    return a * b - c


def product_minus(a: Any, b: Any, c: Any) -> Any:
    """Return a*b - c without rounding the product (Dekker's product, 1971)."""
    product = a * b
    a_big, b_big = a * SPLITTER, b * SPLITTER
    a_high, b_high = a_big - (a_big - a), b_big - (b_big - b)
    a_low, b_low = a - a_high, b - b_high
    error = (a_high * b_high - product) + a_high * b_low + a_low * b_high
    return (product - c) + (error + a_low * b_low)


def where(condition: Any, value: Any, otherwise: Any) -> Any:
    """Choose between two values that have both been computed, without a branch."""
    return np.where(condition, value, otherwise)


def exponential(values: Any) -> Any:
    """Return e to these powers."""
    return np.exp(values)


def logarithm(values: Any) -> Any:
    """Return natural logarithms."""
    return np.log(values)


def sine(angles: Any, half_turns: float) -> Any:
    """Return sines; or cosines, which are half of a half turn ahead."""
    return np.cos(angles) if half_turns else np.sin(angles)


def hyperbolic_tangent(values: Any) -> Any:
    """Return tanh."""
    return np.tanh(values)


def error_function(values: Any) -> Any:
    """Return erf."""
    from scipy.special import erf

    return erf(values)
