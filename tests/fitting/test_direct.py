"""A small table's quick route gives what the whole search gives."""

import numpy as np
import pytest

import leastwise as lw
from benchmarks.minima import DESIGNS, least_mse
from leastwise.fitting.nonlinear import attempts
from leastwise.fitting.nonlinear.tangent import TangentRecord

CURVES = {
    "y = a*exp(-k*x) + c": lambda x: 5 * np.exp(-0.7 * x) + 2,
    "y = a*exp(k*x)": lambda x: 5 * np.exp(-0.3 * x),
    "y = a*exp(-k*x) + b*exp(-q*x)": lambda x: 5 * np.exp(-2 * x) + 3 * 0.9**x,
    "y = L/(1 + exp(-k*(x - m)))": lambda x: 4 / (1 + np.exp(6 - 1.5 * x)),
    "y = a*exp(-(x - m)^2/(2*s^2)) + c": lambda x: 3 * np.exp(-((x - 4) ** 2)) + 1,
    "y = a*exp(-k*x)*sin(w*x + p)": lambda x: 3 * np.exp(-x / 5) * np.sin(3 * x - 2),
    "y = a*sin(w*x) + b*cos(w*x)": lambda x: 3 * np.sin(5 * x - 2),
    "y = a*exp(-x^2/(2*s^2))": lambda x: 3 * np.exp(-(x**2) / 9),
    "y = V*x/(K + x)": lambda x: 6 * x / (2 + x),
    "y = a*x^k": lambda x: 0.3 * x**1.4,
}
FIGURES = ["params", "stderr", "r_squared", "residual_sd", "aic", "n_obs", "dof"]


@pytest.mark.usefixtures("each_engine")
@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("model", CURVES)
def test_both_routes_give_one_fit(model, weighted, monkeypatch):
    rng = np.random.default_rng(1)
    x = rng.uniform(0.1, 10, 80)
    y = rng.normal(CURVES[model](x), 0.03)
    options = {"weights": rng.uniform(1, 2, 80)} if weighted else {}
    quick = lw.fit(x, y, model, **options)
    guided = lw.fit(x, y, model, start=quick.params, **options)
    assert type(quick._record) is type(guided._record) is TangentRecord
    monkeypatch.setattr(attempts, "fit_directly", lambda *_: None)
    whole = lw.fit(x, y, model, **options)
    for fit in (quick, guided):
        for name in FIGURES:
            assert getattr(fit, name) == pytest.approx(getattr(whole, name), rel=1e-8)
        assert fit.summary() == whole.summary()
        assert fit.hc3().stderr == pytest.approx(whole.hc3().stderr, rel=1e-8)
        assert fit.covariance == pytest.approx(whole.covariance, rel=1e-6)


@pytest.mark.parametrize("model", CURVES)
def test_a_saved_fit_has_the_very_errors_that_were_read(model, tmp_path):
    x = np.linspace(0.1, 10, 80)
    fit = lw.fit(x, np.random.default_rng(1).normal(CURVES[model](x), 0.03), model)
    errors = fit.stderr
    fit.save(tmp_path / "fit.json")
    assert lw.load(tmp_path / "fit.json").stderr == errors


def test_both_routes_end_on_the_same_bound(monkeypatch):
    x, model = np.linspace(0, 10, 80), "y = a*exp(-k*x) + c"
    y = np.random.default_rng(1).normal(5 * np.exp(-0.7 * x) - 0.005, 0.03)
    monkeypatch.setattr(attempts, "candidates", None)
    quick = lw.fit(x, y, model, bounds={"c": (0, None)})
    monkeypatch.undo()
    monkeypatch.setattr(attempts, "fit_directly", lambda *_: None)
    whole = lw.fit(x, y, model, bounds={"c": (0, None)})
    assert quick.params["c"] == 0
    assert quick.params == pytest.approx(whole.params, rel=1e-9)
    assert quick.summary() == whole.summary()


def test_changing_the_arrays_afterwards_changes_no_statistic():
    x = np.linspace(0, 10, 50)
    y = np.random.default_rng(0).normal(5 * np.exp(-0.7 * x), 0.05)
    expected = lw.fit(x.copy(), y.copy(), "y = a*exp(-k*x)").stderr
    fit = lw.fit(x, y, "y = a*exp(-k*x)")
    x *= 2
    y[:] = 0
    assert fit.stderr == expected


@pytest.mark.usefixtures("each_engine")
@pytest.mark.parametrize("seed", [52, 166])
def test_two_peaks_that_coincide_are_not_taken_for_one_with_a_shoulder(seed):
    design = DESIGNS["three peaks"]
    truth, y = design.draw(seed)
    fit = lw.fit(design.x, y, f"y = {design.curve}")
    assert fit.mse == pytest.approx(least_mse(design, truth, y), rel=1e-6)
