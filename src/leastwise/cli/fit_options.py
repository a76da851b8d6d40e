"""The options with which `fit`, `select` and `descend` choose their data."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property, wraps
from typing import TYPE_CHECKING, Any

import click

from leastwise.cli.output import note
from leastwise.cli.reading import reading_options
from leastwise.errors import LeastwiseError

if TYPE_CHECKING:
    from leastwise.models.model import Model
    from leastwise.tables.table import Table

_COLUMNS = {
    "x": "The column to predict from, by name or position.",
    "y": "The column to predict, by name or position.",
    "weights": "A column of relative weights, which multiply the squared residuals.",
    "sigma": "A column of known standard deviations of y.",
}


@dataclass(frozen=True)
class DataChoice:
    """A file, and what the user said of its columns."""

    file: str
    x: str | None
    y: str | None
    weights: str | None
    sigma: str | None
    reading: dict[str, Any]
    _announced: set[tuple[str, str]] = field(default_factory=set)

    def open(
        self, text: str | None, aside: tuple[str, ...] = ()
    ) -> tuple["Table", "str | Model", dict[str, Any]]:
        """Return the arguments of `fit(table, model, **keywords)`.

        Columns set `aside` are not taken as x or y.
        """
        from leastwise.models.named import equation_of, is_name, named_model

        if text is None or is_name(text):
            equation_of(name := "line" if text is None else text)
            table, x, y, keywords = self.open_pair(aside)
            return table, named_model(name, x, y), keywords
        table, keywords = self.contents
        return (
            table,
            self._on_columns(text, table, (*aside, *keywords.values())),
            keywords,
        )

    def columns(self, wanted: tuple[str, ...]) -> tuple[str, ...]:
        """Return the names of columns that were given by name or position."""
        from leastwise.tables.columns import find_column

        return tuple(find_column(self.contents[0], name) for name in wanted)

    def open_pair(
        self, aside: tuple[str, ...] = ()
    ) -> tuple["Table", str, str, dict[str, Any]]:
        """Return the table, the names of x and y, and any `weights` or `sigma`."""
        table, keywords = self.contents
        return table, *self._pair(table, (*aside, *keywords.values())), keywords

    @cached_property
    def contents(self) -> tuple["Table", dict[str, Any]]:
        """The table, and the columns chosen as `weights` or `sigma`."""
        from leastwise.tables.columns import find_column
        from leastwise.tables.files import read_table

        table = read_table(self.file, **self.reading)
        given = {"weights": self.weights, "sigma": self.sigma}
        return table, {
            keyword: find_column(table, column)
            for keyword, column in given.items()
            if column is not None
        }

    def _pair(self, table: "Table", aside: tuple[str, ...]) -> tuple[str, str]:
        from leastwise.tables.columns import choose_pair, find_column
        from leastwise.tables.view import without

        given = [c if c is None else find_column(table, c) for c in (self.x, self.y)]
        unwanted = [find_column(table, name) for name in aside]
        x, y = choose_pair(
            without(table, [n for n in unwanted if n not in given]), *given
        )
        if x == y:
            raise LeastwiseError(
                f"{x!r} is both x and y. Choose two different columns."
            )
        if (x, y) not in self._announced:
            self._announced.add((x, y))
            note(f"Taking {x!r} as x and {y!r} as y.")
        return x, y

    def _on_columns(self, text: str, table: "Table", aside: tuple[str, ...]) -> str:
        """Let x and y in an equation or formula stand for the chosen columns."""
        from leastwise.models.equation import check_products, parse_equation
        from leastwise.models.named import is_formula
        from leastwise.models.parse import TOKEN, check_length
        from leastwise.models.spelling import backticked
        from leastwise.tables.columns import find_column

        check_length(text)
        words = {token["name"] or token["quoted"] for token in TOKEN.finditer(text)}
        given = {k: v for k, v in (("x", self.x), ("y", self.y)) if v is not None}
        columns = {axis: find_column(table, name) for axis, name in given.items()}
        for axis, column in columns.items():
            if not {axis, column} & words:
                raise LeastwiseError(
                    f"--{axis} chooses {column!r}, but the model uses neither that "
                    f"nor {axis}. Leave --{axis} out, or write {axis} in the model."
                )
        unknown = ({"x", "y"} & words) - set(table.names) - set(columns)
        if unknown and not (words - {"x", "y"}) & set(table.names):
            columns = dict(zip("xy", self._pair(table, aside), strict=True))
        if columns and not is_formula(text):
            # Once x has its column's name, mx no longer looks like a product.
            names = (*table.names, *columns)
            check_products(parse_equation(text, frozenset(names)), names)
        return TOKEN.sub(
            lambda t: backticked(columns[t["name"]]) if t["name"] in columns else t[0],
            text,
        )


def data_options(command: Callable[..., Any]) -> Callable[..., Any]:
    """Add FILE and the options on its columns; pass them as one argument, `data`."""

    @wraps(command)
    def gathered(*arguments: Any, file: str, reading: Any, **options: Any) -> Any:
        columns = {name: options.pop(name) for name in _COLUMNS}
        data = DataChoice(file, reading=reading, **columns)
        return command(*arguments, data=data, **options)

    # Click lists options from the last added to the first.
    own = vars(gathered).pop("__click_params__", [])
    decorated = reading_options(gathered)
    vars(decorated)["__click_params__"] += own
    for name, text in reversed(_COLUMNS.items()):
        decorated = click.option(f"--{name}", metavar="COLUMN", help=text)(decorated)
    return click.argument("file")(decorated)
