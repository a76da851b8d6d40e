"""The record of where a table comes from and how its rows are laid out."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from leastwise.tables.cells.numbers import Cell
from leastwise.tables.files.raw_rows import Row

#: Stands for columns set apart by tabs or several spaces, whose cells may hold one.
GAPS = "  "


@dataclass(frozen=True)
class Origin:
    """Where rows come from, in the words that messages use."""

    file: str
    row_word: str = "line"
    separator: str | None = None
    #: The position of a row's first cell; a sheet's table may start further right.
    first_column: int = 1

    @property
    def is_spaced(self) -> bool:
        """Whether white space separates cells, so that an empty one leaves no trace."""
        return self.separator in (" ", GAPS)

    def at(self, line: int) -> str:
        return f"{self.row_word} {line} of {self.file}"


@dataclass
class Layout:
    """What the top of a table says about all of its rows."""

    origin: Origin
    width: int
    #: The place in a row of each column, by name.
    places: dict[str, int]
    header: Row | None = None
    title: str = ""
    units: dict[str, str] = field(default_factory=dict)
    #: The name given to an unnamed column that only counts the rows.
    index: str | None = None
    #: Whether rows begin with a label, which may itself begin with `#`.
    is_labelled: bool = False
    #: The places of the first few columns of words, where a total would be labelled.
    label_places: tuple[int, ...] = ()
    #: The places of the columns that hold numbers or dates.
    value_places: frozenset[int] = frozenset()
    notes: list[str] = field(default_factory=list)

    def note(self, text: str) -> None:
        if text not in self.notes:
            self.notes.append(text)


def shorten(text: Cell) -> str:
    """Quote a user's text in a message, on one short line."""
    text = str(text)
    return repr(text if len(text) <= 60 else text[:57] + "...")


def note_skipped(layout: Layout, rows: Sequence[Row], where: str) -> None:
    """Say that these rows are no part of the table."""
    if rows:
        first, last = rows[0], rows[-1]
        span = f" {first.line}" if first is last else f"s {first.line} to {last.line}"
        layout.note(
            f"Skipped {layout.origin.row_word}{span}, {where} the table: "
            f"{shorten(first.text)}."
        )
