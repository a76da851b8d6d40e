"""The record of what one piece of code cost at several sizes, and its saved form."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass, fields
from itertools import pairwise
from typing import Any, NamedTuple

from leastwise.measuring.metrics import Metric, metric_of
from leastwise.storage import PathLike, decoding, save_document, typed

KIND = "measurements"
VERSION = 2
MOST_SIZES = 3


@dataclass(frozen=True)
class Provenance:
    """How a series was taken."""

    tool: str = ""
    #: For another tool's results: the name with every parameter and setting in it, and
    #: what that tool calls the size and the cost.
    id: str = ""
    x: str = ""
    y: str = ""
    #: The name of the builder, or the command that set the input up.
    input: str = ""
    #: Whether the sizes took turns, and whether in a process of their own.
    interleaved: bool = False
    isolated: bool = False
    seed: int | None = None
    seconds: float | None = None
    #: The largest size whose data fitted the processor's caches, if that is known.
    in_cache_up_to: float | None = None
    #: What ended the growth early, in a word.
    stopped: str = ""
    interrupted: bool = False
    #: Whether the values leave some of the work out.
    lower_bound: bool = False
    #: Whether the same call cost ever more as calls went by.
    slows_with_use: bool = False
    #: A sentence on each thing that the run should have seen and did not. No bound
    #: passes while there is one.
    unseen: tuple[str, ...] = ()
    #: For a sweep through several sizes: their names, and each as `held + scale * n`.
    size_names: tuple[str, ...] = ()
    held: tuple[float, ...] = ()
    scales: tuple[float, ...] = ()

    def point(self, n: float) -> tuple[float, ...]:
        """Return the several sizes that the one size of a sweep stands for."""
        return tuple(h + s * n for h, s in zip(self.held, self.scales, strict=True))


class Place(NamedTuple):
    """A line of Python."""

    file: str
    line: int
    function: str


@dataclass(frozen=True)
class LineCosts:
    """How often one line ran in one call at each size, and for how long in all.

    The seconds are processor time under the tracer. They include what the line calls
    in C, but not in Python.
    """

    place: Place
    #: For a line of a library, the user's own line that led to it.
    caller: Place | None
    sizes: tuple[float, ...]
    runs: tuple[float, ...]
    seconds: tuple[float, ...]
    #: Whether it names a sort, a heap or a binary search.
    sorts: bool = False


@dataclass(frozen=True)
class LineBytes:
    """How often one line ran in one call at each size, and what it allocated in all."""

    place: Place
    caller: Place | None
    sizes: tuple[float, ...]
    runs: tuple[float, ...]
    allocated: tuple[float, ...]


@dataclass(frozen=True)
class Measurements:
    """Every raw repeat at each size, the sizes ascending and distinct."""

    sizes: tuple[float, ...]
    values: tuple[tuple[float, ...], ...]
    metric: str = "time"
    #: "s", "bytes", "steps" or "instructions"; None where the source gave no unit.
    unit: str | None = "s"
    name: str = ""
    machine: str = ""
    interpreter: str = ""
    method: Provenance = Provenance()
    notes: tuple[str, ...] = ()
    #: The part of each value that the garbage collector took, if that is known.
    collecting: tuple[tuple[float, ...], ...] = ()
    lines: tuple[LineCosts, ...] = ()
    #: The lines whose runs allocate more as n grows.
    allocations: tuple[LineBytes, ...] = ()

    @property
    def kind(self) -> Metric:
        """What the values are."""
        return metric_of(self.metric, self.unit)

    def save(self, path: PathLike) -> None:
        """Write every raw value as JSON, which `lw.load` reads back."""
        save_series([self], path)


def save_series(series: Iterable[Measurements], path: PathLike) -> None:
    """Write any number of series to one file."""
    entries = [
        {key: value for key, value in entry.items() if value or key != "allocations"}
        for entry in map(asdict, series)
    ]
    save_document(path, KIND, VERSION, {"series": entries})


def series_from_document(
    document: Mapping[str, Any], path: PathLike
) -> list[Measurements]:
    """Rebuild every series of a document that `storage.read_document` returned."""
    with decoding(path, document, VERSION):
        entries = typed(document["series"], list)
        if document["version"] == 1:
            entries = map(_from_version_1, entries)
        series = list(map(_series, entries))
        if not series:
            raise ValueError("it holds no series")
    return series


def _from_version_1(entry: Mapping[str, Any]) -> dict[str, Any]:
    """Version 1 had no lines, held the collector off, and let `method` hold any key."""
    known = {field.name for field in fields(Provenance)}
    method = {key: value for key, value in entry["method"].items() if key in known}
    others = [f"{k}: {v}" for k, v in entry["method"].items() if k not in known]
    if method.get("stopped") or method.get("interrupted"):
        method["unseen"] = ["The measuring ended early."]
    notes = [*typed(entry["notes"], list), *others]
    return {**entry, "method": method, "notes": notes, "collecting": [], "lines": []}


def _series(entry: Mapping[str, Any]) -> Measurements:
    sizes = _sizes(entry["sizes"])
    values, collecting = (
        tuple(map(_numbers, typed(entry[key], list)))
        for key in ("values", "collecting")
    )
    if len(sizes) != len(values) or not all(values):
        raise ValueError("its sizes and values do not pair up")
    if collecting and list(map(len, collecting)) != list(map(len, values)):
        raise ValueError("its values and the collector's times do not pair up")
    return Measurements(
        sizes,
        values,
        metric=typed(entry["metric"], str),
        unit=typed(entry["unit"], str, type(None)),
        name=typed(entry["name"], str),
        machine=typed(entry["machine"], str),
        interpreter=typed(entry["interpreter"], str),
        method=_provenance(entry["method"]),
        notes=_texts(entry["notes"]),
        collecting=collecting,
        lines=tuple(
            LineCosts(*_line(line, "seconds"), typed(line["sorts"], bool))
            for line in typed(entry["lines"], list)
        ),
        allocations=tuple(
            LineBytes(*_line(line, "allocated"))
            for line in typed(entry.get("allocations", []), list)
        ),
    )


def _provenance(given: Mapping[str, Any]) -> Provenance:
    checked: dict[str, Any] = {}
    for key, value in given.items():
        default = getattr(Provenance(), key)
        if isinstance(default, tuple):
            checked[key] = (_numbers if key in ("held", "scales") else _texts)(value)
        else:
            numeric = (int, float) if default is None else ()
            checked[key] = typed(value, *numeric, type(default))
    method = Provenance(**checked)
    if (
        not len(method.size_names)
        == len(method.held)
        == len(method.scales)
        <= MOST_SIZES
    ):
        raise ValueError("its sweep does not match the names of its sizes")
    if method.scales and (
        not any(method.scales) or min(method.held + method.scales) < 0
    ):
        raise ValueError("its sweep goes nowhere")
    return method


def _line(entry: Mapping[str, Any], cost: str) -> tuple[Any, Any, Any, Any, Any]:
    """Return a line's place, caller, sizes, runs and costs."""
    sizes = _sizes(entry["sizes"])
    runs, costs = _numbers(entry["runs"]), _numbers(entry[cost])
    if not len(sizes) == len(runs) == len(costs) or min(sizes + runs + costs) <= 0:
        raise ValueError("the costs of a line do not match its sizes")
    caller = None if entry["caller"] is None else _place(*entry["caller"])
    return _place(*entry["place"]), caller, sizes, runs, costs


def _place(file: Any, line: Any, function: Any) -> Place:
    return Place(typed(file, str), typed(line, int), typed(function, str))


def _sizes(items: Any) -> tuple[float, ...]:
    sizes = _numbers(items)
    if any(smaller >= larger for smaller, larger in pairwise(sizes)):
        raise ValueError("its sizes do not ascend")
    return sizes


def _texts(items: Any) -> tuple[str, ...]:
    return tuple(typed(item, str) for item in typed(items, list))


def _numbers(items: Any) -> tuple[float, ...]:
    numbers = tuple(typed(item, int, float) for item in typed(items, list))
    if not all(map(math.isfinite, numbers)):
        raise ValueError("a size or a value is not finite")
    return numbers
