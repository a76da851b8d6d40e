"""Every way into a fit gives the same statistics, which are those of statsmodels."""

import dask.dataframe as dd
import numpy as np
import pandas as pd
import polars as pl
import pytest
import statsmodels.formula.api as smf
from numpy.testing import assert_allclose

import leastwise as lw
from leastwise.tables.files.source import KEPT_BYTES

FORMULAS = [
    "y ~ x",
    "y ~ 0 + x",
    "y ~ x + I(x ** 2) + z",
    "y ~ x + C(kind)",
    "y ~ 0 + C(kind) + x",
    "y ~ x * C(kind)",
    "y ~ 0 + x + z",
    "y ~ 0 + one + x",
]
WHOLE = {
    "r_squared": "rsquared",
    "adjusted_r_squared": "rsquared_adj",
    "f_statistic": "fvalue",
    "log_likelihood": "llf",
    "aic": "aic",
    "bic": "bic",
    "n_obs": "nobs",
    "dof": "df_resid",
}
BY_NAME = {"params": "params", "stderr": "bse", "p_values": "pvalues"}


def random_table(seed):
    rng = np.random.default_rng(seed)
    count = int(rng.integers(150, 400))
    table = pd.DataFrame(
        {
            "site": rng.choice(["north", "south"], count),
            "kind": rng.choice(["a", "b", "c"], count),
            "x": rng.normal(rng.choice([0, 20]), 3, count)
            * 10.0 ** rng.integers(-2, 2),
            "z": rng.integers(0, 50, count),
            "one": 2.5,
            "w": rng.uniform(0.5, 4, count),
        }
    )
    signal = rng.choice([0, 1]) * table.x / table.x.std() + (table.kind == "b")
    table["y"] = rng.choice([0, 100]) + signal + rng.normal(size=count)
    table.loc[rng.choice(count, 3), "y"] = np.nan
    return table


def routes(table, folder):
    table.to_csv(small := folder / "small.csv", index=False)
    padded = table.assign(remark="pad" * (KEPT_BYTES // len(table)))
    padded.to_csv(large := folder / "large.csv", index=False)
    assert small.stat().st_size < KEPT_BYTES < large.stat().st_size
    table.to_parquet(folder / "table.parquet", row_group_size=37)
    return {
        "pandas": table,
        "dict": {name: table[name].tolist() for name in table},
        "polars": pl.from_pandas(table),
        "dask": dd.from_pandas(table, npartitions=3),
        "small file": small,
        "streamed file": large,
        "parquet": folder / "table.parquet",
    }


def check(fit, peer, new, route):
    def same(ours, theirs, name):
        assert_allclose(ours, theirs, 1e-7, 1e-11, err_msg=f"{name} by {route}")

    for ours, theirs in WHOLE.items():
        same(getattr(fit, ours), getattr(peer, theirs), ours)
    for ours, theirs in BY_NAME.items():
        values = getattr(peer, theirs)
        same([getattr(fit, ours)[name] for name in values.index], values, ours)
    same(fit.f_p_value, peer.f_pvalue, "the p of F")
    same(fit.residual_sd**2, peer.scale, "residual_sd")
    same(fit.mse, peer.ssr / peer.model.weights.sum(), "mse")
    predicted = peer.get_prediction(new, weights=new.w.to_numpy())
    same(fit.predict(new), predicted.predicted_mean, "predict")
    same(np.transpose(fit.confidence_interval(new)), predicted.conf_int(), "the band")
    same(np.transpose(fit.predict_interval(new)), predicted.conf_int(True), "interval")


@pytest.mark.usefixtures("each_engine")
@pytest.mark.parametrize("seed", range(2 * len(FORMULAS)))
def test_all_routes_agree_on_all_statistics(seed, tmp_path):
    table, formula = random_table(seed), FORMULAS[seed % len(FORMULAS)]
    weights = "w" if seed >= len(FORMULAS) else None
    if not weights:
        table["w"] = 1.0

    def peer_of(rows):
        rows = rows.dropna()
        return smf.wls(formula, rows, weights=rows.w).fit(method="qr")

    peer, new = peer_of(table), table.head(5)
    alone = {site: peer_of(rows) for site, rows in table.groupby("site")}
    for route, data in routes(table, tmp_path).items():
        fit = lw.fit(data, formula, weights=weights)
        check(fit, peer, new, route)
        assert fit.n_dropped == table.y.isna().sum()
        assert_allclose(fit.residuals(), peer.resid, atol=1e-8)
        robust = fit.hc3().stderr
        assert_allclose([robust[name] for name in peer.params.index], peer.HC3_se, 1e-7)
        fit.save(tmp_path / "fit.json")
        check(lw.load(tmp_path / "fit.json"), peer, new, f"{route}, saved")
        groups = lw.fit(data, formula, weights=weights, by="site")
        assert list(groups["site"]) == list(alone)
        for place, own in enumerate(alone.values()):
            wanted = {**own.params, **own.bse.add_suffix("_stderr")}
            wanted |= {"r_squared": own.rsquared, "residual_sd": own.scale**0.5}
            wanted |= {"n_obs": own.nobs, "mse": own.ssr / own.model.weights.sum()}
            found = {name: list(groups[name])[place] for name in wanted}
            assert found == pytest.approx(wanted, rel=1e-7, abs=1e-11), route


@pytest.mark.usefixtures("each_engine")
@pytest.mark.parametrize(
    ("model", "loss"),
    [
        ("y = a*exp(k*z) + c", "squares"),
        ("y = m*z + b", "huber"),
        ("y = a*z^k", "huber"),
    ],
)
def test_iterated_fits_agree_on_all_routes(model, loss, tmp_path):
    table = random_table(1).assign(z=lambda t: t.z + 1)
    table["y"] += 30 * np.exp(-0.05 * table.z) - table.y.mean() + 5
    north = lw.fit(table[table.site == "north"], model, loss=loss)

    def figures(fit):
        whole = [fit.r_squared, fit.mse, fit.residual_sd, fit.n_obs, fit.n_dropped]
        return [*fit.params.values(), *fit.stderr.values(), *whole]

    wanted = figures(lw.fit(table, model, loss=loss))
    for route, data in routes(table, tmp_path).items():
        assert_allclose(
            figures(lw.fit(data, model, loss=loss)), wanted, 1e-7, err_msg=route
        )
        groups = lw.fit(data, model, loss=loss, by="site")
        names = [*north.params, *(f"{name}_stderr" for name in north.params)]
        names += ["r_squared", "mse", "residual_sd", "n_obs", "n_dropped"]
        found = [next(iter(groups[name])) for name in names]
        assert_allclose(found, figures(north), rtol=1e-7, err_msg=route)


@pytest.mark.usefixtures("each_engine")
@pytest.mark.parametrize("count", [5, 40, 3_000, 300_000])
def test_bare_arrays_agree_with_a_table(count):
    rng = np.random.default_rng(count)
    table = pd.DataFrame({"x": rng.normal(50, 3, count), "w": 1.0})
    table["y"] = table.x / 100 + rng.normal(size=count)
    fit = lw.fit(table.x.to_numpy(), table.y.to_numpy(), "y ~ x")
    peer = smf.wls("y ~ x", table, weights=table.w).fit(method="qr")
    check(fit, peer, table.head(3), "arrays")
    line = lw.fit(table.x.to_numpy(), table.y.to_numpy())
    assert_allclose(list(line.stderr.values()), peer.bse[::-1], 1e-9)
    assert_allclose([line.r_squared, line.aic], [peer.rsquared, peer.aic], 1e-7)


@pytest.mark.usefixtures("each_engine")
@pytest.mark.parametrize("degree", [1, 3])
def test_gaps_in_many_rows_are_dropped_and_an_infinity_is_not(degree):
    rng = np.random.default_rng(degree)
    x, y = rng.normal(size=(2, 700_000))
    x[rng.random(len(x)) < 0.02] = y[rng.random(len(x)) < 0.05] = np.nan
    kept = ~np.isnan(x + y)
    fit, clean = (
        lw.fit(x, y, f"poly{degree}"),
        lw.fit(x[kept], y[kept], f"poly{degree}"),
    )
    assert_allclose(
        list(fit.params.values())[::-1], np.polyfit(x[kept], y[kept], degree), 1e-9
    )
    assert (fit.n_obs, fit.n_dropped) == (kept.sum(), (~kept).sum())
    assert fit.stderr == pytest.approx(clean.stderr)
    y[np.argmax(kept)] = np.inf
    with pytest.raises(lw.LeastwiseError, match="infinite"):
        lw.fit(x, y, f"poly{degree}")
