import random
import re
from contextlib import suppress

import numpy as np
import pandas as pd
import polars as pl
import pytest
import statsmodels.formula.api as smf
from formulaic import model_matrix

import leastwise as lw
from leastwise.solve.jit import compiler


@pytest.fixture(scope="module")
def table():
    rng, count = np.random.default_rng(0), 400
    order = ["low", "mid", "high"]
    return pd.DataFrame(
        {
            "x": rng.uniform(1, 2, count),
            "z": rng.normal(size=count),
            "g": rng.choice(list("cab"), count),
            "h": rng.choice(["u", "v"], count),
            "k": rng.choice([10, 4, 8, -1, 5, 6], count),
            "dose": rng.choice([0.5, 1.0, 2.0], count),
            "flag": rng.random(count) < 0.5,
            "size": pd.Categorical(rng.choice(order, count), order),
            "y": rng.uniform(1, 2, count),
        }
    )


def assert_like(fit, peer, table):
    assert list(fit.params) == list(peer.params.index)
    assert fit.params == pytest.approx(peer.params.to_dict(), rel=1e-8)
    assert fit.stderr == pytest.approx(peer.bse.to_dict(), rel=1e-8)
    assert fit.predict(table) == pytest.approx(peer.fittedvalues.to_numpy())


@pytest.mark.parametrize(
    "formula",
    [
        "y ~ 1",
        "y ~ x + C(g) + x:z",
        "y ~ x*z",
        "y ~ g*h",
        "y ~ g:h",
        "y ~ 0 + g:h",
        "y ~ x*g - 1",
        "y ~ x:g",
        "y ~ g/x",
        "y ~ g:h:size + x:h:g",
        "y ~ (x + z + g)**2",
        "y ~ C(k) + k:x",
        "y ~ C(dose) + flag + size",
        "y ~ C(g, Treatment('b')) + C(k, Treatment(reference=8))",
        "np.log(y) ~ np.log(x) + I((z + 1)**2) + Q('dose')",
    ],
)
def test_names_and_values_are_those_of_statsmodels(table, formula):
    assert_like(lw.fit(table, formula), smf.ols(formula, table).fit(), table)


@pytest.mark.parametrize("formula", ["y ~ C(k)*x + g + I(x**2)", "y ~ 0 + g:C(k)"])
def test_blocks_of_indicators_agree_with_statsmodels(table, formula, monkeypatch):
    monkeypatch.setattr(compiler, "on", compiler.allowed)
    peer = smf.wls(formula, table, weights=table["dose"]).fit()
    assert_like(lw.fit(table, formula, weights="dose"), peer, table)


def test_a_caret_inside_a_call_is_a_power(table):
    fit = lw.fit(table, "y ~ I((x + 1)^2 + z)")
    assert_like(fit, smf.ols("y ~ I((x + 1)**2 + z)", table).fit(), table)


def test_a_dot_leaves_out_the_response_and_the_weights(table):
    fit = lw.fit(table[["x", "h", "dose", "z", "y"]], "log(y) ~ . - z", weights="dose")
    assert list(fit.params) == ["Intercept", "h[T.v]", "x"]


def test_random_formulas_have_the_columns_that_formulaic_gives(table):
    chance, fitted = random.Random(1), 0

    def written(depth):
        if not depth or chance.random() < 0.25:
            return chance.choice(["x", "z", "g", "C(k)", "h", "np.exp(z)", "I(x**2)"])
        text = written(depth - 1) + chance.choice([" + ", "+", ":", "*", " - ", "/"])
        text += written(depth - 1)
        return chance.choice(["{}", "{}", "({})", "({})", "({})**2"]).format(text)

    for _ in range(150):
        formula = f"y ~ {chance.choice(['', '0 + ', '-1 + '])}{written(2)}"
        try:
            fit = lw.fit(table, formula)
        except lw.LeastwiseError:
            continue
        y, X = (np.asarray(side, float) for side in model_matrix(formula, table))
        assert len(fit.params) == np.linalg.matrix_rank(X), formula
        expected = X @ np.linalg.lstsq(X, y)[0]
        assert fit.fitted() == pytest.approx(expected.ravel(), abs=1e-8), formula
        fitted += 1
    assert fitted > 75


def test_awkward_names(table):
    names = {"x": "unit price ($)", "z": "yield", "g": "a~b", "y": "Sepal.Length"}
    formula = "Sepal.Length ~ log(`unit price ($)`) + I(yield^2) + C(`a~b`)"
    fit = lw.fit(table.rename(columns=names), formula)
    peer = smf.ols("y ~ np.log(x) + I(z**2) + C(g)", table).fit()
    assert list(fit.params.values()) == pytest.approx(list(peer.params))


def test_every_kind_of_table_gives_the_same_parameters(table, tmp_path):
    plain, formula = table.drop(columns="size"), "y ~ g*x + C(k)"
    plain.to_csv(tmp_path / "table.csv", index=False)
    expected = lw.fit(plain, formula).params
    for data in (pl.from_pandas(plain), plain.to_dict("list"), tmp_path / "table.csv"):
        assert lw.fit(data, formula).params == pytest.approx(expected)


def test_a_level_of_only_unusable_rows_is_left_out(table):
    gaps = table.assign(y=table["y"].where(table["g"] != "a"))
    assert list(lw.fit(gaps, "y ~ g").params) == ["Intercept", "g[T.c]"]
    weights = 1.0 * (table["g"] != "a")
    assert list(lw.fit(table, "y ~ g", weights=weights).params) == [
        "Intercept",
        "g[T.c]",
    ]


def test_levels_survive_saving_and_new_ones_are_refused(table, tmp_path):
    lw.fit(table, "y ~ C(k)").save(tmp_path / "fit.json")
    fit = lw.load(tmp_path / "fit.json")
    mean = table["y"][table["k"] == 8].mean()
    for value in (8, 8.0, "8"):
        assert fit.predict({"k": [value]}) == pytest.approx([mean])
    for value in (7, 8.5, 99, -50, "eight"):
        with pytest.raises(lw.LeastwiseError, match="has not seen"):
            fit.predict({"k": [value]})


@pytest.mark.parametrize(
    ("formula", "equation"),
    [
        ("y ~ x + x^2", "y = b0 + b1*x + b2*x^2"),
        ("y ~ x*log(x)", "y = b0 + b1*x*log(x)"),
        ("y ~ 0 + x:x", "y = b1*x*x"),
        ("y ~ z/x", "y = b0 + b1*z/x"),
        ("y ~ 2*x", "y = b0 + b1*2*x"),
        ("y ~ a*x + b", "y = a*x + b"),
    ],
)
def test_arithmetic_is_refused_with_an_equation_that_works(table, formula, equation):
    with pytest.raises(lw.LeastwiseError, match=re.escape(equation) + "$"):
        lw.fit(table, formula)
    assert lw.fit(table, equation).n_obs == len(table)


@pytest.mark.parametrize(
    ("formula", "message"),
    [
        ("y ~ x - z", r"write I\(a - b\)"),
        ("y ~ doze", "Did you mean 'dose'"),
        ("y ~", "no term"),
        ("y + z ~ x", "one response"),
        ("y ~ x + y", "both sides"),
        ("g ~ x", "holds categories"),
        ("y ~ log(g)", "holds categories"),
        ("y ~ x | g", "not supported"),
        ("y ~ poly(x, 2)", "Write the powers out"),
        ("y ~ C(g, Treatment('d'))", "not a level"),
        ("y ~ __import__('os').getcwd()", "Cannot read"),
        ("y ~ C(x):C(z)", "limit is 1,000"),
        ("y ~ " + "*".join(f"I(x + {i})" for i in range(40)), "not arithmetic"),
        ("y ~ (" + "+".join(f"I({i}*x + z)" for i in range(99)) + ")^9", "limit is"),
        ("y ~ " + "(x + " * 3000 + "z" + ")" * 3000, "nests more than"),
    ],
    ids=lambda text: text[:20],
)
def test_refusals(table, formula, message):
    with pytest.raises(lw.LeastwiseError, match=message):
        lw.fit(table, formula)


def test_any_text_gives_a_fit_or_a_refusal(table):
    pieces = [*"xzghk.+-*:/^()~|`'\"{}[],%=\\ 012", "C(", "I(", "log(", " in ", " + "]
    chance, fitted = random.Random(0), 0
    for _ in range(1_500):
        text = "y ~ " + "".join(chance.choices(pieces, k=chance.randint(1, 7)))
        with suppress(lw.LeastwiseError):
            fitted += bool(lw.fit(table.head(60), text).params)
    assert fitted > 20


def test_the_equation_offered_for_a_misread_formula_keeps_its_main_effects():
    table = {
        name: np.random.default_rng(k).uniform(1, 2, 20)
        for k, name in enumerate("xyzw")
    }
    with pytest.raises(lw.LeastwiseError, match="fit the equation") as refusal:
        lw.fit(table, "y ~ z * w + x^2")
    offered = lw.fit(table, str(refusal.value).partition("fit the equation ")[2])
    assert offered.mse == pytest.approx(lw.fit(table, "y ~ z * w + I(x^2)").mse)
