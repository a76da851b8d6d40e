"""Trees, arrays and a problem's description as JSON values, and back.

The kernels trust the shapes of their arrays, so every one is checked on the way in.
"""

import json
import math
import zlib
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from leastwise.inference.record import Remark
from leastwise.models import expression as tree
from leastwise.models.evaluate import UFUNCS
from leastwise.models.expression import (
    FUNCTIONS,
    Expression,
    Indexed,
    Indicator,
    Number,
    Operation,
    Parameter,
    Variable,
)
from leastwise.models.model import Levels, Model
from leastwise.models.parse import MAX_DEGREE, MAX_NESTING
from leastwise.problem.arguments import Problem
from leastwise.problem.design import Features
from leastwise.problem.loss import loss_named
from leastwise.problem.rows import Rows
from leastwise.problem.weighting import Amounts, Weighting
from leastwise.solve.features import HIGH, SCALE
from leastwise.solve.jit import Array
from leastwise.solve.sums import Sums
from leastwise.storage import typed
from leastwise.tables.table import AbsentTable

#: A derivative nests deeper than the equation that it came from.
DEEPEST = 4 * MAX_NESTING
LEAVES: dict[str, Any] = {"column": Variable, "parameter": Parameter}
NO_ROWS = (
    "A saved fit holds no rows. Pass the data that were fitted, as data=table, "
    "data='file.csv' or data=(x, y)."
)


def checksum(body: Mapping[str, Any], sections: Sequence[str]) -> str:
    """Return a CRC-32 of the content, which layout and key order do not affect."""
    content = json.dumps([body[section] for section in sections], sort_keys=True)
    return f"{zlib.crc32(content.encode()):08x}"


def number(value: Any) -> float:
    """Return a finite number as a float."""
    if not math.isfinite(typed(value, float, int)):
        raise ValueError("a number is not finite")
    return float(value)


def texts(items: Any) -> tuple[str, ...]:
    """Return a list of strings as a tuple."""
    return tuple(typed(item, str) for item in typed(items, list))


def array(saved: Any, *shape: int, gaps: bool = False) -> Array:
    """Return nested lists of finite numbers; with `gaps`, null is nan."""
    if len(typed(saved, list)) != shape[0]:
        raise ValueError(f"a list of {shape[0]} entries has another length")
    if shape[1:]:
        return np.array([array(row, *shape[1:], gaps=gaps) for row in saved]).reshape(
            shape
        )
    if not set(map(type, saved)) <= {float, int, type(None) if gaps else float}:
        raise ValueError("a list of numbers holds something else")
    found = np.array(saved, np.float64)
    if np.isinf(found).any() or (not gaps and np.isnan(found).any()):
        raise ValueError("a number is not finite")
    return found


def plain(values: Any) -> Any:
    """Return a number or an array as JSON does, with null for what is not finite."""
    return np.ma.masked_invalid(np.asarray(values, float)).tolist()


def triangle(saved: Any, size: int, *, upper: bool = True) -> Array:
    """Return a matrix from one of its triangles, listed row by row."""
    matrix = np.zeros((size, size))
    places = np.triu_indices(size) if upper else np.tril_indices(size)
    matrix[places] = array(saved, size * (size + 1) // 2)
    return matrix


def encode_tree(node: Expression) -> Any:
    """Return a number, or a list led by an operator or by the kind of leaf."""
    if isinstance(node, Number):
        return node.value if isinstance(node.value, int) else float(node.value)
    if isinstance(node, Operation):
        return [node.operator, *map(encode_tree, node.operands)]
    if isinstance(node, Indicator):
        return ["==", ["column", node.column], node.code]
    if isinstance(node, Indexed):
        return ["indexed", node.name, node.column]
    return ["column" if isinstance(node, Variable) else "parameter", node.name]


def decode_tree(saved: Any, levels: Mapping[str, Levels], depth: int = 0) -> Expression:
    """Read a tree, allowing only the operators that a model can lead to."""
    if not isinstance(saved, list):
        number(saved)
        return Number(saved)
    operator, *operands = saved
    if operator in LEAVES:
        leaf: Expression = LEAVES[operator](*texts(operands))
        return leaf
    if operator == "indexed":
        name, column = texts(operands)
        return Indexed(name, column, levels[column].labels)
    if operator == "==":
        (_, name), code = operands
        if typed(code, int) not in range(len(levels[name].labels)):
            raise ValueError(f"{name} has no level number {code}")
        return Indicator(name, levels[name].labels[code], code)
    if depth > DEEPEST:
        raise ValueError("its equation nests too deeply")
    wanted = FUNCTIONS.get(operator, 1 if operator == "or0" else 2)
    is_many = operator in ("+", "*") and len(operands) > 2
    if operator not in UFUNCS or not (len(operands) == wanted or is_many):
        raise ValueError(f"{operator!r:.40} of {len(operands)} values is no operation")
    return Operation(
        operator, tuple(decode_tree(p, levels, depth + 1) for p in operands)
    )


def decode_features(
    saved: Mapping[str, Any], model: Model, params: Mapping[str, float]
) -> Features:
    """Read features that a model's columns give, one for each of its parameters."""
    degrees = [typed(degree, int) for degree in saved["degrees"]]
    variables = tuple(decode_tree(part, model.levels) for part in saved["variables"])
    known = {node: tree.with_params(node, params) for node in model.indexed}
    variables = tuple(tree.substitute(part, dict(known.items())) for part in variables)
    has_intercept = typed(saved["intercept"], bool)
    offset = decode_tree(saved["offset"], model.levels)
    if not (
        len(degrees) == len(variables)
        and all(1 <= degree <= MAX_DEGREE for degree in degrees)
        and degrees[-1] == 1
        and 0 < sum(degrees) - (not has_intercept) <= len(model.parameters)
        and tree.names(Variable, model.response)
        and not tree.names(Parameter, *variables, offset, model.response)
        and set(tree.fields(*variables)) <= set(model.fields)
        and set(tree.fields(*variables[:-1], offset)) <= set(model.inputs)
    ):
        raise ValueError("its model and its terms do not belong together")
    return Features(variables, np.array(degrees, np.int64), has_intercept, offset)


def check_sums(sums: Sums, n_params: int) -> None:
    """Refuse sums that no rows could have."""
    if not (
        n_params <= typed(sums.n_obs, int) < 2**63
        and 0 <= typed(sums.n_dropped, int) < 2**63
        and abs(sums.log_weight) < 1420 * sums.n_obs
        and (np.frexp(sums.scaling[SCALE])[0] == 0.5).all()
        and (sums.gram[HIGH].diagonal() >= 0).all()
        and np.abs(sums.gram).max() < 1e300
        and sums.total_weight > 0
    ):
        raise ValueError("its sums are not those of any data")


def encode_data(problem: Problem) -> dict[str, Any]:
    """Return how the rows were read, and what was noted of them."""
    rows, weighting = problem.rows, problem.rows.weighting
    numeric = [field for field in rows.fields if isinstance(field, str)]
    return {
        "n_rows": rows.n_rows,
        "units": {
            name: unit for name in numeric if (unit := rows.table.units.get(name))
        },
        "origins": {name: str(moment) for name, moment in rows.origins.items()},
        "labels": dict(problem.labels),
        "positions": None if problem.positions is None else list(problem.positions),
        "weighting": weighting and _encode_weighting(weighting),
        "notes": list(rows.table.notes),
    }


def _encode_weighting(weighting: Weighting) -> list[Any]:
    _, (text, formula), slope, sigma_x, gradient = weighting
    trees = (formula, slope, gradient, sigma_x and sigma_x.formula)
    rest = [None if node is None else encode_tree(node) for node in trees]
    return [weighting.keyword, text, sigma_x and sigma_x.text, *rest]


def _decode_weighting(saved: Any, model: Model) -> Weighting:
    keyword, text, across, *trees = [*typed(saved, list), *[None] * 5][:7]
    if keyword not in ("weights", "sigma"):
        raise ValueError(f"{keyword!r:.40} is no kind of weighting")
    each = [None if part is None else decode_tree(part, model.levels) for part in trees]
    formula, slope, gradient, own = each
    if tree.names(Parameter, *filter(None, each)) or not (
        set(tree.fields(*filter(None, [slope, gradient]))) <= set(model.fields)
    ):
        raise ValueError("its weights do not belong to its model")
    sigma_x = None if across is None else Amounts(typed(across, str), own)
    amounts = Amounts(typed(text, str), formula)
    return Weighting(keyword == "sigma", amounts, slope, sigma_x, gradient)


def decode_problem(saved: Mapping[str, Any], model: Model, loss: Any) -> Problem:
    """Read what `encode_data` wrote, as a problem whose table is absent."""
    units, origins, labels = (
        {name: typed(text, str) for name, text in saved[key].items()}
        for key in ("units", "origins", "labels")
    )
    dates = {name: np.datetime64(text) for name, text in origins.items()}
    if any(map(np.isnat, dates.values())):
        raise ValueError("a date is missing")
    weighting = saved["weighting"] and _decode_weighting(saved["weighting"], model)
    length, notes = typed(saved["n_rows"], int, type(None)), texts(saved["notes"])
    table = AbsentTable(NO_ROWS, model.columns, length, units, notes)
    rows = Rows(table, model.fields, weighting or None, dates, model.levels)
    positions = None if saved["positions"] is None else texts(saved["positions"])
    return Problem(model, rows, labels, positions, loss_named(loss))


def decode_params(saved: Mapping[str, Any], model: Model) -> dict[str, float]:
    """Read a value for each of the model's parameters."""
    if set(saved) != set(model.parameters):
        raise ValueError("its model and its parameters do not belong together")
    return {name: number(saved[name]) for name in model.parameters}


def decode_remarks(saved: Any) -> tuple[Remark, ...]:
    """Read the kind and the text of each remark."""
    return tuple(Remark(*texts(pair)) for pair in typed(saved, list))
