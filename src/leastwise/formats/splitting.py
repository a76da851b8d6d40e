"""Runs grouped into series: the same benchmark and parameters, at several sizes."""

import math
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Any

from leastwise.errors import LeastwiseError
from leastwise.formats.families import NameFamily, constant_keys, emptied, families_of
from leastwise.formats.names import Part, Slot, parts_of, spell
from leastwise.formats.run import BenchmarkRun, Unseen
from leastwise.formats.size_choice import choose_several, choose_sizes
from leastwise.measuring.measurements import Measurements, Provenance
from leastwise.measuring.metrics import TIME, metric_of
from leastwise.measuring.sweeps import along_first
from leastwise.sizes import plain, values_of
from leastwise.tables.cells.numbers import tidy
from leastwise.tables.labels import lookalikes
from leastwise.wording import listed

SYNONYMS = {
    "real_time": "time",
    "ns/op": "time",
    "b/op": "memory",
    "allocs/op": "allocations",
}
NAMES_SHOWN = 3
FAILED = "failed"


def series_of(
    results: Sequence[BenchmarkRun | Unseen], tool: str, x: Sequence[str], y: str | None
) -> list[Measurements]:
    """Split a tool's runs by every parameter except the size."""
    runs = _spelt_alike([run for run in results if isinstance(run, BenchmarkRun)])
    cost = _cost_named(y, runs)
    usable, left_out = [], defaultdict(list)
    for run in runs:
        repeats = [float(v) for v in run.costs.get(cost, ()) if 0 <= v < math.inf]
        if why := run.excuse or run.unsound.get(cost):
            left_out[why].append(parts_of(run))
        elif repeats:
            usable.append((run, repeats))
        elif run.costs and cost not in run.costs:
            left_out[f"no {cost} recorded"].append(parts_of(run))
        else:
            left_out[FAILED].append(parts_of(run))
    families = families_of(usable)
    constant = constant_keys(families)
    found: list[Measurements] = []
    chosen = (
        choose_several(families, x)
        if len(x) > 1
        else choose_sizes(families, next(iter(x), None))
    )
    for family, slots in zip(families, chosen, strict=True):
        if slots:
            omitted, names = constant[family.benchmark], x if len(x) > 1 else ()
            found += _split(family, slots, names, omitted, tool, cost)
        else:
            left_out["no size"] += family.parts
    told = {why: f"Left out ({why}): {_listed(left_out[why])}." for why in left_out}
    faults = {FAILED, *(run.unsound.get(cost) for run in runs)}
    signs = [*dict.fromkeys(s.sentence for s in results if isinstance(s, Unseen))]
    unseen = (*(told[why] for why in told if why in faults), *signs)
    alike = lookalikes("these results", [*dict.fromkeys(s.method.id for s in found)])
    notes = (*told.values(), *signs, *alike)
    if not found:
        raise LeastwiseError(
            " ".join([f"These {tool} results hold no series.", *notes])
            + " Run a benchmark at several sizes, given as a parameter or in its name."
        )
    uses = Counter(name for name, _ in {(one.name, one.method.id) for one in found})
    return [
        replace(
            series,
            name=series.name if uses[series.name] == 1 else series.method.id,
            method=replace(series.method, unseen=unseen),
            notes=series.notes + notes,
        )
        for series in found
    ]


def _spelt_alike(runs: Sequence[BenchmarkRun]) -> list[BenchmarkRun]:
    """Give settings that differ only in case or spaces their first spelling.

    No tool tells modes or runtimes apart by those. Names and parameters may be.
    """
    first: dict[tuple[str, str], str] = {}

    def spelt(key: str, text: str) -> str:
        return first.setdefault((key, tidy(text).casefold().replace(" ", "")), text)

    return [
        replace(run, settings={k: spelt(k, text) for k, text in run.settings.items()})
        for run in runs
    ]


def _cost_named(y: str | None, runs: Sequence[BenchmarkRun]) -> str:
    held = list(dict.fromkeys(cost for run in runs for cost in run.costs))
    cost = y if y and y in held else (y or "time").lower()
    cost = SYNONYMS.get(cost, cost)
    if held and cost not in held:
        raise LeastwiseError(
            f"These results record no {y or cost}. Choose with --y: {', '.join(held)}."
        )
    return cost


def _split(
    family: NameFamily,
    slots: Sequence[Slot],
    names: Sequence[str],
    omitted: Collection[str],
    tool: str,
    cost: str,
) -> Iterator[Measurements]:
    """Yield a series for each name that is left when the slots are emptied.

    With `names`, each slot is a size, and each setting of the later ones is a sweep.
    """
    values, assumed = values_of(family.columns[slots[0]])
    others = [values_of(family.columns[slot])[0] for slot in slots[1 : len(names)]]
    groups: dict[tuple[Any, ...], dict[float, list[float]]] = defaultdict(dict)
    for parts, repeats, size, *held in zip(
        family.parts, family.repeats, values, *others, strict=True
    ):
        groups[emptied(parts, slots), *held].setdefault(size, []).extend(repeats)
    metric = TIME if cost == "cpu_time" else metric_of(cost, None)
    x = (slots[0].part and slots[0].label) or "the number in the name"
    for (rest, *held), by_size in groups.items():
        zero = ["Left out: the runs at size 0."] if by_size.pop(0.0, None) else []
        if sizes := sorted(by_size):
            yield Measurements(
                sizes=tuple(map(plain, sizes)),
                values=tuple(tuple(by_size[n]) for n in sizes),
                metric=metric.name,
                unit=metric.unit,
                name=spell([part for part in rest if part.key not in omitted]) or tool,
                machine=family.machine,
                method=along_first(Provenance(tool, spell(rest), x, cost), names, held),
                notes=(*zero, *assumed),
            )


def _listed(runs: Iterable[Sequence[Part]]) -> str:
    names = dict.fromkeys(spell([p for p in run if not p.is_setting]) for run in runs)
    return listed(names, "", NAMES_SHOWN)
