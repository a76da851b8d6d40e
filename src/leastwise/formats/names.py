"""The numbers in a benchmark's name and parameters, any of which may be its size."""

import re
from collections.abc import Collection, Iterator, Sequence
from enum import IntEnum
from functools import lru_cache
from typing import NamedTuple

from leastwise.formats.run import BenchmarkRun
from leastwise.sizes import Size, find_sizes

_KEY = re.compile(r"(\w{1,64}(?:=|:(?!:)))(.*)", re.DOTALL)
_WORD_BEFORE = re.compile(r"([A-Z]?[a-z]+|[A-Z]+)[ _=:-]{0,3}$")
# The digits of these names are part of the name.
_PROPER_NAME = re.compile(
    r"u?int|float|double|[iuf]|sha|md|crc|aes|utf|base|avx|sse|ipv|v|py", re.IGNORECASE
)
_SEPARATORS = " _-=:,/"


class Standing(IntEnum):
    """How plainly a number is offered as a parameter; lower is plainer."""

    WHOLE_VALUE = 0
    IN_A_VALUE = 1
    IN_A_WORD = 2


class Part(NamedTuple):
    """One piece of a run's full name: what joins it on, its key and its value."""

    joint: str
    key: str
    text: str
    is_setting: bool = False


class Slot(NamedTuple):
    """Where a number stands among the parts, and what --x calls it."""

    part: int
    order: int
    label: str
    standing: Standing


def parts_of(run: BenchmarkRun) -> list[Part]:
    """Lay out a run as `name/key=value/value key=value ...`."""
    parts = [Part("", "", run.path[0])]
    for piece in run.path[1:]:
        keyed = _KEY.fullmatch(piece)
        parts.append(Part("/", keyed[1], keyed[2]) if keyed else Part("/", "", piece))
    parts += [Part(" ", f"{key}=", text) for key, text in run.parameters.items()]
    return parts + [Part(" ", f"{k}=", text, True) for k, text in run.settings.items()]


@lru_cache(maxsize=4096)
def numbers_in(text: str) -> tuple[Size, ...]:
    """Find the numbers that are neither negative nor part of a name such as utf8."""
    return tuple(
        size
        for size in find_sizes(text)
        if not _is_name(text[max(0, size.start - 8) : size.start])
        and (size.start, text[0]) != (1, "-")
    )


def _is_name(before: str) -> bool:
    if before.endswith("<lambda>"):
        return True
    word = _WORD_BEFORE.search(before)
    return bool(word and before[-1].isalpha() and _PROPER_NAME.fullmatch(word[1]))


def slots_of(parts: Sequence[Part]) -> Iterator[tuple[Slot, Size]]:
    """Yield each number that could be a size."""
    for index, part in enumerate(parts):
        numbers = () if part.is_setting else numbers_in(part.text)
        for order, number in enumerate(numbers):
            before = part.text[: number.start][-32:]
            word = _WORD_BEFORE.search(before)
            label = word[1] if word else ""
            if index == 0 or (before[-1:].isalpha() and not _is_product(before)):
                standing = Standing.IN_A_WORD
            elif number.end - number.start == len(part.text):
                standing = Standing.WHOLE_VALUE
            else:
                standing = Standing.IN_A_VALUE
            if _is_product(before) or (part.key and len(numbers) == 1):
                label = part.key[:-1]
            label = label or part.key[:-1]
            yield Slot(index, order, label, standing), number


def _is_product(before: str) -> bool:
    return bool(re.search(r"\dx$", before))


def without(part: Part, orders: Collection[int]) -> Part:
    """Take some numbers out of a part: `100_sql` becomes `sql`."""
    text = part.text
    for order in sorted(orders, reverse=True):
        number = numbers_in(part.text)[order]
        before, after = text[: number.start], text[number.end :]
        if _is_product(before) and order - 1 in orders:
            before = before[:-1]
        if not after or after[0] in _SEPARATORS + "])":
            before = before.rstrip(_SEPARATORS)
        text = before + (after if before else after.lstrip(_SEPARATORS))
    return part._replace(text=text.replace("[]", "") if orders else text)


def spell(parts: Sequence[Part]) -> str:
    """Join parts back into one name."""
    return "".join(part.joint + part.key + part.text for part in parts if part.text)
