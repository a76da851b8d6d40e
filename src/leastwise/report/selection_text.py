"""A ranking of models in words."""

from leastwise.fitting.selection import ORDERS, Selection
from leastwise.inference.notes import counted
from leastwise.report.fit_labels import fitted_equation
from leastwise.report.fit_text import resolved
from leastwise.report.layout import aligned, wrapped
from leastwise.wording import printable

#: A rival with this share of the best model's weight is still in the running.
CLOSE = 1 / 3


def selection_text(selection: Selection) -> str:
    """Return the choice, the ranking and what was left out."""
    blocks = [
        [wrapped(selection_headline(selection)), fitted_equation(selection.best, 5)],
        aligned(selection_cells(selection)),
        [wrapped(note, "- ", "  ") for note in selection_notes(selection)],
    ]
    return "\n\n".join("\n".join(lines) for lines in blocks if lines)


def selection_cells(selection: Selection) -> list[list[str]]:
    """Return the ranking as a table, the header first."""
    lowest = selection.candidates[0].bic
    table = [["model", "parameters", "BIC", "ΔBIC", "weight", "R²"]]
    table += [
        [
            printable(name),
            str(len(fit.params)),
            f"{bic:.1f}",
            f"{bic - lowest:.1f}",
            f"{weight:.1%}",
            "exact" if exact else resolved(fit.r_squared, 1 - fit.r_squared, 4),
        ]
        for name, fit, bic, weight, exact in selection.candidates
    ]
    return table


def selection_headline(selection: Selection) -> str:
    """Say in one sentence which model won, and how clearly."""
    best, *others = selection.candidates
    start = f"The best model by BIC is {printable(best.name)}"
    if best.exact:
        return f"{start}, the simplest that fits exactly."
    close = [printable(c.name) for c in others if c.weight >= CLOSE * best.weight]
    rivals = f"; {' or '.join(close[:3])} is nearly as likely" if close else ""
    return f"{start}, with {best.weight:.0%} of the weight{rivals}."


def selection_notes(selection: Selection) -> list[str]:
    """Return sentences on the best fit, and on models that were left out."""
    best = selection.best
    notes = [printable(remark.text) for remark in best.remarks]
    if selection.best_name == ORDERS[-1] and not selection.candidates[0].exact:
        notes.append("The highest usual order won, so the true shape may be another.")
    if best.n_dropped:
        notes.append(f"{counted(best.n_dropped, 'row')} dropped for missing values.")
    by_reason: dict[str, list[str]] = {}
    for name, reason in selection.skipped.items():
        by_reason.setdefault(reason.split(". ")[0].rstrip("."), []).append(name)
    notes += [f"Left out {', '.join(n)}: {why}." for why, n in by_reason.items()]
    return [printable(note) for note in (*notes, *best.problem.rows.table.notes)]
