"""Inference, against statsmodels, exact scaling laws and simulation."""

import math

import numpy as np
import pytest
import statsmodels.api as sm
from numpy.testing import assert_allclose
from scipy import optimize, stats

import leastwise as lw
from leastwise.inference.prediction import band_over
from leastwise.inference.result import record_of
from leastwise.inference.surface import mse_root

RTOL = 1e-9
MODELS = {
    "y = m*x + b": lambda x, z: [x, x**0],
    "y = a*x^2 + b*x + c": lambda x, z: [x**2, x, x**0],
    "y = b + m*x - k*log(z) + 3*j*x*z": lambda x, z: [x**0, x, -np.log(z), 3 * x * z],
    "y = m*x": lambda x, z: [x],
    "y = a*x + b*x^2 + c*z": lambda x, z: [x, x**2, z],
}


def sample(seed=0, n=40):
    rng = np.random.default_rng(seed)
    x, z, w = rng.uniform(1, 9, (3, n))
    return {"x": x, "z": z, "w": w, "y": 2 + x + 0.3 * z + rng.normal(0, 1, n)}


def listed(mapping):
    return list(mapping.values())


@pytest.fixture(params=MODELS)
def equation(request):
    return request.param


@pytest.fixture(params=[None, "w"])
def pair(request, equation):
    data, weights = sample(), request.param
    terms = np.column_stack(MODELS[equation](data["x"], data["z"]))
    peer = sm.WLS(data["y"], terms, weights=data.get(weights, 1.0)).fit()
    return lw.fit(data, equation, weights=weights), peer


def test_parameter_statistics_equal_statsmodels(pair):
    fit, peer = pair
    assert_allclose(listed(fit.stderr), peer.bse, RTOL)
    assert_allclose(listed(fit.t_values), peer.tvalues, RTOL)
    assert_allclose(listed(fit.p_values), peer.pvalues, RTOL)
    assert_allclose(listed(fit.conf_int(0.9)), peer.conf_int(0.1), RTOL)
    assert_allclose(fit.covariance, peer.cov_params(), RTOL)


def test_overall_statistics_equal_statsmodels(pair):
    fit, peer = pair
    names = {
        "r_squared": "rsquared",
        "adjusted_r_squared": "rsquared_adj",
        "f_statistic": "fvalue",
        "f_p_value": "f_pvalue",
        "log_likelihood": "llf",
        "aic": "aic",
        "bic": "bic",
        "dof": "df_resid",
    }
    for ours, theirs in names.items():
        assert_allclose(getattr(fit, ours), getattr(peer, theirs), RTOL, err_msg=ours)
    assert_allclose(fit.residual_sd**2, peer.scale, RTOL)
    assert_allclose(fit.mse, np.average(peer.resid**2, weights=peer.model.weights))


def test_row_statistics_equal_statsmodels(pair):
    fit, peer = pair
    influence = sm.OLS(peer.model.wendog, peer.model.wexog).fit().get_influence()
    assert_allclose(fit.fitted(), peer.fittedvalues, RTOL)
    assert_allclose(fit.residuals(), peer.resid, RTOL)
    assert_allclose(fit.leverage(), influence.hat_matrix_diag, RTOL)
    assert_allclose(fit.cooks_distance(), influence.cooks_distance[0], RTOL)
    robust = peer.get_robustcov_results("HC3")
    assert_allclose(listed(fit.hc3().stderr), robust.bse, RTOL)
    assert_allclose(listed(fit.hc3().p_values), robust.pvalues, RTOL)


def test_intervals_equal_statsmodels(pair, equation):
    fit, peer = pair
    new = sample(1, 5)
    terms = np.column_stack(MODELS[equation](new["x"], new["z"]))
    weights = new["w"] if record_of(fit).problem.rows.weighting else 1.0
    expected = peer.get_prediction(terms, weights=weights)
    narrow, wide = (expected.conf_int(obs, alpha=0.2).T for obs in (False, True))
    assert_allclose(fit.confidence_interval(new, 0.8), narrow, RTOL)
    assert_allclose(fit.predict_interval(new, 0.8), wide, RTOL)
    assert_allclose(band_over(record_of(fit), new, 0.8).confidence, narrow, RTOL)


def test_terms_that_sum_to_a_constant_count_as_an_intercept():
    data = sample()
    data["u"] = (data["z"] > 4).astype(float)
    data["v"] = 1 - data["u"]
    fit = lw.fit(data, "y = a*u + b*v + m*x")
    peer = sm.OLS(data["y"], np.column_stack([data[name] for name in "uvx"])).fit()
    found = fit.r_squared, fit.adjusted_r_squared, fit.f_statistic
    assert_allclose(found, (peer.rsquared, peer.rsquared_adj, peer.fvalue), RTOL)


def test_a_term_far_from_zero_is_no_intercept():
    data = sample()
    data["x"] = data["x"] + 1e9
    assert not lw.fit(data, "y = a*x + b*z").to_dict()["centred"]
    assert lw.fit({**data, "x": np.ones(40)}, "y = a*x + b*z").to_dict()["centred"]


def test_the_scale_of_weights_changes_no_error_or_interval():
    data = sample()
    one, other = (lw.fit(data["x"], data["y"], weights=data["w"] * k) for k in (1, 1e9))
    assert other.stderr == pytest.approx(one.stderr, rel=RTOL)
    assert_allclose(
        other.predict_interval(3.0, weights=2e9),
        one.predict_interval(3.0, weights=2),
        RTOL,
    )
    assert_allclose((other.aic, other.mse), (one.aic, one.mse), RTOL)


def test_sigma_is_absolute():
    data = sample()
    x, y, sigma = data["x"], data["y"], data["w"]
    fit = lw.fit(x, y, sigma=sigma)
    params, covariance = np.polyfit(x, y, 1, w=1 / sigma, cov="unscaled")
    errors, curve = np.sqrt(covariance.diagonal()), np.polyval(params, x)
    assert_allclose(listed(fit.stderr), errors, RTOL)
    assert_allclose(listed(fit.p_values), 2 * stats.norm.sf(abs(params / errors)), RTOL)
    assert_allclose(fit.reduced_chi_square, np.sum(((y - curve) / sigma) ** 2) / 38)
    assert_allclose(fit.log_likelihood, stats.norm.logpdf(y, curve, sigma).sum())
    low, high = fit.predict_interval(0.0, sigma=2.0)
    assert_allclose(high - low, 2 * stats.norm.isf(0.025) * math.hypot(errors[1], 2))
    with pytest.raises(lw.LeastwiseError, match="Pass sigma="):
        fit.predict_interval(0.0, weights=2.0)


@pytest.mark.parametrize(
    ("x_power", "y_power", "weight_power"),
    [(0, 900, 0), (0, -900, 0), (900, 900, 900), (-900, -900, -900), (400, -400, 0)],
)
def test_statistics_scale_exactly_over_the_range_of_float64(
    x_power, y_power, weight_power
):
    data = sample()
    x, y, w = data["x"], data["y"], data["w"]
    usual = lw.fit(x, y, weights=w)
    far = lw.fit(x * 2.0**x_power, y * 2.0**y_power, weights=w * 2.0**weight_power)
    units = [2.0 ** (y_power - x_power), 2.0**y_power]
    for name in ("r_squared", "adjusted_r_squared", "f_statistic", "p_values"):
        assert getattr(far, name) == pytest.approx(
            getattr(usual, name), rel=RTOL, abs=0
        )
    assert_allclose(np.divide(listed(far.stderr), units), listed(usual.stderr))
    assert_allclose(
        np.divide(listed(far.hc3().stderr), units), listed(usual.hc3().stderr)
    )
    assert_allclose(far.bic, usual.bic + 40 * y_power * math.log(4))
    assert_allclose(far.cooks_distance(), usual.cooks_distance())
    assert_allclose(far.residuals() / units[1], usual.residuals())
    interval = far.predict_interval(3 * 2.0**x_power, weights=2.0**weight_power)
    assert_allclose(np.divide(interval, units[1]), usual.predict_interval(3, weights=1))
    assert far.remarks == usual.remarks
    assert "nan" not in far.summary()


def test_a_far_extrapolation_overflows_only_where_its_value_does():
    x, y = [1, 2, 3, 4], [2, 3, 5, 6]
    assert lw.fit(x, y).predict(1e308) == pytest.approx(1.4e308)
    assert lw.fit(x, [0, 3, 5, 6], "quadratic").predict(1e200) == -math.inf


def test_a_far_origin_changes_no_leverage_or_interval():
    rng = np.random.default_rng(3)
    x, y = np.arange(30), rng.normal(size=30)
    near, far = (lw.fit(x + origin, y, "cubic") for origin in (0, 10**15))
    assert_allclose(far.leverage(), near.leverage(), RTOL)
    assert_allclose(far.residuals(), near.residuals(), RTOL)
    assert_allclose(far.predict_interval(10**15 + 40), near.predict_interval(40), RTOL)


def test_mse_at_is_the_error_of_those_parameters(equation):
    data = sample()
    fit = lw.fit(data, equation, weights="w")
    guess = np.linspace(-1, 2, len(fit.params))
    errors = data["y"] - guess @ MODELS[equation](data["x"], data["z"])
    expected = np.average(errors**2, weights=data["w"])
    assert_allclose(fit.mse_at(dict(zip(fit.params, guess, strict=True))), expected)
    assert_allclose(fit.mse_at(guess), expected)
    step = mse_root(record_of(fit)) @ (guess - listed(fit.params))
    assert_allclose(fit.mse + step @ step, expected)


@pytest.mark.parametrize("params", [{"n": 1}, {"m": "steep"}, [1], {"m": math.nan}, 3])
def test_mse_at_refuses_what_are_not_parameters(params):
    with pytest.raises(lw.LeastwiseError):
        lw.fit([1, 2, 3], [1, 3, 2]).mse_at(params)


def test_a_nonlinear_fit_has_the_statistics_of_its_tangent():
    data = sample()
    x, y = data["x"], data["y"]
    fit = lw.fit(x, y, "power")
    (a, k), covariance = optimize.curve_fit(lambda x, a, k: a * x**k, x, y, ftol=1e-14)
    residuals = y - a * x**k
    assert_allclose(fit.covariance, covariance, 1e-5)
    assert_allclose(fit.residuals(), residuals, atol=1e-6)
    assert_allclose(fit.r_squared, 1 - np.mean(residuals**2) / y.var())
    assert_allclose(fit.mse_at({"a": 1, "k": 2}), np.mean((y - x**2) ** 2))
    slopes = np.array([2**k, a * 2**k * math.log(2)])
    margin = stats.t.isf(0.025, 38) * math.sqrt(slopes @ covariance @ slopes)
    expected = a * 2**k - margin, a * 2**k + margin
    assert_allclose(fit.confidence_interval(2), expected, 1e-5)


def test_a_band_is_nan_where_the_model_is_undefined():
    data = sample()
    fit = lw.fit(data["x"], data["y"], "log")
    band = band_over(record_of(fit), {"x": [-1.0, 2.0]})
    assert np.isnan(band.fitted).tolist() == [True, False]
    assert_allclose(np.array(band.prediction)[:, 1], fit.predict_interval(2.0))


@pytest.mark.parametrize("level", [0, 1, 95, math.nan, "high", None])
def test_a_level_must_be_a_share(level):
    fit = lw.fit([1, 2, 3], [1, 3, 2])
    for use in (fit.conf_int, fit.summary, lambda p: fit.predict_interval([], p)):
        with pytest.raises(lw.LeastwiseError, match="between 0 and 1"):
            use(level)


@pytest.mark.parametrize("kind", ["plain", "weights", "sigma", "hc3"])
def test_intervals_cover_their_level(kind):
    trials, rng = 600, np.random.default_rng(5)
    x = np.linspace(1, 10, 40 if kind == "hc3" else 6)
    sd = np.ones_like(x) if kind == "plain" else x
    given = {"weights": {"weights": 7 / sd**2}, "sigma": {"sigma": sd}}.get(kind, {})
    last = {name: values[-1] for name, values in given.items()}
    hits = []
    for _ in range(trials):
        fit = lw.fit(x, 2 * x + 1 + rng.normal(0, sd), **given)
        checks = [((fit.hc3() if kind == "hc3" else fit).conf_int()["m"], 2)]
        if kind != "hc3":
            checks.append((fit.confidence_interval(10), 21))
            checks.append((fit.predict_interval(10, **last), rng.normal(21, sd[-1])))
        hits.append([low <= truth <= high for (low, high), truth in checks])
    assert_allclose(np.mean(hits, axis=0), 0.95, atol=3 * math.sqrt(0.0475 / trials))
