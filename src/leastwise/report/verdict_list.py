"""Any number of verdicts as the text of a command."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from leastwise.growth.bound import Evidence, Judgement
from leastwise.growth.joint.joint_verdict import JointVerdict
from leastwise.growth.verdict import Unjudged, Verdict
from leastwise.measuring.measurements import Measurements
from leastwise.report.guard_text import blame_listing, guilty_lines, paragraphs
from leastwise.report.joint_text import joint_summary
from leastwise.report.summary import Listing, Summary
from leastwise.report.terminal_plot import terminal_plot
from leastwise.report.verdict_text import (
    prediction_text,
    verdict_summary,
    verdict_table,
)
from leastwise.units import unit_scale
from leastwise.wording import format_size, printable, printable_lines

NAMES_SHOWN = 3
_OUTCOMES = {
    "pass": "passed",
    "pass with doubt": "passed",
    "exceeded": "EXCEEDED",
    "undecided": "undecided",
}
#: What a page says first, for the worst outcome that any series has.
_HEADLINES = {
    "exceeded": "is exceeded",
    "undecided": "is undecided",
    "pass with doubt": "passes, with one log factor of doubt",
}


Judged = Verdict | JointVerdict | Unjudged
Points = Sequence[Mapping[str, float]]


def verdicts_document(
    every: Sequence[Judged],
    predict: Sequence[float],
    crossovers: Sequence[Mapping[str, Any]],
    judgements: Sequence[Judgement],
    points: Points = (),
) -> dict[str, Any]:
    """Return the same as plain data. `points` are predictions for several sizes."""
    series = [
        one.to_dict(predict)
        if isinstance(one, Verdict)
        else one.to_dict(points)
        if isinstance(one, JointVerdict)
        else one.to_dict()
        for one in every
    ]
    for entry, one in zip(series, judgements, strict=False):
        message = "\n\n".join([one.message, *paragraphs(one.evidence)])
        entry["at_most"] = {
            "bound": one.bound,
            "outcome": one.outcome,
            "message": message,
        }
    return {"series": series, "crossovers": crossovers}


def verdicts_text(
    every: Sequence[Judged],
    predict: Sequence[float],
    crossovers: Sequence[Mapping[str, Any]],
    judgements: Sequence[Judgement],
    points: Points = (),
) -> tuple[str, list[str]]:
    """Return one verdict in full or a table of many, and the notes left to tell."""
    verdicts = [one for one in every if isinstance(one, Verdict)]
    notes = []
    if len(every) == len(verdicts) == 1:
        blocks = [verdict_summary(verdicts[0], predict).text(), _picture(verdicts[0])]
    elif len(every) == 1 and isinstance(every[0], JointVerdict):
        blocks = []
    else:
        lines = [
            f"{one.name}: not judged. {one.reason}"
            for one in every
            if isinstance(one, Unjudged)
        ]
        lines += [
            f"{verdict.name}: {prediction_text(verdict, size)}"
            for size in predict
            for verdict in verdicts
        ]
        lines += [f"\n{one.name}:\n{one.recipe}" for one in verdicts if one.recipe]
        lines += map(_crossover_text, crossovers)
        table = verdict_table(every, [_OUTCOMES[one.outcome] for one in judgements])
        blocks = [Summary("", blocks=[table]).text(), "\n".join(lines)]
        notes = shared_notes([(one.name, one.notes) for one in every])
    blocks += [
        joint_summary(one, points).text()
        for one in every
        if isinstance(one, JointVerdict)
    ]
    messages = [
        f"{one.name}: " * (len(every) > 1) + judgement.message
        for one, judgement in zip(every, judgements, strict=False)
        if not isinstance(one, Unjudged) or judgement.message != one.reason
    ]
    blocks.append("\n".join(messages))
    for one, judgement in zip(every, judgements, strict=False):
        if details := "\n\n".join(paragraphs(judgement.evidence)):
            blocks.append(f"{one.name}:\n" * (len(every) > 1) + details)
    return printable_lines("\n\n".join(filter(None, blocks))), notes


def asked_summary(
    every: Sequence[Judged],
    predict: Sequence[float],
    crossovers: Sequence[Mapping[str, Any]],
    judgements: Sequence[Judgement],
    points: Points = (),
) -> Summary:
    """Return what a command was asked beside the verdicts, for their page."""
    names = [one.name or f"#{place}" for place, one in enumerate(every, 1)]
    bounds = [(n, one.message) for n, one in zip(names, judgements, strict=False)]
    predictions = [
        (name, prediction_text(one, size))
        for name, one in zip(names, every, strict=True)
        if isinstance(one, Verdict)
        for size in predict
    ]
    overtaking = [(cross["dearer"], _crossover_text(cross)) for cross in crossovers]
    # The page of one verdict has its recipe already.
    recipes = [
        (name, one.recipe)
        for name, one in zip(names, every, strict=True)
        if isinstance(one, Verdict) and one.recipe and len(every) > 1
    ]
    facts = {
        "The bound": bounds,
        "Predictions": predictions,
        "Crossovers": overtaking,
        "The inputs that the search found": recipes,
    }
    blocks = [
        Listing(title, rows, header=False) for title, rows in facts.items() if rows
    ]
    for name, one, judgement in zip(names, every, judgements, strict=False):
        blocks += [
            table._replace(title=table.title + f": {name}" * (len(every) > 1))
            for table in _evidence_tables(one, judgement)
        ]
    for one in every:
        blocks += (
            joint_summary(one, points).tables if isinstance(one, JointVerdict) else []
        )
    return Summary("", blocks=blocks, headline=_bound_headline(judgements))


def _evidence_tables(one: Judged, judgement: Judgement) -> Iterator[Listing]:
    evidence = judgement.evidence or Evidence()
    lines = evidence.lines
    if not lines and judgement.outcome == "exceeded" and isinstance(one, Verdict):
        lines = guilty_lines(one, judgement.bound)
    if lines:
        yield blame_listing(lines)
    if evidence.costs:
        yield Listing("The costs against the bound", evidence.costs, left=0)


def _bound_headline(judgements: Sequence[Judgement]) -> str:
    for outcome, words in _HEADLINES.items():
        if count := sum(one.outcome == outcome for one in judgements):
            among = f" for {count} of {len(judgements)} series" * (len(judgements) > 1)
            return f"The bound O({judgements[0].bound}) {words}{among}."
    return f"The bound O({judgements[0].bound}) holds." if judgements else ""


def _crossover_text(cross: Mapping[str, Any]) -> str:
    size = format_size(float(f"{cross['above']:.2g}"))
    return f"{cross['dearer']} costs more than {cross['cheaper']} above n ≈ {size}."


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
