"""What can be worked out of an expression: derivatives, inverses and linear terms."""

import math
from collections.abc import Callable, Container

from leastwise.models import expression as tree
from leastwise.models.expression import (
    ONE,
    ZERO,
    Expression,
    Indexed,
    Number,
    Operation,
    Parameter,
    Variable,
)
from leastwise.models.function import Function

#: The term that each parameter multiplies, and under None the part with none.
Terms = dict[str | None, Expression]
_PAIRS = (
    ("log", "exp"),
    ("log1p", "expm1"),
    *((f, f"a{f}") for f in ("sin", "cos", "tan")),
)
INVERSES = dict(_PAIRS) | {second: first for first, second in _PAIRS}


def derivative(node: Expression, leaf: Parameter | Variable) -> Expression:
    """Return the exact derivative with respect to one parameter or column."""
    if not isinstance(node, Operation):
        return ONE if node == leaf else ZERO
    operands = node.operands
    slopes = [derivative(operand, leaf) for operand in operands]
    if node.operator == "+":
        return tree.add(*slopes)
    links = []
    for place, slope in enumerate(slopes):
        if slope != ZERO:
            link = _chain(node, place, slope)
            links.append(
                Operation("or0", (link,)) if _may_vanish(node, place) else link
            )
    return tree.add(*links)


def _chain(node: Operation, place: int, slope: Expression) -> Expression:
    """Return the node's derivative through one operand, whose own is `slope`."""
    inner, last = node.operands[place], node.operands[-1]
    match node.operator:
        case Function() as function:
            rate = Operation(function.derivative(place), node.operands)
            return tree.multiply(rate, slope)
        case "*":
            others = node.operands[:place] + node.operands[place + 1 :]
            return tree.multiply(*others, slope)
        case "/" if place == 0:
            return tree.divide(slope, last)
        case "/":
            return tree.negate(tree.multiply(node, tree.divide(slope, last)))
        case "^" if place == 1:
            return tree.multiply(node, Operation("log", node.operands[:1]), slope)
        case "^":
            lower = tree.add(last, Number(-1))
            if isinstance(last, Number):
                lower = Number(last.value - 1)
            return tree.multiply(last, tree.power(inner, lower), slope)
        case "exp":
            return tree.multiply(node, slope)
        case "log":
            return tree.divide(slope, inner)
        case "log2" | "log10":
            per_unit = Number(1 / math.log(int(node.operator[3:])))
            return tree.multiply(per_unit, tree.divide(slope, inner))
        case "sqrt":
            return tree.multiply(Number(0.5), tree.divide(slope, node))
        case "abs":
            return tree.multiply(tree.divide(inner, node), slope)
        case "log1p":
            return tree.divide(slope, tree.add(ONE, inner))
        case "expm1":
            return tree.multiply(Operation("exp", (inner,)), slope)
        case "sinh" | "cosh":
            other = "cosh" if node.operator == "sinh" else "sinh"
            return tree.multiply(Operation(other, (inner,)), slope)
        case "tanh":
            return tree.divide(slope, _square(Operation("cosh", (inner,))))
        case "erf":
            bell = Operation("exp", (tree.negate(_square(inner)),))
            return tree.multiply(Number(2 / math.sqrt(math.pi)), bell, slope)
        case "asin" | "acos":
            below = Operation("sqrt", (tree.add(ONE, tree.negate(_square(inner))),))
            sign = Number(1 if node.operator == "asin" else -1)
            return tree.multiply(sign, tree.divide(slope, below))
        case "min" | "max":
            # At a tie, the first operand is the one that counts.
            signs = ("<=", ">") if node.operator == "min" else (">=", "<")
            return tree.multiply(Operation(signs[place], node.operands), slope)
        case "<" | "<=" | ">" | ">=":
            return ZERO
        case "sin":
            return tree.multiply(Operation("cos", (inner,)), slope)
        case "cos":
            return tree.negate(tree.multiply(Operation("sin", (inner,)), slope))
        case "tan":
            return tree.multiply(tree.add(ONE, _square(node)), slope)
    assert node.operator == "atan"
    return tree.divide(slope, tree.add(ONE, _square(inner)))


def _square(node: Expression) -> Expression:
    return tree.power(node, Number(2))


def _may_vanish(node: Operation, place: int) -> bool:
    """Whether the chain rule can meet 0 * inf where the curve is flat.

    That happens to x^k at x = 0, and far out on the tail of a logistic.
    """
    if node.operator in ("*", *tree.COMPARISONS) or (node.operator, place) == ("/", 0):
        return False
    if node.operator in ("sqrt", "abs") or _is_steep(node, ("^",)):
        return True
    return any(
        _is_steep(n, ("^", "exp", "log", "log2", "log10")) or _divides_by_data(n)
        for n in tree.walk(node.operands[place])
    )


def _divides_by_data(node: Expression) -> bool:
    below = tree.parts(node, "/")[1:]
    return bool(tree.fields(*below)) and not tree.names(Parameter, *below)


def _is_steep(node: Expression, operators: tuple[str, ...]) -> bool:
    if not (isinstance(node, Operation) and node.operator in operators):
        return False
    last = node.operands[-1]
    return not (isinstance(last, Number) and last.value >= 1)


def inverse(
    node: Expression, leaf: Parameter | Variable, value: Expression
) -> Expression | None:
    """Return the leaf at which a node has this value; None if that has no formula."""
    while node != leaf:
        operands = node.operands if isinstance(node, Operation) else ()
        places = [p for p, part in enumerate(operands) if leaf in tree.walk(part)]
        if len(places) != 1 or not isinstance(node, Operation):
            return None
        others = operands[: places[0]] + operands[places[0] + 1 :]
        match node.operator, places[0]:
            case "+", _:
                value = tree.add(value, tree.negate(tree.add(*others)))
            case "*", _:
                value = tree.divide(value, tree.multiply(*others))
            case "/", 0:
                value = tree.multiply(value, *others)
            case "/", 1:
                value = tree.divide(others[0], value)
            case "^", 0:
                value = tree.power(value, tree.divide(ONE, others[0]))
            case "^", 1:
                value = tree.divide(
                    Operation("log", (value,)), Operation("log", others)
                )
            case "log2" | "log10", _:
                value = tree.power(Number(int(node.operator[3:])), value)
            case "sqrt", _:
                value = _square(value)
            case function, _ if function in INVERSES:
                value = Operation(INVERSES[function], (value,))
            case _:
                return None
        node = operands[places[0]]
    return value


def linear_terms(expression: Expression, parameters: Container[str]) -> Terms | None:
    """Return the terms of these parameters, or None if it is not linear in them."""
    if not _involves(expression, parameters):
        return {None: expression}
    if isinstance(expression, Parameter):
        return {expression.name: tree.ONE}
    if isinstance(expression, Indexed):
        return None
    assert isinstance(expression, Operation)
    operator, operands = expression.operator, expression.operands
    if operator == "+":
        total: Terms = {}
        for operand in operands:
            if (terms := linear_terms(operand, parameters)) is None:
                return None
            for name, term in terms.items():
                total[name] = tree.add(total.get(name, tree.ZERO), term)
        return total
    place, *others = [i for i, o in enumerate(operands) if _involves(o, parameters)]
    if others or not (operator == "*" or (operator == "/" and place == 0)):
        return None
    if (terms := linear_terms(operands[place], parameters)) is None:
        return None
    join: Callable[..., Expression] = tree.multiply if operator == "*" else tree.divide
    before, after = operands[:place], operands[place + 1 :]
    return {name: join(*before, term, *after) for name, term in terms.items()}


def _involves(expression: Expression, parameters: Container[str]) -> bool:
    return any(
        (isinstance(node, Parameter) and node.name in parameters)
        or (isinstance(node, Indexed) and node.values is None)
        for node in tree.walk(expression)
    )
