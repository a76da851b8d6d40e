import numpy as np
import pytest

import leastwise as lw

X = np.linspace(1, 10, 80)
NOISE = np.random.default_rng(1).normal(size=80)


def kinds(*arguments, **keywords):
    return {remark.kind for remark in lw.fit(*arguments, **keywords).remarks}


@pytest.mark.parametrize(
    ("y", "expected"),
    [
        (2 * X + NOISE, set()),
        (0.3 * X**2 + NOISE, {"curve"}),
        (X**2, {"curve"}),
        (X + 3 * np.sin(4 * X) + NOISE, {"curve"}),
        (2 * X + X * NOISE, {"fan"}),
        (2 * X + (11 - X) * NOISE, {"fan"}),
        (X**3 + X**1.5 * NOISE, {"curve", "fan"}),
        (2 * X + NOISE + 40 * (X == 10), {"point"}),
        (2 * X + NOISE + 15 * (X[40] == X), {"point"}),
    ],
)
def test_each_fault_is_named_and_no_other(y, expected):
    assert kinds(X, y) == expected


def test_a_lone_far_point_is_named_by_its_row():
    x = np.append(X, 1000)
    (remark,) = lw.fit(x, 2 * x + np.append(NOISE, 0)).remarks
    assert "hinges on one point: row 81" in remark.text


def test_the_right_remedy_silences_each_remark():
    assert not kinds(X, 0.3 * X**2 + NOISE, "quadratic")
    assert not kinds(X, 2 * X + X * NOISE, weights=X**-2)
    assert not kinds(X, 2 * X + NOISE + 40 * (X == 10), loss="huber")


def test_the_curving_predictor_is_named():
    u, v = np.random.default_rng(2).uniform(0, 4, (2, 80))
    fit = lw.fit({"u": u, "v": v, "y": 9 * u + v**2 + NOISE}, "y = a*u + b*v + c")
    assert "curve with v" in fit.remarks[0].text


@pytest.mark.parametrize("dtype", [np.float64, np.float32])
def test_rounding_is_no_pattern(dtype):
    x = np.geomspace(1, 1000, 400).astype(dtype)
    assert not kinds(x, x * dtype(0.1) + dtype(0.3))
    assert not kinds(x, x * dtype(0.1) + 50 * (x == 1), loss="huber")


def test_sound_fits_rarely_draw_a_remark():
    rng, alarms = np.random.default_rng(0), 0
    for n in (8, 15, 40, 200) * 100:
        x = rng.uniform(0, 10, n)
        alarms += bool(kinds(x, 3 * x + rng.normal(size=n)))
    assert alarms <= 10


def test_a_large_table_is_sampled_and_says_so():
    rng = np.random.default_rng(0)
    x = rng.uniform(size=60_000)
    y = x + rng.normal(size=60_000)
    assert kinds(x, y) == {"sample"}
    y[31_416] = 1e4
    assert "row 31,417" in lw.fit(x, y).remarks[0].text
