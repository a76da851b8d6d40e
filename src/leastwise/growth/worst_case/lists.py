"""Families of lists of numbers, each as the source of its `make(n)`."""

import sys
from collections.abc import Iterator, Sequence

from leastwise.measuring.probes.screening import FUNCTION

SHUFFLED = "random.Random(0).sample(range(n), n)"
#: The simplest come first, and so are preferred among equals.
ORDERS = (
    "list(range(n))",
    "list(range(n, 0, -1))",
    "[1] * n",
    "[0] * n",
    "[i % 2 for i in range(n)]",
    "[i % 16 for i in range(n)]",
    "[i // 2 for i in range(n)]",
    "[i % (n // 2 + 1) for i in range(n)]",
    "[min(i, n - i) for i in range(n)]",
    "[max(i, n - i) for i in range(n)]",
    "[i if i % 2 else n - i for i in range(n)]",
    "[*range(1, n), 0]",
    "[n, *range(n - 1)]",
    "[*range(n // 2), *[0] * (n - n // 2)]",
    "[*[0] * (n // 2), *range(n - n // 2)]",
    "[0] * (n // 2) + [1] * (n - n // 2)",
    "[1] * (n // 2) + [0] * (n - n // 2)",
    "[-i for i in range(n)]",
    "[(-1) ** i * i for i in range(n)]",
    "[2 * i for i in range(n)]",
    "[i * i for i in range(n)]",
    "[random.Random(i).randrange(4) for i in range(n)]",
    SHUFFLED,
)
#: Multiples of these share their slot in a hash table: Python's own, or one of 2^k.
STRIDES = (sys.hash_info.modulus, 2**16, 2**32, 10**6)
MOST_STRIDES = 40

ADVERSARY = f'''import functools


def make(n):
    """McIlroy's adversary (1999): a value stays large until it must be decided."""
    values, ranks, suspect = [n] * n, iter(range(n)), [0]

    def compare(a, b):
        if values[a] == values[b] == n and a != b:
            values[a if a == suspect[0] else b] = next(ranks)
        if n in (values[a], values[b]):
            suspect[0] = a if values[a] == n else b
        return values[a] - values[b]

    {FUNCTION}(list(map(functools.cmp_to_key(compare), range(n))))
    return {{}}
'''


def list_recipes(floats: bool, constants: Sequence[int]) -> Iterator[str]:
    """Yield each family; any of the code's `constants` may be the size of a table."""

    def typed(expression: str) -> str:
        return f"[float(v) for v in {expression}]" if floats else expression

    strides = list(dict.fromkeys([*STRIDES, *constants]))[:MOST_STRIDES]
    for expression in (*ORDERS, *(f"[i * {s} for i in range(n)]" for s in strides)):
        header = "import random\n\n\n" * ("random." in expression)
        yield f"{header}def make(n):\n    return {typed(expression)}\n"
    yield ADVERSARY.format(typed("values"))
