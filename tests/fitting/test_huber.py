import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf

import leastwise as lw

X = np.linspace(0, 10, 50)
NOISE = np.random.default_rng(1).normal(0, 0.01, len(X))
TIGHT = {"conv": "coefs", "tol": 1e-13, "maxiter": 300}


def table_of(count):
    random = np.random.default_rng(count)
    x, group = random.uniform(1, 5, count), random.choice(list("abcdef"), count)
    y = 2 * x + (group == "c") + random.standard_t(2, count)
    return pd.DataFrame({"x": x, "g": group, "y": y, "w": random.uniform(1, 9, count)})


def assert_like(fit, peer):
    assert list(fit.params.values()) == pytest.approx(list(peer.params), rel=1e-7)
    assert list(fit.stderr.values()) == pytest.approx(list(peer.bse), rel=1e-6)


@pytest.mark.parametrize("count", [60, 20_001])
@pytest.mark.parametrize("formula", ["y ~ x", "y ~ 0 + x", "y ~ g + x + I(x**2)"])
def test_agrees_with_statsmodels(formula, count):
    table = table_of(count)
    fit = lw.fit(table, formula, loss="huber")
    peer = smf.rlm(formula, table).fit(**TIGHT)
    assert_like(fit, peer)
    assert fit.predict(table) == pytest.approx(peer.fittedvalues.to_numpy())
    assert fit.mse == pytest.approx(np.mean(peer.resid**2))


def test_weights_scale_the_residuals_before_the_loss():
    table = table_of(200)
    root = np.sqrt(table["w"].to_numpy())
    peer = sm.RLM(root * table["y"], np.c_[root * table["x"], root]).fit(**TIGHT)
    assert_like(lw.fit(table, "y = m*x + b", weights="w", loss="huber"), peer)


@pytest.mark.parametrize("count", [80, 20_000])
def test_a_nonlinear_spelling_of_a_line_agrees_with_statsmodels(count):
    table = table_of(count)
    peer = smf.rlm("y ~ x", table).fit(**TIGHT)
    fit = lw.fit(table, "y = b + exp(u)*x", loss="huber")
    slope = np.exp(fit.params["u"])
    assert [fit.params["b"], slope] == pytest.approx(list(peer.params), rel=1e-7)
    errors = [fit.stderr["b"], slope * fit.stderr["u"]]
    assert errors == pytest.approx(list(peer.bse), rel=1e-6)


@pytest.mark.parametrize("wild", [1e2, 1e15, 9.97e36])
def test_the_size_of_an_outlier_does_not_matter(wild):
    def fitted(value):
        y = np.where(X[5] == X, value, 2 * X + 1 + NOISE)
        return lw.fit(X, y, loss="huber").params

    assert fitted(wild) == pytest.approx(fitted(10), rel=1e-8)


@pytest.mark.parametrize(("m", "b"), [(2, 1), (0, 0)])
def test_exact_rows_outvote_an_outlier(m, b):
    fit = lw.fit(X, np.where(X[5] == X, 1e3, m * X + b), loss="huber")
    assert fit.params == pytest.approx({"m": m, "b": b}, abs=1e-11)


def test_a_peak_is_not_fitted_to_a_spike():
    y = np.exp(-((X - 3) ** 2)) + NOISE
    y[[33, 41]] += 50
    fit = lw.fit(X, y, "y = a*exp(-((x - m)/w)^2)", loss="huber")
    assert fit.params == pytest.approx({"a": 1, "m": 3, "w": 1}, abs=0.02)


def test_intervals_cover_the_truth_among_outliers():
    random, hits = np.random.default_rng(4), 0
    for _ in range(200):
        errors = random.normal(size=len(X)) * np.where(
            random.random(len(X)) < 0.1, 30, 1
        )
        low, high = lw.fit(X, 2 * X + errors, loss="huber").conf_int()["m"]
        hits += low < 2 < high
    assert 181 <= hits <= 198


def test_refusals():
    with pytest.raises(lw.LeastwiseError, match="too few to tell outliers"):
        lw.fit([1, 2, 3], [1, 2, 5], loss="huber")
    with pytest.raises(lw.LeastwiseError, match="'l1' is not a loss"):
        lw.fit(X, X, loss="l1")
    with pytest.raises(lw.LeastwiseError, match="Leave out solver="):
        lw.fit(X, X, loss="huber", solver=lw.GradientDescent())


@pytest.mark.parametrize(("seed", "rows"), [(66, 7), (104, 7), (370, 10)])
def test_a_few_rows_converge_past_a_point_that_is_nearly_fixed(seed, rows):
    rng, x = np.random.default_rng(seed), np.linspace(0, 10, rows)
    y = x + 0.5 + rng.normal(0, 0.1, rows)
    y += (rng.random(rows) < 0.06) * rng.normal(0, 3, rows)
    params = lw.fit(x, y, loss="huber").params
    residuals = y - params["m"] * x - params["b"]
    limit = 1.345 * np.median(np.abs(residuals)) / 0.6744897501960817
    pulls = np.clip(residuals, -limit, limit)
    assert [pulls.sum(), pulls @ x] == pytest.approx([0, 0], abs=1e-8)


def test_the_first_row_of_a_steep_decay_is_not_taken_for_a_spike():
    x = np.linspace(0, 10, 15)
    for seed in range(30):
        y = np.random.default_rng(seed).normal(3 * np.exp(-1.3 * x) + 0.5, 0.1)
        fit = lw.fit(x, y, "y = a*exp(-k*x) + b", loss="huber")
        assert fit.params["k"] == pytest.approx(1.3, abs=0.6)
