import copy
import json
import random
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import leastwise as lw
from leastwise.inference.saved.document import SECTIONS
from leastwise.inference.saved.values import checksum

SAMPLE = Path(__file__).with_name("saved_fit_v1.json")
RELEASED = json.loads(SAMPLE.with_name("saved_fits_v1.json").read_text())
RNG = np.random.default_rng(0)
X = RNG.uniform(1, 9, 30)
DATA = {
    "x": X,
    "y": 3 * X**1.3 + RNG.normal(size=30),
    "tick": 1_700_000_000_000_000_000 + np.arange(30) * 7,
    "day": np.datetime64("2024-02-03T04:05:06.000000007") + np.arange(30) * 10**14,
    "town": ["Oslo", "São `Paulo`", "1"] * 10,
    "sd": RNG.uniform(1, 2, 30),
}
FITS = {
    "line": ("y = m*x + b", {}),
    "far cubic": ("y = a*tick^3 + b*tick^2 + c*tick + d", {}),
    "offset, no intercept": ("log(y) = x/3 - 2*a*sqrt(x)", {"weights": "sd"}),
    "date": ("y = m*day + b", {"sigma": "sd"}),
    "formula": ("y ~ x * C(town)", {}),
    "nonlinear": ("y = a*x^k + c", {}),
    "huber": ("y = m*x + b", {"loss": "huber"}),
    "nonlinear huber": ("y = a*x^k", {"loss": "huber", "weights": "sd"}),
    "fixed": ("y = a*x^k + c", {"fixed": {"k": 1.3}, "weights": "1/x^2"}),
    "on a bound": ("y = m*x + b", {"bounds": {"b": (0, None)}}),
    "curved, on a bound": ("y = a*x^k + c", {"bounds": {"k": (None, 1.1)}}),
    "errors in x": ("y = m*x + b", {"sigma": "sd", "sigma_x": 0.1}),
    "per level": ("y = a[town]*x^k", {"sigma": "sd/2"}),
    "linear per level": ("y = a[town]*x + b", {}),
    "descent": ("y = m*x + b", {"solver": lw.GradientDescent()}),
}


def saved(name, folder):
    model, options = FITS[name]
    fit = lw.fit(DATA, model, **options)
    fit.save(folder / "fit.json")
    return fit, folder / "fit.json"


@pytest.mark.parametrize("name", FITS)
def test_a_loaded_fit_is_the_same_to_the_bit(name, tmp_path):
    fit, path = saved(name, tmp_path)
    loaded = lw.load(path)
    assert loaded.params == fit.params
    assert loaded.summary() == fit.summary()
    assert repr(loaded.to_dict()) == repr(fit.to_dict())
    assert_array_equal(loaded.predict(DATA), fit.predict(DATA))
    assert_array_equal(loaded.predict_interval(DATA), fit.predict_interval(DATA))
    assert_array_equal(loaded.residuals(DATA), fit.residuals())
    loaded.save(tmp_path / "again.json")
    assert (tmp_path / "again.json").read_text() == path.read_text()


def test_the_size_of_the_file_does_not_depend_on_the_rows(tmp_path):
    x = np.arange(5000.0)
    lw.fit(x, np.sin(x)).save(tmp_path / "fit.json")
    assert (tmp_path / "fit.json").stat().st_size < 3000


@pytest.mark.parametrize("name", RELEASED["fits"])
def test_version_1_gives_the_figures_of_the_release_that_wrote_it(name, tmp_path):
    path, data = tmp_path / "fit.json", RELEASED["data"]
    path.write_text(json.dumps(RELEASED["fits"][name]["saved"]))
    for _ in ("as it was", "and saved again"):
        fit = lw.load(path)
        figures = [*fit.params.values(), *fit.stderr.values(), fit.r_squared, fit.mse]
        figures += [fit.residual_sd, *np.ravel(fit.predict_interval(data))]
        figures += [*fit.residuals(data)]
        assert_allclose(figures, RELEASED["fits"][name]["figures"], rtol=1e-11)
        fit.save(path)


@pytest.mark.parametrize("version", [1, 2])
def test_each_version_loads(version):
    # The sample is the line through (1, 2), (2, 3), (3, 5) and (4, 6).
    fit = lw.load(SAMPLE.with_name(f"saved_fit_v{version}.json"))
    assert fit.params == pytest.approx({"m": 1.4, "b": 0.5})
    assert_allclose(fit.predict([10]), [14.5])
    assert_allclose((fit.stderr["m"] ** 2, fit.r_squared, fit.mse), (0.02, 0.98, 0.05))
    assert_allclose(fit.leverage(([1, 2, 3, 4], [2, 3, 5, 6])), [0.7, 0.3, 0.3, 0.7])


def test_layout_and_encoding_do_not_matter(tmp_path):
    text = json.dumps(json.loads(SAMPLE.read_text()), sort_keys=True, indent="\t")
    for encoding in ("utf-8-sig", "utf-16"):
        (tmp_path / "fit.json").write_text(text, encoding, newline="\r\n")
        assert list(lw.load(tmp_path / "fit.json").params) == ["m", "b"]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda text: text[:500], "damaged"),
        (lambda text: "", "damaged"),
        (lambda text: "[1]", "not saved by leastwise"),
        (lambda text: text.replace('"m": 1.4', '"m": 1.5'), "changed after"),
        (lambda text: text.replace('"solution"', '"x"'), "'solution' is missing"),
        (lambda text: text.replace('"version": 1', '"version": 99'), "Upgrade"),
        (lambda text: text.replace('"fit"', '"poem"'), "kind 'poem'"),
    ],
)
def test_a_damaged_or_newer_file_is_refused(change, message, tmp_path):
    (tmp_path / "fit.json").write_text(change(SAMPLE.read_text()))
    with pytest.raises(lw.LeastwiseError, match=message):
        lw.load(tmp_path / "fit.json")


def test_measurements_load_too(tmp_path):
    measurements = lw.Measurements((1, 2), ((0.5,), (1.5, 1.25)))
    measurements.save(tmp_path / "times.json")
    assert lw.load(tmp_path / "times.json") == measurements


ODD = [None, True, 0, -1, 2, 10**400, 1e308, -1e308, 5e-324, 0.5, "", "x", "==", [], {}]
ODD += [["column", "y"], ["parameter", "m"], ["+"], ["exp", 1e9], [[]], "sigma"]


def mutated(document, rng):
    """Change one value anywhere, and mend the checksum so that it gets through."""
    document = copy.deepcopy(document)
    holder, key = document, rng.choice(SECTIONS)
    while holder[key] and isinstance(holder[key], dict | list) and rng.random() < 0.9:
        holder = holder[key]
        key = rng.choice(
            list(holder) if isinstance(holder, dict) else range(len(holder))
        )
    if isinstance(holder, list) and rng.random() < 0.2:
        del holder[key]
    else:
        holder[key] = rng.choice(ODD)
    return {**document, "checksum": checksum(document, SECTIONS)}


def use(path):
    fit = lw.load(path)
    return fit.summary(), fit.to_dict(), fit.predict_interval(DATA), fit.leverage(DATA)


@pytest.mark.parametrize("name", ["date", "formula", "huber", "nonlinear"])
def test_any_content_gives_a_result_or_a_refusal(name, tmp_path):
    path, rng = saved(name, tmp_path)[1], random.Random(name)
    document, refused = json.loads(path.read_text()), 0
    for _ in range(100):
        path.write_text(json.dumps(mutated(document, rng)))
        try:
            use(path)
        except lw.LeastwiseError:
            refused += 1
    assert refused > 50
