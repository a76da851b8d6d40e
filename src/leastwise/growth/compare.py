"""Two runs of the same benchmarks, compared series by series."""

import os
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any

from leastwise.errors import LeastwiseError
from leastwise.growth.change import Change, change_between
from leastwise.growth.classify import try_classify
from leastwise.growth.joint.choice import sweep_name
from leastwise.growth.joint.joint_verdict import JointVerdict
from leastwise.growth.verdict import Verdict
from leastwise.measuring.measurements import Measurements
from leastwise.measuring.sweeps import Sweeps
from leastwise.storage import PathLike
from leastwise.wording import listed
lazy from leastwise.formats.read import read_measurements
lazy from leastwise.report.comparison_text import (
    comparison_markdown,
    comparison_summary,
)
lazy from leastwise.report.export import figure

One = PathLike | Measurements | Verdict
Side = Measurements | Verdict


@dataclass(frozen=True, repr=False)
class Comparison:
    """The change in each series, in the order of the new run; removed ones last."""

    series: tuple[Change, ...]
    #: The path of the old run and of the new, where they were given as one file.
    sources: tuple[str, str] = ("", "")

    @property
    def worsened(self) -> bool:
        """Whether the class of any series has conclusively worsened."""
        return any(change.status == "worse" for change in self.series)

    @property
    def unseen(self) -> list[str]:
        """What the new run should have measured and did not, in sentences."""
        runs = [change.new.measurements for change in self.series if change.new]
        return list(dict.fromkeys(gap for run in runs for gap in run.method.unseen))

    def summary(self) -> str:
        """Return one table for a terminal."""
        return comparison_summary(self).text()

    def markdown(self) -> str:
        """Return one table for a pull request."""
        return comparison_markdown(self)

    def to_dict(self) -> dict[str, Any]:
        """Return plain data for JSON."""
        series = [change.to_dict() for change in self.series]
        return {"worsened": self.worsened, "unseen": self.unseen, "series": series}

    def plot(self, ax: Any = None) -> Any:
        """Draw the old and the new run of each series; return the figure."""
        return figure(self, ax=ax)

    def __str__(self) -> str:
        return self.summary()

    def __repr__(self) -> str:
        return f"Comparison({len(self.series)} series, worsened={self.worsened})"

    def _repr_markdown_(self) -> str:
        return self.markdown()


def compare(
    old: One | Iterable[One], new: One | Iterable[One], **reading: Any
) -> Comparison:
    """Say how each series changed: its class, its cost, and any crossover.

    Each side is a path, `Measurements`, a `Verdict`, or a list of them. Series are
    paired by name, or directly when each side has one. Keywords such as `x=` go to
    `read_measurements`.
    """
    before, after = _series(old, reading), _series(new, reading)
    partners = _pair(list(map(_record, before)), list(map(_record, after)))
    changes = [
        change_between(try_classify(before[partners[place]]), try_classify(series))
        if place in partners
        else Change(series.name, "added", None, try_classify(series))
        for place, series in enumerate(after)
    ]
    kept = set(partners.values())
    changes += [
        Change(series.name, "removed", try_classify(series), None)
        for place, series in enumerate(before)
        if place not in kept
    ]
    was, now = (
        os.fspath(s) if isinstance(s, str | os.PathLike) else "" for s in (old, new)
    )
    return Comparison(tuple(changes), (was, now))


def _series(source: object, reading: dict[str, Any]) -> list[Side]:
    if isinstance(source, Measurements | Verdict):
        return [source]
    if isinstance(source, str | os.PathLike):
        return _series(read_measurements(source, **reading), reading)
    if isinstance(source, Sweeps | JointVerdict):
        sweeps = source if isinstance(source, Sweeps) else source.measurements
        return [
            replace(
                one,
                name=f"{one.name}: {sweep_name(one)}",
                method=replace(one.method, id=""),
            )
            for one in sweeps.sweeps
        ]
    if isinstance(source, Iterable) and not isinstance(source, bytes):
        return [series for item in source for series in _series(item, reading)]
    raise LeastwiseError(
        f"Cannot compare a {type(source).__name__}. Give paths, Measurements or "
        "Verdicts, or lists of them; lw.classify(sizes, seconds) makes a Verdict."
    )


def _record(series: Side) -> Measurements:
    return series.measurements if isinstance(series, Verdict) else series


def _pair(old: Sequence[Measurements], new: Sequence[Measurements]) -> dict[int, int]:
    """Map the place of each new series to that of its old self."""
    # A name leaves out parameters that are constant in its file; the id has them all.
    keys: list[Callable[[Measurements], object]] = [
        lambda series: series.method.id or series.name,
        lambda series: series.name,
    ]
    partners: dict[int, int] = {}
    for key in keys:
        waiting = defaultdict(list)
        for place in sorted(set(range(len(old))) - set(partners.values())):
            waiting[key(old[place]), old[place].metric].append(place)
        for place, series in enumerate(new):
            if place not in partners and (queue := waiting[key(series), series.metric]):
                partners[place] = queue.pop(0)
    if len(old) == len(new) == 1 and old[0].metric == new[0].metric:
        partners[0] = 0
    if not partners:
        raise LeastwiseError(
            f"The runs have no series in common. The old has {_listed(old)}; the new "
            f"has {_listed(new)}. Compare runs of the same benchmarks and metric."
        )
    return partners


def _listed(series: Sequence[Measurements]) -> str:
    return listed((f"{one.name!r} ({one.metric})" for one in series), most=3) or "none"
