"""Which of the numbers that vary between a benchmark's runs is its size."""

import re
from collections.abc import Sequence

from leastwise.errors import LeastwiseError, did_you_mean
from leastwise.formats.families import NameFamily
from leastwise.formats.names import Slot, Standing

#: A parameter with only two values is more often a switch than a size.
SWEEP = 3

_SIZE = re.compile(
    r"n|num|(.*_)?(size|len|length|count)|.*(Size|Len|Length|Count)|len\(.*\)",
    re.IGNORECASE,
)
_NEVER_SIZE = re.compile(
    r"(n|num)?_?(threads?|(goma?x)?procs|cpus?|cores|workers|jobs|seed|align|alignment"
    r"|repeats?|repetitions?|trial|run|version)(_?count)?|.*_id",
    re.IGNORECASE,
)


def names_a_size(label: str) -> bool:
    """Whether a parameter is called `n`, `size`, `row_count` or the like."""
    return bool(_SIZE.fullmatch(label))


def choose_sizes(families: Sequence[NameFamily], x: str | None) -> list[list[Slot]]:
    """Give each family's size, then what goes along with it; nothing if it has none."""
    every = [SizeCandidates(family) for family in families]
    asked = [name.strip() for name in x.split(",")] if x else []
    for name in asked:
        _require(every, name)
    clear = {
        sizes: next(filter(None, map(sizes.named, asked)), None) or sizes.swept()
        for sizes in every
    }
    # A variant that was run at one size only shares the size of the others.
    shared = {(sizes.benchmark, slot) for sizes, slot in clear.items()}
    chosen = []
    for sizes, slot in clear.items():
        borrowed = (s for s in sizes.values if (sizes.benchmark, s) in shared)
        size = slot or next(borrowed, None) or sizes.likeliest()
        chosen.append(sizes.followers(size) if size else [])
    return chosen


def choose_several(
    families: Sequence[NameFamily], names: Sequence[str]
) -> list[list[Slot]]:
    """Give each family's slots for these sizes; nothing if it lacks any of them."""
    every = list(map(SizeCandidates, families))
    for name in names:
        _require(every, name)
    slots = ([sizes.named(name) for name in names] for sizes in every)
    return [list(filter(None, own)) if all(own) else [] for own in slots]


def _require(every: Sequence[SizeCandidates], name: str) -> None:
    if not any(sizes.named(name) for sizes in every):
        known = sorted({s.label for sizes in every for s in sizes.values} - {""})
        raise LeastwiseError(
            f"No benchmark has a numeric parameter {name!r}."
            f"{did_you_mean(name, known)} Give --x its name"
            + (f" ({', '.join(known[:20])})" if known else "")
            + " or its place among the numbers, such as 1."
        )


class SizeCandidates:
    """The numbers of one family, as candidates for its size."""

    def __init__(self, family: NameFamily) -> None:
        self.name, self.benchmark = family.title, family.benchmark
        columns = family.columns
        self.values = {
            slot: [number.value(1024) for number in numbers]
            for slot, numbers in columns.items()
        }
        self.spread = {slot: len(set(self.values[slot]) - {0}) for slot in columns}
        counted = [slot for slot in columns if slot.part or self.spread[slot] > 1]
        self.places = {slot: str(place + 1) for place, slot in enumerate(counted)}

    def named(self, x: str) -> Slot | None:
        """Find the slot that --x means, by name or by place."""
        exact = [
            slot for slot in self.values if x in (slot.label, self.places.get(slot))
        ]
        loose = [slot for slot in self.values if x.casefold() == slot.label.casefold()]
        return max(exact or loose, key=self.spread.__getitem__, default=None)

    def swept(self) -> Slot | None:
        """Choose among parameters with enough values to show that they are swept."""
        slots = [
            slot
            for slot in self._possible()
            if self.spread[slot] >= (2 if names_a_size(slot.label) else SWEEP)
        ]
        return self._only(slots)

    def likeliest(self) -> Slot | None:
        """Choose for a series that is too short to judge in any case."""
        slots = [
            slot
            for slot in self._possible()
            if self.spread[slot] > 1 or slot.standing == Standing.WHOLE_VALUE
        ]
        return min(slots, key=lambda s: (-self.spread[s], s.standing), default=None)

    def followers(self, size: Slot) -> list[Slot]:
        """List the size and what merely goes along with it, as in 100x100."""
        others = (slot for slot in self.values if slot.part and slot != size)
        return [size, *(slot for slot in others if self._in_step(slot, size))]

    def _possible(self) -> list[Slot]:
        return [slot for slot in self.values if not _NEVER_SIZE.fullmatch(slot.label)]

    def _in_step(self, one: Slot, other: Slot) -> bool:
        first, second = self.values[one], self.values[other]
        pairs = len(set(zip(first, second, strict=True)))
        enough = pairs >= SWEEP or (pairs > 1 and first == second)
        return enough and pairs == len(set(first)) == len(set(second))

    def _only(self, slots: Sequence[Slot]) -> Slot | None:
        if not slots:
            return None
        # The 2 of `algo2` never competes with a parameter, but a size does anywhere.
        slots = [
            slot
            for slot in slots
            if slot.standing < Standing.IN_A_WORD or names_a_size(slot.label)
        ] or slots
        sizes = [slot for slot in slots if names_a_size(slot.label)]
        first = (sizes or slots)[0]
        rivals = [
            slot
            for slot in slots
            if self.values[slot] != self.values[first]
            and not (sizes == [first] and self._in_step(slot, first))
        ]
        if rivals:
            raise LeastwiseError(self._question(slots))
        return first

    def _question(self, slots: Sequence[Slot]) -> str:
        labels = [slot.label for slot in self.values]
        choices = []
        for slot in slots[:8]:
            unique = slot.label and labels.count(slot.label) == 1
            low, high = min(self.values[slot]), max(self.values[slot])
            option = slot.label if unique else self.places[slot]
            choices.append(f"--x {option} ({low:,.12g} to {high:,.12g})")
        return (
            f"More than one parameter of {self.name} could be its size. "
            f"Choose with {' or '.join(choices)}. "
            "Where benchmarks differ, list one for each, as in --x rows,n."
        )
