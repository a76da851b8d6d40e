"""Runs gathered by the shape of their names, and the names that their series get."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import islice

from leastwise.formats.names import (
    Part,
    Slot,
    parts_of,
    slots_of,
    spell,
    without,
)
from leastwise.formats.run import BenchmarkRun
from leastwise.sizes import Size

LONGEST_NAME = 10_000
MOST_NUMBERS = 100


@dataclass
class NameFamily:
    """Runs whose full names differ only in their numbers; each list has one per run."""

    title: str
    machine: str
    parts: list[list[Part]] = field(default_factory=list)
    repeats: list[list[float]] = field(default_factory=list)
    columns: dict[Slot, list[Size]] = field(default_factory=dict)

    @property
    def benchmark(self) -> str:
        """The function's name, the same for Fib10 and Fib20."""
        return self.parts[0][0].text.rstrip("0123456789")


def families_of(runs: Iterable[tuple[BenchmarkRun, list[float]]]) -> list[NameFamily]:
    """Gather runs with their repeats; runs of the same full name are joined."""
    joined: dict[object, tuple[BenchmarkRun, list[float]]] = {}
    for run, repeats in runs:
        key = (*run.path, *run.parameters.items(), *run.settings.items())
        joined.setdefault(key, (run, []))[1].extend(repeats)
    families: dict[object, NameFamily] = {}
    for run, repeats in joined.values():
        parts = parts_of(run)
        if len(spell(parts)) > LONGEST_NAME:
            raise ValueError(f"a name is longer than {LONGEST_NAME:,} characters")
        numbers = dict(islice(slots_of(parts), MOST_NUMBERS))
        shape = (*numbers, *emptied(parts, numbers))
        family = families.setdefault(shape, NameFamily("/".join(run.path), run.machine))
        family.parts.append(parts)
        family.repeats.append(repeats)
        for slot, number in numbers.items():
            family.columns.setdefault(slot, []).append(number)
    return list(families.values())


def emptied(parts: Sequence[Part], slots: Iterable[Slot]) -> tuple[Part, ...]:
    """Return the parts without the numbers in these slots."""
    orders = defaultdict(set)
    for slot in slots:
        orders[slot.part].add(slot.order)
    return tuple(
        without(part, orders[index]) if index in orders else part
        for index, part in enumerate(parts)
    )


def constant_keys(families: Iterable[NameFamily]) -> dict[str, set[str]]:
    """Find each benchmark's parameters that never change, which its name can omit."""
    texts = defaultdict(set)
    for family in families:
        for parts in family.parts:
            for part in parts:
                texts[family.benchmark, part.key].add(part.text)
    constant = defaultdict(set)
    for (benchmark, key), values in texts.items():
        if key and len(values) == 1:
            constant[benchmark].add(key)
    return constant
