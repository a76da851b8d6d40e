"""Numbers distinct strings or integers in hash tables, on all cores. Loads Numba.

See `digests` for what pieces and keys are.
"""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from leastwise.solve.grouped.digests import (
    ENTRY_BYTES,
    KEYS,
    LONG,
    LONGEST_DIGESTED,
    MIXER,
    SECOND_MIXER,
    WORDS,
    locate,
    same_bytes,
    stage,
)
from leastwise.solve.jit import Integers, MachineKernel, inlined
from leastwise.solve.threads import in_parallel

Codes = NDArray[np.int32]

BLOCK = 256
ROWS_PER_PART, MOST_PARTS = 2**18, 8


@inlined
def _slot(first: int, last: int) -> int:
    mixed = first * MIXER ^ last * SECOND_MIXER
    return (mixed ^ mixed >> 32) * MIXER >> 32


@inlined
def _guess(
    staged: Integers, slots: Codes, digests: Integers, codes: Codes, doubtful: Codes
) -> int:
    """Give each row the code in its first slot; list and count those it may not suit.

    Nothing here branches, so many rows wait for the cache at once.
    """
    mask, doubts = len(slots) - 1, 0
    for i in range(len(staged)):
        codes[i] = slots[np.uint64(_slot(staged[i, 0], staged[i, 1]) & mask)]
    for i in range(len(staged)):
        first, last, own = staged[i, 0], staged[i, 1], np.uint64(codes[i] + 1)
        doubtful[np.uint64(doubts)] = i
        doubts += (digests[own, 0] ^ first | digests[own, 1] ^ last | last & LONG) != 0
    return doubts


@inlined
def _spread(digests: Integers, found: int) -> Codes:
    """Return the slots of a table that holds these digests, with room for the rest."""
    slots = np.full(8 * (len(digests) - 1), -1, np.int32)
    for code in range(found):
        slot = _slot(digests[code + 1, 0], digests[code + 1, 1])
        while slots[slot & (len(slots) - 1)] >= 0:
            slot += 1
        slots[slot & (len(slots) - 1)] = code
    return slots


@inlined
def _settle(
    layout: int,
    piece: Integers,
    start: int,
    staged: Integers,
    doubtful: Codes,
    table: tuple[Codes, Integers, Integers],
    found: int,
    codes: Codes,
) -> int:
    """Search the table for each doubtful row, or add it; return the keys now found."""
    (slots, digests, keys), mask = table, len(table[0]) - 1
    for doubt in range(len(doubtful)):
        i = doubtful[doubt]
        first, last = staged[i, 0], staged[i, 1]
        address, length = locate(layout, piece[0], start + i, piece[3])
        slot = _slot(first, last) & mask
        while True:
            code = slots[np.uint64(slot)]
            if code < 0:
                slots[slot] = code = found
                keys[code, 0], keys[code, 1] = address, length
                keys[code, 2] = piece[2] + start + i
                digests[code + 1, 0], digests[code + 1, 1] = first, last
                found += 1
                break
            own = np.uint64(code + 1)
            if digests[own, 0] ^ first | digests[own, 1] ^ last == 0:
                if length <= LONGEST_DIGESTED:
                    break
                other, other_length = keys[code, 0], keys[code, 1]
                if other_length == length and same_bytes(address, other, length):
                    break
            slot = (slot + 1) & mask
        codes[i] = code
    return found


@MachineKernel
def _number(pieces: Integers, layout: int, codes: Codes) -> Integers:
    """Write the code of each row, in order of first appearance; return the keys."""
    keys, found = np.empty((2**12, 3), np.int64), 0
    # Row 0, which an empty slot leads to, is the digest of nothing.
    digests = np.full((len(keys) + 1, 2), LONG)
    slots = _spread(digests, found)
    staged, doubtful = np.empty((BLOCK, 2), np.int64), np.empty(BLOCK, np.int32)
    for piece in pieces:
        for start in range(0, piece[1], BLOCK):
            if found + BLOCK > len(keys):
                more = 3 * len(keys)
                keys = np.concatenate((keys, np.empty((more, 3), np.int64)))
                digests = np.concatenate((digests, np.empty((more, 2), np.int64)))
                slots = _spread(digests, found)
            some, own = staged[: piece[1] - start], codes[piece[2] + start :]
            stage(layout, piece, start, some)
            doubts = doubtful[: _guess(some, slots, digests, own, doubtful)]
            table = slots, digests, keys
            found = _settle(layout, piece, start, some, doubts, table, found, own)
    return keys[:found]


@MachineKernel
def _renumber(codes: Codes, numbers: Codes) -> None:
    for row in range(len(codes)):
        codes[row] = numbers[np.uint64(codes[row])]


def number_runs(
    layout: int, runs: list[tuple[int, int, Integers]]
) -> tuple[Codes, Integers]:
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
    return codes, keys[distinct[:, 2]]


def number_words(words: Integers) -> tuple[Codes, Integers]:
    """Return the code of each contiguous integer, and each code's first row."""
    codes, keys = number_runs(WORDS, [(words.ctypes.data, len(words), words)])
    return codes, keys[:, 2].copy()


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
