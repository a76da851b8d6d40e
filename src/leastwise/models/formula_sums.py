"""Reads a formula that is only a sum of columns, as formulaic would.

formulaic imports pandas, which takes longer than a small fit from the command line.
"""

import keyword
import re
from functools import reduce
from types import SimpleNamespace
from typing import Any

ADDEND = re.compile(r"([A-Za-z_]\w*)|C\(([A-Za-z_]\w*)\)|\.", re.ASCII)
PRECEDENCE = {"~": -100, "+": 100, ".": 1000}


def plain_sum(text: str) -> Any | None:
    """Return the syntax tree of `y ~ a + C(b) + .`; None for any other formula."""
    left, _, right = text.partition("~")
    words = [ADDEND.fullmatch(word.strip(" ")) for word in (left, *right.split("+"))]
    nodes = []
    for word in words:
        if word is None or keyword.iskeyword(word[1] or word[2] or ""):
            return None
        nodes.append(_operation(".") if word[0] == "." else _token(word[0], "name"))
    total = reduce(lambda a, b: _operation("+", a, b), nodes[1:], _token("1", "value"))
    return _operation("~", nodes[0], total)


def _token(text: str, kind: str) -> Any:
    return SimpleNamespace(token=text, kind=SimpleNamespace(value=kind))


def _operation(symbol: str, *args: Any) -> Any:
    operator = SimpleNamespace(symbol=symbol, precedence=PRECEDENCE[symbol])
    return SimpleNamespace(operator=operator, args=args)
