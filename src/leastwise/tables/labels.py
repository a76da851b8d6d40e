"""The order of a column's labels, and labels that may be slips for each other."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np

from leastwise.tables.arrow_text import ArrowLabels
from leastwise.tables.cells.numbers import PLAIN, read_quantity
from leastwise.tables.table import Column, WrittenNumbers
from leastwise.wording import listed, quoted

#: More labels than this are identifiers that a program wrote, and are not compared.
MOST_COMPARED = 2_000


def label_order(labels: Sequence[str]) -> Any:
    """Return the indices that sort labels: as numbers if all are, else as text."""
    if isinstance(labels, ArrowLabels):
        return labels.order()
    if not isinstance(labels, WrittenNumbers):
        return sorted(range(len(labels)), key=labels.__getitem__)
    keys = [(*_rank(label), label) for label in labels]
    return sorted(range(len(labels)), key=keys.__getitem__)


def as_numbers(column: Column) -> Column:
    """Return labels from a file as numbers, if each is just how its number prints."""
    if not isinstance(column.labels, WrittenNumbers):
        return column
    if not all(map(PLAIN.fullmatch, column.labels)):
        return column
    values: list[Any] = [
        int(text) if re.fullmatch(r"-?\d{1,18}", text) else float(text)
        for text in column.labels
    ]
    array = np.array(values or [0])
    is_faithful = list(map(str, values)) == list(column.labels)
    if not is_faithful or len(np.unique(array)) < len(values):
        return column
    return Column(array.take(column.values, mode="clip"), column.missing)


def lookalikes(name: str, labels: Sequence[str]) -> list[str]:
    """Return a note on any labels that differ only in case, a full stop or zeros."""
    if len(labels) > MOST_COMPARED:
        return []
    alike: dict[Any, list[str]] = defaultdict(list)
    for label in labels:
        folded = unicodedata.normalize("NFKC", label).casefold()
        is_number = PLAIN.fullmatch(label) and len(label) < 16
        form = float(label) if is_number else re.sub(r"\.(?!\d)", "", folded)
        alike[form.strip() if isinstance(form, str) else form].append(label)
    sets = [quoted(each, "and", most=4) for each in alike.values() if len(each) > 1]
    if not sets:
        return []
    return [
        f"In {name}, these labels are kept apart, though they differ only in case, a "
        f"full stop or zeros: {listed(sets, '', most=5)}. If they mean the same, write "
        "them alike."
    ]


def _rank(label: str) -> tuple[int, float]:
    quantity = read_quantity(label, any_unit=True)
    if quantity is None:
        return 1, 0
    point, comma, _ = quantity
    return 0, (point if point is not None else comma) or 0
