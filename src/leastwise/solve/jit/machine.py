"""The compiled meaning of each primitive. Importing this module loads Numba.

Only `add_up` and `add_products` may be reordered. Nothing else has fast-math flags,
which would optimise compensated arithmetic away.
"""

import math
from collections.abc import Callable
from typing import Any, cast

import numba
import numpy as np
from llvmlite import ir
from numba import extending
from numba.core.compiler_lock import global_compiler_lock as global_compiler_lock

from leastwise.solve.jit import Columns, Integers, elementary, primitives
from leastwise.solve.jit.cache import keep_on_disk

Build = Callable[..., Any]

nb: Any = numba
extend: Any = extending
FREE_ORDER = ("reassoc", "contract", "nsz")
_registered: set[Callable[..., Any]] = set()


def compile_kernel[R](
    function: Callable[..., R], inlined: list[Callable[..., Any]], waits: bool = False
) -> Callable[..., R]:
    """Wrap a kernel so that it compiles on first use and releases the GIL."""
    for callee in set(inlined) - _registered:
        extend.register_jitable(error_model="numpy")(callee)
        _registered.add(callee)
    compiled = nb.njit(nogil=True, error_model="numpy")(function)
    keep_on_disk(compiled, function, waits)
    return cast(Callable[..., R], compiled)


def addresses(columns: Columns) -> Integers:
    """List the address and step of each column.

    One compiled kernel then serves any number of columns in any memory layout.
    """
    table = [0] * (2 * len(columns))
    for index, column in enumerate(columns):
        if column is not None:
            table[2 * index] = _address(column)
            table[2 * index + 1] = column.strides[0] // 8
    return np.array(table, dtype=np.int64)


def _address_of(column: Any) -> Any:
    return column.ctypes.data


_address: Any = compile_kernel(_address_of, [], waits=True)
_address.compile((nb.types.Array(nb.float64, 1, "A", readonly=True),))
_address.disable_compile()


def _instruction(*argument_types: Any) -> Callable[[Build], Any]:
    """Make a float64 operation of three arguments from a builder of LLVM code."""

    def define(build: Build) -> Any:
        def typed(context: Any, a: Any, b: Any, c: Any) -> Any:
            def generate(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
                return build(builder, *arguments)

            return nb.float64(*argument_types), generate

        return extend.intrinsic(typed)

    return define


@_instruction(nb.int64, nb.int64, nb.int64)
def _load(builder: Any, address: Any, step: Any, offset: Any) -> Any:
    first = builder.inttoptr(address, ir.DoubleType().as_pointer())
    index = builder.mul(offset, step, flags=["nsw"])
    return builder.load(builder.gep(first, [index], inbounds=True))


@_instruction(nb.float64, nb.float64, nb.float64)
def _fused(builder: Any, a: Any, b: Any, c: Any) -> Any:
    return builder.fma(a, b, c)


@_instruction(nb.float64, nb.float64, nb.float64)
def _summed(builder: Any, total: Any, a: Any, b: Any) -> Any:
    return builder.fadd(total, builder.fmul(a, b, flags=["contract"]), flags=FREE_ORDER)


def _thinned(columns: Any, step: Any) -> Any:
    thin = columns.copy()
    for index in range(1, len(thin), 2):
        thin[index] *= step
    return thin


def _means(primitive: Callable[..., Any], meaning: Callable[..., Any]) -> None:
    options = {"error_model": "numpy", "forceinline": True}
    extend.overload(primitive, options, strict=False)(lambda *types: meaning)


# Unsigned indices spare the test for a negative one, which would stop vectorisation.
for _run in (primitives.lanes, primitives.entries):
    _means(_run, lambda start, stop: range(nb.uint64(start), nb.uint64(stop)))
_means(primitives.by_entry, lambda array: array)
_means(primitives.block_rows, lambda cached: cached)
_means(primitives.present, lambda columns, index: columns[2 * index] != 0)
_means(
    primitives.cursor,
    lambda columns, index, start: (
        columns[2 * index] + 8 * start * columns[2 * index + 1],
        columns[2 * index + 1],
    ),
)
_means(primitives.thinned, _thinned)
_means(primitives.at, lambda position, offset: _load(position[0], position[1], offset))
_means(primitives.add_up, lambda total, terms: _summed(total, terms, 1.0))
_means(primitives.add_products, lambda total, left, right: _summed(total, left, right))
_means(
    primitives.add_with_cross_terms,
    lambda total, terms, u, v: _summed(
        total, _fused(u[0], v[1], _fused(u[1], v[0], terms)), 1.0
    ),
)
_means(primitives.product_minus, lambda a, b, c: _fused(a, b, -c))
_means(primitives.shifted, lambda a, b, c: _fused(a, b, -c))
_means(primitives.where, lambda test, value, other: value if test else other)
_means(primitives.block_cells, lambda: 400)
_means(primitives.for_rows, lambda value: value)
_means(primitives.add_row_products, lambda total, a, b: _summed(total, a, b))
_means(primitives.row_maximum, lambda so_far, value: max(so_far, value))
_means(primitives.exponential, elementary.exponential)
_means(primitives.logarithm, elementary.logarithm)
_means(primitives.sine, elementary.sine)
_means(primitives.hyperbolic_tangent, elementary.hyperbolic_tangent)
_means(primitives.error_function, lambda value: math.erf(value))
