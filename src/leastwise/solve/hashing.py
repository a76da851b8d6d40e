"""Numbers distinct strings or integers where they lie in memory. Loads Numba.

A piece is a run of rows in one layout: the address of its entries, their number, its
first row, and where the addresses of its data buffers begin in `buffers`. A key is a
value's first two words, its length in bytes and its address, then its first row.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np
from llvmlite import ir
from numba import extending, int64
from numpy.typing import NDArray

from leastwise.solve.jit import Integers, Kernel, inlined
from leastwise.solve.threads import in_parallel

#: Arrow's three layouts of text, then plain integers, then keys.
VIEWS, OFFSETS, LARGE_OFFSETS, WORDS, KEYS = range(5)
ENTRY_BYTES = (16, 4, 8, 8, 40)
LONGEST_INLINE = 12
ROWS_PER_PART, MOST_PARTS = 2**18, 8
MIXER, SECOND_MIXER = -0x61C8864680B583EB, 0x2545F4914F6CDD1D


def _loader(bits: int) -> Any:
    def typed(context: Any, address: Any) -> Any:
        def generate(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
            pointer = builder.inttoptr(arguments[0], ir.IntType(bits).as_pointer())
            return builder.zext(builder.load(pointer, align=1), ir.IntType(64))

        return int64(int64), generate

    return extending.intrinsic(typed)  # type: ignore[no-untyped-call]


_byte, _half, _word = _loader(8), _loader(32), _loader(64)


@inlined
def _ends(address: int, length: int) -> tuple[int, int]:
    """Return two words that hold all of a short string, reading nothing past it."""
    if length >= 8:
        return _word(address), _word(address + length - 8)
    if length >= 4:
        return _half(address), _half(address + length - 4)
    if length == 0:
        return 0, 0
    return _byte(address) << 8 | _byte(address + length // 2), _byte(
        address + length - 1
    )


@inlined
def _slot(first: int, last: int, length: int, address: int) -> int:
    mixed = (first + length) * MIXER
    for place in range(8, length - 8, 8):
        mixed = (mixed ^ mixed >> 29 ^ _word(address + place)) * MIXER
    return ((mixed ^ mixed >> 32) * SECOND_MIXER + last * MIXER) >> 32


@inlined
def _same_middle(address: int, other: int, length: int) -> bool:
    difference = 0
    for place in range(8, length - 8, 8):
        difference |= _word(address + place) ^ _word(other + place)
    return difference == 0


@inlined
def _read_key(layout: int, entries: int, row: int, buffers: int) -> Any:
    if layout == WORDS:
        word = _word(entries + 8 * row)
        return word, word >> 32, 8, 0
    if layout == KEYS:
        key = entries + 40 * row
        return _word(key), _word(key + 8), _word(key + 16), _word(key + 24)
    if layout == VIEWS:
        view = entries + 16 * row
        length = _half(view)
        if length <= LONGEST_INLINE:
            return _word(view + 4), _half(view + 12), length, view + 4
        address = _word(buffers + 8 * _half(view + 8)) + _half(view + 12)
    else:
        if layout == OFFSETS:
            start, stop = _half(entries + 4 * row), _half(entries + 4 * row + 4)
        else:
            start, stop = _word(entries + 8 * row), _word(entries + 8 * row + 8)
        address, length = _word(buffers) + start, stop - start
    first, last = _ends(address, length)
    return first, last, length, address


@inlined
def _number_until_full(
    layout: int,
    piece: Integers,
    row: int,
    slots: NDArray[np.int32],
    keys: Integers,
    found: int,
    codes: NDArray[np.int32],
) -> tuple[int, int]:
    """Number a piece's rows from `row` on; return the next row and the keys found."""
    entries, count, start, buffers = piece[0], piece[1], piece[2], piece[3]
    mask = len(slots) - 1
    while row < count and found < len(keys):
        first, last, length, address = _read_key(layout, entries, row, buffers)
        slot = _slot(first, last, length, address)
        while True:
            slot &= mask
            code = slots[np.uint64(slot)]
            if code < 0:
                slots[slot] = code = found
                keys[code, 0], keys[code, 1], keys[code, 2] = first, last, length
                keys[code, 3], keys[code, 4] = address, start + row
                found += 1
                break
            at = np.uint64(code)
            same = (keys[at, 0] ^ first) | (keys[at, 1] ^ last) | (keys[at, 2] ^ length)
            if same == 0 and _same_middle(address, keys[at, 3], length):
                break
            slot += 1
        codes[np.uint64(start + row)] = code
        row += 1
    return row, found


@Kernel
def _number(pieces: Integers, layout: int, codes: NDArray[np.int32]) -> Integers:
    """Write the code of each row, in order of first appearance; return the keys."""
    keys, found = np.empty((2**10, 5), np.int64), 0
    slots = np.full(8 * len(keys), -1, np.int32)
    for piece in pieces:
        row = 0
        while row < piece[1]:
            if found == len(keys):
                keys = np.concatenate((keys, np.empty((3 * found, 5), np.int64)))
                slots = np.full(4 * len(keys), -1, np.int32)
                for code in range(found):
                    slot = _slot(
                        keys[code, 0], keys[code, 1], keys[code, 2], keys[code, 3]
                    )
                    while slots[slot & (len(slots) - 1)] >= 0:
                        slot += 1
                    slots[slot & (len(slots) - 1)] = code
            row, found = _number_until_full(
                layout, piece, row, slots, keys, found, codes
            )
    return keys[:found]


@Kernel
def _renumber(codes: NDArray[np.int32], numbers: NDArray[np.int32]) -> None:
    for row in range(len(codes)):
        codes[row] = numbers[np.uint64(codes[row])]


def number_runs(
    layout: int, runs: list[tuple[int, int, Integers]]
) -> tuple[NDArray[np.int32], Integers]:
    """Return each row's code and each code's key, in order of appearance.

    A run is the address of its entries, their number and its buffers' addresses. The
    caller keeps all that memory alive.
    """
    length = sum(count for _, count, _ in runs)
    parts = min(1 << max((length // ROWS_PER_PART).bit_length() - 1, 0), MOST_PARTS)
    step = -(-length // parts)
    pieces = np.array(list(_pieces(layout, runs, step)), np.int64)
    codes = np.empty(length, np.int32)
    shares = [pieces[pieces[:, 2] // step == part] for part in range(parts)]
    found = list(in_parallel(lambda share: _number(share, layout, codes), shares))
    if parts == 1:
        return codes, found[0]
    keys = np.concatenate(found)
    numbers = np.empty(len(keys), np.int32)
    distinct = _number(np.array([[keys.ctypes.data, len(keys), 0, 0]]), KEYS, numbers)
    starts = np.cumsum([len(part) for part in found])
    for part in range(1, parts):
        _renumber(codes[part * step : (part + 1) * step], numbers[starts[part - 1] :])
    return codes, keys[distinct[:, 4]]


def number_words(words: Integers) -> tuple[NDArray[np.int32], Integers]:
    """Return the code of each of some contiguous integers, and each code's first row."""
    codes, keys = number_runs(WORDS, [(words.ctypes.data, len(words), words)])
    return codes, keys[:, 4].copy()


@Kernel
def spell(keys: Integers) -> tuple[Integers, NDArray[np.uint8]]:
    """Return the strings that these keys stand for, as Arrow's offsets and bytes."""
    offsets = np.zeros(len(keys) + 1, np.int64)
    offsets[1:] = np.cumsum(keys[:, 2])
    characters = np.empty(offsets[-1], np.uint8)
    for code in range(len(keys)):
        for place in range(keys[code, 2]):
            characters[offsets[code] + place] = _byte(keys[code, 3] + place)
    return offsets, characters


def _pieces(
    layout: int, runs: list[tuple[int, int, Integers]], step: int
) -> Iterator[tuple[int, int, int, int]]:
    """Cut the runs at every multiple of `step` rows."""
    row = 0
    for entries, count, buffers in runs:
        start = row
        while row < start + count:
            taken = min(start + count - row, step - row % step)
            address = entries + (row - start) * ENTRY_BYTES[layout]
            yield address, taken, row, buffers.ctypes.data
            row += taken
