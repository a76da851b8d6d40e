"""Expands an R-style formula into terms, each a product of factors."""

import re
from collections.abc import Callable, Iterable
from functools import lru_cache
from typing import NamedTuple

from leastwise.errors import LeastwiseError
from leastwise.models import expression as tree
from leastwise.models.equation import unknown_column
from leastwise.models.expression import Expression, Field, Labels, Parameter, Variable
from leastwise.models.formula_syntax import Node, parse_formula, unreadable
from leastwise.models.model import check_terms
from leastwise.models.parse import MAX_TERMS, parse

MOST_PAIRS = 100 * MAX_TERMS
INTERCEPT, NO_INTERCEPT = Node("", text="1"), Node("", text="0")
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
    """A category or a value for each row, under the name that its parameters carry."""

    label: str
    value: Expression
    #: The column, if the factor is a category.
    category: str = ""
    #: The level that the others are measured from, if not the first.
    baseline: str | None = None

    @property
    def fields(self) -> tuple[Field, ...]:
        """The columns that it uses, each in its role."""
        return (Labels(self.category),) if self.category else tree.fields(self.value)


#: A product of factors; the intercept has none.
Term = tuple[Factor, ...]


class Formula(NamedTuple):
    """A response and its terms, before any category's levels are known."""

    text: str
    response: Expression
    terms: tuple[Term, ...]

    @property
    def factors(self) -> tuple[Factor, ...]:
        """The distinct factors of all terms."""
        return tuple(dict.fromkeys(factor for term in self.terms for factor in term))

    @property
    def fields(self) -> tuple[Field, ...]:
        """The fields that a fit needs."""
        used = [field for factor in self.factors for field in factor.fields]
        return tuple(dict.fromkeys([*used, *tree.fields(self.response)]))


def read_formula(
    text: str,
    columns: tuple[str, ...],
    aside: Iterable[str],
    is_category: Callable[[str], bool],
) -> Formula:
    """Return the formula's terms; `.` is every column but the response and `aside`.

    `is_category` says whether a column is one even when it is written without C().
    """
    text = text.strip()
    left, right = parse_formula(text)
    response = _read_factor(left.text, columns, text)
    if response.category:
        raise unreadable(text, "the response must be a number, not a category")
    unwanted = {*tree.columns(response.value), *aside}
    others = [name for name in columns if name not in unwanted]
    terms = _Expansion(text, columns, others, is_category).sum(_addends(right))
    if not terms:
        raise unreadable(text, "it leaves no term to fit")
    if any(len(term) == 1 and term[0].value == response.value for term in terms):
        raise unreadable(text, f"{response.label} is on both sides")
    return Formula(text, response.value, tuple(terms))


class _Misread(Exception):
    """Arithmetic that a formula would take for something else."""

    def __init__(self, node: Node, meaning: str) -> None:
        self.node, self.meaning = node, meaning


class _Expansion:
    def __init__(
        self,
        text: str,
        columns: tuple[str, ...],
        others: list[str],
        is_category: Callable[[str], bool],
    ) -> None:
        self.text, self.columns, self.others = text, columns, others
        self.is_category, self.pairs = is_category, 0

    def sum(self, addends: list[Node]) -> list[Term]:
        """Expand the whole right side."""
        try:
            return self._sum(addends)
        except _Misread as misread:
            written, equation = str(misread.node)[:200], self._as_equation(addends)
            raise LeastwiseError(
                f"{written} is not arithmetic in a formula, where {misread.meaning}. "
                f"Write I({written.replace(':', '*')}) in its place"
                + (f", or fit the equation {equation}" if equation else ".")
            ) from None

    def _terms(self, node: Node) -> list[Term]:
        if node.sign in ("+", "-"):
            return self._sum(node.operands if node.sign == "+" else [node])
        if node.text == ".":
            return _distinct((self._bare(Factor(n, Variable(n))),) for n in self.others)
        if node == INTERCEPT:
            return [()]
        if not node.sign:
            return [(self._bare(_read_factor(node.text, self.columns, self.text)),)]
        if node.sign == "**":
            return self._power(node)
        if any(re.match(r"\.?\d", side.text) for side in node.operands):
            raise _Misread(node, "a number cannot be part of a term")
        left, right = map(self._terms, node.operands)
        if node.sign == "/":
            if not _has_categories(left):
                raise _Misread(node, "/ nests terms within a category")
            outer = tuple(dict.fromkeys(factor for term in left for factor in term))
            return _distinct([*left, *self._products([outer], right)])
        single = min(len(left), len(right)) == 1 and _columns(left) & _columns(right)
        if node.sign == "*" and single and not _has_categories(left + right):
            raise _Misread(node, "a*b means a + b + a:b")
        if node.sign == ":" and len(left) == 1 and left == right:
            raise _Misread(node, "a term times itself is only that term")
        products = self._products(left, right)
        return products if node.sign == ":" else _distinct([*left, *right, *products])

    def _bare(self, factor: Factor) -> Factor:
        if isinstance(factor.value, Variable) and not factor.category:
            name = factor.value.name
            return factor._replace(category=name) if self.is_category(name) else factor
        return factor

    def _sum(self, addends: Iterable[Node]) -> list[Term]:
        found: dict[frozenset[Factor], Term] = {}
        for addend in addends:
            part = addend.operands[0] if addend.sign == "-" else addend
            terms = {frozenset(term): term for term in self._terms(part)}
            if part is addend:
                found.update({key: t for key, t in terms.items() if key not in found})
                check_terms(len(found))
            elif not [found.pop(key) for key in terms if key in found] and any(terms):
                raise unreadable(
                    self.text,
                    f"- removes a term, but {str(part)[:80]} is not among those before "
                    "it. To subtract columns, write I(a - b)",
                )
        return list(found.values())

    def _power(self, node: Node) -> list[Term]:
        base, order = self._terms(node.operands[0]), node.operands[1].text
        if len(_columns(base)) < 2 or len(base) < 2 or not re.fullmatch("[1-9]", order):
            raise _Misread(node, "^ crosses the terms of a sum with each other")
        terms = base
        for _ in range(int(order) - 1):
            terms = _distinct([*terms, *self._products(terms, base)])
        return terms

    def _products(self, left: list[Term], right: list[Term]) -> list[Term]:
        self.pairs += len(left) * len(right)
        if self.pairs > MOST_PAIRS:
            check_terms(self.pairs)
        return _distinct(tuple(dict.fromkeys(a + b)) for a in left for b in right)

    def _as_equation(self, addends: list[Node]) -> str | None:
        """Return the equation in which only what was misread is taken as arithmetic."""
        products: dict[str, None] = {}
        for addend in addends:
            part = addend.operands[0] if addend.sign == "-" else addend
            try:
                terms = self._terms(part)
                written = ["*".join(factor.label for factor in term) for term in terms]
            except _Misread:
                written = [str(part).replace(":", "*")]
                terms = [
                    (self._bare(Factor(n, Variable(n))),) for n in self._named(part)
                ]
            except LeastwiseError:
                return None
            if _has_categories(terms) or "C(" in str(part):
                return None
            for text in written:
                if part is addend:
                    products[text] = None
                else:
                    products.pop(text, None)
        texts = [
            re.sub(r"\bI(?=\()|\b(?:np|numpy|math)\.", "", t) for t in products if t
        ]
        slopes = [f"b{number}*{text}" for number, text in enumerate(texts, 1)]
        left = re.sub(
            r"^I(?=\()|\b(?:np|numpy)\.", "", parse_formula(self.text)[0].text
        )
        equation = f"{left} = {' + '.join(['b0'] * ('' in products) + slopes)}"
        return equation if len(equation) < 200 else None

    def _named(self, node: Node) -> list[str]:
        own = [name] if (name := node.text.strip("`")) in self.columns else []
        return own + [name for part in node.operands for name in self._named(part)]


def _addends(right: Node) -> list[Node]:
    """Return the parts of the right side, led by the intercept, which 0 removes."""
    meant = {
        NO_INTERCEPT: Node("-", (INTERCEPT,)),
        Node("-", (NO_INTERCEPT,)): INTERCEPT,
    }
    parts = right.operands if right.sign == "+" else (right,)
    return [INTERCEPT, *(meant.get(part, part) for part in parts)]


@lru_cache(maxsize=1024)
def _read_factor(text: str, columns: tuple[str, ...], formula: str) -> Factor:
    """Return the factor that a name or a call stands for."""
    if text in columns and not text[0].isdigit():
        return Factor(text, Variable(text))
    plain = DIALECT.sub(lambda m: f"`{m[1]}`" if m[1] else m[2] or "", text)
    if category := CATEGORY.fullmatch(plain):
        if (name := category[1].strip("`")) not in columns:
            raise unknown_column(name, columns)
        baseline = category[2] and category[2].strip("'\"")
        return Factor(text, Variable(name), name, baseline)
    if advice := ELSEWHERE.get(text.partition("(")[0] if "(" in text else ""):
        raise LeastwiseError(f"Cannot use {text[:200]} in a formula. {advice}")
    value = parse(plain, frozenset(columns))
    for name in (*tree.names(Parameter, value), *tree.names(Variable, value)):
        if name not in columns:
            hint = ""
            if len(name) < 3 and len(formula) < 200:
                hint = (
                    " A formula names no parameters; to name your own, write an "
                    f"equation: {formula.replace('~', '=')}"
                )
            raise LeastwiseError(f"{unknown_column(name, columns)}{hint}")
    if not tree.names(Variable, value):
        raise LeastwiseError(
            f"{text[:200]} uses no column, so it cannot be a term of a formula. The "
            "intercept is there already; 0 + removes it."
        )
    is_name = isinstance(value, Variable) and text[0] == "`"
    return Factor(text[1:-1] if is_name else text, value)


def _distinct(terms: Iterable[Term]) -> list[Term]:
    found: dict[frozenset[Factor], Term] = {}
    for term in terms:
        found.setdefault(frozenset(term), term)
    check_terms(len(found))
    return list(found.values())


def _columns(terms: list[Term]) -> set[str]:
    return set(tree.columns(*(factor.value for term in terms for factor in term)))


def _has_categories(terms: list[Term]) -> bool:
    return any(factor.category for term in terms for factor in term)
