"""The options with which `fit`, `select` and `descend` choose their data."""

import re
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property, wraps
from typing import Any

import click

from leastwise.cli.output import note
from leastwise.cli.reading import reading_options
from leastwise.errors import LeastwiseError
lazy from leastwise.models.equation import check_products, parse_equation
lazy from leastwise.models.model import Model
lazy from leastwise.models.named import equation_of, is_formula, is_name, named_model
lazy from leastwise.models.parse import TOKEN, check_length
lazy from leastwise.models.spelling import backticked
lazy from leastwise.tables.columns import choose_pair, find_column
lazy from leastwise.tables.files import read_table
lazy from leastwise.tables.table import Table
lazy from leastwise.tables.view import Stacked, unused_name, without
lazy from leastwise.units import without_unit

_COLUMNS = {
    "x": "The column to predict from, by name or position.",
    "y": "The column to predict, by name or position; or replicates, as a,b,c.",
    "weights": "Relative weights of the squared residuals: a column, or such as 1/x^2.",
    "sigma": "Known standard deviations of y: a column, a number, an expression, or ±.",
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
    sigma_x: str | None = None
    #: The columns that x and y have been found to stand for.
    _axes: dict[str, str] = field(default_factory=dict)

    def open(
        self, text: str | None, aside: tuple[str, ...] = ()
    ) -> tuple[Table, str | Model, dict[str, Any]]:
        """Return the arguments of `fit(table, model, **keywords)`.

        Columns set `aside` are not taken as x or y.
        """
        if text is None or is_name(text):
            equation_of(name := "line" if text is None else text)
            table, x, y, keywords = self.open_pair(aside)
            return table, named_model(name, x, y), keywords
        table, keywords = self.contents
        written = self._on_columns(text, table, (*aside, *keywords.values()))
        return table, written, self._completed(keywords)

    def columns(self, wanted: tuple[str, ...]) -> tuple[str, ...]:
        """Return the names of columns that were given by name or position."""
        return tuple(find_column(self.contents[0], name) for name in wanted)

    def open_pair(
        self, aside: tuple[str, ...] = ()
    ) -> tuple[Table, str, str, dict[str, Any]]:
        """Return the table, the names of x and y, and any `weights` or `sigma`."""
        table, keywords = self.contents
        x, y = self._pair(table, (*aside, *keywords.values()))
        return table, x, y, self._completed(keywords)

    @cached_property
    def contents(self) -> tuple[Table, dict[str, Any]]:
        """The table, and what was chosen as `weights`, `sigma` or `sigma_x`."""
        table: Table = read_table(self.file, **self.reading)
        if self.y and "," in self.y and self.y not in table.names:
            replicates = [find_column(table, n.strip()) for n in self.y.split(",")]
            self._axes["y"] = name = unused_name("y", table.names)
            table = Stacked(table, list(dict.fromkeys(replicates)), name)
        given = {"weights": self.weights, "sigma": self.sigma, "sigma_x": self.sigma_x}
        return table, {
            k: _amounts(table, k, t) for k, t in given.items() if t is not None
        }

    def _given(self, table: Table) -> dict[str, str]:
        named = {axis: name for axis, name in (("x", self.x), ("y", self.y)) if name}
        return {k: self._axes.get(k) or find_column(table, n) for k, n in named.items()}

    def _pair(self, table: Table, aside: tuple[str, ...]) -> tuple[str, str]:
        given = self._given(table)
        shown = without(table, [name for name in aside if name not in given.values()])
        x, y = choose_pair(shown, given.get("x"), given.get("y"))
        if x == y:
            raise LeastwiseError(
                f"{x!r} is both x and y. Choose two different columns."
            )
        if self._axes != {"x": x, "y": y}:
            self._axes.update(x=x, y=y)
            note(f"Taking {x!r} as x and {y!r} as y.")
        return x, y

    def _completed(self, keywords: dict[str, Any]) -> dict[str, Any]:
        """Let expressions name their columns as the model does."""
        table = self.contents[0]
        axes = {k: name for k, name in self._axes.items() if k not in table.names}
        return {
            keyword: text if text in table.names else _spelled_out(text, table, axes)
            for keyword, text in keywords.items()
        }

    def _on_columns(self, text: str, table: Table, aside: tuple[str, ...]) -> str:
        """Let x and y in an equation or formula stand for the chosen columns."""
        check_length(text)
        text = _spelled_out(text, table, {})
        words = {token["name"] or token["quoted"] for token in TOKEN.finditer(text)}
        columns = self._given(table)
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
        self._axes.update(columns)
        return _spelled_out(text, table, columns)


def _amounts(table: Table, keyword: str, text: str) -> str:
    """Return the column that an option names, or else its number or expression."""
    if text.isdecimal() and keyword != "weights" and text not in table.names:
        if int(text) in table.positions:
            raise LeastwiseError(
                f"--{keyword.replace('_', '-')} {text} could be that number, or column "
                f"{text}. Write {text}.0, or {table.positions[int(text)]!r}."
            )
        return text
    try:
        return find_column(table, text)
    except LeastwiseError:
        if re.fullmatch(r"[\w ]+", text) and not re.fullmatch(r"\d+e\d+", text):
            raise
        return text


def _spelled_out(text: str, table: Table, axes: dict[str, str]) -> str:
    """Write out the names that stand for columns: x, y, and any less its unit."""
    bare = Counter(map(without_unit, table.names))
    names = {
        short: name
        for name in table.names
        if bare[short := without_unit(name)] == 1 and name[-1] in ")]"
    } | axes

    def spelt(token: re.Match[str]) -> str:
        name = token["name"] or token["quoted"]
        is_call = text[token.end() :].lstrip().startswith("(")
        return backticked(names[name]) if name in names and not is_call else token[0]

    return TOKEN.sub(spelt, text)


def data_options(command: Callable[..., Any]) -> Callable[..., Any]:
    """Add FILE and the options on its columns; pass them as one argument, `data`."""

    @wraps(command)
    def gathered(*arguments: Any, file: str, reading: Any, **options: Any) -> Any:
        columns = {name: options.pop(name, None) for name in (*_COLUMNS, "sigma_x")}
        data = DataChoice(file, reading=reading, **columns)
        return command(*arguments, data=data, **options)

    # Click lists options from the last added to the first.
    own = vars(gathered).pop("__click_params__", [])
    decorated = reading_options(gathered)
    vars(decorated)["__click_params__"] += own
    for name, text in reversed(_COLUMNS.items()):
        decorated = click.option(f"--{name}", metavar="COLUMN", help=text)(decorated)
    return click.argument("file")(decorated)
