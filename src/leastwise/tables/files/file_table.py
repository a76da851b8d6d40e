"""What all tables in files share, and choosing one of several."""

from abc import abstractmethod
from collections.abc import Iterator, Sequence

from leastwise.errors import LeastwiseError, did_you_mean
from leastwise.models.expression import Field
from leastwise.tables.cells.missing import CodeWatch, Missing
from leastwise.tables.sampling import Excerpting
from leastwise.tables.table import Batch, Excerpt, Table


class NoRows(LeastwiseError):
    """The refusal of a file that is only a header, as a part of a table may be."""

    @classmethod
    def of(cls, file: str) -> NoRows:
        """Return the refusal of this file."""
        return cls(f"{file} has a header but no rows. Add the data.")


class FileTable(Table):
    """A table that was found in a file."""

    #: The heading, sheet name or title above the table, if it has one.
    title: str = ""
    #: Other words above the table, which may state a unit.
    caption: str = ""
    #: An unnamed column of row numbers: not among `names`, but it can be read.
    index: str | None = None
    has_types = False

    def __init__(self, label: str, missing: Missing) -> None:
        self.label, self.missing = label, missing
        self._excerpts: dict[frozenset[Field], Excerpt | None] = {}

    def __repr__(self) -> str:
        return f"<table in {self.label}: {', '.join(self.names)}>"

    @abstractmethod
    def read(self, fields: Sequence[Field]) -> Iterator[Batch]:
        """Yield the batches as the file has them, with any codes for missing values."""

    def batches(self, fields: Sequence[Field]) -> Iterator[Batch]:
        """The first pass also looks for such codes, and keeps an excerpt."""
        is_first, kept = frozenset(fields) not in self._excerpts, Excerpting()
        watched = fields if is_first and not self.missing.are_none else ()
        watches = {
            name: CodeWatch()
            for name in watched
            if isinstance(name, str) and self.kind(name) == "number"
        }
        for batch in self.read(fields):
            if self.missing.words:
                columns = {f: self.missing.masked(c) for f, c in batch.columns.items()}
                batch = batch._replace(columns=columns)
            for name, watch in watches.items():
                watch.add(batch.columns[name])
            if is_first:
                kept.add(batch)
            yield batch
        for name, watch in watches.items():
            watch.check(name, self.label)
        if is_first:
            self._excerpts[frozenset(fields)] = kept.excerpt()

    def excerpt(self, fields: Sequence[Field]) -> Excerpt | None:
        return self._excerpts.get(frozenset(fields))

    def no_column(self, name: str) -> LeastwiseError:
        """Return the refusal of a name that is not among the columns."""
        hint = did_you_mean(name, self.names) or " Check the name."
        return LeastwiseError(f"{self.label} has no column {name!r}.{hint}")


def place_of(wanted: str | int, titles: Sequence[str]) -> int | None:
    """Find a title in any letter case, or else take `wanted` as a number from 1."""
    folded = [title.casefold() for title in titles]
    if folded.count(str(wanted).casefold()) == 1 and isinstance(wanted, str):
        return folded.index(wanted.casefold())
    numbers = [str(number) for number in range(1, len(titles) + 1)]
    return numbers.index(str(wanted)) if str(wanted) in numbers else None


def chosen(tables: Sequence[FileTable], wanted: str | int | None) -> list[FileTable]:
    """Return the table that is wanted, or all if none is."""
    if wanted is None or not tables:
        return list(tables)
    titles = [table.title for table in tables]
    place = place_of(wanted, titles)
    if place is None:
        raise LeastwiseError(
            f"No one sheet or table is called {wanted!r}."
            f"{did_you_mean(str(wanted), titles)} Choose from {_described(tables)}."
        )
    return [tables[place]]


def only(tables: Sequence[FileTable]) -> FileTable:
    """Return the one table, or ask which."""
    if len(tables) > 1:
        raise LeastwiseError(
            f"The file holds {len(tables)} tables: {_described(tables)}. Choose one "
            "with --sheet (sheet= in Python)."
        )
    return tables[0]


def _described(tables: Sequence[FileTable]) -> str:
    titles = [table.title for table in tables]
    return ", ".join(
        repr(table.title)
        if table.title and titles.count(table.title) == 1
        else f"{number} (with columns {', '.join(table.names[:4])})"
        for number, table in enumerate(tables[:20], start=1)
    )
