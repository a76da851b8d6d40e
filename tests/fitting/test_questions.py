import lmfit
import numpy as np
import pandas as pd
import polars as pl
import pytest
import statsmodels.formula.api as smf
from numpy.testing import assert_allclose
from scipy import stats
from scipy.optimize import brentq

import leastwise as lw

RNG = np.random.default_rng(3)
S = np.array([0.5, 1, 2, 3, 4, 6, 8, 10])
V = 200 * S / (8 + S) + RNG.normal(0, 8, 8)
FIRMS = pd.DataFrame({"firm": np.repeat(np.arange(30), 8), "x": RNG.normal(size=240)})
FIRMS["kind"] = RNG.choice(["a", "b", "c"], 240)
FIRMS["y"] = FIRMS.x + np.repeat(RNG.normal(size=30), 8) + RNG.normal(size=240)


def rise(x, y, km):
    """The t of km, with vmax solved for exactly."""
    fit, term = lw.fit(x, y, "michaelis-menten"), x / (km + x)
    squares = y @ y - (term @ y) ** 2 / (term @ term)
    return np.sqrt(squares / fit.residual_sd**2 - fit.dof)


def test_profile_intervals_match_lmfit():
    fit = lw.fit(S, V, "michaelis-menten")
    model = lmfit.Model(lambda x, vmax, km: vmax * x / (km + x))
    other = model.fit(V, x=S, vmax=200, km=8).conf_interval(
        sigmas=[0.9], min_rel_change=1e-9
    )
    for name, ends in fit.conf_int(0.9).items():
        assert ends == pytest.approx([other[name][k][1] for k in (0, -1)], rel=2e-3)
    reach = stats.t.ppf(0.975, 6)
    assert [rise(S, V, end) for end in fit.conf_int()["km"]] == pytest.approx(
        [reach] * 2, 1e-5
    )
    low, high = fit.conf_int(method="tangent")["km"]
    assert (high - low) / 2 == pytest.approx(reach * fit.stderr["km"])


def test_an_end_that_the_data_do_not_bound_is_infinite_or_the_bound():
    y = 200 * S / (60 + S) + np.array([1, -1, -1, 1, 1, 1, -1, -0.5]) * 1.5
    assert rise(S, y, 1e9) < stats.t.ppf(0.975, 6)
    ends = lw.fit(S, y, "michaelis-menten").conf_int()
    assert ends["km"][1] == ends["vmax"][1] == np.inf
    assert rise(S, y, ends["km"][0]) == pytest.approx(stats.t.ppf(0.975, 6), rel=1e-5)
    bounded = lw.fit(S, y, "michaelis-menten", bounds={"km": (0, 500)})
    assert bounded.conf_int()["km"] == pytest.approx((ends["km"][0], 500), rel=1e-5)


def test_many_rows_keep_the_bend_of_a_loose_parameter():
    x = np.linspace(0.1, 1, 50_000)
    y = 200 * x / (20 + x) + np.random.default_rng(0).normal(0, 3, len(x))
    ends = lw.fit(x, y, "michaelis-menten").conf_int()["km"]
    assert [rise(x, y, end) for end in ends] == pytest.approx([1.96, 1.96], rel=0.02)


def test_a_saved_fit_keeps_its_intervals_and_says_when_it_has_none(tmp_path):
    fit = lw.fit(S, V, "michaelis-menten")
    fit.save(tmp_path / "fit.json")
    loaded = lw.load(tmp_path / "fit.json")
    assert loaded.conf_int() == fit.conf_int()
    with pytest.warns(lw.LeastwiseWarning, match="tangent"):
        assert loaded.conf_int(0.8) == fit.conf_int(0.8, method="tangent")
    assert "tangent" in loaded.summary(0.8)


def test_a_derived_value_has_the_interval_of_a_model_written_in_it():
    derived = lw.fit(S, V, "michaelis-menten").derive("vmax/km")
    other = lw.fit(S, V, "y = slope*km*x/(km + x)")
    wanted = [other.params["slope"], other.stderr["slope"], *other.conf_int()["slope"]]
    assert [derived.value, derived.stderr, *derived.conf_int()] == pytest.approx(
        wanted, 1e-5
    )


@pytest.mark.parametrize("replicates", [1, 3, None])
def test_the_inverse_of_a_line_has_fiellers_interval(replicates):
    fit, n, spread = lw.fit(S, V), len(S), len(S) * S.var()
    (m, b), s = np.polyfit(S, V, 1), fit.residual_sd

    def error(x):
        return s * np.sqrt(
            1 / (replicates or np.inf) + 1 / n + (x - S.mean()) ** 2 / spread
        )

    def outside(x):
        return abs(m * x + b - 60) - stats.t.ppf(0.975, n - 2) * error(x)

    found, x = fit.inverse(60, replicates), (60 - b) / m
    assert (found.value, found.stderr) == pytest.approx((x, error(x) / m))
    ends = brentq(outside, -99, x), brentq(outside, x, 99)
    assert found.conf_int() == pytest.approx(ends)
    if replicates is None:
        assert fit.derive("(60 - b)/m").conf_int() == pytest.approx(ends, rel=1e-5)


def test_an_inverse_that_is_not_one_number_is_explained():
    peak = lw.fit(S, 30 - (S - 5) ** 2 + np.sin(9 * S) / 99, "quadratic")
    with pytest.raises(lw.LeastwiseError, match=r"several values.*between="):
        peak.inverse(21)
    assert peak.inverse(21, between=(5, 10)).value == pytest.approx(8, abs=0.01)
    with pytest.raises(lw.LeastwiseError, match="has no"):
        lw.fit(S, V, "michaelis-menten").inverse(5_000)
    with pytest.warns(lw.LeastwiseWarning, match="outside the data"):
        lw.fit(S, V).inverse(500)
    assert (
        lw.fit(S, np.sin(9 * S)).inverse(0, between=(-1e3, 1e3)).conf_int()[1] == np.inf
    )
    fit = lw.fit(FIRMS, "y ~ x + kind")
    with pytest.raises(lw.LeastwiseError, match="at="):
        fit.inverse(0)
    x = fit.inverse(0, at={"kind": "b"}).value
    assert fit.predict({"x": x, "kind": "b"}) == pytest.approx(0, abs=1e-12)


def test_an_inverse_uses_the_weight_of_its_reading():
    fit = lw.fit(S, V, weights="1/x^2")
    found = fit.inverse(60)
    assert fit.predict_interval(found.conf_int()[0])[1] == pytest.approx(60)
    with pytest.raises(lw.LeastwiseError, match="weights="):
        lw.fit(S, V, weights=S**-2).inverse(60)


@pytest.mark.parametrize("source", ["frame", "file", "array"])
def test_clustered_errors_and_tests_match_statsmodels(source, tmp_path):
    FIRMS.to_csv(path := tmp_path / "t.csv", index=False)
    fit = lw.fit(path if source == "file" else FIRMS, "y ~ x + C(kind)")
    fit = fit.clustered(FIRMS.firm.to_numpy() if source == "array" else "firm")
    model = smf.ols("y ~ x + C(kind)", FIRMS)
    other = model.fit(cov_type="cluster", cov_kwds={"groups": FIRMS.firm}, use_t=True)
    assert_allclose(list(fit.conf_int().values()), other.conf_int())
    assert_allclose([fit.f_statistic, fit.f_p_value], [other.fvalue, other.f_pvalue])
    claims = "C(kind)[T.b] = C(kind)[T.c]", "2*x = 1.5"
    test, wanted = fit.test(*claims), other.f_test(", ".join(claims))
    assert_allclose([test.f_statistic, test.p_value], [wanted.fvalue, wanted.pvalue])


@pytest.mark.parametrize(
    ("ask", "message"),
    [
        (lambda fit: fit.derive("m/c"), "not a parameter"),
        (lambda fit: fit.derive("log(-m)"), "undefined"),
        (lambda fit: fit.derive("__import__('os')"), "Cannot read"),
        (lambda fit: fit.test("m"), "has one '='"),
        (lambda fit: fit.test("m = 1", "2*m = 2"), "follows from"),
        (lambda fit: fit.inverse([1, 2]), "one finite number"),
        (lambda fit: fit.inverse(60, 0), "replicates"),
        (lambda fit: fit.conf_int(method="wald"), "profile or tangent"),
        (lambda fit: fit.clustered([1] * 8), "one cluster"),
        (lambda fit: fit.clustered([1, 2] * 3 + [None, 1]), "missing at row 7"),
    ],
)
def test_bad_questions_are_refused(ask, message):
    with pytest.raises(lw.LeastwiseError, match=message):
        ask(lw.fit(S, V))


def test_results_go_back_into_the_callers_frame():
    frame = pd.DataFrame(
        {"s": S, "v": np.where(S == 2, np.nan, V)}, index=list("hgfedcba")
    )
    fit, other = lw.fit(frame, "v ~ s"), smf.ols("v ~ s", frame).fit()
    frame["left"] = fit.residuals()
    pd.testing.assert_series_equal(frame.left.dropna(), other.resid, check_names=False)
    assert_allclose(fit.to_frame()[["low", "high"]], other.conf_int())
    polars = lw.fit(pl.from_pandas(frame[["s", "v"]]), "v ~ s")
    assert_allclose(polars.residuals(aligned=True), frame.left)
    assert polars.to_frame()["parameter"].to_list() == ["Intercept", "s"]
    assert isinstance(polars.to_frame(), pl.DataFrame)


def test_a_curved_fit_without_its_likelihood_derives_by_the_tangent():
    derived = lw.fit(S, V, "michaelis-menten").hc3().derive("vmax/km")
    assert derived.conf_int() == derived.conf_int(method="tangent")


def test_an_inverse_along_dates_names_the_date():
    fit = lw.fit(np.datetime64("2020-03-01") + np.arange(8), 2.0 * np.arange(8))
    assert "2020-03-04" in repr(fit.inverse(6, between=("2020-03-02", "2020-03-07")))


def test_residuals_go_back_into_a_frame_whose_labels_repeat():
    frame = pd.DataFrame({"s": S, "v": np.where(S == 2, np.nan, V)}, index=[0, 1] * 4)
    assert list(frame.assign(r=lw.fit(frame).residuals()).r.isna()) == list(S == 2)
