"""Runs grouped into series: the same benchmark and parameters, at several sizes."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace

from leastwise.errors import LeastwiseError, did_you_mean
from leastwise.formats.names import (
    Number,
    Part,
    Slot,
    parts_of,
    slots_of,
    spell,
    thousand_in,
    without,
)
from leastwise.formats.run import Run
from leastwise.formats.size_choice import Sizes
from leastwise.measuring.measurements import Measurements

#: The metric and unit of each cost that readers know; others are kept as counted.
COSTS = {
    "time": ("time", "s"),
    "cpu_time": ("time", "s"),
    "memory": ("memory", "bytes"),
}
SYNONYMS = {"real_time": "time", "ns/op": "time", "b/op": "memory"} | {
    "allocs/op": "allocations"
}
NAMES_SHOWN = 3
LONGEST_NAME = 10_000


@dataclass
class Family:
    """Runs whose full names differ only in their numbers."""

    runs: list[Run] = field(default_factory=list)
    parts: list[list[Part]] = field(default_factory=list)
    columns: dict[Slot, list[Number]] = field(default_factory=dict)


def series_of(
    runs: Sequence[Run], tool: str, x: str | None, y: str | None
) -> list[Measurements]:
    """Split a tool's runs by every parameter except the size."""
    cost = _cost_named(y, runs)
    usable = [run for run in runs if _repeats(run, cost)]
    other = [run for run in runs if run.costs and cost not in run.costs]
    failed = [
        r for r in runs if not _repeats(r, cost) and (cost in r.costs or not r.costs)
    ]
    families = _families(usable)
    tidy = _Tidy(families)
    found: list[Measurements] = []
    sizeless: list[Run] = []
    for family, (sizes, slot) in zip(families, _choose(families, x), strict=True):
        if slot is None:
            sizeless += family.runs
        else:
            found += _split(family, sizes.followers(slot), slot, tool, cost, tidy)
    notes = (
        *_left_out(failed, "failed or skipped"),
        *_left_out(other, f"no {cost} recorded"),
        *_left_out(sizeless, "no size"),
    )
    if not found:
        raise LeastwiseError(
            " ".join([f"These {tool} results hold no series.", *notes])
            + " Run a benchmark at several sizes, given as a parameter or in its name."
        )
    uses = Counter(series.name for series in found)
    return [
        replace(
            series,
            name=series.name if uses[series.name] == 1 else str(series.method["id"]),
            notes=series.notes + notes,
        )
        for series in found
    ]


def _cost_named(y: str | None, runs: Sequence[Run]) -> str:
    held = list(dict.fromkeys(cost for run in runs for cost in run.costs))
    cost = SYNONYMS.get(y.lower(), y.lower()) if y else "time"
    if held and cost not in held:
        raise LeastwiseError(
            f"These results record no {y or cost}. Choose with --y: {', '.join(held)}."
        )
    return cost


def _repeats(run: Run, cost: str) -> list[float]:
    return [float(value) for value in run.costs.get(cost, ()) if 0 <= value < math.inf]


def _families(runs: Iterable[Run]) -> list[Family]:
    families: dict[object, Family] = defaultdict(Family)
    for run in runs:
        parts = parts_of(run)
        if len(spell(parts)) > LONGEST_NAME:
            raise ValueError(f"a name is longer than {LONGEST_NAME:,} characters")
        numbers = dict(slots_of(parts))
        family = families[(*numbers, *_without(parts, numbers))]
        family.runs.append(run)
        family.parts.append(parts)
        for slot, number in numbers.items():
            family.columns.setdefault(slot, []).append(number)
    return list(families.values())


def _without(parts: Sequence[Part], slots: Iterable[Slot]) -> list[Part]:
    orders = defaultdict(set)
    for slot in slots:
        orders[slot.part].add(slot.order)
    return [
        without(part, orders[index]) if index in orders else part
        for index, part in enumerate(parts)
    ]


def _choose(
    families: Sequence[Family], x: str | None
) -> list[tuple[Sizes, Slot | None]]:
    every = [
        Sizes("/".join(family.runs[0].path), family.columns) for family in families
    ]
    asked = [name.strip() for name in x.split(",")] if x else []
    for name in asked:
        if not any(sizes.named(name) for sizes in every):
            known = sorted({s.label for sizes in every for s in sizes.values} - {""})
            raise LeastwiseError(
                f"No benchmark has a numeric parameter {name!r}."
                f"{did_you_mean(name, known)} Give --x its name"
                + (f" ({', '.join(known[:20])})" if known else "")
                + " or its place among the numbers, such as 1."
            )
    chosen = [
        next(filter(None, map(sizes.named, asked)), None) or sizes.swept()
        for sizes in every
    ]
    # A variant that was run at one size only shares the size of the others.
    shared = {
        (family.runs[0].path[0], slot)
        for family, slot in zip(families, chosen, strict=True)
    }
    return [
        (
            sizes,
            slot
            or next((s for s in sizes.values if (f.runs[0].path[0], s) in shared), None)
            or sizes.likeliest(),
        )
        for f, sizes, slot in zip(families, every, chosen, strict=True)
    ]


class _Tidy:
    """Shortens a name by the parameters that never change for its benchmark."""

    def __init__(self, families: Iterable[Family]) -> None:
        self.texts: dict[tuple[str, str], set[str]] = defaultdict(set)
        for family in families:
            for parts in family.parts:
                for part in parts:
                    self.texts[_stem(parts), part.key].add(part.text)

    def __call__(self, original: Sequence[Part], parts: Sequence[Part]) -> str:
        stem = _stem(original)
        return spell(
            [p for p in parts if not p.key or len(self.texts[stem, p.key]) > 1]
        )


def _stem(parts: Sequence[Part]) -> str:
    return parts[0].text.rstrip("0123456789")


def _split(
    family: Family,
    dropped: Sequence[Slot],
    size: Slot,
    tool: str,
    cost: str,
    tidy: _Tidy,
) -> Iterator[Measurements]:
    rows_by_rest = defaultdict(list)
    for row, parts in enumerate(family.parts):
        rows_by_rest[tuple(_without(parts, dropped))].append(row)
    numbers = family.columns[size]
    thousand = thousand_in(numbers)
    metric, unit = COSTS.get(cost, (cost, None))
    for rest, rows in rows_by_rest.items():
        repeats: dict[float, list[float]] = defaultdict(list)
        for row in rows:
            repeats[numbers[row].size(thousand)] += _repeats(family.runs[row], cost)
        notes = []
        if repeats.pop(0.0, None):
            notes.append("Left out (a size must be above zero): the runs at size 0.")
        prefixed = next((n for n in numbers if n.prefix and "i" not in n.byte), None)
        if prefixed and thousand == 1024:
            notes.append(f"Read {prefixed.prefix}{prefixed.byte} in powers of 1024.")
        if sizes := sorted(repeats):
            yield Measurements(
                sizes=tuple(int(n) if n.is_integer() else n for n in sizes),
                values=tuple(tuple(repeats[n]) for n in sizes),
                metric=metric,
                unit=unit,
                name=tidy(family.parts[rows[0]], rest) or tool,
                machine=family.runs[rows[0]].machine,
                method={
                    "tool": tool,
                    "id": spell(rest),
                    "x": (size.part and size.label) or "the number in the name",
                    "y": cost,
                },
                notes=tuple(notes),
            )


def _title(run: Run) -> str:
    return spell([part for part in parts_of(run) if not part.is_setting])


def _left_out(runs: Sequence[Run], reason: str) -> Iterator[str]:
    if names := list(dict.fromkeys(map(_title, runs))):
        more = len(names) - NAMES_SHOWN
        shown = "; ".join(names[:NAMES_SHOWN]) + (f"; {more} more" if more > 0 else "")
        yield f"Left out ({reason}): {shown}."
