"""The record of what one piece of code cost at several sizes."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any

from leastwise.storage import PathLike, decoding, save_document, typed

KIND = "measurements"
VERSION = 1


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
    #: How the values were taken, such as the tool or whether rounds were interleaved.
    method: Mapping[str, str | float | bool] = field(default_factory=dict)
    notes: tuple[str, ...] = ()

    def save(self, path: PathLike) -> None:
        """Write every raw value as JSON, which `lw.load` reads back."""
        save_series([self], path)

    @classmethod
    def from_document(
        cls, document: Mapping[str, Any], path: PathLike
    ) -> "Measurements | list[Measurements]":
        """Rebuild what was saved: one series, or a list where there were several."""
        series = series_from_document(document, path)
        return series[0] if len(series) == 1 else series


def save_series(series: Iterable[Measurements], path: PathLike) -> None:
    """Write any number of series to one file."""
    entries = [{**vars(one), "method": dict(one.method)} for one in series]
    save_document(path, KIND, VERSION, {"series": entries})


def series_from_document(
    document: Mapping[str, Any], path: PathLike
) -> list[Measurements]:
    """Rebuild every series of a document that `storage.read_document` returned."""
    with decoding(path, document, VERSION):
        series = [_series(entry) for entry in typed(document["series"], list)]
        if not series:
            raise ValueError("it holds no series")
    return series


def _series(entry: Mapping[str, Any]) -> Measurements:
    sizes = _numbers(entry["sizes"])
    values = tuple(_numbers(repeats) for repeats in typed(entry["values"], list))
    if len(sizes) != len(values) or not all(values):
        raise ValueError("its sizes and values do not pair up")
    if any(smaller >= larger for smaller, larger in pairwise(sizes)):
        raise ValueError("its sizes do not ascend")
    method = {
        key: typed(value, str, int, float, bool)
        for key, value in entry["method"].items()
    }
    return Measurements(
        sizes,
        values,
        metric=typed(entry["metric"], str),
        unit=typed(entry["unit"], str, type(None)),
        name=typed(entry["name"], str),
        machine=typed(entry["machine"], str),
        interpreter=typed(entry["interpreter"], str),
        method=method,
        notes=tuple(typed(note, str) for note in typed(entry["notes"], list)),
    )


def _numbers(items: Any) -> tuple[float, ...]:
    numbers = tuple(typed(item, int, float) for item in typed(items, list))
    if not all(map(math.isfinite, numbers)):
        raise ValueError("a size or a value is not finite")
    return numbers
