import math

import pytest

from leastwise.growth.ratios import ratios_of
from tests.growth.test_compare import SIZES, linear, series


@pytest.mark.parametrize(("repeats", "sizes"), [(1, 12), (1, 4), (5, 2), (10, 8)])
def test_the_interval_covers_the_true_ratio(repeats, sizes):
    settings = {"sizes": SIZES[:sizes], "repeats": repeats, "noise": 0.1}
    covered = 0
    for seed in range(200):
        old = series(linear, seed=seed, **settings)
        new = series(lambda n: 2 * linear(n), seed=seed + 1000, **settings)
        ratios = ratios_of(old, new)
        covered += abs(ratios.logs[-1] - math.log(2)) <= ratios.margin
    assert covered >= 180


def test_the_interval_is_narrow_when_the_runs_are_quiet():
    ratios = ratios_of(series(linear, noise=0.01), series(linear, noise=0.01, seed=1))
    assert 0 < ratios.margin < 0.04


def test_ranges_that_do_not_meet_have_no_ratio():
    assert ratios_of(series(linear, sizes=(1, 2)), series(linear, sizes=(3, 4))) is None
