"""Arithmetic as a tree of plain records."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace

#: Each function of an equation, with its number of arguments.
FUNCTIONS = {
    **dict.fromkeys(
        ("log", "log2", "log10", "log1p", "exp", "expm1", "sqrt", "abs"), 1
    ),
    **dict.fromkeys(("sin", "cos", "tan", "asin", "acos", "atan"), 1),
    **dict.fromkeys(("sinh", "cosh", "tanh", "erf"), 1),
    **dict.fromkeys(("min", "max"), 2),
}
COMPARISONS = ("<", "<=", ">", ">=")


@dataclass(frozen=True, slots=True)
class Number:
    """A constant; an integer stays exact."""

    value: float


@dataclass(frozen=True, slots=True)
class Variable:
    """A column of the data, as numbers."""

    name: str


@dataclass(frozen=True, slots=True)
class Parameter:
    """A value to be fitted."""

    name: str


@dataclass(frozen=True, slots=True)
class Labels:
    """A column in the role of a category or a key, whose cells are names.

    So `3.1` and `3.10` are two labels. A table gives a column in its other role, as
    numbers or dates if it can, to whoever asks by its bare name.
    """

    column: str


#: What a table is asked for: a column, in a role.
Field = str | Labels


@dataclass(frozen=True, slots=True)
class Indicator:
    """1 where a category has this level, and 0 elsewhere."""

    column: str
    level: str
    #: The level's place among the category's, which is what rows hold.
    code: int


@dataclass(frozen=True, slots=True)
class Indexed:
    """A parameter for each level of a category, written `name[column]`."""

    name: str
    column: str
    levels: tuple[str, ...]
    #: Once these are known, it stands for a number at each row.
    values: tuple[float, ...] | None = None

    @property
    def names(self) -> tuple[str, ...]:
        """The parameters that it stands for, such as `name[A]`."""
        return tuple(f"{self.name}[{level}]" for level in self.levels)

    def indicator(self, code: int) -> Indicator:
        """Return the indicator of one level."""
        return Indicator(self.column, self.levels[code], code)


@dataclass(frozen=True, slots=True)
class Operation:
    """One of FUNCTIONS or COMPARISONS, "/", "^", or "+" or "*" of any number.

    The operator may also be a caller's `Function`.
    Derivatives also use "or0", which is 0 where its operand is undefined.
    """

    operator: str
    operands: tuple[Expression, ...]


Expression = Number | Variable | Parameter | Indicator | Indexed | Operation
ZERO, ONE = Number(0), Number(1)


def add(*terms: Expression) -> Expression:
    """Return the sum, flattened and without zeros."""
    kept = [part for term in terms for part in parts(term, "+") if part != ZERO]
    return Operation("+", tuple(kept)) if len(kept) > 1 else kept[0] if kept else ZERO


def multiply(*factors: Expression) -> Expression:
    """Return the product, flattened, with signs gathered and without ones."""
    flat = [part for factor in factors for part in parts(factor, "*")]
    if ZERO in flat:
        return ZERO
    kept = [factor for factor in flat if factor not in (ONE, Number(-1))]
    if flat.count(Number(-1)) % 2:
        if kept and isinstance(kept[0], Number):
            kept[0] = Number(-kept[0].value)
        else:
            kept.insert(0, Number(-1))
    return Operation("*", tuple(kept)) if len(kept) > 1 else kept[0] if kept else ONE


def negate(term: Expression) -> Expression:
    """Return -term."""
    return multiply(Number(-1), term)


def divide(above: Expression, below: Expression) -> Expression:
    """Return above / below."""
    return above if above == ZERO or below == ONE else Operation("/", (above, below))


def power(base: Expression, exponent: Expression) -> Expression:
    """Return base ^ exponent."""
    if exponent == ZERO:
        return ONE
    return base if exponent == ONE else Operation("^", (base, exponent))


def parts(expression: Expression, operator: str) -> tuple[Expression, ...]:
    """Return the terms of a sum or factors of a product; anything else is one part."""
    if isinstance(expression, Operation) and expression.operator == operator:
        return expression.operands
    return (expression,)


def walk(expression: Expression) -> Iterator[Expression]:
    """Yield every node, from left to right."""
    yield expression
    if isinstance(expression, Operation):
        for operand in expression.operands:
            yield from walk(operand)


def names(
    kind: type[Variable] | type[Parameter], *expressions: Expression
) -> tuple[str, ...]:
    """Return the variables or the parameters, in order of first appearance."""
    found: list[str] = []
    for node in (node for expression in expressions for node in walk(expression)):
        if isinstance(node, kind):
            found.append(node.name)
        elif kind is Parameter and isinstance(node, Indexed) and node.values is None:
            found += node.names
    return tuple(dict.fromkeys(found))


def indexed(expression: Expression) -> list[Indexed]:
    """Return the distinct parameters of the form `name[column]`."""
    nodes = (node for node in walk(expression) if isinstance(node, Indexed))
    return [node for node in dict.fromkeys(nodes) if node.values is None]


def substitute(
    expression: Expression, leaves: Mapping[Expression, Expression]
) -> Expression:
    """Replace variables, parameters or larger parts."""
    if isinstance(expression, Operation) and expression not in leaves:
        operands = tuple(substitute(part, leaves) for part in expression.operands)
        return Operation(expression.operator, operands)
    return leaves.get(expression, expression)


def fields(*expressions: Expression) -> tuple[Field, ...]:
    """Return the columns that are used, each in its role, in order of appearance."""
    found = (
        node.name if isinstance(node, Variable) else Labels(node.column)
        for expression in expressions
        for node in walk(expression)
        if isinstance(node, Variable | Indicator | Indexed)
    )
    return tuple(dict.fromkeys(found))


def column_of(field: Field) -> str:
    """Return the name of a field's column."""
    return field if isinstance(field, str) else field.column


def columns(*expressions: Expression) -> tuple[str, ...]:
    """Return the columns that are used in any role."""
    return tuple(dict.fromkeys(map(column_of, fields(*expressions))))


def with_params(expression: Expression, params: Mapping[str, float]) -> Expression:
    """Put numbers in the place of parameters."""
    if isinstance(expression, Operation):
        operands = [with_params(part, params) for part in expression.operands]
        return Operation(expression.operator, tuple(operands))
    if isinstance(expression, Parameter) and expression.name in params:
        return Number(params[expression.name])
    if isinstance(expression, Indexed) and params.keys() >= set(
        each := expression.names
    ):
        return replace(expression, values=tuple(params[name] for name in each))
    return expression
