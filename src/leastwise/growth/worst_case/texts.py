"""Families of texts: a prefix, A many times, a middle, B as often, and a suffix."""

import random
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, combinations, product, zip_longest
from string import punctuation
from typing import Any, NamedTuple

from leastwise.growth.worst_case.regexes import ways_to_repeats
from leastwise.measuring.protocol import Clues

CHARACTERS = (*" \na0", *punctuation, *"\t\rA")
BRACKETS = (*zip("([{<\"'*_`", ")]}>\"'*_`", strict=True), ("<a>", "</a>"))
#: What makes a match fail at the very end.
ENDINGS = ("", "!", "\x00", "a", "\n")
LONGEST_PART, LONGEST_PREFIX, MOST_EXAMPLE_TOKENS = 60, 200, 60
_TOKEN = re.compile(r"[^\W\d_]+|\d+|.", re.DOTALL)
_LAST_WORD = re.compile(r"\d+|[^\W\d_](?!\w)")


class Pump(NamedTuple):
    """One family of texts."""

    prefix: str = ""
    first: str = "a"
    middle: str = ""
    second: str = ""
    suffix: str = ""
    #: 1 or -1 to number the turns of the first part, up or down, so that they differ.
    numbered: int = 0

    def recipe(self, as_bytes: bool) -> str:
        """Return the source of `make(n)`, for about n characters."""
        first = f"{self.first!r} * k"
        if self.numbered:
            plain = self.first.replace("{", "{{").replace("}", "}}")
            form = _LAST_WORD.sub(
                lambda m: "{0}" if m[0].isdigit() else m[0] + "{0}", plain
            )
            turns = "range(k)" if self.numbered > 0 else "range(k, 0, -1)"
            first = f"''.join(map({form!r}.format, {turns}))"
        parts = [
            self.prefix and repr(self.prefix),
            first,
            self.middle and repr(self.middle),
            self.second and f"{self.second!r} * k",
            self.suffix and repr(self.suffix),
        ]
        text = " + ".join(filter(None, parts))
        text = f"({text}).encode('latin-1', 'replace')" if as_bytes else text
        turn = len(self.first + self.second) + 3 * bool(self.numbered)
        if turn == 1:
            return f"def make(n):\n    k = n\n    return {text}\n"
        return f"def make(n):\n    k = n // {turn}\n    return {text}\n"

    def simpler(self) -> Iterator[Pump]:
        """Yield it with something left out, the most first."""
        if self.numbered:
            yield self._replace(numbered=0)
        if self.second:
            yield self._replace(
                first=self.second,
                second="",
                prefix=self.prefix + self.first + self.middle,
                middle="",
            )
        parts = [
            (name, str(part))
            for name, part in self._asdict().items()
            if name != "numbered"
        ]
        for length in (LONGEST_PREFIX, 16, 4, 2, 1):
            for name, part in parts:
                for at in range(0, len(part), length):
                    if (rest := part[:at] + part[at + length :]) or name != "first":
                        yield self._replace(**{name: rest})  # type: ignore[arg-type]


class Pumps:
    """Proposes families from the code's patterns and constants, and from examples."""

    def __init__(
        self, clues: Clues, examples: Sequence[str], rng: random.Random
    ) -> None:
        self._rng, self._clues = rng, clues
        self._examples = [_TOKEN.findall(one)[:MOST_EXAMPLE_TOKENS] for one in examples]
        self._words: list[str] = [
            w for w in clues.texts if len(w) <= 12 and not w.isidentifier()
        ]
        self._words += [w for w in clues.texts if len(w) <= 12 and w.isidentifier()][
            :40
        ]
        self._ways: list[list[tuple[str, str]]] = [
            list(ways_to_repeats(*one))[:60] for one in clues.patterns
        ]

    def systematic(self) -> Iterator[Pump]:
        """Yield the plain guesses of each kind in turn."""
        kinds = [self._plain(), self._from_patterns(), self._from_examples()]
        return (one for one in _in_turn(kinds) if 0 < len(one.first) <= LONGEST_PART)

    def varied(self, pump: Pump) -> Pump:
        """Return a family that differs a little from a promising one."""
        rng = self._rng
        if rng.random() < 0.08:
            return pump._replace(numbered=rng.choice([0, 1, -1]))
        name = rng.choice(
            ["prefix", "first", "first", "first", "middle", "second", "suffix"]
        )
        part: str = getattr(pump, name)
        start = rng.randint(0, len(part))
        start = rng.choice([start, start, 0, len(part)])
        end = min(start + rng.choice([0, 0, 1, 2, 8]), len(part))
        piece = rng.choice(
            [self._piece(), self._piece(), self._piece(), pump.first, ""]
        )
        part = (part[:start] + piece + part[end:])[:LONGEST_PART]
        return pump._replace(**{name: part}) if part or name != "first" else pump  # type: ignore[arg-type]

    def fresh(self) -> Pump:
        """Return a family made of random pieces."""
        first = "".join(self._piece() for _ in range(self._rng.randint(1, 3)))
        prefix = self._rng.choice(["", "", self._piece()])
        return Pump(
            prefix, first[:LONGEST_PART] or "a", suffix=self._rng.choice(ENDINGS)
        )

    def _piece(self) -> str:
        rng, draw = self._rng, self._rng.random()
        if draw < 0.35 and (tokens := rng.choice(self._examples)):
            start = rng.randrange(len(tokens))
            return "".join(tokens[start : start + rng.randint(1, 6)])
        if draw < 0.5 and self._words:
            return rng.choice(self._words)
        if draw < 0.65 and self._ways and (ways := rng.choice(self._ways)):
            return rng.choice(rng.choice(ways))[:LONGEST_PART]
        return str(rng.choice(CHARACTERS))

    def _plain(self) -> Iterator[Pump]:
        yield from (Pump("", char) for char in CHARACTERS)
        yield from (Pump("a", char, suffix="!") for char in CHARACTERS)
        yield from (Pump("", one, "a", other) for one, other in BRACKETS)
        for char in CHARACTERS:
            yield from (Pump("", f"a{char}"), Pump("", f"a{char}", numbered=-1))
        yield from (Pump("", word) for word in self._words)
        yield from (Pump("", f"{char}a ") for char in CHARACTERS)
        yield from (
            Pump(word, char, suffix="!")
            for word, char in product(self._words[:40], " a")
        )

    def _from_patterns(self) -> Iterator[Pump]:
        ways = list(dict.fromkeys(_in_turn(self._ways)))
        for ending in ENDINGS[1], ENDINGS[0], *ENDINGS[2:]:
            for before, turn in ways:
                yield Pump(before or "a" * bool(ending), turn, suffix=ending)
                if before and ending in ENDINGS[:2]:
                    yield Pump("", before + turn * bool(ending))

    def _from_examples(self) -> Iterator[Pump]:
        return _in_turn([self._from_example(tokens) for tokens in self._examples])

    def _from_example(self, tokens: list[str]) -> Iterator[Pump]:
        def text(start: int, end: int | None = None) -> str:
            return "".join(tokens[start:end])

        spans = list(combinations(range(len(tokens) + 1), 2))
        spans = [(i, j) for i, j in spans if j - i <= 12]
        self._rng.shuffle(spans)
        for i, j in sorted(spans, key=lambda span: (span[1] - span[0]) // 5):
            whole = Pump(text(0, i), text(i, j), suffix=text(j))
            yield from (whole, Pump("", text(i, j)), whole._replace(suffix="\x00"))
            if j - i > 1 and _LAST_WORD.search(whole.first):
                yield from (whole._replace(numbered=way) for way in (1, -1))
            if j < len(tokens):
                k = self._rng.randrange(j, len(tokens))
                end = self._rng.randint(k + 1, min(k + j - i + 1, len(tokens)))
                yield Pump(
                    whole.prefix, whole.first, text(j, k), text(k, end), text(end)
                )


def _in_turn(kinds: Sequence[Iterable[object]]) -> Iterator[Any]:
    return filter(None, chain.from_iterable(zip_longest(*kinds)))
