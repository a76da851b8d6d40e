"""Which of the numbers that vary between a benchmark's runs is its size."""

import re
from collections.abc import Mapping, Sequence

from leastwise.errors import LeastwiseError
from leastwise.formats.names import Number, Slot, Standing

Columns = Mapping[Slot, Sequence[Number]]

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


class Sizes:
    """The numbers of runs that are named alike but for those numbers."""

    def __init__(self, name: str, columns: Columns) -> None:
        self.name = name
        self.values = {
            slot: [number.size(1024) for number in numbers]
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
            if self.spread[slot] >= (2 if _SIZE.fullmatch(slot.label) else SWEEP)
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
        return [
            slot
            for slot in self.values
            if slot == size or (self._in_step(slot, size) and slot.part)
        ]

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
            if slot.standing < Standing.IN_A_WORD or _SIZE.fullmatch(slot.label)
        ] or slots
        sizes = [slot for slot in slots if _SIZE.fullmatch(slot.label)]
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
