"""Expression trees, designs and solutions as JSON values, and back.

The kernels trust the shapes of their arrays, so every one is checked on the way in.
"""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from leastwise.models.evaluate import UFUNCS
from leastwise.models.expression import (
    FUNCTIONS,
    Expression,
    Number,
    Operation,
    Parameter,
    Variable,
)
from leastwise.models.parse import MAX_DEGREE, MAX_NESTING, MAX_TERMS
from leastwise.problem.design import Design
from leastwise.solve.features import HIGH, LOW, SCALE
from leastwise.solve.jit import Array
from leastwise.solve.ldl import RAW, SOLVED
from leastwise.solve.moments import Moments
from leastwise.solve.solution import Basis, Solution
from leastwise.storage import typed

#: A derivative nests deeper than the equation that it came from.
DEEPEST = 4 * MAX_NESTING
LEAVES: dict[str, Any] = {"column": Variable, "parameter": Parameter}


def number(value: Any) -> float:
    """Return a finite number as a float."""
    if not math.isfinite(typed(value, float, int)):
        raise ValueError("a number is not finite")
    return float(value)


def texts(items: Any) -> tuple[str, ...]:
    """Return a list of strings as a tuple."""
    return tuple(typed(item, str) for item in typed(items, list))


def encode_tree(node: Expression) -> Any:
    """Return a number, ["column", name], ["parameter", name] or [operator, ...]."""
    if isinstance(node, Number):
        return node.value if isinstance(node.value, int) else float(node.value)
    if isinstance(node, Operation):
        return [node.operator, *map(encode_tree, node.operands)]
    return ["column" if isinstance(node, Variable) else "parameter", node.name]


def decode_tree(saved: Any, depth: int = 0) -> Expression:
    """Read a tree, allowing only the operators that an equation can lead to."""
    if not isinstance(saved, list):
        number(saved)
        return Number(saved)
    operator, *operands = saved
    if operator in LEAVES:
        leaf: Expression = LEAVES[operator](*texts(operands))
        return leaf
    if depth > DEEPEST:
        raise ValueError("its equation nests too deeply")
    if operator not in UFUNCS or not _takes(operator, len(operands)):
        raise ValueError(f"{operator!r:.40} of {len(operands)} values is no operation")
    return Operation(operator, tuple(decode_tree(part, depth + 1) for part in operands))


def _takes(operator: str, count: int) -> bool:
    if operator in ("+", "*"):
        return count >= 2
    return count == (1 if operator in FUNCTIONS or operator.isalnum() else 2)


def encode_design(design: Design) -> dict[str, Any]:
    """Return how the parameters map to features."""
    return {
        "parameters": list(design.parameters),
        "terms": list(map(encode_tree, design.terms)),
        "variables": list(map(encode_tree, design.variables)),
        "degrees": design.degrees.tolist(),
        "intercept": design.has_intercept,
        "slots": design.slots.tolist(),
        "multipliers": design.multipliers.tolist(),
        "offset": encode_tree(design.offset),
    }


def decode_design(saved: Mapping[str, Any]) -> Design:
    """Read a design in which each parameter has one feature of its own."""
    names, has_intercept = texts(saved["parameters"]), typed(saved["intercept"], bool)
    degrees, slots = ([typed(v, int) for v in saved[k]] for k in ("degrees", "slots"))
    if not (
        0 < len(set(names)) == len(names) == len(saved["terms"]) <= MAX_TERMS
        and len(degrees) == len(saved["variables"])
        and all(1 <= degree <= MAX_DEGREE for degree in degrees)
        and degrees[-1] == 1
        and sum(degrees) - (not has_intercept) == len(names)
        and sorted(slots) == list(range(not has_intercept, sum(degrees)))
        and all(saved["multipliers"])
    ):
        raise ValueError("its parameters and terms do not pair up")
    return Design(
        parameters=names,
        terms=tuple(map(decode_tree, saved["terms"])),
        variables=tuple(map(decode_tree, saved["variables"])),
        degrees=np.array(degrees, np.int64),
        has_intercept=has_intercept,
        slots=np.array(slots, np.int64),
        multipliers=_array(saved["multipliers"], len(names)),
        offset=decode_tree(saved["offset"]),
    )


def encode_solution(solution: Solution) -> dict[str, Any]:
    """Return the moments and their factorisation, each triangle row by row."""
    moments, work = solution.moments, solution.work
    upper, lower = _triangles(len(solution.coefficients))
    return {
        "n_obs": int(moments.n_obs),
        "n_dropped": int(moments.n_dropped),
        "log_weight": float(moments.log_weight),
        "grains": solution.basis.roundings.tolist(),
        "frame": solution.scaling.tolist(),
        "coefficients": solution.coefficients[:-1].tolist(),
        "gram": [plane[upper].tolist() for plane in moments.gram],
        "elimination": [plane[lower].tolist() for plane in work[:RAW]],
        "projections": work[HIGH, :-1, -1].tolist(),
        "unshifted": work[RAW][upper].tolist(),
    }


def decode_solution(saved: Mapping[str, Any], design: Design) -> Solution:
    """Read a solution of this design."""
    size, count = design.size, len(design.degrees)
    entries = size * (size + 1) // 2
    sums, steps = (_planes(saved[key], entries) for key in ("gram", "elimination"))
    gram, work = np.zeros((2, size, size)), np.zeros((4, size, size))
    upper, lower = _triangles(size)
    for plane in (HIGH, LOW):
        gram[plane][upper], work[plane][lower] = sums[plane], steps[plane]
    work[HIGH, :-1, -1] = _array(saved["projections"], size - 1)
    work[RAW][upper] = _array(saved["unshifted"], entries)
    n_obs, n_dropped = typed(saved["n_obs"], int), typed(saved["n_dropped"], int)
    first = 0 if design.has_intercept else 1
    solution = Solution(
        Basis(design.degrees, first, _array(saved["grains"], count)),
        _planes(saved["frame"], count + 1),
        Moments(gram, n_obs, n_dropped, number(saved["log_weight"])),
        SOLVED,
        work,
        np.append(_array(saved["coefficients"], size - 1), 0.0),
    )
    with np.errstate(all="ignore"):
        total = solution.tss
    if not (
        len(design.parameters) <= n_obs < 2**63
        and 0 <= n_dropped < 2**63
        and abs(solution.moments.log_weight) < 1420 * n_obs
        and (np.frexp(solution.scaling[SCALE])[0] == 0.5).all()
        and (solution.pivots[first:-1] > 0).all()
        and (work[RAW].diagonal() != 0).all()
        and (gram[HIGH].diagonal() >= 0).all()
        and 0 <= solution.rss <= total < math.inf
        and solution.total_weight > 0
    ):
        raise ValueError("its solution is not that of any data")
    return solution


def _triangles(size: int) -> tuple[Any, Any]:
    return np.triu_indices(size), np.tril_indices(size)


def _planes(saved: Any, length: int) -> Array:
    first, second = typed(saved, list)
    return np.array([_array(first, length), _array(second, length)])


def _array(saved: Any, length: int) -> Array:
    if len(typed(saved, list)) != length or not set(map(type, saved)) <= {float, int}:
        raise ValueError(f"a list of {length} numbers is something else")
    array = np.array(saved, np.float64)
    if not np.isfinite(array).all():
        raise ValueError("a number is not finite")
    return array
