"""New rows as they are typed on a command line: `60`, or `temperature=60 city=Oslo`."""

import os
import re
import shlex
from collections.abc import Sequence
from typing import Any

from leastwise.errors import LeastwiseError, did_you_mean
from leastwise.models.expression import Field, Labels, column_of
from leastwise.problem.arguments import Problem
from leastwise.tables.cells.evidence import Evidence
from leastwise.tables.cells.missing import Missing
from leastwise.tables.cells.numbers import PLAIN
from leastwise.tables.cells.rule import BadCell, Rule, decide
from leastwise.tables.files.options import Reading
from leastwise.tables.memory import MemoryTable
from leastwise.tables.table import Batch, Column
from leastwise.units import without_unit

FILE_NAME = re.compile(r"\.[A-Za-z]{2,8}$")
TRUTHS = {"true": "True", "1": "True", "false": "False", "0": "False"}


def names_a_file(problem: Problem, word: str) -> bool:
    """Whether a word is a path; a value stays one even if a file has its name."""
    name, equals, _ = word.partition("=")
    if word == "-":
        return True
    if any(word in levels.labels for levels in problem.rows.levels.values()):
        return False
    if Evidence([word]).kind == "date" or PLAIN.fullmatch(word):
        return False
    return os.path.exists(word) or (not equals and bool(FILE_NAME.search(name)))


def stand_ins(problem: Problem, names: Sequence[str]) -> dict[str, str]:
    """Find a file's column for each absent predictor: in any case, or its only one."""
    model, found = problem.model, {}
    for name in model.predictors:
        label = problem.labels.get(name, name)
        alike = [n for n in names if n.casefold() == label.casefold()]
        if len(names) == len(model.predictors) == 1 and names[0] not in model.columns:
            alike = list(names)
        if len(alike) == 1 and not {name, label} & set(names):
            found[name] = alike[0]
    return found


def typed_table(problem: Problem, words: Sequence[str], **reading: Any) -> MemoryTable:
    """Return a row for each value of a name; a name given once holds for all rows."""
    chosen = Reading(**reading)
    cells: dict[str, list[str]] = {}
    for word in words:
        name, value = _named(problem, word)
        cells.setdefault(name, []).append(value)
    if absent := [name for name in problem.model.predictors if name not in cells]:
        raise LeastwiseError(f"No value is given for {absent[0]}. {_usage(problem)}")
    length = max(map(len, cells.values()))
    columns: dict[Field, Column] = {}
    for name, values in cells.items():
        if len(values) not in (1, length):
            raise LeastwiseError(
                f"{name} has {len(values)} values, but another name has {length}. "
                "Give each name one value, or one for every row."
            )
        levels = problem.rows.levels.get(name)
        if levels and set(levels.labels) == set(TRUTHS.values()):
            values = [TRUTHS.get(value.lower(), value) for value in values]
        fields = [f for f in problem.model.inputs if column_of(f) == name] or [name]
        for field in fields:
            rule = _rule(problem, field, values, chosen.decimal, chosen.date_order)
            try:
                columns[field] = rule.convert(values * (length // len(values)))
            except BadCell as bad:
                raise LeastwiseError(
                    f"{bad.cell!r:.60}, given for {name}, {bad.fault}. "
                    f"{bad.remedy or _usage(problem)}"
                ) from None
    return MemoryTable.of(Batch(columns, 0, length), lambda row: f"value {row + 1}")


def _named(problem: Problem, word: str) -> tuple[str, str]:
    """Return the model's name for the column that a word is about, and the value."""
    predictors, weighting = problem.model.predictors, problem.rows.weighting
    typed, equals, value = word.partition("=")
    if not equals:
        if len(predictors) > 1:
            raise LeastwiseError(
                f"{word!r:.60} is no file, and names no column. {_usage(problem)}"
            )
        return (*predictors, "x")[0], word
    known = {
        name: name
        for name in (
            *predictors,
            *((*weighting.amounts.columns, weighting.keyword) if weighting else ()),
        )
    }
    known |= {label: name for name, label in problem.labels.items() if name in known}
    for form in (str, str.casefold, lambda name: without_unit(name).casefold()):
        found = {name for label, name in known.items() if form(label) == form(typed)}
        if len(found) == 1:
            return found.pop(), value
    raise LeastwiseError(
        f"The model has no predictor {typed!r:.60}.{did_you_mean(typed, known)} "
        f"{_usage(problem)}"
    )


def _rule(
    problem: Problem,
    name: Field,
    values: list[str],
    decimal: str | None,
    date_order: str | None,
) -> Rule:
    """Read values as the fit's column was read, and in its unit."""
    rows = problem.rows
    if isinstance(name, Labels):
        return Rule("text", missing=Missing(()))
    evidence = Evidence(values, date_order)
    found = decide(evidence, list, decimal=decimal, date_order=date_order)
    if name in rows.origins:
        return Rule("date", orders=found.orders)
    return Rule("number", found.mark, rows.table.units.get(name))


def _usage(problem: Problem) -> str:
    rows, names = problem.rows, problem.model.predictors[:8]

    def example(name: str) -> str:
        if name in rows.levels:
            return "LEVEL"
        return "YYYY-MM-DD" if name in rows.origins else "NUMBER"

    pairs = shlex.join(f"{problem.labels.get(n, n)}={example(n)}" for n in names)
    return f"Give {pairs or 'any number'}."
