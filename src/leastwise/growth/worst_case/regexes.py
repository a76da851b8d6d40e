"""Texts that lead a regular expression to each of its repeats.

A match is slow where a repeat can be entered in many ways, or read to its end from many
starts. Either way, the input is a way in, the repeat's body many times, and a failure.
"""

import re
from collections.abc import Iterator
from typing import Any

#: Tried in this order for a character of a class.
ALPHABET = "a0 A_-.,:;/\\\"'<>=()[]{}*+!?#@&%$|~^`\t\n\r\x00"
_CATEGORIES = {"DIGIT": r"\d", "SPACE": r"\s", "WORD": r"\w"}
MOST_WAYS = 6


def ways_to_repeats(pattern: str, flags: int) -> Iterator[tuple[str, str]]:
    """Yield the text before a repeat, and one turn of it."""
    try:
        # The standard library has no public way to a pattern's parts.
        tree = re._parser.parse(pattern, flags)  # type: ignore[attr-defined]
        yield from dict.fromkeys(_repeats(tree, ""))
    except AttributeError, re.error, RecursionError, TypeError, ValueError:
        return


def _repeats(nodes: Any, before: str) -> Iterator[tuple[str, str]]:
    for node in nodes:
        kind, value = str(node[0]), node[1]
        if kind.endswith("REPEAT") and value[1] > 16:
            yield from ((before, turn) for turn in _matches(value[2], True) if turn)
        for part in _parts(kind, value):
            yield from _repeats(part, before)
        before += _matches([node])[0]


def _parts(kind: str, value: Any) -> list[Any]:
    if kind == "BRANCH":
        return list(value[1])
    if kind == "ATOMIC_GROUP":
        return [value]
    nested = kind.endswith("REPEAT") or kind in ("SUBPATTERN", "ASSERT", "ASSERT_NOT")
    return [value[-1]] if nested else []


def _matches(nodes: Any, full: bool = False) -> list[str]:
    """Return a few short texts that match; if `full`, with optional parts too."""
    texts = [""]
    for node in nodes:
        kind, value = str(node[0]), node[1]
        if kind == "LITERAL":
            options = [chr(value)]
        elif kind in ("ANY", "NOT_LITERAL", "IN"):
            options = _members(kind, value)
        elif kind.endswith("REPEAT"):
            turns = _matches(value[2], full)
            options = [turn * min(value[0], 100) for turn in turns]
            options += turns if full and not value[0] else []
        elif kind.startswith("ASSERT"):
            options = [""]
        else:
            parts = _parts(kind, value)
            options = [text for part in parts for text in _matches(part, full)] or [""]
        options = list(dict.fromkeys(options))
        ways = [text + options[0] for text in texts] + [
            texts[0] + o for o in options[1:]
        ]
        texts = ways[:MOST_WAYS]
    return texts


def _members(kind: str, value: Any) -> list[str]:
    if kind != "IN":
        return [char for char in ALPHABET[:3] if kind == "ANY" or ord(char) != value]
    negated = str(value[0][0]) == "NEGATE"
    own = [
        chr(v if str(k) == "LITERAL" else v[0])
        for k, v in value
        if str(k) in ("LITERAL", "RANGE")
    ]
    chars = dict.fromkeys([*ALPHABET, *own])
    return [c for c in chars if any(_holds(k, v, c) for k, v in value) != negated][
        :3
    ] or ["a"]


def _holds(kind: Any, value: Any, char: str) -> bool:
    if str(kind) == "CATEGORY":
        name = str(value).rpartition("_")[2]
        return bool(re.match(_CATEGORIES.get(name, "\n"), char)) != (
            "NOT" in str(value)
        )
    if str(kind) == "RANGE":
        return bool(value[0] <= ord(char) <= value[1])
    return str(kind) == "LITERAL" and ord(char) == value
