"""Curves with corners, against a bounded fit by SciPy in every gap between rows."""

from itertools import pairwise

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import least_squares

import leastwise as lw
from leastwise.fitting.groups.outcomes import Outcomes
from leastwise.fitting.nonlinear import attempts
from tests.fitting.groups.alone import assert_each_row_is_the_fit_alone

#: Each equation as a curve whose first argument k places its corner, and the rest.
CURVES = {
    "a + b*max(x - k, 0)": (lambda x, k, a, b: a + b * np.maximum(x - k, 0), [1, 1]),
    "a*exp(-abs(x - k)/s)": (lambda x, k, a, s: a * np.exp(-abs(x - k) / s), [5, 2]),
    "min(a + b*x, c)": (lambda x, k, a, b: a + b * np.minimum(x, k), [1, 1]),
    "a*min(x/k, 1)": (lambda x, k, a: a * np.minimum(x / k, 1), [5]),
    "abs(a*x + b) + c": (lambda x, k, a, c: a * abs(x - k) + c, [1, 1]),
    "max(a*exp(-r*x), c)": (
        lambda x, k, a, r: a * np.exp(-r * np.minimum(x, k)),
        [9, 0.25],
    ),
    "min(a + b*x, c + d*x)": (
        lambda x, k, a, b, d: a + b * x + d * np.maximum(x - k, 0),
        [1, 1, -1.5],
    ),
}
X = np.linspace(0.5, 10, 20).repeat(2)


def lowest_in_any_gap(curve, rest, y):
    def within(low, high):
        free = np.full(len(rest), np.inf)
        ends = [low, *-free], [high, *free]
        start = [(low + high) / 2, *rest]
        return least_squares(lambda p: curve(X, *p) - y, start, bounds=ends, ftol=1e-13)

    return min(2 * within(*gap).cost for gap in pairwise(X[8:-8:2])) / len(X)


@pytest.mark.parametrize("equation", CURVES)
def test_both_routes_reach_the_lowest_valley(equation, monkeypatch):
    (curve, rest), rng = CURVES[equation], np.random.default_rng(0)
    responses = rng.normal(curve(X, 5, *rest), 0.3, (6, len(X)))
    quick = [lw.fit(X, y, f"y = {equation}") for y in responses]
    monkeypatch.setattr(attempts, "fit_directly", lambda *_: None)
    for y, fit in zip(responses, quick, strict=True):
        whole = lw.fit(X, y, f"y = {equation}")
        assert fit.mse == pytest.approx(lowest_in_any_gap(curve, rest, y), rel=1e-7)
        assert fit.params == pytest.approx(whole.params, rel=1e-7)
        assert fit.stderr == pytest.approx(whole.stderr, rel=1e-7)


@pytest.mark.parametrize("rows", [41, 6001])
@pytest.mark.parametrize("equation", ["c + b*min(x - k, 0)", "min(a + b*x, c)"])
def test_a_corner_can_lie_right_on_a_row(equation, rows):
    x = np.linspace(0, 10, rows)
    # Only the row at the corner is off the curve, and outside it.
    y = np.minimum(2 * x, 10) + (x == 5)
    fit = lw.fit(x, y, f"y = {equation}")
    b, c = np.polyfit(np.minimum(x - 5, 0), y, 1)
    expected = {"a": c - 5 * b, "b": b, "c": c, "k": 5}
    assert fit.params == pytest.approx({n: expected[n] for n in fit.params}, rel=1e-8)
    assert np.isfinite([*fit.stderr.values()]).all()


@pytest.mark.parametrize("sign", [1, -1])
def test_the_side_written_first_is_the_left_one(sign):
    noise = np.random.default_rng(0).normal(0, 0.01, len(X))
    y = sign * np.minimum(9 + 2 * X, 24 - X) + noise
    fit = lw.fit(X, y, f"y = {'min' if sign > 0 else 'max'}(a + b*x, c + d*x)")
    assert [*fit.params.values()] == pytest.approx(sign * np.r_[9, 2, 24, -1], 0.01)


@pytest.mark.usefixtures("each_engine")
@pytest.mark.parametrize(
    "equation",
    [*CURVES, "a + b*(x > k)", "a + b*max(x - k, 0) + c*max(x - j, 0)"],
)
def test_groups_in_step_get_what_each_gets_alone(equation, monkeypatch):
    rng, g = np.random.default_rng(0), np.arange(30).repeat(len(X))
    x, k = np.tile(X, 30), rng.uniform(4, 6, 30)[g]
    if equation in CURVES:
        y = CURVES[equation][0](x, k, *CURVES[equation][1])
    else:
        y = 3.0 * (x > k) if ">" in equation else 2 * np.clip(x, k - 2, k + 2)
    table = pd.DataFrame({"g": g, "x": x, "y": rng.normal(y, 0.2)})
    table = table.sample(frac=0.95, random_state=0)
    alone, record = [], Outcomes.record
    monkeypatch.setattr(Outcomes, "record", lambda *a: alone.append(a) or record(*a))
    found = lw.fit(table, f"y = {equation}", by="g")
    assert len(alone) < 8
    assert_each_row_is_the_fit_alone(found, table, f"y = {equation}", rel=1e-6)
