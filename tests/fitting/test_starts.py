"""Common shapes need no start, whatever their spelling and scale."""

import numpy as np
import pytest
from scipy.optimize import curve_fit

import leastwise as lw
from tests import nist

U = np.linspace(0, 1, 60)
SHAPES = {
    "power": ((U + 0.02) ** -1.7, ["power", "y = (x/c)^k", "y = exp(a + k*log(x))"]),
    "growth": (np.exp(5 * U), ["exponential", "y = a*2^(x/T)", "y = 10^(a + b*x)"]),
    "decay": (
        np.exp(-6 * U) + 40,
        ["y = a*exp(-k*x) + c", "y = c + (a - c)*exp(-x/tau)", "y = c + a*0.5^(x/h)"],
    ),
    "logistic": (
        1 / (1 + np.exp(-15 * (U - 0.6))),
        [
            "y = L/(1 + exp(-k*(x - m)))",
            "y = L/(1 + exp(a - b*x))",
            "y = K/(1 + (K/N - 1)*exp(-r*x))",
            "y = K*P*exp(r*x)/(K + P*(exp(r*x) - 1))",
            "y = low + (high - low)/(1 + 10^((m - x)*h))",
        ],
    ),
    "peak": (
        np.exp(-((U - 0.3) ** 2) / 0.004),
        [
            "y = a*exp(-(x - m)^2/(2*s^2))",
            "y = a*exp(-(x - m)*(x - m)/(2*s*s)) + c",
            "y = a/sqrt(2*pi*v)*exp(-(x - m)^2/(2*v))",
            "y = exp(c - b*(m - x)^2)",
        ],
    ),
    "dip": (3 - np.exp(-((U - 0.7) ** 2) / 0.01), ["y = c - a*exp(-((x - m)/w)^2)"]),
    "saturation": ((U + 0.02) / (U + 0.2), ["y = V*x/(K + x)"]),
    "wave": (np.sin(40 * U + 1), ["y = a*sin(w*x + p)"]),
}
CASES = [(shape, model) for shape, (_, models) in SHAPES.items() for model in models]


@pytest.mark.parametrize(("shape", "model"), CASES)
def test_a_shape_is_found_at_any_scale(shape, model):
    random, curve = np.random.default_rng(5), SHAPES[shape][0]
    for noise in (0, 0.01, 0.03):
        x = (U + 0.02) * 10 ** random.uniform(-30, 30)
        truth = curve * 10 ** random.uniform(-30, 30)
        y = truth + noise * np.ptp(truth) * random.normal(size=len(x))
        # The true curve is one of those on offer, so the best fits at least as well.
        limit = np.mean((y - truth) ** 2) + 1e-22 * np.mean(y**2)
        assert lw.fit(x, y, model).mse <= limit


def test_a_peak_is_found_among_timestamps():
    x = 1.7e9 + 600 * U
    fit = lw.fit(x, np.exp(-((x - x[20]) ** 2) / 800), "y = a*exp(-(x - m)^2/(2*s^2))")
    assert fit.params == pytest.approx({"a": 1, "m": x[20], "s": 20}, rel=1e-9)


def test_a_peak_narrower_than_the_sample_is_found():
    x = np.linspace(0, 1, 100_000)
    y = np.exp(-(((x - 0.37) / 1e-4) ** 2))
    y += np.random.default_rng(6).normal(0, 0.01, len(x))
    fit = lw.fit(x, y, "y = a*exp(-((x - m)/w)^2)")
    assert fit.params == pytest.approx({"a": 1, "m": 0.37, "w": 1e-4}, rel=0.02)


def test_a_wave_has_a_positive_amplitude_and_a_small_phase():
    fit = lw.fit(U, 2 * np.cos(25 * U - 2.5), "y = a*cos(w*x + p)")
    assert fit.params == pytest.approx({"a": 2, "w": 25, "p": -2.5})


def test_evenly_spaced_rows_give_the_slowest_wave_not_an_alias(public_data):
    problem = nist.nonlinear_problem(public_data, "ENSO")
    found = lw.fit(problem.table, problem.equation).params
    periods = [problem.certified[name] for name in ("b7", "b4")]
    assert [found["b4"], found["b7"]] == pytest.approx(periods, rel=1e-8)


def test_repeated_rows_give_no_alias():
    x = np.repeat(np.arange(20.0), 10)
    assert lw.fit(x, np.sin(x), "y = a*sin(w*x)").params["w"] == pytest.approx(1)


def test_a_wave_of_thousands_of_cycles_is_found():
    x = np.linspace(0, 1, 8000)
    y = np.random.default_rng(0).normal(1.5 * np.sin(14_321 * x + 1), 0.3)
    assert lw.fit(x, y, "y = a*sin(w*x + p)").params["w"] == pytest.approx(14_321, 1e-5)


def peaks(x, *params):
    heights, centres, widths = np.reshape(params, (3, -1, 1))
    return (heights * np.exp(-((x - centres) ** 2) / (2 * widths**2))).sum(axis=0)


def sum_of_peaks(count):
    terms = (f"a{k}*exp(-(x - m{k})^2/(2*s{k}^2))" for k in range(count))
    return "y = " + " + ".join(terms)


@pytest.mark.parametrize("seed", range(4))
def test_peaks_that_overlap_reach_the_minimum_near_the_truth(seed):
    x, rng = np.linspace(0, 100, 600), np.random.default_rng(seed)
    truth = [*rng.uniform(1, 5, 3), 20, 60, rng.uniform(64, 68), *rng.uniform(3, 6, 3)]
    y = rng.normal(peaks(x, *truth), 0.05)
    least = np.mean((y - peaks(x, *curve_fit(peaks, x, y, truth)[0])) ** 2)
    assert lw.fit(x, y, sum_of_peaks(3)).mse < least * (1 + 1e-5)


def test_a_peak_that_the_data_lack_is_remarked_on():
    x = np.linspace(0, 100, 300)
    y = np.random.default_rng(3).normal(peaks(x, 4, 40, 5), 0.05)
    assert "barely show" in " ".join(lw.fit(x, y, sum_of_peaks(2)).notes)
    both = lw.fit(x, y + peaks(x, 1, 70, 3), sum_of_peaks(2))
    assert "barely show" not in " ".join(both.notes)


@pytest.mark.parametrize(
    ("seed", "rows"), [(116, 20), (152, 12), (186, 20), (58, 8), (224, 8), (404, 8)]
)
def test_a_peak_on_few_uneven_rows_is_not_fitted_as_a_dip(seed, rows):
    rng = np.random.default_rng(seed)
    x = np.sort(rng.uniform(0, 10, rows))
    truth = 1 + peaks(x, 3, rng.uniform(1, 9), rng.uniform(1, 2.5))
    y = rng.normal(truth, 0.03)
    assert lw.fit(x, y, "gaussian").mse < np.mean((y - truth) ** 2)
