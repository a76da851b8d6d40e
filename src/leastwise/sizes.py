"""Input sizes as text: 1000, 1e6, 10K, 64KB, 4KiB, 2^10, 1<<20 and 10_000."""

import math
import re
from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

_SIZE = re.compile(
    r"""
    (?<![\d.])
    (?: (?P<base>2|10)(?:\^|\*\*)(?P<power>\d{1,2}) | 1\ ?<<\ ?(?P<shift>\d{1,2})
      | (?P<digits>
          \d{1,3}(?:,\d{3}){1,6}
          # 10_000 and 65_536 are one number each, but 10_100 is two.
        | \d{1,3}(?!_[1-9]\d0(?!_\d)|_(?:128|256|512)(?!_\d))(?:_\d{3}){1,6}
        | \d{1,20}(?:\.\d{1,20})?(?:[eE][+-]?\d{1,2})? ) )
    (?!\d|\.\d)
    (?: (?P<prefix>[kKmMGT]|g(?=i?b)|\ [kKMGT](?=i?B)|\ [kmg](?=i?b))
        (?P<byte>i?[Bb]|i)?(?![a-z])
      | \ ?B(?![a-zA-Z]) | B(?![a-z]) )?
    """,
    re.VERBOSE,
)


class Size(NamedTuple):
    """A size and where it stands in a text. Its K may mean 1000 or 1024."""

    start: int
    end: int
    digits: float
    prefix: str
    byte: str

    def value(self, thousand: int) -> float:
        power = "KMGT".index(self.prefix.upper()) + 1 if self.prefix else 0
        return float(self.digits * (1024 if "i" in self.byte else thousand) ** power)


def find_sizes(text: str) -> Iterator[Size]:
    """Yield every number in a text, such as the name of a benchmark."""
    for match in _SIZE.finditer(text):
        if match["digits"]:
            digits = float(match["digits"].replace(",", ""))
        else:
            power = int(match["power"] or match["shift"])
            digits = math.pow(int(match["base"] or 2), power)
        prefix = (match["prefix"] or "").strip()
        yield Size(*match.span(), digits, prefix, match["byte"] or "")


def whole_size(text: str) -> Size | None:
    """Return the size that a text consists of, or None if it holds anything else."""
    text = text.strip()
    first = next(find_sizes(text), None)
    return first if first and (first.start, first.end) == (0, len(text)) else None


def thousand_in(sizes: Collection[Size]) -> int:
    """Decide from all the sizes of one series whether its K is 1000 or 1024."""
    prefixed = [size for size in sizes if size.prefix]
    if any(size.byte for size in prefixed):
        return 1024
    if not prefixed or any(math.frexp(size.digits)[0] != 0.5 for size in sizes):
        return 1000
    # 256, 512, 1k and 1M, 2M, 4M go on doubling, while 1k, 2k, 4k are counted items.
    doubling = any(s.digits >= (4 if s.prefix.isupper() else 64) for s in sizes)
    return 1024 if doubling else 1000


def values_of(sizes: Sequence[Size]) -> tuple[list[float], list[str]]:
    """Return the sizes of one series as numbers, and a note if a K was in doubt."""
    thousand = thousand_in(sizes)
    doubtful = [s.prefix + s.byte for s in sizes if s.prefix and "i" not in s.byte]
    notes = [f"Read {unit} in powers of 1024." for unit in doubtful[:1]]
    return [size.value(thousand) for size in sizes], notes if thousand == 1024 else []


def plain(size: float) -> float:
    """Return a whole size as an int, which is how it is shown and saved."""
    return int(size) if size % 1 == 0 and size < 2**63 else size
