"""Reads many cells such as `1,234.50 kg` at once, by the few patterns that they have.

A stencil is a cell with every digit made 0. The column's rule reads one example of
each; if that is just its digits times a power of ten, so is every cell like it.
"""

import math
import re
from fractions import Fraction
from itertools import cycle
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from leastwise.tables.cells.rule import BadCell, Rule
from leastwise.tables.files.arrow import fixed_width
from leastwise.tables.table import Column

FEWEST_CELLS, MOST_STENCILS = 500, 200
#: Digits, and powers of ten, that a float holds exactly; so their ratio rounds once.
MOST_DIGITS, LARGEST_POWER = 15, 22
_NOT_DIGITS = bytes(code for code in range(256) if code not in b"0123456789")
_ONE_NUMBER = re.compile(r"[^0]*0[0.,' ]*[^0]*")


class Stencils(NamedTuple):
    """Some cells, by their stencils and their digits."""

    texts: list[str]
    #: The stencil of each cell.
    codes: NDArray[Any]
    #: The bytes of all the cells.
    letters: NDArray[np.uint8]

    def wholes(self) -> NDArray[np.int64]:
        """Return the integer that the digits of each cell spell; 0 if it has none."""
        counts = np.array([text.count("0") for text in self.texts], np.int32)
        own, wholes = counts[self.codes], np.zeros(len(self.codes), np.int64)
        filled = slice(None) if counts.all() else own > 0
        ends = np.append(np.int32(0), own[filled]).cumsum(dtype=np.int32)
        digits = self.letters.tobytes().translate(None, _NOT_DIGITS)
        spelt = pa.StringArray.from_buffers(
            len(ends) - 1, pa.py_buffer(ends), pa.py_buffer(digits)
        )
        wholes[filled] = fixed_width(spelt.cast(pa.int64())).values
        return wholes


def stencils_of(cells: Any) -> Stencils | None:
    """Take an Arrow array of strings apart; None if that would save nothing."""
    if len(cells) < FEWEST_CELLS or cells.offset:
        return None
    ends, letters = cells.buffers()[1], _spelling(cells)[1]
    figures = letters - np.uint8(ord("0"))
    figures *= figures < 10
    blanked = pa.py_buffer(np.subtract(letters, figures, out=figures))
    found = pa.StringArray.from_buffers(len(cells), ends, blanked).dictionary_encode()
    if len(found.dictionary) > MOST_STENCILS:
        return None
    codes = fixed_width(found.indices).values.astype(np.intp)
    return Stencils(found.dictionary.to_pylist(), codes, letters)


def begin_with_digits(cells: Any) -> bool:
    """Whether every cell of an Arrow array of strings does."""
    starts, letters = _spelling(cells)
    if not np.diff(starts).all():
        return False
    return bool((letters[starts[:-1]] - np.uint8(ord("0")) < 10).all())


def _spelling(cells: Any) -> tuple[NDArray[np.int32], NDArray[np.uint8]]:
    _, ends, data = cells.buffers()
    offsets = np.frombuffer(ends, np.int32, len(cells) + 1, 4 * cells.offset)
    return offsets, np.frombuffer(data or b"", np.uint8, offsets[-1])


def examples(cells: Any) -> list[str]:
    """Return cells that show every unit and suffix among an array's."""
    if stencils := stencils_of(cells):
        # Stencils are numbered as they appear.
        highest = np.maximum.accumulate(stencils.codes)
        firsts = highest.searchsorted(np.arange(len(stencils.texts)))
        return [cells[place].as_py() for place in firsts.tolist()]
    return list(cells.dictionary_encode().dictionary.to_pylist())


def numbers_of(cells: Any, rule: Rule) -> Column | None:
    """Return what the rule makes of the cells; None if it must see each."""
    if rule.kind != "number" or not rule.mark or rule.missing.words:
        return None
    if not (stencils := stencils_of(cells)):
        return None
    texts, codes, _ = stencils
    try:
        read = [_meaning(text.strip(), rule) for text in texts]
    except BadCell:
        return None
    if None in read:
        return None
    factors, are_whole = zip(*filter(None, read), strict=True)
    has_digits = np.array(["0" in text for text in texts])[codes]
    whole = stencils.wholes()
    # A leading zero before a separator, as in 0,123, is no thousands.
    least = np.array([_least(text, rule.mark) for text in texts])
    if (whole < least[codes]).any():
        return None
    above, below = (
        np.array([float(getattr(f, part)) for f in factors])[codes]
        for part in ("numerator", "denominator")
    )
    values, missing = whole * above / below, None if has_digits.all() else ~has_digits
    if all(are_whole):
        return (
            Column(values.astype(np.int64), missing)
            if np.abs(values).max() < 2**53
            else None
        )
    return Column(values, missing)


def _meaning(stencil: str, rule: Rule) -> tuple[Fraction, bool] | None:
    """Return what multiplies a stencil's digits, and whether that gives an integer."""
    if not (count := stencil.count("0")):
        return (
            None
            if rule.convert_distinct([stencil]).absent is None
            else (Fraction(1), True)
        )
    if count > MOST_DIGITS or not _ONE_NUMBER.fullmatch(stencil) or stencil.count("0x"):
        return None
    figures = cycle("123456789")
    example = re.sub("0", lambda _: next(figures), stencil)
    (value,), whole = (
        rule.convert_distinct([example]).values,
        int(re.sub("[^0-9]", "", example)),
    )
    if (
        not 0 < abs(value) < math.inf
        or abs(power := round(math.log10(abs(value) / whole))) > LARGEST_POWER
    ):
        return None
    factor = Fraction(10) ** power * (1 if value > 0 else -1)
    return (factor, value.dtype.kind != "f") if float(whole * factor) == value else None


def _least(stencil: str, mark: str) -> int:
    is_grouped = re.search(rf"0[^0{mark}]0", stencil)
    return int(10 ** (stencil.count("0") - 1)) if is_grouped else 0
