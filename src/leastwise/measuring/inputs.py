"""The built-in inputs. They draw on `random`, which is seeded before each is built."""

import random
from collections.abc import Callable
from dataclasses import dataclass
from string import ascii_lowercase
from typing import Any

from leastwise.errors import LeastwiseError, did_you_mean

_LETTERS = (ascii_lowercase * 10)[:256].encode()
_LETTERS_AND_SPACES = (ascii_lowercase * 8).ljust(256).encode()
_WORD_LENGTH = 8
_FEW = 4


@dataclass(frozen=True)
class Arguments:
    """An input that is spread over the function's parameters."""

    positional: tuple[Any, ...]
    named: dict[str, Any]


def args(*positional: Any, **named: Any) -> Arguments:
    """Return this from a builder, to call the function with several arguments."""
    return Arguments(positional, named)


def size_itself(n: int) -> int:
    return n


def random_integers(n: int) -> list[int]:
    return random.choices(range(10 * n), k=n)


def sorted_integers(n: int) -> list[int]:
    return list(range(n))


def reversed_integers(n: int) -> list[int]:
    return list(range(n - 1, -1, -1))


def equal_integers(n: int) -> list[int]:
    return [1] * n


def few_distinct(n: int) -> list[int]:
    return random.choices(range(_FEW), k=n)


def shuffled_integers(n: int) -> list[int]:
    return random.sample(range(n), n)


def graph(n: int) -> dict[int, list[int]]:
    """A connected, undirected graph: a random tree, and about as many edges again."""
    edges = {(random.randrange(node), node) for node in [*range(1, n)] * 2}
    neighbours: dict[int, list[int]] = {node: [] for node in range(n)}
    for one, other in edges:
        neighbours[one].append(other)
        neighbours[other].append(one)
    return neighbours


def floats(n: int) -> list[float]:
    return [random.random() for _ in range(n)]


def words(n: int) -> list[str]:
    letters = random.randbytes(n * _WORD_LENGTH).translate(_LETTERS).decode()
    starts = range(0, len(letters), _WORD_LENGTH)
    return [letters[start : start + _WORD_LENGTH] for start in starts]


def text(n: int) -> str:
    return random.randbytes(n).translate(_LETTERS_AND_SPACES).decode()


def array(n: int) -> Any:
    return _uniform(n)


def matrix(n: int) -> Any:
    return _uniform(n, n)


def _uniform(*shape: int) -> Any:
    import numpy as np

    return np.random.default_rng(random.getrandbits(64)).random(shape)


INPUTS: dict[str, Callable[[int], Any]] = {
    "n": size_itself,
    "random": random_integers,
    "sorted": sorted_integers,
    "reversed": reversed_integers,
    "shuffled": shuffled_integers,
    "equal": equal_integers,
    "few": few_distinct,
    "floats": floats,
    "words": words,
    "text": text,
    "array": array,
    "matrix": matrix,
    "graph": graph,
}


def builtin_input(name: str) -> Callable[[int], Any]:
    """Return the builder of a built-in input."""
    if name not in INPUTS:
        raise LeastwiseError(
            f"There is no built-in input {name!r}.{did_you_mean(name, INPUTS)} "
            f"Choose from {', '.join(INPUTS)}, or give a function that builds an "
            "input of size n (on the command line, as FILE.py:FUNCTION)."
        )
    return INPUTS[name]
