"""Differentiates an expression exactly."""

import math

from leastwise.models import expression as tree
from leastwise.models.expression import (
    ONE,
    ZERO,
    Expression,
    Number,
    Operation,
    Parameter,
)


def derivative(node: Expression, name: str) -> Expression:
    """Return the derivative with respect to one parameter."""
    if not isinstance(node, Operation):
        return ONE if node == Parameter(name) else ZERO
    operands = node.operands
    slopes = [derivative(operand, name) for operand in operands]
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
        case "sin":
            return tree.multiply(Operation("cos", (inner,)), slope)
        case "cos":
            return tree.negate(tree.multiply(Operation("sin", (inner,)), slope))
        case "tan":
            return tree.multiply(tree.add(ONE, tree.power(node, Number(2))), slope)
    assert node.operator == "atan"
    return tree.divide(slope, tree.add(ONE, tree.power(inner, Number(2))))


def _may_vanish(node: Operation, place: int) -> bool:
    """Whether the chain rule can meet 0 * inf where the curve is flat.

    That happens to x^k at x = 0, and far out on the tail of a logistic.
    """
    if node.operator == "*" or (node.operator == "/" and place == 0):
        return False
    if node.operator in ("sqrt", "abs") or _is_steep(node, ("^",)):
        return True
    return any(_is_steep(n, ("^", "exp")) for n in tree.walk(node.operands[place]))


def _is_steep(node: Expression, operators: tuple[str, ...]) -> bool:
    if not (isinstance(node, Operation) and node.operator in operators):
        return False
    last = node.operands[-1]
    return not (isinstance(last, Number) and last.value >= 1)
