"""Writes an expression as a user would type it."""

import math

from leastwise.models.expression import (
    COMPARISONS,
    Expression,
    Indexed,
    Indicator,
    Number,
    Operation,
)

SUM, PRODUCT, POWER, ATOM = range(4)


def backticked(name: str) -> str:
    """Put a name in backticks if it needs them."""
    return name if name.isidentifier() else f"`{name}`"


def spell(expression: Expression, digits: int | None = None) -> str:
    """Return the text of an expression, with numbers to `digits` if given."""

    def within(node: Expression, context: int) -> str:
        text, binding = written(node)
        return f"({text})" if binding < context else text

    def written(node: Expression) -> tuple[str, int]:
        if isinstance(node, Number):
            exact = "pi" if node.value == math.pi else repr(node.value)
            text = f"{node.value:.{digits}g}" if digits else exact
            return text, PRODUCT if node.value < 0 else ATOM
        if isinstance(node, Indicator):
            return f"[{node.column} = {node.level}]", ATOM
        if isinstance(node, Indexed):
            return f"{node.name}[{backticked(node.column)}]", ATOM
        if not isinstance(node, Operation):
            return backticked(node.name), ATOM
        first, *rest = node.operands
        if node.operator == "+":
            terms = [within(term, PRODUCT) for term in rest]
            signed = [f"- {t[1:]}" if t[0] == "-" else f"+ {t}" for t in terms]
            return " ".join([within(first, PRODUCT), *signed]), SUM
        if node.operator == "*":
            factors = [within(factor, PRODUCT) for factor in node.operands]
            if first == Number(-1):
                factors[:2] = [
                    factors[1][1:] if factors[1][0] == "-" else "-" + factors[1]
                ]
            factors[1:] = [f"({f})" if f[0] == "-" else f for f in factors[1:]]
            return "*".join(factors), PRODUCT
        if node.operator == "/":
            return f"{within(first, PRODUCT)}/{within(rest[0], POWER)}", PRODUCT
        if node.operator == "^":
            return f"{within(first, ATOM)}^{within(rest[0], ATOM)}", POWER
        operands = [within(operand, SUM) for operand in node.operands]
        if node.operator in COMPARISONS:
            return f"({f' {node.operator} '.join(operands)})", ATOM
        return f"{node.operator}({', '.join(operands)})", ATOM

    return within(expression, SUM)
