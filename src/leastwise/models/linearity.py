"""Separates the parameters that an expression is linear in from their terms."""

from collections.abc import Callable, Container

from leastwise.models import expression as tree
from leastwise.models.expression import Expression, Operation, Parameter

#: The term that each parameter multiplies, and under None the part with none.
Terms = dict[str | None, Expression]


def linear_terms(expression: Expression, parameters: Container[str]) -> Terms | None:
    """Return the terms of these parameters, or None if it is not linear in them."""
    if not _involves(expression, parameters):
        return {None: expression}
    if isinstance(expression, Parameter):
        return {expression.name: tree.ONE}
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
        isinstance(node, Parameter) and node.name in parameters
        for node in tree.walk(expression)
    )
