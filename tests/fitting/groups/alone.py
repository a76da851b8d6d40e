"""Checks a table of groups against one fit to each group alone."""

import numpy as np
import pandas as pd
from numpy.testing import assert_allclose

import leastwise as lw


def sales(rows=400, groups=5, seed=0):
    rng = np.random.default_rng(seed)
    g = rng.integers(0, groups, rows)
    x, z = rng.uniform(1, 9, rows), rng.normal(size=rows)
    y = (g % 7 + 1) * x + 40 + z + rng.normal(size=rows)
    return pd.DataFrame({"g": g, "x": x, "z": z, "y": y, "w": rng.uniform(1, 3, rows)})


def assert_each_row_is_the_fit_alone(table, frame, model, by="g", rel=1e-12, **options):
    table = pd.DataFrame(table)
    parts = list(frame.groupby(by, dropna=False))
    assert len(table) == len(parts)
    for (_, part), (_, row) in zip(parts, table.iterrows(), strict=True):
        try:
            fit = lw.fit(part, model, **options)
        except lw.LeastwiseError as error:
            assert row["reason"].split(" at ")[0] == str(error).split(" at ")[0]  # noqa: PT017
            assert np.isnan(row["r_squared"])
            continue
        assert pd.isna(row["reason"])
        expected = {**fit.params, **{f"{n}_stderr": e for n, e in fit.stderr.items()}}
        for name in ("n_obs", "n_dropped", "r_squared", "residual_sd", "mse"):
            expected[name] = getattr(fit, name)
        for name, value in expected.items():
            assert_allclose(row[name], value, rtol=rel, err_msg=name)
