"""A run of gradient descent in words."""

import math

import numpy as np

from leastwise.fitting.descent import Descent
from leastwise.inference.notes import notes_on_problem
from leastwise.inference.result import record_of
from leastwise.report.summary import Listing, Summary
from leastwise.report.terminal_plot import terminal_plot
from leastwise.wording import counted


def descent_summary(run: Descent) -> Summary:
    """Gather the outcome, the parameters beside the exact ones, and advice."""
    exact = run.exact
    rows = [
        [n, f"{value:.7g}", f"{exact.params[n]:.7g}"] for n, value in run.params.items()
    ]
    rows.append(["mean squared error", f"{run.mse:.7g}", f"{exact.mse:.7g}"])
    names = "status params mse epochs learning_rate largest_stable_rate elongation"
    values = {
        **{name: getattr(run, name) for name in names.split()},
        "exact": {"params": dict(exact.params), "mse": exact.mse},
        "loss": run.loss.tolist(),
        "path": run.path.tolist(),
    }
    table = Listing("Where it ended", [["parameter", "descent", "exact"], *rows])
    notes = [descent_advice(run), *notes_on_problem(record_of(exact).problem)]
    if exact.n_dropped:
        notes.append(f"{counted(exact.n_dropped, 'row')} dropped for missing values.")
    return Summary(descent_headline(run), [exact.model.text], [table], notes, values)


def descent_headline(run: Descent) -> str:
    """Say in one sentence how the run ended."""
    how = "with steps chosen automatically"
    if run.learning_rate is not None:
        how = f"at learning rate {run.learning_rate:g}"
    verb = "was too slow" if run.status == "too slow" else run.status
    return f"Gradient descent {verb}: {counted(run.epochs, 'epoch')} {how}."


def descent_advice(run: Descent) -> str:
    """Name the largest stable rate, and what the run would need to converge."""
    stable, rate = run.largest_stable_rate, run.learning_rate
    limit = f"On the raw data, the largest stable learning rate is {stable:.3g}."
    automatic = "Leave out the learning rate to have the steps chosen."
    if run.status == "converged":
        if run.mse - run.exact.mse <= 1e-3 * run.exact.mse + 1e-12 * run.loss[0]:
            return limit
        return (
            "Each parameter is right to six digits, but the terms cancel so "
            "nearly that the error is still above the least. Centre the data, or use "
            f"fit. {limit}"
        )
    if run.status == "diverged":
        return f"Each step overshoots by more than the last. {limit} {automatic}"
    if rate is None:
        return (
            "Even centred and scaled, the terms nearly follow from each other, so the "
            "error is a long, narrow valley. Allow more epochs, drop a term, or use "
            f"fit, which is exact. {limit}"
        )
    excess = run.mse / run.exact.mse if run.exact.mse else math.inf
    error = f"The error is {excess:,.3g} times the least possible. "
    needed = run.epochs_needed(rate)
    outlook = f"At this rate it needs about {_count(needed)} epochs"
    if rate < 0.4 * stable:
        outlook += f"; at {0.9 * stable:.2g}, {_count(run.epochs_needed(0.9 * stable))}"
    valley = ""
    if run.elongation > 5:
        valley = (
            f" The error is a valley {_count(run.elongation)} times as long as it is "
            "wide: a step small enough for its steep sides barely moves along its "
            "floor. Subtracting each column's mean and dividing by its spread makes it "
            "rounder."
        )
    return (
        f"{error if 1.005 < excess < 1e6 else ''}{outlook}.{valley} {limit} {automatic}"
    )


def _count(epochs: float) -> str:
    return f"{float(f'{epochs:.2g}'):,.0f}" if epochs < 1e9 else f"{epochs:.0e}"


def descent_plot(run: Descent) -> str:
    """Draw the error by epoch for a terminal."""
    count = len(run.loss)
    steps = np.unique(np.geomspace(1, count, 200).round().astype(int))
    labels = {"xlabel": "epoch + 1", "ylabel": "mean squared error"}
    return terminal_plot(steps, run.loss[steps - 1], None, log=True, **labels)
