"""Reads one factor of a formula: a column, a category or a piece of arithmetic."""

import re
from typing import NamedTuple

from leastwise.errors import LeastwiseError
from leastwise.models import expression as tree
from leastwise.models.equation import unknown_column
from leastwise.models.expression import Expression, Parameter, Variable
from leastwise.models.parse import parse

NAME = r"`[^`]+`|[^`'\"(), ]+"
LEVEL = r"'[^']*'|\"[^\"]*\"|[-\w.]+"
CATEGORY = re.compile(
    rf"C\(({NAME})(?:, (?:contr\.treatment|Treatment)"
    rf"(?:\((?:(?:reference=|base=)?({LEVEL}))?\))?)?\)"
)
#: Quoted text, which stays, and what statsmodels' users write that we do without.
DIALECT = re.compile(
    r"""\bQ\(['"]([^`]+?)['"]\)|(`[^`]*`|'[^']*'|"[^"]*")|\b(?:np|numpy|math)\.|\bI(?=\()"""
)
ELSEWHERE = {
    "factor": "Write C(name) for a category.",
    "as.factor": "Write C(name) for a category.",
    "C": "Write C(name), or C(name, Treatment('level')) to choose the baseline.",
    "poly": "Write the powers out, as in y ~ x + I(x^2), or fit a named model: poly3.",
    "offset": "Subtract it from the response, as in I(y - z) ~ x.",
}


class Factor(NamedTuple):
    """A value for each row, under the name that its parameters carry."""

    label: str
    value: Expression
    #: Whether it was written C(name). A column of text is a category regardless.
    categorical: bool = False
    #: The level that the others are measured from, if not the first.
    baseline: str | None = None


def column_factor(name: str) -> Factor:
    """Return the factor that is a bare column."""
    return Factor(name, Variable(name))


def read_factor(text: str, columns: tuple[str, ...], formula: str) -> Factor:
    """Return the factor that a name or a call stands for."""
    if text in columns and not text[0].isdigit():
        return column_factor(text)
    plain = DIALECT.sub(lambda m: f"`{m[1]}`" if m[1] else m[2] or "", text)
    if category := CATEGORY.fullmatch(plain):
        if (name := category[1].strip("`")) not in columns:
            raise unknown_column(name, columns)
        baseline = category[2] and category[2].strip("'\"")
        return Factor(text, Variable(name), True, baseline)
    if advice := ELSEWHERE.get(text.partition("(")[0] if "(" in text else ""):
        raise LeastwiseError(f"Cannot use {text[:200]} in a formula. {advice}")
    value = parse(plain, frozenset(columns))
    for name in (*tree.names(Parameter, value), *tree.names(Variable, value)):
        if name not in columns:
            hint = ""
            if len(name) < 3 and len(formula) < 200:
                hint = (
                    " A formula names no parameters; to name your own, write an "
                    f"equation: {formula.strip().replace('~', '=')}"
                )
            raise LeastwiseError(f"{unknown_column(name, columns)}{hint}")
    if not tree.names(Variable, value):
        raise LeastwiseError(
            f"{text[:200]} uses no column, so it cannot be a term of a formula. The "
            "intercept is there already; 0 + removes it."
        )
    if isinstance(value, Variable) and text[0] == "`":
        return column_factor(value.name)
    return Factor(text, value)
