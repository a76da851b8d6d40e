"""Predictions with their intervals, as a table, as CSV and as plain values."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from leastwise.inference.predict import bands
from leastwise.report.fit_labels import column_name, response_label
from leastwise.report.fit_text import percent, resolved
from leastwise.report.layout import aligned
from leastwise.solve.jit import Array
from leastwise.tables.table import Column, Table
from leastwise.tables.writing import csv_text
from leastwise.wording import printable

if TYPE_CHECKING:
    from leastwise.inference.result import Fit


class Predictions(NamedTuple):
    """A fit and the rows at which it is wanted; each method makes one pass."""

    fit: "Fit"
    table: Table
    level: float = 0.95
    #: For the curve itself, as against one new observation.
    confidence: bool = False

    def to_dict(self) -> dict[str, Any]:
        """Return each row's predictors, value and interval."""
        found = [
            {
                "at": dict(zip(self.fit.model.predictors, at, strict=True)),
                "value": value,
                "low": low,
                "high": high,
            }
            for *at, value, low, high in self._rows()
        ]
        kind = "confidence" if self.confidence else "prediction"
        return {"predictions": found, "interval": kind, "level": self.level}

    def text(self) -> str:
        """Return a table to read, under a line that says what the interval is."""
        fit, ends = self.fit, (f"{percent(self.level)} {e}" for e in ("low", "high"))
        names = [column_name(fit, name) for name in fit.model.predictors]
        table = [[*names, response_label(fit), *ends]]
        for *at, value, low, high in self._rows():
            error = (high - low) / 4
            table.append(
                [
                    *(printable(shown(cell)) for cell in at),
                    resolved(value, error, 6),
                    *(resolved(end, error, 4) for end in (low, high)),
                ]
            )
        heading = f"Predictions, with the interval for {self.subject()}:"
        return "\n".join([heading, *aligned(table, left=0)])

    def subject(self) -> str:
        """Say what the interval is for."""
        weighting = self.fit.problem.rows.weighting
        if self.confidence:
            return "the true curve"
        if weighting and weighting.name not in self.table.names:
            typical = "sigma" if self.fit.has_sigma else "weight"
            return f"one new observation of typical {typical}"
        return "one new observation"

    def csv(self) -> Iterator[str]:
        """Yield the header, then the lines of each batch, with every digit."""
        names = [column_name(self.fit, name) for name in self.fit.model.predictors]
        header = csv_text([*names, "predicted", "low", "high"], [])
        for columns, outcome in self._batches():
            fields = [*map(_fields, columns), *(_fields(Column(a)) for a in outcome)]
            yield header + "".join(
                f"{','.join(row)}\n" for row in zip(*fields, strict=True)
            )
            header = ""

    def _batches(self) -> Iterator[tuple[list[Column], tuple[Array, Array, Array]]]:
        for batch, band in bands(self.fit, self.table, self.level):
            columns = [batch.columns[name] for name in self.fit.model.predictors]
            ends = band.confidence if self.confidence else band.prediction
            yield columns, (band.fitted, *ends)

    def _rows(self) -> Iterator[tuple[Any, ...]]:
        for columns, outcome in self._batches():
            lists = (array.tolist() for array in outcome)
            yield from zip(*map(cells_of, columns), *lists, strict=True)


def cells_of(column: Column) -> list[Any]:
    """Return numbers, ISO dates or text, with None for what is missing."""
    values, missing, labels = column
    absent = values != values if missing is None else (values != values) | missing
    if labels is not None:
        values = np.array([*labels, None], object).take(values, mode="clip")
    elif values.dtype.kind == "M":
        values = np.datetime_as_string(values, unit="auto")
    cells: list[Any] = values.tolist()
    for row in np.flatnonzero(absent).tolist():
        cells[row] = None
    return cells


def _fields(column: Column) -> list[str]:
    if column.labels is not None:
        safe = [csv_text([label], [])[:-1] for label in column.labels]
        column = column._replace(labels=safe)
    return ["" if cell is None else str(cell) for cell in cells_of(column)]


def shown(cell: Any) -> str:
    """Return one of `cells_of` as text to read."""
    if isinstance(cell, float):
        return f"{cell:.15g}"
    return "missing" if cell is None else str(cell)
