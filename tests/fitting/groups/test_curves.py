import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import leastwise as lw
from benchmarks.minima import DESIGNS, least_mse
from leastwise.fitting.groups.outcomes import Outcomes
from leastwise.fitting.nonlinear import attempts
from tests.fitting.groups.alone import assert_each_row_is_the_fit_alone, sales

#: The curve, and the range of each parameter.
SHAPES = {
    "gaussian": (
        lambda x, a, mu, sigma, c: a * np.exp(-((x - mu) ** 2) / (2 * sigma**2)) + c,
        [(2, 5), (1, 9), (0.5, 1.5), (0, 1)],
    ),
    "logistic": (
        lambda x, a, k, x0, c: (
            a / (1 + np.exp(-np.where(c > 0.5, k, -k) * (x - x0))) + c
        ),
        [(3, 5), (1, 2), (3, 7), (0, 1)],
    ),
    "y = a*(exp(-p*x) - exp(-q*x))/(q - p)": (
        lambda x, a, p, q: a * (np.exp(-p * x) - np.exp(-q * x)) / (q - p),
        [(8, 12), (0.1, 0.3), (1, 2)],
    ),
}


@pytest.mark.parametrize("is_ragged", [False, True])
@pytest.mark.parametrize("model", SHAPES)
def test_groups_in_step_get_what_each_gets_alone(model, is_ragged, monkeypatch):
    (curve, ranges), rng = SHAPES[model], np.random.default_rng(is_ragged)
    table = pd.DataFrame(
        {"x": np.tile(np.linspace(0, 10, 50), 60), "g": np.repeat(range(60), 50)}
    )
    truth = [rng.uniform(*ends, 60)[table.g] for ends in ranges]
    table["w"] = rng.uniform(0.5, 2, len(table)) if is_ragged else 1.0
    table["y"] = rng.normal(curve(table.x, *truth), 0.05 / np.sqrt(table.w))
    if is_ragged:
        table = table.sample(frac=0.8, random_state=0)
        table.loc[table.index[:40], "y"] = np.nan
        table.loc[table.g == 7, "y"] = 1.0
    alone, fit_nonlinear = [], attempts.fit_nonlinear
    monkeypatch.setattr(
        "leastwise.fitting.fit.fit_nonlinear",
        lambda *a: alone.append(a) or fit_nonlinear(*a),
    )
    found = lw.fit(table, model, weights="w", by="g").set_index("g")
    assert 0 < len(alone) < 20
    assert list(found.reason.dropna().index) == [7] * is_ragged
    for key, row in found[found.reason.isna()].iterrows():
        fit = lw.fit(table[table.g == key].drop(columns="g"), model, weights="w")
        wanted = {
            **fit.params,
            **{f"{n}_stderr": error for n, error in fit.stderr.items()},
        }
        wanted |= {
            n: getattr(fit, n) for n in ("n_obs", "n_dropped", "r_squared", "mse")
        }
        assert_allclose(
            row[list(wanted)].astype(float), list(wanted.values()), 1e-7, 1e-9
        )


@pytest.mark.usefixtures("each_engine")
@pytest.mark.parametrize(
    "model", ["y = m*x + b", "y ~ x + C(kind)", "y = a*exp(-k*x) + b", "y ~ day"]
)
def test_huber_fits_in_step_get_what_each_gets_alone(model, monkeypatch):
    rng = np.random.default_rng(0)
    g, x = rng.integers(0, 16, 800), rng.uniform(0, 10, 800)
    table = pd.DataFrame({"g": g, "x": x, "kind": rng.choice(["p", "q"], 800)})
    table["day"] = pd.Timestamp("2024-01-01") + pd.to_timedelta(x + g, "D").round("s")
    table["y"] = 4 * np.exp(-x / (2 + g / 9)) + 0.05 * rng.standard_t(2, 800)
    table["w"] = rng.integers(0, 9, 800)
    alone, record = [], Outcomes.record
    monkeypatch.setattr(Outcomes, "record", lambda *a: alone.append(a) or record(*a))
    options = {"loss": "huber", "weights": "w"}
    found = lw.fit(table, model, by="g", **options)
    assert len(alone) < 6
    assert_each_row_is_the_fit_alone(found, table, model, rel=1e-6, **options)


@pytest.mark.parametrize(
    ("model", "options"),
    [
        ("y = a*exp(-k*x)*sin(w*x + p) + c", {}),
        ("y = a*exp(-k*x)*cos(w*x - p)", {}),
        ("y = a*exp(-k*x)*sin(w*x + p) + c", {"fixed": {"k": 0.1, "c": 0}}),
        ("y = a*exp(-k*x)*sin(w*x + p)", {"start": {"w": 3}}),
        ("y = a*exp(-k*x)*sin(w*x + p)", {"start": {"k": 0.1, "w": 3, "p": 3}}),
        ("y = a*exp(-k*x)*sin(w*x + p)", {"start": [-2, 0.1, 3, 1]}),
        ("y = a*exp(-k*x)*sin(w*x + p)", {"bounds": {"a": (0, 9), "p": (0, 6.3)}}),
        ("y = a*exp(-k*x)*sin(w*x + p)", {"bounds": {"k": (0.1, None)}}),
        ("z = a*exp(-k*x) + c", {"bounds": {"c": (0, None), "k": (0, 0.52)}}),
        ("z = a*exp(-k*x) + c", {"fixed": {"k": 0.5}}),
        ("z = a*exp(-k*x) + exp(-x)", {"fixed": {"k": 0.5}, "loss": "huber"}),
        ("z = m*x + b", {"fixed": {"b": 1}, "bounds": {"m": (-0.13, 0)}}),
    ],
)
def test_waves_and_constraints_in_step_get_what_each_gets_alone(
    model, options, monkeypatch
):
    rng, g = np.random.default_rng(0), np.repeat(np.arange(60), 60)
    x = np.tile(np.linspace(0, 10, 60), 60)
    a, w, p = rng.uniform([1, 2, -3], [3, 5, 3], (60, 3))[g].T
    table = pd.DataFrame({"g": g, "x": x, "z": rng.normal(a * np.exp(-x / 2), 0.1)})
    table["y"] = rng.normal(a * np.exp(-x / 10) * np.sin(w * x + p), 0.05)
    alone, record = [], Outcomes.record
    monkeypatch.setattr(Outcomes, "record", lambda *a: alone.append(a) or record(*a))
    found = lw.fit(table, model, by="g", **options)
    assert len(alone) < 20
    assert_each_row_is_the_fit_alone(found, table, model, rel=1e-6, **options)


@pytest.mark.parametrize("seed", [27, 36, 58])
def test_no_peak_is_fitted_as_a_dip_beside_it(seed):
    rng = np.random.default_rng(seed)
    spans = rng.choice([1, 10, 100], (24, 1))
    centres, widths = rng.uniform(0.1, 0.9, (24, 1)), rng.uniform(0.05, 0.25, (24, 1))
    u, sizes = np.linspace(0, 1, 30), rng.choice([1, 100], (24, 1))
    truth = sizes * (1 + 3 * np.exp(-((u - centres) ** 2) / (2 * widths**2)))
    y = truth + sizes * rng.normal(0, 0.06, truth.shape)
    x, g = (u * spans).ravel(), np.repeat(range(24), 30)
    found = lw.fit(x, y.ravel(), "gaussian", by=g)
    assert (found["mse"] < np.square(y - truth).mean(axis=1)).all()


@pytest.mark.parametrize(
    "options",
    [
        {"start": {"bottom": 0, "top": 100, "ec50": 1, "hill": 1}},
        {"bounds": {"ec50": (0, None), "top": (0, None)}},
        {"fixed": {"bottom": 150}},
    ],
)
def test_rising_and_falling_groups_take_the_branch_that_each_takes_alone(options):
    rng, x = np.random.default_rng(0), np.geomspace(0.01, 100, 12)
    bottom = options.get("fixed", {}).get("bottom", rng.uniform(0, 300, (16, 1)))
    hill = rng.uniform(0.8, 2, (16, 1)) * rng.choice([1, -1], (16, 1))
    y = bottom + 80 / (1 + (10 ** rng.uniform(-1, 1, (16, 1)) / x) ** hill)
    table = pd.DataFrame({"x": np.tile(x, 16), "y": rng.normal(y, 2).ravel()})
    table["g"], model = np.repeat(range(16), 12), "dose-response"
    found = lw.fit(table.x, table.y, model, by=table.g, **options)
    for key, own in table.groupby("g"):
        fit = lw.fit(own.x, own.y, model, **options)
        assert {n: found[n][key] for n in fit.params} == pytest.approx(fit.params)


def test_a_wave_is_shifted_into_its_first_cycle():
    rng, month = np.random.default_rng(0), np.arange(36)
    peaks = rng.uniform(0.5, 11.5, 10)
    y = rng.normal(10 + 5 * np.cos(2 * np.pi * (month - peaks[:, None]) / 12), 0.1)
    model, g = "y = a*cos(2*pi*(x - p)/12) + b", np.repeat(range(10), 36)
    assert_allclose(
        lw.fit(np.tile(month, 10), y.ravel(), model, by=g)["p"], peaks, 0, 0.1
    )
    assert lw.fit(month + 1200, y[0], model).params["p"] == pytest.approx(
        1200 + peaks[0], abs=0.1
    )
    guided = lw.fit(month, y[0], model, start={"p": peaks[0] + 49})
    assert guided.params["p"] == pytest.approx(48 + peaks[0], abs=0.1)


@pytest.mark.parametrize(
    ("model", "options"),
    [("y = m*x + 5*z + b", {"loss": "huber"}), ("y = m*x", {"bounds": {"m": (0, 99)}})],
)
def test_r_squared_of_a_linear_fit_is_measured_as_it_is_alone(model, options):
    table = sales(groups=10)
    found = lw.fit(table, model, by="g", **options)
    assert_each_row_is_the_fit_alone(found, table, model, rel=1e-6, **options)


def test_groups_of_nearly_coincident_peaks_are_not_fitted_as_one_with_a_shoulder():
    design = DESIGNS["two peaks on a slope"]
    rng, x, curve = np.random.default_rng(0), design.x, design.function()
    truths = rng.uniform(
        [2, 30, 4, 0.3, 42, 2, 0, 0], [3, 34, 5, 1, 46, 3, 1, 0], (60, 8)
    )
    # Most groups do have a shoulder, and lend that shape to those that do not.
    truths[3::6, 3:5] = truths[3::6, :2] + 0.5
    Y = rng.normal(curve(x, *truths.T[..., None]), 0.05)
    groups = np.arange(60).repeat(len(x))
    found = lw.fit(np.tile(x, 60), Y.ravel(), f"y = {design.curve}", by=groups)
    least = [least_mse(design, *pair) for pair in zip(truths, Y, strict=True)]
    assert np.all(found["mse"] <= np.array(least) * (1 + 1e-6))
