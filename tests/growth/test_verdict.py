import json
import math

import numpy as np
import pytest

import leastwise as lw
from leastwise.growth.classes import parse_class
from tests.growth.synthetic import SIZES, noisy


@pytest.fixture(scope="module")
def quadratic():
    return lw.classify(SIZES, noisy(2e-9 * SIZES**2 + 1e-4, 0.01))


def test_predictions_follow_the_formula_that_made_the_data(quadratic):
    assert quadratic.predict(1e7) == pytest.approx(2e5, rel=0.03)
    assert quadratic.predict([0, 1000]) == pytest.approx([1e-4, 2.1e-3], rel=0.05)


def test_max_size_is_the_last_size_within_the_limit(quadratic):
    size = quadratic.max_size(2)
    assert size == pytest.approx(math.sqrt(1e9), rel=0.02)
    assert quadratic.predict(size) <= 2 < quadratic.predict(size + 1)
    assert quadratic.max_size(1e-6) == 0
    assert lw.classify(SIZES, noisy(SIZES**0)).max_size(2) == math.inf


def test_the_interval_widens_with_distance_and_with_the_level(quadratic):
    low, high = quadratic.predict_interval([1e6, 1e9])
    assert high[0] / low[0] < high[1] / low[1]
    assert low[1] < 2e9 < high[1]
    narrow = quadratic.predict_interval(1e9, 0.5)
    assert low[1] < narrow[0] < narrow[1] < high[1]


def test_the_interval_reaches_every_class_that_is_still_likely():
    sizes = np.arange(1000.0, 1010)
    verdict = lw.classify(sizes, noisy(1e-6 * sizes))
    low, high = verdict.predict_interval(1e6)
    assert low < 1
    assert high > 1000


def test_the_fit_is_the_same_equation(quadratic):
    assert quadratic.fit.params["a"] == pytest.approx(2e-9, rel=0.03)
    assert quadratic.fit.predict(SIZES) == pytest.approx(quadratic.predict(SIZES))


@pytest.mark.parametrize(
    "formula", [lambda n: 1, math.log, lambda n: 1.6**n, math.factorial]
)
def test_every_kind_of_class_has_a_fit(formula):
    sizes = np.arange(3, 15)
    verdict = lw.classify(sizes, noisy(np.array([1e-6 * formula(n) for n in sizes])))
    assert verdict.fit.predict(sizes) == pytest.approx(verdict.predict(sizes), rel=1e-3)


def test_a_quadratic_overtakes_a_line_where_their_formulas_meet():
    steep = lw.classify(SIZES, noisy(1e-9 * SIZES**2, 0.01))
    for meeting in (5e3, 2e7):
        line = lw.classify(SIZES, noisy(1e-9 * meeting * SIZES, 0.01, seed=1))
        assert steep.overtakes(line) == pytest.approx(meeting, rel=0.05)
        assert line.overtakes(steep) is None


def test_two_runs_of_the_same_code_do_not_overtake_each_other():
    one, other = (lw.classify(SIZES, noisy(1e-8 * SIZES, seed=s)) for s in (1, 2))
    assert (one.overtakes(other), other.overtakes(one)) == (None, None)


def test_the_document_is_plain_data_with_every_raw_value(quadratic):
    document = json.loads(json.dumps(quadratic.to_dict(predict=[10**7])))
    assert (document["best"], document["candidates"]) == ("n^2", ["n^2"])
    assert document["conclusive"] is True
    assert np.shape(document["values"]) == (len(document["sizes"]), 3)
    [entry] = document["predictions"]
    assert entry["low"] < entry["value"] < entry["high"]


@pytest.mark.parametrize(
    "call",
    [
        lambda v: v.predict(-1),
        lambda v: v.predict("many"),
        lambda v: v.predict_interval(10, 95),
        lambda v: v.max_size(0),
    ],
)
def test_senseless_questions_are_refused(quadratic, call):
    with pytest.raises(lw.LeastwiseError, match="must"):
        call(quadratic)


def test_stalls_among_the_repeats_leave_room_for_a_slower_long_call():
    calm = noisy(1e-8 * SIZES, repeats=5)
    stalled = calm * [1, 1, 1, 1, 6]
    highs = [lw.classify(SIZES, s).predict_interval(1e7)[1] for s in (calm, stalled)]
    assert highs[1] > 1.7 * highs[0]


@pytest.mark.parametrize("noise", [0.01, 0.05])
def test_the_fits_standard_error_is_the_scatter_of_its_coefficient(noise):
    fits = [
        lw.classify(SIZES, noisy(3e-8 * SIZES**2, noise, 1, seed)).fit
        for seed in range(30)
    ]
    scatter = np.std([fit.params["a"] for fit in fits])
    assert 0.4 < np.median([fit.stderr["a"] for fit in fits]) / scatter < 2


@pytest.mark.parametrize("seed", range(10))
def test_predictions_pass_through_the_measurements_and_the_class_fits_the_exponent(
    seed,
):
    rng = np.random.default_rng(seed)
    steps = np.cumprod(np.where(rng.random(len(SIZES)) < 0.2, rng.uniform(1, 5), 1))
    seconds = 1e-8 * SIZES ** rng.choice([1, 2]) * steps
    verdict = lw.classify(SIZES, noisy(seconds, 0.01, seed=seed))
    assert verdict.predict(SIZES) == pytest.approx(seconds, rel=0.15)
    assert verdict.curves[verdict.best](SIZES[-1]) == pytest.approx(
        seconds[-1], rel=0.15
    )
    growth, (low, high) = parse_class(verdict.best), verdict.exponent_interval
    assert low - 0.15 * growth.logs <= growth.power <= high


def test_a_repeat_that_the_collector_spared_does_not_lower_the_prediction():
    sizes = tuple(4**k for k in range(3, 11))
    pauses = tuple((0.0, 1e-6 * n, 1e-6 * n) for n in sizes)
    values = tuple(
        tuple(1e-6 * n + pause for pause in row)
        for n, row in zip(sizes, pauses, strict=True)
    )
    verdict = lw.classify(lw.Measurements(sizes, values, collecting=pauses))
    assert verdict.predict(10**7) == pytest.approx(20)
