"""Predictions with their intervals, as a table, as CSV and as plain values."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from leastwise.inference.naming import column_name, response_label
from leastwise.inference.prediction import (
    bands,
    extrapolation,
    weight_request,
    weighted_like,
)
from leastwise.inference.result import Fit, record_of
from leastwise.models.expression import Labels
from leastwise.problem.new_rows import new_rows
from leastwise.report.summary import Listing, Summary
from leastwise.tables.labels import as_numbers
from leastwise.tables.table import Column, Table
from leastwise.tables.writing import csv_text
from leastwise.wording import counted, percent, resolved


class Predictions:
    """A fit and the rows to predict; `summary` and `csv` each make a pass."""

    def __init__(
        self, fit: Fit, table: Table, level: float, confidence: bool = False
    ) -> None:
        """With `confidence`, the interval is for the curve, not a new observation."""
        self.record, self.table = record_of(fit), table
        self.level, self.confidence = level, confidence
        self.predictors, self._outside = fit.model.predictors, 0

    @property
    def subject(self) -> str:
        """What the interval is for."""
        return "the true curve" if self.confidence else "one new observation"

    def summary(self) -> Summary:
        """Gather each row's predictors, value and interval."""
        problem, found = self.record.problem, []
        ends = (f"{percent(self.level)} {end}" for end in ("low", "high"))
        rows = [[*self._names(), response_label(problem), *ends, ""]]
        for columns in self._batches():
            for *at, value, low, high, outside in zip(
                *map(cells_of, columns), strict=True
            ):
                where = dict(zip(self.predictors, at, strict=True))
                found.append(
                    {
                        "at": where,
                        "value": value,
                        "low": low,
                        "high": high,
                        "outside": outside,
                    }
                )
                error = 0.0 if None in (low, high) else (high - low) / 4
                figures = zip((value, low, high), (6, 4, 4), strict=True)
                texts = (
                    "-" if v is None else resolved(v, error, n) for v, n in figures
                )
                rows.append([*map(shown, at), *texts, "outside the data" * outside])
        kind = "confidence" if self.confidence else "prediction"
        notes = self.notes()
        values = {"predictions": found, "interval": kind, "level": self.level}
        title = f"Predictions, with the interval for {self.subject}:"
        return Summary(title, (), [Listing(title[:-1], rows, left=0)], notes, values)

    def csv(self) -> Iterator[str]:
        """Yield the header, then the lines of each batch, with every digit."""
        header = csv_text([*self._names(), "predicted", "low", "high"], [])
        for columns in self._batches():
            lines = (
                f"{','.join(row)}\n"
                for row in zip(*map(_fields, columns[:-1]), strict=True)
            )
            yield header + "".join(lines)
            header = ""

    def notes(self) -> list[str]:
        """Say, after a pass, what its numbers lack or cannot show."""
        notes, weighting = [], self.record.problem.rows.weighting
        if self._outside:
            which = (
                "One prediction"
                if self._outside == 1
                else f"Each of {counted(self._outside, 'prediction')}"
            )
            notes.append(
                f"{which} {extrapolation(self.record, list(self.record.ranges))}"
            )
        lacks = (
            weighting
            and not weighted_like(
                self.record, new_rows(self.record.problem, self.table)
            ).weighting
        )
        if (
            weighting
            and lacks
            and not self.confidence
            and (request := weight_request(self.record))
        ):
            text, formula = weighting.amounts
            notes.append(
                f"{request} Give {weighting.keyword if formula else text}=NUMBER, or a "
                "column of that name, to have one."
            )
        return notes

    def _names(self) -> list[str]:
        return [column_name(self.record.problem, name) for name in self.predictors]

    def _batches(self) -> Iterator[list[Column]]:
        self._outside = 0
        for batch, band in bands(self.record, self.table, self.level):
            given = batch.columns
            at = [
                given.get(name) or as_numbers(given[Labels(name)])
                for name in self.predictors
            ]
            ends = band.confidence if self.confidence else band.prediction
            self._outside += int(band.outside.sum())
            yield [*at, *map(Column, (band.fitted, *ends, band.outside))]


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
