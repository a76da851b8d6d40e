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


def test_a_ramp_is_the_same_however_it_is_written():
    x, rng = np.linspace(0, 10, 70), np.random.default_rng(1)
    for y in rng.normal(np.clip(0.8 * x - 1, 1, 5), 0.3, (12, len(x))):
        hinges = lw.fit(x, y, "y = c + b*(max(x - k, 0) - max(x - m, 0))")
        for ramp in ("min(max(a + b*x, c), d)", "a + b*min(max(x, k), m)"):
            assert lw.fit(x, y, f"y = {ramp}").mse == pytest.approx(hinges.mse, 1e-9)


@pytest.mark.parametrize("rows", [41, 6001])
def test_a_corner_on_a_row_may_be_the_only_parameter(rows):
    x = np.arange(rows) * 1.0
    # The next row pulls the corner to its left, and this one to its right.
    y = np.minimum(x, 20) + 5.0 * (x == 20) - (x == 21)
    assert lw.fit(x, y, "y = min(x, k)").params["k"] == pytest.approx(20, rel=1e-9)


def test_a_plateau_is_found_among_timestamps():
    y = np.random.default_rng(0).normal(np.minimum(1 + X, 6), 0.05)
    near, far = (lw.fit(X + t, y, "y = min(a + b*x, c)").params for t in (0, 1.7e9))
    assert (far["b"], far["c"]) == pytest.approx((near["b"], near["c"]), rel=1e-5)


def test_a_jump_does_not_leap_its_bound_to_a_better_place():
    x = np.arange(11.0).repeat(3)
    y = np.random.default_rng(0).normal(2 + 2 * (x > 4.5), 0.05)
    fit = lw.fit(x, y, "y = a*(x < k) + b*(x > k)", bounds={"k": (5, 8)})
    expected = {"a": y[x < 5.5].mean(), "k": 5.5, "b": y[x > 5.5].mean()}
    assert fit.params == pytest.approx(expected)


@pytest.mark.parametrize("seed", range(3))
def test_jumps_among_many_rows_lie_in_the_best_gaps(seed):
    rng = np.random.default_rng(seed)
    x = np.sort(rng.uniform(0, 10, 20_000))
    y = rng.normal(1.0 * (x > 3) - 2.0 * (x > 6), 0.3)
    fit = lw.fit(x, y, "y = a + b*(x > k) + c*(x > m)")
    # A run of rows leaves its squares less its sum squared over its length.
    sums, first, second = np.r_[0, y.cumsum()], *x.searchsorted([3, 6])
    i, j = first + np.arange(-99, 99)[:, None], second + np.arange(-99, 99)
    explained = sums[i] ** 2 / i + (sums[j] - sums[i]) ** 2 / (j - i)
    explained += (sums[-1] - sums[j]) ** 2 / (len(x) - j)
    assert fit.mse == pytest.approx((y @ y - explained.max()) / len(x), rel=1e-9)


@pytest.mark.usefixtures("each_engine")
def test_a_corner_held_on_both_a_bound_and_a_row_has_the_errors_of_its_fit_alone():
    rng, x = np.random.default_rng(0), np.tile(np.arange(0, 10, 0.5), 60)
    y = rng.normal(1 + np.maximum(x - 5, 0), 0.3)
    table = pd.DataFrame({"g": np.arange(60).repeat(20), "x": x, "y": y})
    equation, bounds = "y = a + b*max(x - k, 0)", {"k": (5, None)}
    found = lw.fit(table, equation, by="g", bounds=bounds)
    assert (found.k == 5).sum() > 10
    for group in np.flatnonzero(found.k == 5):
        terms, own = np.c_[np.ones(20), np.maximum(x[:20] - 5, 0)], y[table.g == group]
        variance = np.linalg.lstsq(terms, own)[1][0] / 18
        expected = np.sqrt(variance * np.linalg.inv(terms.T @ terms)[1, 1])
        assert found.b_stderr[group] == pytest.approx(expected)


def test_a_bounded_height_survives_guesses_at_which_its_term_is_huge():
    rng = np.random.default_rng(0)
    x = rng.uniform(0, 10, 15)
    y = rng.normal(2.4 * np.exp(-abs(x - 5) / 1.5), 0.1)
    equation = "y = a*exp(-abs(x - m)/s)"
    fit = lw.fit(x, y, equation, bounds={"a": (2.9, 3.3)})
    assert fit.params == pytest.approx(lw.fit(x, y, equation, fixed={"a": 2.9}).params)
