"""What a report holds, and its HTML."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache
from typing import Any, NamedTuple

from jinja2 import Environment, PackageLoader, StrictUndefined, Template
from markupsafe import Markup

from leastwise import __version__
from leastwise.report.pages.svg import card_figure, svg_element, svg_text
from leastwise.report.pictures.lettering import shortened
from leastwise.report.pictures.picture import Panel
from leastwise.report.summary import Listing, Summary, inert
from leastwise.wording import printable

MOST_BYTES = 990_000
MOST_ROWS, MOST_NOTES = 200, 60


class Sliders(NamedTuple):
    """A drawing whose curve follows the parameters, and the numbers that it needs."""

    svg: str
    names: Sequence[str]
    equation: str
    #: Which rows the error is that of.
    scope: str
    numbers: Mapping[str, Any]


@dataclass(frozen=True)
class Page:
    """The parts of a report, in the order that they are read. All text is plain."""

    answer: str
    lead: Sequence[str]
    panels: Sequence[Panel]
    tables: Sequence[Listing]
    notes: Sequence[str]
    #: How it was measured or fitted.
    method: Sequence[str]
    sliders: Sliders | None = None
    method_title: str = "How it was fitted"


def with_summary(page: Page, summary: Summary) -> Page:
    """Return the page with a summary's tables, in place of any of the same title."""
    tables = {table.title: table for table in (*page.tables, *summary.tables)}
    notes = dict.fromkeys([*page.notes, *summary.notes])
    answer = f"{summary.headline} {page.answer}".strip()
    return replace(page, answer=answer, tables=list(tables.values()), notes=list(notes))


def html_of(page: Page) -> str:
    """Return the page, leaving out any picture that would take it past 1 MB."""
    room = MOST_BYTES - len(_filled(page, []).encode())
    cards = []
    for place, panel in enumerate(page.panels):
        caption = shortened(panel.caption, 400)
        svg = svg_text(svg_element(card_figure(panel), f"p{place}", caption))
        if (size := len(svg.encode()) + 2_500) <= room:
            cards.append((svg, caption))
            room -= size
    return _filled(page, cards)


def _filled(page: Page, cards: Sequence[tuple[str, str]]) -> str:
    return _template().render(
        page=page,
        cards=cards,
        most_rows=MOST_ROWS,
        most_notes=MOST_NOTES,
        version=__version__,
    )


@cache
def _template() -> Template:
    environment = Environment(
        loader=PackageLoader(__package__, "templates"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["plain"] = _plain
    environment.filters["brief"] = lambda *given: Markup(inert(_plain(*given)))
    return environment.get_template("page.html")


def _plain(text: str, most: int = 800) -> str:
    return printable(text if len(text) <= most else f"{text[: most - 1]}…")
