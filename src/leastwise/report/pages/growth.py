"""The reports of verdicts and comparisons."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from statistics import median

from leastwise.growth.compare import Comparison
from leastwise.growth.joint.joint_verdict import JointVerdict
from leastwise.growth.verdict import CONCLUSIVE, Unjudged, Verdict
from leastwise.measuring.measurements import Measurements
from leastwise.report.comparison_text import (
    comparison_summary,
)
from leastwise.report.joint_text import joint_summary
from leastwise.report.pages.page import Page
from leastwise.report.pictures.costs import cost_name
from leastwise.report.pictures.lettering import raised, shortened
from leastwise.report.pictures.picture import Picture
from leastwise.report.pictures.verdict import flatness_panel
from leastwise.report.summary import Listing
from leastwise.report.verdict_list import shared_notes
from leastwise.report.verdict_text import short_place, verdict_summary, verdict_table
from leastwise.units import format_cost
from leastwise.wording import format_number, format_size, listed, plural

MOST_NAMED = 3
_MEASURED = "How it was measured"


def verdict_page(verdict: Verdict, picture: Picture) -> Page:
    """Return the report of one verdict."""
    summary = verdict_summary(verdict)
    facts = [(k, raised(text)) for k, text in summary.tables[0].rows]
    return Page(
        _answer(verdict),
        [picture.subtitle, verdict.remedy],
        picture.panels,
        [
            Listing("The verdict", facts, header=False),
            *_steepest(verdict),
            *(
                [
                    Listing(
                        "The input that the search found",
                        [("make(n)", verdict.recipe)],
                        header=False,
                    )
                ]
                if verdict.recipe
                else []
            ),
            _measured(verdict),
        ],
        [note for note in verdict.notes if note != verdict.remedy],
        list(_method([verdict.measurements])),
        method_title=_MEASURED,
    )


def joint_page(verdict: JointVerdict, picture: Picture) -> Page:
    """Return the report of a verdict on several sizes."""
    summary = joint_summary(verdict)
    return Page(
        raised(summary.title),
        [picture.subtitle],
        picture.panels,
        [table._replace(rows=_raised_cells(table.rows)) for table in summary.tables],
        summary.notes,
        list(_method(verdict.measurements.sweeps[:1]))[:2],
        method_title=_MEASURED,
    )


def series_page(every: Sequence[Verdict | Unjudged], picture: Picture) -> Page:
    """Return the report of several series."""
    verdicts = [one for one in every if isinstance(one, Verdict)]
    unjudged = [one for one in every if isinstance(one, Unjudged)]
    reasons = [f"{one.name} was not judged. {one.reason}" for one in unjudged]
    flatness = [flatness_panel(verdict, titled=True) for verdict in verdicts]
    return Page(
        _answers(every),
        [picture.subtitle],
        [*picture.panels, *(flatness if len(verdicts) <= 5 else [])],
        [Listing("The verdicts", _raised_cells(verdict_table(every).rows))],
        reasons + shared_notes([(one.name, one.notes) for one in every]),
        list(_method(one.measurements for one in every)),
        method_title=_MEASURED,
    )


def comparison_page(comparison: Comparison, picture: Picture) -> Page:
    """Return the report of an old run against a new one."""
    runs = [run for change in comparison.series for run in (change.old, change.new)]
    summary = comparison_summary(comparison)
    worse = [change.name for change in comparison.series if change.status == "worse"]
    return Page(
        summary.title,
        [
            f"Worse: {listed(worse)}." if any(worse) else "",
            *summary.about,
            picture.subtitle,
        ],
        picture.panels,
        [table._replace(rows=_raised_cells(table.rows)) for table in summary.tables],
        summary.notes,
        list(_method(run.measurements for run in runs if run)),
        method_title=_MEASURED,
    )


def _raised_cells(rows: Sequence[Sequence[str]]) -> list[list[str]]:
    return [[name, *map(raised, cells)] for name, *cells in rows]


def _answer(verdict: Verdict) -> str:
    cost = cost_name(verdict.measurements)
    subject = f"the {cost}"
    # A series from a table is named by its column, which may be just "time (s)".
    if verdict.name and _without_unit(verdict.name) != _without_unit(cost):
        subject += f" of {shortened(verdict.name, 80)}"
    if not verdict.conclusive:
        shares = (
            f"O({k}) ({int(100 * verdict.belief[k])}%)" for k in verdict.candidates
        )
        classes = raised(listed(shares, "or"))
        return f"The data cannot tell how {subject} grows: it may be {classes}."
    grows = "does not grow: it is" if verdict.best == "1" else "grows as"
    return f"T{subject[1:]} {grows} {raised(f'O({verdict.best})')}."


def _without_unit(name: str) -> str:
    return name.partition(" (")[0].lower()


def _answers(every: Sequence[Verdict | Unjudged]) -> str:
    """Name each series with its class if they are few, else count them by class."""
    classes = [
        raised(f"O({one.best})")
        if isinstance(one, Verdict) and one.conclusive
        else "undecided"
        for one in every
    ]
    if len(every) <= MOST_NAMED and all(one.name for one in every):
        names = (shortened(one.name, 50) for one in every)
        parts = [f"{n} is {found}" for n, found in zip(names, classes, strict=True)]
        return f"{listed(parts)}."
    counts = Counter(classes).most_common()
    parts = [f"{n} {plural(n, 'is', 'are')} {found}" for found, n in counts]
    return f"Of {len(every)} series, {listed(parts)}."


def _steepest(verdict: Verdict) -> list[Listing]:
    rows = [
        [short_place(one), raised(f"O({one.growth})"), f"{one.share:.0%}"]
        for one in verdict.lines
    ]
    header = ["line", "growth", "share of the traced time"]
    return [Listing("The steepest lines", [header, *rows])] if rows else []


def _measured(verdict: Verdict) -> Listing:
    record = verdict.measurements
    rows = [["n", "repeats", "least", "median", "most", "fitted"]]
    for size, values in zip(record.sizes, record.values, strict=True):
        if known := [value for value in values if value == value]:
            figures = min(known), median(known), max(known), verdict.predict(size)
            costs = (format_cost(figure, record.unit) for figure in figures)
            rows.append([format_size(size), f"{len(known):,}", *costs])
    return Listing("Measurements", rows)


def _method(series: Iterable[Measurements]) -> Iterator[str]:
    yield from dict.fromkeys(line for one in series for line in _origin(one))
    yield (
        "Noise only adds to a cost, so each size is judged by one of its lowest "
        f"repeats. A class is named when it holds {CONCLUSIVE:.0%} of the belief."
    )


def _origin(record: Measurements) -> Iterator[str]:
    method = record.method
    if not method.tool:
        yield "The costs were supplied, with no record of how they were measured."
    else:
        setting = ", ".join(filter(None, [record.interpreter, record.machine]))
        what = method.y or record.metric
        where = f" on {setting}" if setting else ""
        yield f"The {what} was measured by {method.tool}{where}."
    if method.input:
        yield f"The input of {record.name or 'the code'} was made by: {method.input}."
    if method.interleaved:
        where = "a process of its own" if method.isolated else "the same process"
        yield (
            f"The sizes took turns, round after round, in {where}. Building an input "
            "was never counted."
        )
    if seconds := method.seconds:
        name = f" {record.name}" if record.name else ""
        seed = "" if method.seed is None else f", with seed {method.seed}"
        yield f"Measuring{name} took {format_number(seconds)} s{seed}."
