import numpy as np
import pandas as pd
import pytest
from scipy.optimize import curve_fit

import leastwise as lw
from tests import nist

X = np.linspace(0, 10, 50)
NOISE = np.random.default_rng(1).normal(0, 0.01, len(X))
DECAY = "y = a*exp(-k*x) + c"
PEAK = "y = a*exp(-(x - m)^2/(2*s^2))"
LOGISTIC = "y = L/(1 + exp(-k*(x - m)))"


def decay(x, a, k, c):
    return a * np.exp(-k * x) + c


def by_scipy(x, y, **options):
    def slopes(x, a, k, c):
        return np.column_stack([np.exp(-k * x), -a * x * np.exp(-k * x), x * 0 + 1])

    params, covariance = curve_fit(
        decay, x, y, [2, 0.5, 1], jac=slopes, ftol=1e-15, xtol=1e-15, **options
    )
    return params, np.sqrt(covariance.diagonal())


def assert_like(fit, params, errors):
    assert list(fit.params.values()) == pytest.approx(params, rel=1e-7)
    assert list(fit.stderr.values()) == pytest.approx(errors, rel=1e-5)


def many_rows(count):
    random = np.random.default_rng(2)
    x = random.uniform(0, 10, count)
    return x, decay(x, 2, 0.5, 1) + random.normal(0, 0.1, count)


def digits(found, certified):
    return nist.digits([found[name] for name in certified], certified.values())


@pytest.mark.parametrize("name", nist.NONLINEAR)
def test_nist_reaches_eight_digits_from_both_starts(public_data, name):
    problem = nist.nonlinear_problem(public_data, name)
    for start in problem.starts:
        fit = lw.fit(problem.table, problem.equation, start=start)
        assert digits(fit.params, problem.certified) >= 8
        # Lanczos1's residuals are 1e-13, which doubles hold to only 3 digits.
        assert digits(fit.stderr, problem.stderr) >= (2 if name == "Lanczos1" else 7)


@pytest.mark.parametrize("name", [name for name in nist.NONLINEAR if name != "ENSO"])
def test_nist_needs_no_start(public_data, name):
    problem = nist.nonlinear_problem(public_data, name)
    assert (
        digits(lw.fit(problem.table, problem.equation).params, problem.certified) >= 8
    )


@pytest.mark.parametrize("kind", [None, "weights", "sigma"])
def test_agrees_with_curve_fit(kind):
    y, sigma = decay(X, 2, 0.5, 1) + NOISE, np.linspace(0.01, 0.05, len(X))
    ours = {kind: sigma if kind == "sigma" else sigma**-2} if kind else {}
    theirs = {"sigma": sigma, "absolute_sigma": kind == "sigma"} if kind else {}
    assert_like(lw.fit(X, y, DECAY, **ours), *by_scipy(X, y, **theirs))


def test_a_large_fit_is_that_of_all_rows_not_of_a_sample():
    x, y = many_rows(140_000)
    y[::1000] = np.nan
    fit, kept = lw.fit(x, y, DECAY), ~np.isnan(y)
    assert_like(fit, *by_scipy(x[kept], y[kept]))
    assert fit.n_dropped == 140
    residuals = y[kept] - decay(x[kept], *fit.params.values())
    assert fit.r_squared == pytest.approx(1 - np.mean(residuals**2) / y[kept].var())


def test_a_streamed_file_gives_the_answer_in_memory(tmp_path):
    x, y = many_rows(30_000)
    table = pd.DataFrame({"x": x, "y": y, "w": 1 + x})
    table.to_parquet(tmp_path / "decay.parquet", row_group_size=4_000)
    table.to_csv(tmp_path / "decay.csv", index=False)
    expected = lw.fit(table, DECAY, weights="w").params
    for path in tmp_path.iterdir():
        fit = lw.fit(path, DECAY, weights="w")
        assert fit.params == pytest.approx(expected, rel=1e-10)


def test_dates_count_in_days():
    days = pd.date_range("2024-03-01", periods=40)
    fit = lw.fit({"day": days, "y": 5 * 1.1 ** np.arange(40)}, "y = a*r^day")
    assert fit.params == pytest.approx({"a": 5, "r": 1.1})
    assert fit.predict("2024-03-03") == pytest.approx(5 * 1.21)


def test_a_saved_fit_predicts_alike(tmp_path):
    fit = lw.fit(X, 2 * X**1.5 + NOISE, "power")
    fit.save(tmp_path / "fit.json")
    loaded = lw.load(tmp_path / "fit.json")
    assert np.array_equal(loaded.predict_interval(X), fit.predict_interval(X))


def test_a_power_passes_through_zero():
    assert lw.fit(X, 2 * X**0.5, "power").params == pytest.approx({"a": 2, "k": 0.5})


def test_the_tails_of_a_logistic_may_overflow():
    x = np.append(X, [-5_000, 5_000])
    y = 1.5 * (1 + np.tanh(x - 4))
    assert lw.fit(x, y, LOGISTIC).params == pytest.approx({"L": 3, "k": 2, "m": 4})


@pytest.mark.parametrize(
    ("y", "model", "message"),
    [
        (2 * X + NOISE, "y = a*b*x", "cannot tell b apart from a"),
        (np.exp(X / 3) + NOISE, "y = a*exp(k*x + c)", "cannot tell . apart from"),
        (0 * X, "exponential", "do not determine k"),
        (0 * X + 3, DECAY, "do not determine k|cannot tell"),
        (2 * X + 1, DECAY, "cannot tell|did not converge|do not determine"),
        (1.0 * (X > 5), LOGISTIC, "cannot tell|did not converge|do not determine"),
        (1.0 * (X[20] == X), PEAK, "cannot tell|did not converge|do not determine"),
        (NOISE, "y = a*sin(w*x)", "many local minima"),
        (X, "y = log(-a^2 - x)", "not finite in every row"),
        (X, "y = a*(x - 1)^k", r"undefined at row 1, where x - 1 = -1"),
        (X, "y = a*exp(k*log(x - 1))", r"log\(x - 1\) is undefined at row 1"),
    ],
)
def test_no_true_minimum_is_an_error(y, model, message):
    with pytest.raises(lw.LeastwiseError, match=message):
        lw.fit(X, y, model)


@pytest.mark.parametrize("origin", [2_000, 1.7e9])
def test_an_amplitude_beyond_float64_asks_for_an_origin(origin):
    with pytest.raises(lw.LeastwiseError, match="x - its first value"):
        lw.fit(origin + X, np.exp(X / 2) + NOISE, "exponential")


@pytest.mark.parametrize(
    ("start", "message"),
    [
        ({"kk": 1}, "Did you mean 'k'"),
        ({"k": np.nan}, "finite number"),
        ({"k": "fast"}, "finite number"),
        ([1], "one for each of a, k"),
    ],
)
def test_a_bad_start_is_refused(start, message):
    with pytest.raises(lw.LeastwiseError, match=message):
        lw.fit(X, np.exp(X), "exponential", start=start)


def test_too_few_rows_and_too_many_parameters_are_refused():
    with pytest.raises(lw.LeastwiseError, match="1 usable row cannot determine 2"):
        lw.fit([1], [2], "power")
    with pytest.raises(lw.LeastwiseError, match="limits are 60"):
        lw.fit(X, X, "y = " + " + ".join(f"a{i}*exp(k{i}*x)" for i in range(31)))


def test_a_start_in_a_poor_valley_is_overruled_and_the_summary_says_so():
    fit = lw.fit(X, np.sin(3 * X) + NOISE, "y = a*sin(w*x)", start={"w": 1})
    assert fit.params["w"] == pytest.approx(3, abs=0.01)
    assert "poorer fit" in fit.summary()


def test_the_start_chooses_among_equal_minima():
    x = np.arange(30.0)
    fit = lw.fit(x, np.sin(x), "y = a*sin(w*x)", start={"w": 7.3})
    assert fit.params["w"] == pytest.approx(1 + 2 * np.pi)
    y = np.exp(-X) + 2 * np.exp(-X / 5)
    fit = lw.fit(X, y, "y = a*exp(-j*x) + b*exp(-k*x)", start={"j": 30, "k": 20})
    assert fit.params == pytest.approx({"a": 1, "j": 1, "b": 2, "k": 0.2})


@pytest.mark.parametrize("side", [-1, 1])
def test_rival_minima_are_compared_on_all_rows(side):
    x = np.linspace(-1, 1, 20_000)
    y = np.exp(-8 * (1 - side * x)) + 0.999 * np.exp(-8 * (1 + side * x))
    assert np.sign(lw.fit(x, y, "exponential").params["k"]) == side


def test_intervals_cover_the_truth():
    random, hits = np.random.default_rng(3), 0
    for _ in range(200):
        y = decay(X, 2, 0.5, 1) + random.normal(0, 0.1, len(X))
        low, high = lw.fit(X, y, DECAY).conf_int()["k"]
        hits += low < 0.5 < high
    assert 181 <= hits <= 198
