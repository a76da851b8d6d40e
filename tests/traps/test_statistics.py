import re

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf
from scipy.stats import norm

import leastwise as lw
from tests.traps.making import comments

AUTOCORRELATION = re.compile(r"auto-?correlat|serial(ly)?[ -]correlat", re.IGNORECASE)


def assert_same_overall_test(fit, expected):
    assert fit.r_squared == pytest.approx(expected.rsquared, rel=1e-6)
    assert fit.f_statistic == pytest.approx(expected.fvalue, rel=1e-6)
    assert fit.f_p_value == pytest.approx(expected.f_pvalue, rel=1e-5)


def drifting_noise(count, memory, seed):
    """Noise in which each value keeps this share of the one before."""
    values = np.random.default_rng(seed).normal(size=count)
    for i in range(1, count):
        values[i] += memory * values[i - 1]
    return values


def test_levels_make_an_intercept_beside_unix_seconds():
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"c": list("abc") * 30, "y": 100 + rng.normal(size=90)})
    table["t"] = 1.7e9 + rng.uniform(0, 86400, 90)
    expected = smf.ols("y ~ C(c) + I(t - 1.7e9)", table).fit()
    assert_same_overall_test(lw.fit(table, "y ~ 0 + C(c) + t"), expected)


def test_levels_make_an_intercept_beside_a_cubic():
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"c": list("abc") * 30, "y": 100 + rng.normal(size=90)})
    table["x"] = rng.normal(size=90)
    terms = "C(c) + x + I(x**2) + I(x**3)"
    expected = smf.ols(f"y ~ {terms}", table).fit()
    assert_same_overall_test(lw.fit(table, f"y ~ 0 + {terms}"), expected)


def test_any_constant_column_makes_an_intercept():
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"k": 0.637, "x": rng.normal(size=3000)})
    table["y"], table["w"] = 50 + rng.normal(size=3000), rng.uniform(0.5, 2, 3000)
    expected = smf.wls("y ~ x", table, weights=table.w).fit()
    assert_same_overall_test(lw.fit(table, "y ~ 0 + k + x", weights="w"), expected)


def test_terms_that_are_only_nearly_constant_make_no_intercept():
    rng = np.random.default_rng(1)
    x, y = 1e4 + rng.normal(size=30), 50 + rng.normal(size=30)
    same_span = np.column_stack([x, x * (x - 1e4)])
    expected = sm.OLS(y, same_span, hasconst=False).fit()
    fit = lw.fit({"x": x, "y": y}, "y ~ 0 + x + I(x^2)")
    assert_same_overall_test(fit, expected)


def test_weighted_prediction_interval_covers_and_asks_for_the_weight():
    """A calibration with 4% noise at every standard, weighted by 1/x²."""
    rng = np.random.default_rng(0)
    x = np.repeat([1.0, 2, 5, 10, 50, 100, 500, 1000], 3)
    new = np.array([1.0, 50, 1000])
    reading = norm(0.05 * new, 0.04 * 0.05 * new)
    covered = []
    for _ in range(40):
        fit = lw.fit(x, 0.05 * x * rng.normal(1, 0.04, 24), weights=x**-2)
        low, high = fit.predict_interval(new, weights=new**-2)
        covered.append(reading.cdf(high) - reading.cdf(low))
    assert np.mean(covered, axis=0) == pytest.approx(0.95, abs=0.04)
    with pytest.raises(lw.LeastwiseError, match="its own weight"):
        fit.predict_interval(new)


def test_sigma_is_carried_through_a_squared_left_side():
    length, sigma = np.linspace(0.2, 1.2, 11), np.full(11, 0.01)
    period = np.random.default_rng(0).normal(np.sqrt(4.03 * length), sigma)
    table = {"length": length, "period": period}
    stderr = np.sum((length / (2 * period * sigma)) ** 2) ** -0.5
    fit = lw.fit(table, "period^2 = m*length", sigma=sigma)
    assert fit.stderr["m"] == pytest.approx(stderr, rel=0.03)


def test_autocorrelated_residuals_are_named():
    x = np.arange(600.0)
    fit = lw.fit(x, 0.05 * x + drifting_noise(600, 0.8, seed=0))
    assert AUTOCORRELATION.search(comments(fit)), comments(fit)


def test_still_finds_no_autocorrelation_in_independent_noise():
    x = np.arange(600.0)
    fit = lw.fit(x, 0.05 * x + drifting_noise(600, 0, seed=0))
    assert not AUTOCORRELATION.search(comments(fit))


def test_interaction_with_empty_cells_is_fitted_or_gives_a_usable_remedy():
    """statsmodels#1792. No formula can remove one cell of an interaction."""
    rng = np.random.default_rng(0)
    month, rain = rng.integers(1, 13, 730), rng.gamma(1, 2, 730)
    holiday = ((rng.random(730) < 0.15) & np.isin(month, [1, 4, 5, 10, 12])) * 1
    sold = 500 + 5 * month + 60 * holiday - 4 * rain + rng.normal(0, 40, 730)
    cell = 2 * month + holiday
    terms = np.column_stack([rain, *(cell == c for c in np.unique(cell))])
    table = {"sold": sold, "month": month, "holiday": holiday, "rain": rain}
    fit = lw.fit(table, "sold ~ C(month)*C(holiday) + rain")
    assert fit.params["rain"] == pytest.approx(np.linalg.lstsq(terms, sold)[0][0])
    assert fit.dof == 712


@pytest.mark.parametrize("lags", [None, 0, 7])
def test_sandwich_errors_and_their_f_are_those_of_statsmodels(lags):
    rng = np.random.default_rng(4)
    x = rng.normal(size=(200, 2)).cumsum(axis=0)
    y = x @ [0.1, 0] + np.convolve(rng.normal(size=204), np.ones(5), "valid")
    fit = lw.fit(x, y)
    options = {"maxlags": 4 if lags is None else lags, "use_correction": True}
    for ours, kind, kwds in [(fit.hac(lags), "HAC", options), (fit.hc3(), "HC3", None)]:
        peer = sm.OLS(y, sm.add_constant(x)).fit("qr", kind, kwds, use_t=True)
        assert list(ours.stderr.values()) == pytest.approx(peer.bse)
        assert list(ours.p_values.values()) == pytest.approx(peer.pvalues)
        assert ours.f_statistic == pytest.approx(peer.fvalue)


def test_prediction_outside_the_data_is_marked(recwarn):
    fit = lw.fit([1, 2, 3, 4], [2, 3, 5, 6])
    fit.predict([1, 2.5, 4])
    assert not recwarn
    with pytest.warns(lw.LeastwiseWarning, match="outside the data.*x from 1 to 4"):
        fit.predict(4.5)


def test_sigma_of_a_new_row_is_carried_through_a_logarithm():
    x = np.arange(1.0, 9)
    y = np.exp(0.5 * x + 0.01 * (-1) ** x)
    fit = lw.fit(x, y, "log(y) = k*x + c", sigma=0.02 * y)
    plain = lw.fit(x, np.log(y), sigma=np.full(8, 0.02))
    assert list(fit.stderr.values()) == pytest.approx(list(plain.stderr.values()))
    interval = fit.predict_interval(3, sigma=0.02 * np.exp(fit.predict(3)))
    assert interval == pytest.approx(plain.predict_interval(3, sigma=0.02))


def test_empty_cell_is_not_predicted_and_the_others_are_their_means():
    table = {"a": list("ppppqq"), "b": list("uuvvuu"), "y": [1, 3, 5, 7, 10, 12]}
    fit = lw.fit(table, "y ~ a * b")
    assert fit.predict(table) == pytest.approx([2, 2, 6, 6, 11, 11])
    with pytest.raises(lw.LeastwiseError, match="no row with these levels of a and b"):
        fit.predict({"a": "q", "b": "v"})
