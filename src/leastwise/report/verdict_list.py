"""Any number of verdicts as the text of a command."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

from leastwise.growth.unjudged import Unjudged
from leastwise.growth.verdict import Verdict
from leastwise.measuring.measurements import Measurements
from leastwise.report.terminal_plot import terminal_plot
from leastwise.report.verdict_text import prediction_text, verdict_table, verdict_text
from leastwise.units import unit_scale
from leastwise.wording import format_size, printable

NAMES_SHOWN = 3


def verdicts_text(
    every: Sequence[Verdict | Unjudged],
    predict: Sequence[float],
    crossovers: Sequence[Mapping[str, Any]],
    bounds: Sequence[Mapping[str, str]],
) -> tuple[str, list[str]]:
    """Return one verdict in full or a table of many, and the notes left to tell."""
    verdicts = [one for one in every if isinstance(one, Verdict)]
    notes = []
    if len(every) == len(verdicts) == 1:
        blocks = [verdict_text(verdicts[0], predict), _picture(verdicts[0])]
    else:
        skipped = [(one.name, one.reason) for one in every if isinstance(one, Unjudged)]
        predictions = [
            f"{verdict.name}: {prediction_text(verdict, size)}"
            for size in predict
            for verdict in verdicts
        ]
        overtaking = [
            f"{cross['dearer']} costs more than {cross['cheaper']} above "
            f"n ≈ {format_size(float(format(cross['above'], '.2g')))}."
            for cross in crossovers
        ]
        blocks = [verdict_table(verdicts, skipped), _lines(predictions + overtaking)]
        notes = shared_notes([(one.name, one.notes) for one in every])
    blocks.append(_bounds_text(every, bounds))
    return "\n\n".join(filter(None, blocks)), notes


def shared_notes(named: Sequence[tuple[str, Sequence[str]]]) -> list[str]:
    """Give each note once, after the series it concerns unless it concerns them all."""
    names = defaultdict(list)
    for name, notes in named:
        for note in dict.fromkeys(notes):
            names[note].append(name)
    lines = []
    for note, each in names.items():
        who = ", ".join(each) if len(each) <= NAMES_SHOWN else f"{len(each)} series"
        lines.append(printable(note if len(each) == len(named) else f"{who}: {note}"))
    return lines


def _lines(lines: Sequence[str]) -> str:
    return "\n".join(map(printable, lines))


def _bounds_text(
    every: Sequence[Verdict | Unjudged], bounds: Sequence[Mapping[str, str]]
) -> str:
    if len(bounds) <= 1:
        return _lines([line for b in bounds for line in b["message"].splitlines()])
    lines = []
    for one, bound in zip(every, bounds, strict=True):
        # A failure is told in full; for the others, the table has shown the rest.
        first, *rest = bound["message"].splitlines()
        lines.append(f"{one.name}: {first}" if one.name not in first else first)
        lines += rest if bound["outcome"] == "exceeded" else []
    return _lines(lines)


def _picture(verdict: Verdict) -> str:
    sizes, costs = verdict.series.sizes, verdict.series.costs
    measured = verdict.measurements
    divisor, unit = unit_scale(float(costs.max()), measured.unit)
    label = measured.metric if measured.unit else "cost"
    return terminal_plot(
        sizes,
        costs / divisor,
        lambda n: verdict.predict(n) / divisor,
        xlabel="n",
        ylabel=printable(label if unit in ("", label) else f"{label} in {unit}"),
        # Sizes that double would crowd into one corner of linear axes.
        log=bool(sizes[-1] > 100 * sizes[0] and costs.min() > 0),
    )


def origin_text(series: Sequence[Measurements]) -> str:
    """Say which tool's results were read, and what was taken as size and cost."""
    read = [one.method for one in series if one.method.id]
    if not read:
        return ""
    sizes = ", ".join(dict.fromkeys(method.x for method in read))
    tool, cost = read[0].tool, read[0].y
    return printable(f"Read {len(series)} series from {tool}: {cost} against {sizes}.")
