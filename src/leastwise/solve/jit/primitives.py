"""The few operations that differ between NumPy and machine code, as NumPy does them.

`machine` gives each its compiled meaning. Every other line of a kernel is shared.
"""

from collections.abc import Iterable
from typing import Any

import numpy as np

from leastwise.solve.jit import Columns

SPLITTER = 2.0**27 + 1
#: Fewer entries than this are sooner done one by one than as an array.
SHORT_RUN = 8
#: A product with these adds up a short array in half the time that `sum` takes.
_ONES = np.ones(512)


def lanes(start: int, stop: int) -> Iterable[Any]:
    """Index a run of independent elements."""
    return (slice(start, stop),) if stop > start else ()


def entries(start: int, stop: int) -> Iterable[Any]:
    """As `lanes`, for a run that is often so short that arrays would slow NumPy."""
    return range(start, stop) if stop - start < SHORT_RUN else (slice(start, stop),)


def by_entry(array: Any) -> Any:
    """View an array that will be indexed only by numbers and by `entries`.

    A small one then gives Python's floats, whose arithmetic is thrice as fast as that
    of NumPy's. They raise an error on division by zero, and where a power overflows.
    """
    return memoryview(array) if array.shape[-1] < SHORT_RUN else array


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
    count = len(terms)
    return total + (terms.dot(_ONES[:count]) if count <= len(_ONES) else terms.sum())


def add_products(total: Any, left: Any, right: Any) -> Any:
    """Add products to a sum whose order of additions is free."""
    return total + left.dot(right)


def add_with_cross_terms(total: Any, terms: Any, u: Any, v: Any) -> Any:
    """Add terms, and each high part of two double-doubles times the other's low."""
    return add_up(total, terms) + (u[0].dot(v[1]) + u[1].dot(v[0]))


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
    """Return a*b - c, for c near a*b, without rounding the product (Dekker, 1971)."""
    big = a * SPLITTER
    b_high = a_high = big - (big - a)
    b_low = a_low = a - a_high
    if b is not a:
        big = b * SPLITTER
        b_high = big - (big - b)
        b_low = b - b_high
    return (a_high * b_high - c) + a_high * b_low + a_low * b_high + a_low * b_low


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
