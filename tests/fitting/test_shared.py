import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from numpy.testing import assert_allclose
from scipy.optimize import curve_fit

import leastwise as lw

DOSES = np.repeat([0, *np.geomspace(1e-3, 1e3, 7)], 2)
#: The equation, x, the curve, and how each parameter is drawn: shared if a number.
CASES = {
    "dose-response": (
        "y = lo + (hi - lo)/(1 + (x/ec50[g])^h)",
        DOSES,
        lambda x, lo, hi, ec50, h: lo + (hi - lo) / (1 + (x / ec50) ** h),
        {"lo": 0.1, "hi": 3, "ec50": (0.01, 100), "h": 1.2},
    ),
    "shared rate": (
        "y = a[g]*exp(-k*x) + c[g]",
        np.linspace(0, 10, 15),
        lambda x, a, k, c: a * np.exp(-k * x) + c,
        {"a": (1, 50), "k": 0.4, "c": (0.1, 20)},
    ),
    "wandering peak": (
        "y = a[g]*exp(-(x - m[g])^2/(2*s^2)) + c",
        np.linspace(0, 20, 60),
        lambda x, a, m, s, c: a * np.exp(-((x - m) ** 2) / (2 * s**2)) + c,
        {"a": (1, 5), "m": (2, 18), "s": 0.6, "c": 1},
    ),
    "own widths": (
        "y = a*exp(-(x - m[g])^2/(2*s[g]^2))",
        np.linspace(0, 20, 60),
        lambda x, a, m, s: a * np.exp(-((x - m) ** 2) / (2 * s**2)),
        {"a": 3, "m": (4, 16), "s": (0.5, 2)},
    ),
    "absorption": (
        "y = v[g]*ka[g]/(ka[g] - ke[g])*(exp(-ke[g]*x) - exp(-ka[g]*x)) + c",
        np.array([0, 0.25, 0.5, 1, 2, 3.5, 5, 7, 9, 12, 24]),
        lambda x, v, ka, ke, c: (
            v * ka / (ka - ke) * (np.exp(-ke * x) - np.exp(-ka * x)) + c
        ),
        {"v": (5, 12), "ka": (0.8, 3), "ke": (0.05, 0.15), "c": 0.1},
    ),
}


def plate(case, count, seed=0):
    """A table, a peer's curve over all its parameters, and their true values."""
    _, x, curve, ranges = CASES[case]
    rng, codes = np.random.default_rng(seed), np.repeat(np.arange(count), len(x))
    truth = [
        np.exp(rng.uniform(*np.log(r), count)) if np.ndim(r) else np.array([r])
        for r in ranges.values()
    ]
    cuts = np.cumsum([len(each) for each in truth])[:-1]

    def whole(x, *point):
        return curve(
            x, *(p.take(codes, mode="clip") for p in np.split(np.array(point), cuts))
        )

    table = pd.DataFrame({"x": np.tile(x, count), "g": codes})
    table["y"] = whole(table.x.to_numpy(), *np.concatenate(truth))
    table["y"] += rng.normal(0, 0.03, len(table))
    return table, whole, np.concatenate(truth)


@pytest.mark.parametrize("count", [1, 4, 30])
@pytest.mark.parametrize("case", CASES)
def test_no_start_reaches_what_a_peer_finds_from_the_truth(case, count):
    table, whole, truth = plate(case, count)
    fit = lw.fit(table, CASES[case][0])
    best, covariance = curve_fit(whole, table.x, table.y, truth, ftol=1e-14, xtol=1e-14)
    errors = np.sqrt(covariance.diagonal())
    assert_allclose((list(fit.params.values()) - best) / errors, 0, atol=1e-3)
    assert_allclose(list(fit.stderr.values()), errors, rtol=1e-3)
    assert_allclose(fit.predict(table), whole(table.x.to_numpy(), *best), atol=1e-5)
    assert fit.leverage().sum() == pytest.approx(len(best))


def test_a_linear_equation_is_the_same_as_its_formula():
    table = plate("shared rate", 5)[0]
    fit, other = (
        lw.fit(table, "y = a[g] + m*x"),
        smf.ols("y ~ 0 + C(g) + x", table).fit(),
    )
    assert list(fit.params) == [*(f"a[{k}]" for k in range(5)), "m"]
    assert_allclose([*fit.stderr.values(), fit.r_squared], [*other.bse, other.rsquared])


def test_a_bare_name_means_every_level_and_a_full_one_wins():
    table, model = plate("shared rate", 4)[0], CASES["shared rate"][0]
    fit = lw.fit(table, model, fixed={"c[1]": 2, "c": 0}, bounds={"a": (0, 10)})
    assert [fit.params[f"c[{k}]"] for k in range(4)] == [0, 2, 0, 0]
    assert max(fit.params[f"a[{k}]"] for k in range(4)) == 10
    assert fit.stderr["c[1]"] == 0
    assert "bound" in " ".join(fit.notes)


def test_parameters_may_follow_different_columns():
    table = plate("shared rate", 6)[0].assign(plate=lambda t: t.g % 2)
    table["y"] = (1 + table.g) * np.exp(-(0.2 + table.plate) * table.x)
    fit = lw.fit(table, "y = a[g]*exp(-k[plate]*x)")
    assert_allclose(list(fit.params.values()), [1, 2, 3, 4, 5, 6, 0.2, 1.2])


def test_a_level_without_a_curve_is_named():
    table = plate("dose-response", 4)[0]
    table.loc[table.g == 2, "y"] = 3.1
    with pytest.raises(lw.LeastwiseError, match=r"ec50\[2\]"):
        lw.fit(table, CASES["dose-response"][0])


@pytest.mark.parametrize(
    ("model", "message"),
    [("y = a[gg]*x", "Did you mean 'g'"), ("y = a[g]*x + a", "name of its own")],
)
def test_bad_indexes_are_refused(model, message):
    with pytest.raises(lw.LeastwiseError, match=message):
        lw.fit(plate("shared rate", 2)[0], model)
