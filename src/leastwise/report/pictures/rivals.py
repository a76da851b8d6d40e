"""Several series in one picture, and old runs against new."""

from collections import defaultdict
from collections.abc import Sequence
from functools import partial
from itertools import cycle
from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes

from leastwise.growth.change import Change
from leastwise.growth.compare import Comparison
from leastwise.growth.joint.choice import sweep_name
from leastwise.growth.joint.joint_verdict import JointVerdict
from leastwise.growth.verdict import Unjudged, Verdict
from leastwise.measuring.measurements import Measurements
from leastwise.report.comparison_text import WORDS, conclusion
from leastwise.report.pictures import costs
from leastwise.report.pictures.lettering import (
    breadth,
    letters_in,
    number,
    raised,
    shortened,
)
from leastwise.report.pictures.picture import Panel, Picture, heading, inches
from leastwise.report.pictures.style import BLUE, COLOURS, MARKERS, RED, SMALL
from leastwise.wording import format_size

MOST_PANELS = 12
_URGENCY = ("worse", "unclear", "better", "same", "added", "removed")


class _Entry(NamedTuple):
    result: Verdict | Unjudged
    name: str
    colour: str
    marker: str
    dashes: str = "-"


def series_picture(verdicts: Sequence[Verdict | Unjudged]) -> Picture:
    """Return the series on shared axes: six to a panel, and one unit to a panel."""
    by_unit = defaultdict(list)
    for place, verdict in enumerate(verdicts, 1):
        by_unit[verdict.measurements.unit].append(
            (verdict, verdict.name or f"#{place}")
        )
    groups = [
        alike[start : start + len(COLOURS)]
        for alike in by_unit.values()
        for start in range(0, len(alike), len(COLOURS))
    ][:MOST_PANELS]
    shown = sum(map(len, groups))
    left_out = f"The first {shown} are drawn." if shown < len(verdicts) else ""
    everything = _shared([named for group in groups for named in group])
    title = f"How the cost of {len(verdicts)} series grows"
    return Picture(title, left_out, list(map(_shared, groups)), alone=everything)


def _shared(group: Sequence[tuple[Verdict | Unjudged, str]]) -> Panel:
    entries = [
        _Entry(verdict, name, colour, MARKERS[(place + place // 6) % 6])
        for place, ((verdict, name), colour) in enumerate(zip(group, cycle(COLOURS)))
    ]
    caption = "Every repeat of each series, with the curve of its likeliest class."
    return Panel(partial(_draw, entries, ""), caption)


def comparison_picture(comparison: Comparison) -> Picture:
    """Return a panel of old against new for each series, the most urgent first."""
    changes = sorted(
        comparison.series,
        key=lambda change: (_URGENCY.index(change.status), -(change.ratio or 0)),
    )[:MOST_PANELS]
    panels = [
        Panel(
            partial(_draw, _sides(change, "", BLUE, RED), _change_title(change)),
            f"The old and the new run of {change.name or 'the series'}.",
        )
        for change in changes
    ]
    together = [
        entry
        for change, colour in zip(changes, COLOURS, strict=False)
        for entry in _sides(change, f"{change.name} ", colour, colour)
    ]
    alone = Panel(partial(_draw, together, ""), "") if len(changes) > 1 else None
    left_out = ""
    if len(changes) < len(comparison.series):
        left_out = f"{len(changes)} of the series are drawn, the most worsened first."
    return Picture(conclusion(comparison), left_out, panels, alone=alone)


def _sides(change: Change, name: str, old: str, new: str) -> list[_Entry]:
    sides = (change.old, "old", old, "s", "--"), (change.new, "new", new, "o", "-")
    return [_Entry(run, name + age, *look) for run, age, *look in sides if run]


def _change_title(change: Change) -> str:
    name = f"{shortened(change.name, 24)}: " if change.name else ""
    status = WORDS.get(change.status, change.status)
    status = "same class" if change.status == "same" else status
    if change.ratio is None or change.size is None:
        return name + status
    ratio = f"{number(change.ratio)}× the cost at n = {format_size(change.size)}"
    return f"{name}{status}\n{ratio}"


def _draw(entries: Sequence[_Entry], title: str, ax: Axes) -> None:
    room = letters_in(inches(ax)[0], SMALL) - 8
    key: list[tuple[Any, str]] = []
    for result, name, colour, marker, dashes in entries:
        marks = costs.draw_repeats(ax, result.measurements, color=colour, marker=marker)
        artists, said = (marks,), "not judged"
        if isinstance(result, Verdict):
            sizes = costs.size_grid(result)
            curve = result.predict(sizes).clip(max=1e200)
            artists += (*ax.plot(sizes, curve, color=colour, ls=dashes, lw=1.4),)
            said = costs.answer(result).removeprefix("cannot tell: ")
            if breadth(said) > 0.6 * room:
                said = "cannot tell"
        key.append((artists, f"{shortened(name, int(room - breadth(said)))}: {said}"))
    costs.cost_axes(ax, [entry.result.measurements for entry in entries])
    heading(ax, title, key)


def joint_picture(verdict: JointVerdict) -> Picture:
    """Return a panel for each sweep, with the curve of the one equation along it."""
    sweeps = verdict.measurements.sweeps[:MOST_PANELS]
    caption = "Every repeat along one sweep, with the equation of all the sizes."
    panels = [Panel(partial(_draw_sweep, verdict, [one]), caption) for one in sweeps]
    name = f"{shortened(verdict.name, 50)}: " if verdict.name else ""
    alone = Panel(partial(_draw_sweep, verdict, sweeps), caption)
    return Picture(
        name + costs.answer(verdict), raised(verdict.equation), panels, alone=alone
    )


def _draw_sweep(
    verdict: JointVerdict, sweeps: Sequence[Measurements], ax: Axes
) -> None:
    key: list[tuple[Any, str]] = []
    for sweep, colour in zip(sweeps, cycle(COLOURS)):
        marks = costs.draw_repeats(ax, sweep, color=colour)
        sizes = np.geomspace(max(sweep.sizes[0], 1), max(sweep.sizes[-1], 1), 100)
        curve = verdict.predict(*sweep.method.point(sizes))  # type: ignore[arg-type]
        line = ax.plot(sizes, np.minimum(curve, 1e200), color=colour, lw=1.4)
        key.append(((marks, *line), shortened(sweep_name(sweep), 40)))
    costs.cost_axes(ax, sweeps)
    varied = [
        n
        for one in sweeps
        for n, s in zip(verdict.size_names, one.method.scales, strict=True)
        if s
    ]
    ax.set_xlabel(shortened(", ".join(dict.fromkeys(varied)), 40), parse_math=False)
    heading(ax, "", key)
