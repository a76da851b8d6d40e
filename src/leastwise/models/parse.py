"""Reads arithmetic against an allowlist of syntax. Nothing is ever evaluated."""

import ast
import math
import re
from collections.abc import Container
from itertools import pairwise

from leastwise.errors import LeastwiseError
from leastwise.models import expression as tree
from leastwise.models.expression import COMPARISONS, FUNCTIONS, Expression
from leastwise.wording import counted

MAX_LENGTH = 30_000
MAX_NESTING = 40
MAX_TERMS = 1_000
MAX_DEGREE = 30

ALIASES = {"ln": "log", "arcsin": "asin", "arccos": "acos", "arctan": "atan"}
ALIASES |= {"minimum": "min", "maximum": "max"}
#: A bare `min` or `max` is a parameter, as the plateaus of a curve are often called.
BRACKETED = {name for name, count in FUNCTIONS.items() if count == 1} - {"erf"}
SPELLED_OUT = {
    "pow": "x^k",
    "power": "x^k",
    "cbrt": "x^(1/3)",
    "exp2": "2^x",
    "exp10": "10^x",
    "erfc": "(1 - erf(x))",
    "cot": "1/tan(x)",
    "sec": "1/cos(x)",
    "coth": "1/tanh(x)",
    "sech": "1/cosh(x)",
    "sinc": "sin(x)/x",
    "asinh": "log(x + sqrt(x^2 + 1))",
    "atanh": "log((1 + x)/(1 - x))/2",
    "logit": "log(x/(1 - x))",
    "sigmoid": "1/(1 + exp(-x))",
    "heaviside": "(x > 0)",
}
TYPOGRAPHY = {"^": "**", "−": "-", "×": "*", "·": "*", "²": "**2", "³": "**3"}
TYPOGRAPHY |= {"≤": "<=", "≥": ">="}
SIGNS = ("+", "-", "*", "/", "**", "(", ")", "**2", "**3", *COMPARISONS)
_COMPARED = {ast.Lt: "<", ast.LtE: "<=", ast.Gt: ">", ast.GtE: ">="}
DECIMAL_COMMA = re.compile(r"(?<=[0-9]),[0-9]")
TOKEN = re.compile(
    r"`(?P<quoted>[^`]+)`"
    r"|(?P<number>(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?)"
    r"|(?P<indexed>[^\W\d]\w*\[(?:`[^`]+`|[^\[\]`]+)\])"
    r"|(?P<name>[^\W\d²³](?:[^\W²³]|\.)*)"
    r"|(?P<sign>\*\*|[<>]=|\S)"
)


def check_length(text: str) -> None:
    """Refuse a text longer than any real model."""
    if len(text) > MAX_LENGTH:
        raise LeastwiseError(
            f"The model has {len(text):,} characters; the limit is {MAX_LENGTH:,}. "
            "For many columns, pass a 2-D array or write 'y ~ .'."
        )


def parse(text: str, columns: Container[str]) -> Expression:
    """Read one side of an equation; names that are not `columns` are parameters."""
    check_length(text)
    # Python sees only signs and placeholders, so a column may be called `yield`.
    words: list[re.Match[str]] = []
    source: list[str] = []
    # For each open bracket, whether it takes two arguments.
    paired: list[bool] = []
    for token in TOKEN.finditer(text):
        if token.lastgroup != "sign":
            source.append(f"w{len(words)}")
            words.append(token)
        elif (sign := TYPOGRAPHY.get(token[0], token[0])) in SIGNS:
            if sign == "(":
                name = words[-1][0] if source and source[-1][0] == "w" else ""
                paired.append(
                    FUNCTIONS.get(ALIASES.get(name, name), 2) == 2 and bool(name)
                )
            elif sign == ")":
                del paired[-1:]
            source.append(sign)
        elif sign == "," and paired and paired[-1]:
            source.append(sign)
        elif DECIMAL_COMMA.match(text, token.start()):
            raise _unreadable(text, "numbers here are written like 1234.5")
        else:
            raise _unreadable(text, f"{sign!r} has no meaning here")
    try:
        syntax = ast.parse(" ".join(source), mode="eval").body
    except RecursionError, MemoryError:
        raise _too_deep() from None
    except SyntaxError as error:
        if "too many nested" in error.msg:
            raise _too_deep() from None
        unbalanced = source.count("(") != source.count(")")
        cause = (
            "its brackets do not pair up"
            if unbalanced
            else "a sign is missing or spare"
        )
        raise _unreadable(text, cause) from None
    return _Arithmetic(text, words, columns).read(syntax, 0)


class _Arithmetic:
    def __init__(
        self, text: str, words: list[re.Match[str]], columns: Container[str]
    ) -> None:
        self.text, self.words, self.columns = text, words, columns

    def read(self, node: ast.expr, depth: int) -> Expression:
        if depth > MAX_NESTING:
            raise _too_deep()
        depth += 1
        match node:
            case ast.Name(placeholder):
                return self.leaf(self.words[int(placeholder[1:])])
            case ast.Constant(int(exponent)):
                return tree.Number(exponent)
            case ast.UnaryOp(ast.USub() | ast.UAdd() as sign, operand):
                inner = self.read(operand, depth)
                return tree.negate(inner) if isinstance(sign, ast.USub) else inner
            case ast.BinOp(op=ast.Add() | ast.Sub()):
                return self.sum(node, depth)
            case ast.BinOp(left, ast.Mult(), right):
                return tree.multiply(self.read(left, depth), self.read(right, depth))
            case ast.BinOp(left, ast.Div(), right):
                return tree.divide(self.read(left, depth), self.read(right, depth))
            case ast.BinOp(left, ast.Pow(), right):
                return tree.power(self.read(left, depth), self.read(right, depth))
            case ast.Call(ast.Name(placeholder), arguments, []):
                name = self.function(self.words[int(placeholder[1:])][0])
                if len(arguments) != FUNCTIONS[name]:
                    wanted = counted(FUNCTIONS[name], "argument")
                    raise _unreadable(self.text, f"{name} takes {wanted}")
                return tree.Operation(
                    name, tuple(self.read(a, depth) for a in arguments)
                )
            case ast.Compare(left, signs, others):
                sides = [self.read(side, depth) for side in (left, *others)]
                pairs = zip(signs, pairwise(sides), strict=True)
                return tree.multiply(
                    *(tree.Operation(_COMPARED[type(s)], p) for s, p in pairs)
                )
        raise _unreadable(self.text, "a sign is missing or spare")

    def sum(self, node: ast.expr, depth: int) -> Expression:
        terms = []
        while isinstance(node, ast.BinOp) and isinstance(node.op, ast.Add | ast.Sub):
            term = self.read(node.right, depth)
            terms.append(tree.negate(term) if isinstance(node.op, ast.Sub) else term)
            node = node.left
        return tree.add(self.read(node, depth), *reversed(terms))

    def function(self, name: str) -> str:
        if ALIASES.get(name, name) in FUNCTIONS:
            return ALIASES.get(name, name)
        # Only swapped letters are a slip: a name with others is another function.
        plain = name.rpartition(".")[2].lower()
        plain = ALIASES.get(plain, plain)
        if plain not in FUNCTIONS:
            plain = next((f for f in FUNCTIONS if sorted(f) == sorted(plain)), plain)
        hint = f" Did you mean {plain!r}?" if plain in FUNCTIONS else ""
        if plain in SPELLED_OUT:
            hint = f" Write it as {SPELLED_OUT[plain]}."
        raise LeastwiseError(
            f"{name!r} is not a known function.{hint} The functions are "
            f"{', '.join(FUNCTIONS)}. To multiply, write {name}*(...)."
        )

    def leaf(self, word: re.Match[str]) -> Expression:
        if word["number"]:
            if not math.isfinite(value := float(word[0])):
                raise _unreadable(self.text, f"{word[0][:20]} is too large a number")
            whole = word[0].isdecimal() and len(word[0]) < 32
            return tree.Number(int(word[0]) if whole else value)
        if word["indexed"]:
            return tree.Parameter(word[0].replace("`", ""))
        name = word["quoted"] or word["name"]
        if name in self.columns or word["quoted"] or "." in name:
            return tree.Variable(name)
        if name in BRACKETED:
            raise _unreadable(self.text, f"{name} needs brackets, as in {name}(x)")
        return tree.Number(math.pi) if name in ("pi", "π") else tree.Parameter(name)


def _unreadable(text: str, cause: str) -> LeastwiseError:
    shown = text.strip() if len(text) < 200 else text[:200] + "..."
    return LeastwiseError(
        f"Cannot read {shown!r}: {cause}. Write arithmetic with + - * / ^ and round "
        "brackets, as in y = a*x^2 + b, and put a name that has spaces in backticks."
    )


def _too_deep() -> LeastwiseError:
    return LeastwiseError(
        f"The equation nests more than {MAX_NESTING} deep or has more than "
        f"{MAX_TERMS:,} terms. Compute part of it as a column first."
    )
