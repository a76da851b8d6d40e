"""Reads an R-style formula as a tree of signs and factors. Nothing is evaluated."""

import ast
import re
from functools import lru_cache
from typing import NamedTuple

from leastwise.errors import LeastwiseError
from leastwise.models.parse import MAX_NESTING, TYPOGRAPHY, check_length

QUOTED = r"`[^`]*`|'[^']*'|\"[^\"]*\""
NAME = r"[^\W\d²³](?:[^\W²³]|\.)*"
NUMBER = r"(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?"
TOKEN = re.compile(rf"(?P<word>{QUOTED}|{NAME})|(?P<number>{NUMBER})|\*\*|[<>]=|\S")
#: How tightly each sign binds.
PRECEDENCE = {"+": 1, "-": 1, "*": 2, "/": 2, ":": 3, "**": 4}
MISSING_OR_SPARE = "a sign or bracket is missing or spare"


class Node(NamedTuple):
    """A sign with its operands. A leaf has no sign, and is a name, number or call.

    A sum is one node of any length, whose subtracted operands are nodes of "-".
    """

    sign: str
    operands: tuple[Node, ...] = ()
    text: str = ""

    def __str__(self) -> str:
        if not self.sign:
            return self.text
        parts = [
            f"({part})" if 0 < _binding(part) < _binding(self) else str(part)
            for part in self.operands
        ]
        if self.sign == "-":
            return f"-({parts[0]})" if self.operands[0].sign == "+" else f"-{parts[0]}"
        if self.sign == "+":
            return " + ".join(parts).replace(" + -", " - ")
        return self.sign.replace("**", "^").join(parts)


@lru_cache(maxsize=256)
def parse_formula(text: str) -> tuple[Node, Node]:
    """Return the two sides of a formula."""
    check_length(text)
    parser = _Parser(text)
    left = None if parser.next == "~" else parser.sum(0)
    if left is None or left.sign or parser.take() != "~":
        raise unreadable(text, "one response, such as y or log(y), goes before the ~")
    if not parser.next:
        raise unreadable(text, "it leaves no term to fit")
    right = parser.sum(0)
    if parser.next:
        raise parser.unexpected(parser.next)
    return left, right


def unreadable(text: str, cause: str) -> LeastwiseError:
    """Return the refusal of a whole formula."""
    shown = text if len(text) < 200 else text[:200] + "..."
    return LeastwiseError(
        f"Cannot read the formula {shown!r}: {cause}. Write it like "
        "y ~ x + log(z) + C(group) + x:z, with a name that has spaces in backticks."
    )


class _Parser:
    """Precedence climbing over the tokens."""

    def __init__(self, text: str) -> None:
        self.text, self.place = text, 0
        self.tokens = [
            part
            for token in TOKEN.finditer(text)
            for part in (
                TOKEN.finditer(TYPOGRAPHY[token[0]])
                if token[0] in TYPOGRAPHY
                else [token]
            )
        ]

    @property
    def next(self) -> str:
        return self.tokens[self.place][0] if self.place < len(self.tokens) else ""

    def take(self) -> str:
        token, self.place = self.next, self.place + 1
        return token

    def sum(self, depth: int) -> Node:
        addends: list[Node] = []
        while not addends or self.next in ("+", "-"):
            is_removed = False
            while self.next in ("+", "-"):
                is_removed ^= self.take() == "-"
            addend = self.product(PRECEDENCE["*"], depth)
            addends.append(Node("-", (addend,)) if is_removed else addend)
        return Node("+", tuple(addends)) if addends[1:] else addends[0]

    def product(self, least: int, depth: int) -> Node:
        node = self.atom(depth)
        while PRECEDENCE.get(self.next, 0) >= least:
            sign, depth = self.take(), depth + 1
            node = Node(sign, (node, self.product(PRECEDENCE[sign] + 1, depth)))
        return node

    def atom(self, depth: int) -> Node:
        if depth > MAX_NESTING:
            raise unreadable(self.text, f"it nests more than {MAX_NESTING} deep")
        start, token = self.place, self.take()
        if token == "(":
            inner = self.sum(depth + 1)
            if (closing := self.take()) != ")":
                raise self.unexpected(closing)
            return inner
        if not (token == "." or (token and self.tokens[start].lastgroup)):
            raise self.unexpected(token)
        if self.next != "(":
            return Node("", text=token)
        opened = 0
        while opened := opened + {"(": 1, ")": -1}.get(self.take(), 0):
            if not self.next:
                raise self.unexpected("")
            if opened > MAX_NESTING:
                raise unreadable(self.text, f"it nests more than {MAX_NESTING} deep")
        return Node("", text=self.call(self.tokens[start : self.place]))

    def call(self, tokens: list[re.Match[str]]) -> str:
        """Space a call as Python would, since that is how statsmodels names it."""
        # Python sees only placeholders, so a column may be called `yield`.
        source = (f"w{n}" if t["word"] else t[0] for n, t in enumerate(tokens))
        try:
            spaced = ast.unparse(ast.parse(" ".join(source), mode="eval"))
        except SyntaxError, ValueError:
            raise self.unexpected("") from None
        except RecursionError, MemoryError:
            raise unreadable(
                self.text, f"it nests more than {MAX_NESTING} deep"
            ) from None
        return re.sub(r"\bw(\d+)", lambda found: tokens[int(found[1])][0], spaced)

    def unexpected(self, token: str) -> LeastwiseError:
        is_sign = len(token) == 1 and not token.isalnum() and token not in "()+-*/:."
        cause = f"{token!r} is not supported here" if is_sign else MISSING_OR_SPARE
        return unreadable(self.text, cause)


def _binding(node: Node) -> int:
    return PRECEDENCE.get(node.sign, 0)
