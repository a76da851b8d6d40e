"""What a ranking of models says."""

from collections.abc import Iterator

from leastwise.fitting.selection import ORDERS, Selection
from leastwise.inference.notes import notes_on_problem
from leastwise.inference.result import record_of
from leastwise.report.fit_labels import fitted_equation
from leastwise.report.summary import Listing, Summary
from leastwise.wording import counted, listed, resolved

#: A rival with this share of the best model's weight is still in the running.
CLOSE = 1 / 3


def selection_summary(selection: Selection) -> Summary:
    """Gather the choice, the ranking and what was left out."""
    lowest, ranking = selection.candidates[0].bic, []
    rows = [["model", "parameters", "BIC", "ΔBIC", "weight", "R²"]]
    for name, fit, bic, weight, exact in selection.candidates:
        share = "exact" if exact else resolved(fit.r_squared, 1 - fit.r_squared, 4)
        figures = f"{bic:.1f}", f"{bic - lowest:.1f}", f"{weight:.1%}", share
        rows.append([name, str(len(fit.params)), *figures])
        ranking.append(
            {
                "name": name,
                "model": fit.model.text,
                "bic": bic,
                "weight": weight,
                "params": dict(fit.params),
                "r_squared": fit.r_squared,
            }
        )
    values = {
        "best_name": selection.best_name,
        "best": selection.best.to_dict(),
        "candidates": ranking,
        "skipped": dict(selection.skipped),
    }
    about, notes = [fitted_equation(selection.best, 5)], list(_notes(selection))
    return Summary(
        selection_headline(selection),
        about,
        [Listing("The ranking", rows)],
        notes,
        values,
    )


def selection_headline(selection: Selection) -> str:
    """Say in one sentence which model won, and how clearly."""
    best, *others = selection.candidates
    start = f"The best model by BIC is {best.name}"
    if best.exact:
        return f"{start}, the simplest that fits exactly."
    close = [other.name for other in others if other.weight >= CLOSE * best.weight]
    rivals = f"; {listed(close[:3], 'or')} is nearly as likely" if close else ""
    return f"{start}, with {best.weight:.0%} of the weight{rivals}."


def _notes(selection: Selection) -> Iterator[str]:
    best = selection.best
    yield from (remark.text for remark in best.remarks)
    if selection.best_name == ORDERS[-1] and not selection.candidates[0].exact:
        yield "The highest usual order won, so the true shape may be another."
    if best.n_dropped:
        yield f"{counted(best.n_dropped, 'row')} dropped for missing values."
    by_reason: dict[str, list[str]] = {}
    for name, reason in selection.skipped.items():
        by_reason.setdefault(reason, []).append(name)
    yield from (
        f"Left out {listed(names, '')}: {why}" for why, names in by_reason.items()
    )
    yield from notes_on_problem(record_of(best).problem)
