"""Reads an R-style formula as terms. formulaic parses it, and nothing is evaluated."""

import keyword
import re
import warnings
from collections.abc import Iterable
from functools import lru_cache
from typing import Any, NamedTuple

from leastwise.errors import LeastwiseError
from leastwise.models import expression as tree
from leastwise.models.expression import Expression, Variable
from leastwise.models.formula_factors import Factor, column_factor, read_factor
from leastwise.models.formula_sums import plain_sum
from leastwise.models.model import check_terms
from leastwise.models.parse import MAX_NESTING, MAX_TERMS, TYPOGRAPHY, check_length

#: A product of factors; the intercept has none.
Term = tuple[Factor, ...]

QUOTED = r"`[^`]*`|'[^']*'|\"[^\"]*\""
PIECE = re.compile(rf"{QUOTED}|[^\W\d²³](?:[^\W²³]|\.)*|.", re.DOTALL)
STAND_IN = re.compile(r"_column\d+_")
MOST_PAIRS = 100 * MAX_TERMS


class Formula(NamedTuple):
    """A response and its terms, before any category's levels are known."""

    text: str
    response: Expression
    terms: tuple[Term, ...]
    #: What stands before each `/`, with the refusal if it holds no category.
    nestings: tuple[tuple[Term, str], ...]

    @property
    def factors(self) -> tuple[Factor, ...]:
        """The distinct factors of all terms."""
        return tuple(dict.fromkeys(factor for term in self.terms for factor in term))

    @property
    def columns(self) -> tuple[str, ...]:
        """The columns that a fit needs."""
        values = [factor.value for factor in self.factors]
        return tree.names(Variable, *values, self.response)


@lru_cache(maxsize=256)
def read_formula(
    text: str, columns: tuple[str, ...], aside: tuple[str, ...]
) -> Formula:
    """Return the formula's terms; `.` is every column but the response and `aside`."""
    check_length(text)
    reader = _Reader(text.strip(), columns)
    root = reader.parse()
    if _sign(root) != "~" or len(root.args) != 2 or _sign(root.args[0]):
        raise reader.unreadable("one response, such as y or log(y), goes before the ~")
    reader.left, reader.right = root.args
    response = read_factor(reader.written(reader.left), columns, text)
    used = tree.names(Variable, response.value)
    if response.categorical:
        raise reader.unreadable("the response must be a number, not a category")
    reader.others = [name for name in columns if name not in (*used, *aside)]
    terms = reader.terms(reader.right, 0)
    if not terms or text.rstrip().endswith("~"):
        raise reader.unreadable("it leaves no term to fit")
    if any(len(term) == 1 and term[0].value == response.value for term in terms):
        raise reader.unreadable(f"{response.label} is on both sides")
    return Formula(text.strip(), response.value, tuple(terms), tuple(reader.nestings))


class _Reader:
    def __init__(self, text: str, columns: tuple[str, ...]) -> None:
        self.text, self.columns, self.pairs = text, columns, 0
        self.hidden: dict[str, str] = {}
        self.others: list[str] = []
        self.nestings: list[tuple[Term, str]] = []
        self.left: Any = None
        self.right: Any = None

    def parse(self) -> Any:
        # formulaic reformats calls as Python, where ^ binds more loosely than + and a
        # column cannot be called `yield`.
        plain = PIECE.sub(self._disguised, self.text)
        if root := plain_sum(plain):
            return root
        from formulaic.errors import FormulaicError
        from formulaic.parser import DefaultFormulaParser

        try:
            with warnings.catch_warnings(action="ignore"):
                return DefaultFormulaParser().get_ast(plain)
        except (RecursionError, MemoryError):
            raise self.unreadable(f"it nests more than {MAX_NESTING} deep") from None
        except (FormulaicError, SyntaxError, ValueError, LookupError, AttributeError):
            raise self.unreadable("a sign or bracket is missing or spare") from None

    def _disguised(self, piece: re.Match[str]) -> str:
        word = piece[0]
        quoted = word[1:] and word[0] in "`'\""
        awkward = keyword.iskeyword(word) or not word.isascii() or "." in word[1:]
        if not (quoted or (awkward and word in self.columns) or STAND_IN.search(word)):
            return TYPOGRAPHY.get(word, word)
        self.hidden[stand_in := f"_column{len(self.hidden)}_"] = word
        return stand_in

    def written(self, node: Any, depth: int = 0) -> str:
        """Return the text of a node."""
        if depth > MAX_NESTING:
            return "..."
        if not (sign := _sign(node)):
            return STAND_IN.sub(lambda m: self.hidden.get(m[0], m[0]), node.token)
        parts = []
        for part in node.args:
            inner, text = _sign(part), self.written(part, depth + 1)
            loose = inner and part.operator.precedence < node.operator.precedence
            parts.append(f"({text})" if loose else text)
        sign = {"**": "^", "+": " + ", "-": " - "}.get(sign, sign)
        return sign.join(parts) if parts[1:] else sign.strip() + "".join(parts)

    def terms(self, node: Any, depth: int) -> list[Term]:
        """Expand a node into its terms."""
        if depth > MAX_NESTING:
            raise self.unreadable(f"it nests more than {MAX_NESTING} deep")
        sign = _sign(node)
        if not sign:
            text = self.written(node)
            return (
                [()] if text == "1" else [(read_factor(text, self.columns, self.text),)]
            )
        if sign == ".":
            return self._distinct((column_factor(name),) for name in self.others)
        if sign in ("+", "-"):
            return self._sum(node, depth + 1)
        if sign not in ("*", ":", "/", "**") or len(node.args) != 2:
            raise self.unreadable(f"{sign!r} is not supported here")
        if sign == "**":
            return self._power(node, depth + 1)
        if any(_is_number(side) for side in node.args):
            raise self._misread(node, "a number cannot be part of a term")
        left, right = (self.terms(side, depth + 1) for side in node.args)
        if sign == "/":
            outer = tuple(dict.fromkeys(factor for term in left for factor in term))
            refusal = self._misread(node, "/ nests terms within a category")
            self.nestings.append((outer, str(refusal)))
            return self._distinct([*left, *self._products([outer], right)])
        single = min(len(left), len(right)) == 1 and _columns(left) & _columns(right)
        if sign == "*" and single and not _has_categories(left, right):
            raise self._misread(node, "a*b means a + b + a:b")
        if sign == ":" and len(left) == 1 and left == right:
            raise self._misread(node, "a term times itself is only that term")
        products = self._products(left, right)
        return products if sign == ":" else self._distinct([*left, *right, *products])

    def _sum(self, node: Any, depth: int) -> list[Term]:
        found: dict[frozenset[Factor], Term] = {}
        for sign, part in _addends(node):
            terms = {frozenset(term): term for term in self.terms(part, depth)}
            if sign == "+":
                found.update({key: t for key, t in terms.items() if key not in found})
                check_terms(len(found))
                continue
            if not [found.pop(key) for key in terms if key in found] and any(terms):
                raise self.unreadable(
                    f"- removes a term, but {self.written(part)[:80]} is not among "
                    "those before it. To subtract columns, write I(a - b)"
                )
        return list(found.values())

    def _power(self, node: Any, depth: int) -> list[Term]:
        base, order = self.terms(node.args[0], depth), self.written(node.args[1])
        if len(_columns(base)) < 2 or len(base) < 2 or not re.fullmatch("[1-9]", order):
            raise self._misread(node, "^ crosses the terms of a sum with each other")
        terms = base
        for _ in range(int(order) - 1):
            terms = self._distinct([*terms, *self._products(terms, base)])
        return terms

    def _products(self, left: list[Term], right: list[Term]) -> list[Term]:
        self.pairs += len(left) * len(right)
        if self.pairs > MOST_PAIRS:
            check_terms(self.pairs)
        return self._distinct(tuple(dict.fromkeys(a + b)) for a in left for b in right)

    def _distinct(self, terms: Iterable[Term]) -> list[Term]:
        found: dict[frozenset[Factor], Term] = {}
        for term in terms:
            found.setdefault(frozenset(term), term)
        check_terms(len(found))
        return list(found.values())

    def _misread(self, node: Any, meaning: str) -> LeastwiseError:
        """Refuse arithmetic that a formula would take for something else."""
        written = self.written(node)[:200]
        signed = [(sign, self.written(part)) for sign, part in _addends(self.right)]
        texts = [text for sign, text in signed if sign == "+" and text != "1"]
        slopes = [
            f"b{number}*" + re.sub(r"\bI(?=\()", "", text).replace(":", "*")
            for number, text in enumerate(texts, 1)
        ]
        constant = [] if ("-", "1") in signed else ["b0"]
        equation = f"{self.written(self.left)} = {' + '.join([*constant, *slopes])}"
        usable = len(equation) < 200 and "." not in texts and "C(" not in equation
        return LeastwiseError(
            f"{written} is not arithmetic in a formula, where {meaning}. Write "
            f"I({written.replace(':', '*')}) in its place"
            + (f", or fit the equation {equation}" if usable else ".")
        )

    def unreadable(self, cause: str) -> LeastwiseError:
        """Return the refusal of the whole formula."""
        shown = self.text if len(self.text) < 200 else self.text[:200] + "..."
        return LeastwiseError(
            f"Cannot read the formula {shown!r}: {cause}. Write it like "
            "y ~ x + log(z) + C(group) + x:z, with a name that has spaces in backticks."
        )


def _sign(node: Any) -> str:
    """Return a node's operator; nothing for a name, number or call."""
    return str(node.operator.symbol) if hasattr(node, "operator") else ""


def _is_number(node: Any) -> bool:
    return not _sign(node) and node.kind.value == "value"


def _addends(node: Any) -> list[tuple[str, Any]]:
    """Return the parts of a sum, from the left, each with its sign."""
    parts = []
    while node is not None and _sign(node) in ("+", "-"):
        parts.append((_sign(node), node.args[-1]))
        node = node.args[0] if len(node.args) == 2 else None
    if node is not None:
        parts.append(("+", node))
    return parts[::-1]


def _columns(terms: list[Term]) -> set[str]:
    return set(tree.names(Variable, *(f.value for term in terms for f in term)))


def _has_categories(*sides: list[Term]) -> bool:
    return any(f.categorical for terms in sides for term in terms for f in term)
