"""Reads strings and integers where they lie in memory. Loads Numba.

A piece is a run of rows in one layout: the address of its entries, their number, its
first row, and where the addresses of its data buffers begin in `buffers`. A key is a
value's address, its length in bytes and its first row.
"""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import extending, int64
from numpy.typing import NDArray

from leastwise.solve.jit import Integers, MachineKernel, inlined

#: Arrow's three layouts of text, then plain integers, then keys.
VIEWS, OFFSETS, LARGE_OFFSETS, WORDS, KEYS = range(5)
ENTRY_BYTES = (16, 4, 8, 8, 24)
LONGEST_INLINE, LONGEST_DIGESTED = 12, 15
#: Marks the digest of a longer value, whose bytes must be compared too.
LONG = 128
MIXER, SECOND_MIXER = -0x61C8864680B583EB, 0x2545F4914F6CDD1D


def _loader(bits: int) -> Any:
    def typed(context: Any, address: Any) -> Any:
        def generate(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
            pointer = builder.inttoptr(arguments[0], ir.IntType(bits).as_pointer())
            return builder.zext(builder.load(pointer, align=1), ir.IntType(64))

        return int64(int64), generate

    return extending.intrinsic(typed)


_byte, _half, _word = _loader(8), _loader(32), _loader(64)


@inlined
def locate(layout: int, entries: int, row: int, buffers: int) -> tuple[int, int]:
    """Return the address and the length of a row's bytes."""
    if layout == VIEWS:
        view = entries + 16 * row
        if _half(view) <= LONGEST_INLINE:
            return view + 4, _half(view)
        return _word(buffers + 8 * _half(view + 8)) + _half(view + 12), _half(view)
    if layout == WORDS:
        return entries + 8 * row, 8
    if layout == KEYS:
        return _word(entries + 24 * row), _word(entries + 24 * row + 8)
    if layout == OFFSETS:
        start, stop = _half(entries + 4 * row), _half(entries + 4 * row + 4)
    else:
        start, stop = _word(entries + 8 * row), _word(entries + 8 * row + 8)
    return _word(buffers) + start, stop - start


@inlined
def _digest(address: int, length: int) -> tuple[int, int]:
    """Return two words, which tell any two values of up to 15 bytes apart."""
    if length >= 8:
        first, last = _word(address), _word(address + length - 8)
        if length <= LONGEST_DIGESTED:
            return first, last & -256 | length
        place = 8
        while place < length - 8:
            first = (first ^ first >> 29) * MIXER ^ _word(address + place)
            place += 8
        return first ^ length << 56, (last ^ last << 8) | LONG
    if length >= 4:
        return _half(address) << 32 | _half(address + length - 4), length
    if length == 0:
        return 0, 0
    ends = _byte(address) << 8 | _byte(address + length - 1)
    return ends << 8 | _byte(address + length // 2), length


@inlined
def same_bytes(address: int, other: int, length: int) -> bool:
    """Compare two values of at least 8 bytes."""
    difference, place = _word(address + length - 8) ^ _word(other + length - 8), 0
    while place < length - 8:
        difference |= _word(address + place) ^ _word(other + place)
        place += 8
    return bool(difference == 0)


@inlined
def stage(layout: int, piece: Integers, start: int, staged: Integers) -> None:
    """Write the digests of some of a piece's rows, from `start` on."""
    entries, buffers = piece[0] + start * ENTRY_BYTES[layout], piece[3]
    for i in range(len(staged)):
        view = entries + 16 * i
        if layout == VIEWS and _half(view) <= LONGEST_INLINE:
            # Arrow pads a short view with zeros, and it starts with its length.
            staged[i, 0], staged[i, 1] = _word(view + 8), _word(view)
        else:
            address, length = locate(layout, entries, i, buffers)
            staged[i, 0], staged[i, 1] = _digest(address, length)


@MachineKernel
def spell(keys: Integers) -> tuple[Integers, NDArray[np.uint8], Integers]:
    """Return the strings that these keys stand for, as Arrow's offsets and bytes.

    Then come their heads: the next 7 bytes after what all share, as integers.
    """
    offsets = np.zeros(len(keys) + 1, np.int64)
    offsets[1:] = np.cumsum(keys[:, 1])
    characters = np.empty(offsets[-1], np.uint8)
    for code in range(len(keys)):
        for place in range(keys[code, 1]):
            characters[offsets[code] + place] = _byte(keys[code, 0] + place)
    shared, heads = int(keys[:, 1].min()), np.zeros(len(keys), np.int64)
    for start in offsets[:-1]:
        for place in range(shared):
            if characters[start + place] != characters[place]:
                shared = place
                break
    for code in range(len(keys)):
        for place in range(shared, min(shared + 7, keys[code, 1])):
            heads[code] |= _byte(keys[code, 0] + place) << 8 * (shared + 6 - place)
    return offsets, characters, heads
