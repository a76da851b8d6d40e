"""Reads an equation, and tells a mistyped column from a parameter."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from difflib import get_close_matches
from functools import lru_cache

from leastwise.errors import LeastwiseError, did_you_mean
from leastwise.models import expression as tree
from leastwise.models.expression import Expression, Indexed, Parameter, Variable
from leastwise.models.model import Levels, Model
from leastwise.models.parse import check_length, parse
from leastwise.wording import quoted

EQUALS = re.compile(r"`[^`]*`|[<>]=|(=)")


@lru_cache(maxsize=256)
def read_equation(text: str, columns: tuple[str, ...]) -> Model:
    """Return the model that an equation states about these columns."""
    model = parse_equation(text, known := frozenset(columns))
    response = model.response
    for name in (*tree.names(Parameter, response), *model.columns):
        if name not in known:
            raise unknown_column(name, columns)
    if not tree.names(Variable, response):
        raise LeastwiseError(
            f"The left side of {text!r} uses no column. Put what is to be predicted "
            "there, as in y = m*x + b."
        )
    if not model.parameters:
        raise LeastwiseError(
            f"Every name in {text!r} is a column, so there is nothing to fit. Give "
            "the parameters names that are not columns, or write a formula: y ~ x."
        )
    bases = [name for name, _ in categories(model).values()]
    for name, column in categories(model).values():
        if column not in known:
            raise unknown_column(column, columns)
        if name in known or name in model.parameters or bases.count(name) > 1:
            raise LeastwiseError(
                f"{name}[{column}] is a parameter for each level of {column}, but "
                f"{name} also stands for something else. Give it a name of its own."
            )
    check_products(model, columns)
    for node in tree.walk(model.prediction):
        if tree.parts(node, "^")[:-1] == (Parameter("e"),):
            raise LeastwiseError(
                "e would be fitted as a parameter. Write exp(...) for Euler's number "
                "to a power, or give the parameter another name."
            )
    _check_spelling(model, columns)
    return model


def categories(model: Model) -> dict[str, tuple[str, str]]:
    """Return the name and the column of each parameter written as `name[column]`."""
    written = (p for p in model.parameters if "[" in p and not model.levels)
    return {p: (p.partition("[")[0], p.partition("[")[2][:-1]) for p in written}


def per_level(model: Model, levels: Mapping[str, Levels]) -> Model:
    """Return the model in which each `name[column]` is a parameter for every level."""
    # A missing value turns a column of whole numbers into floats.
    levels = {
        column: own._replace(
            labels=tuple(label.removesuffix(".0") for label in own.labels)
        )
        if own.are_numbers
        else own
        for column, own in levels.items()
    }
    each = {
        Parameter(written): Indexed(name, column, levels[column].labels)
        for written, (name, column) in categories(model).items()
    }
    leaves: dict[Expression, Expression] = dict(each.items())
    if model.terms is not None:
        # A linear model gets a term for each level, as a formula would give it.
        for parameter, node in each.items():
            terms = enumerate(map(Parameter, node.names))
            leaves[parameter] = tree.add(
                *(tree.multiply(own, node.indicator(code)) for code, own in terms)
            )
    prediction = tree.substitute(model.prediction, leaves)
    return Model(model.text, model.response, prediction, levels)


def parse_equation(text: str, known: frozenset[str]) -> Model:
    """Read both sides, checking only their syntax."""
    check_length(text)
    signs = [match.start() for match in EQUALS.finditer(text) if match[1]]
    if len(signs) != 1:
        raise LeastwiseError(
            f"An equation has one '=', but {text[:200]!r} has {len(signs)}. "
            "Write it like y = m*x + b."
        )
    response = parse(text[: signs[0]], known)
    return Model(text.strip(), response, parse(text[signs[0] + 1 :], known))


def unknown_column(name: str, columns: Sequence[str]) -> LeastwiseError:
    """Return the refusal of a name that should have been a column."""
    return LeastwiseError(
        f"{name!r} is not a column.{did_you_mean(name, columns)} {_listing(columns)}"
    )


def _listing(columns: Sequence[str]) -> str:
    return f"The columns are {quoted(columns, most=12)}."


def check_products(model: Model, columns: tuple[str, ...]) -> None:
    """Refuse a term such as mx, which textbooks write for m*x but would be constant."""
    predictors = set(columns).difference(tree.names(Variable, model.response))
    for term in tree.parts(model.prediction, "+"):
        if tree.names(Variable, term):
            continue
        for name in tree.names(Parameter, term):
            if name[1:] in predictors and name[1:].isidentifier():
                raise LeastwiseError(
                    f"{name!r} is read as one name. Write {name[0]}*{name[1:]} to "
                    "multiply, or give the parameter a name less like a product."
                )


def _check_spelling(model: Model, columns: tuple[str, ...]) -> None:
    """Refuse a parameter that can only be meant as a column."""
    unused = [name.casefold() for name in columns if name not in model.columns]
    closeness = 0.85 if model.terms is not None else 0.75
    for name in model.parameters:
        if (
            len(name) > 3
            and "[" not in name
            and get_close_matches(name.casefold(), unused, 1, closeness)
        ):
            raise LeastwiseError(
                f"{unknown_column(name, columns)} If {name!r} is meant as a parameter, "
                "give it a name less like a column's."
            )
    if model.terms is not None:
        return
    uses = Counter(n for n in tree.walk(model.prediction) if isinstance(n, Parameter))
    for term in tree.parts(model.prediction, "+"):
        alone = [n for n in tree.names(Parameter, term) if uses[Parameter(n)] == 1]
        if len(alone) > 1 and not tree.names(Variable, term):
            hints = [hint for name in alone if (hint := did_you_mean(name, columns))]
            raise LeastwiseError(
                f"None of {quoted(alone)} is a column, so all are taken "
                "as parameters, and no data can tell them apart."
                f"{hints[-1] if hints else ''} {_listing(columns)}"
            )
