import math

import pytest

import leastwise as lw
from leastwise.measuring.measurements import LineCosts, Place, Provenance

SIZES = tuple(2**k for k in range(2, 21))
#: Nanoseconds per item of following a random cycle through a list, which is linear.
RANDOM_ACCESS = [
    34,
    24,
    19,
    17,
    15,
    15,
    15,
    16,
    16,
    16,
    18,
    20,
    25,
    32,
    45,
    44,
    125,
    292,
    354,
]


def verdict(nanoseconds, limit=2**16, lines=()):
    values = tuple((n * t * 1e-9,) * 3 for n, t in zip(SIZES, nanoseconds, strict=True))
    return lw.classify(
        lw.Measurements(
            SIZES, values, method=Provenance(in_cache_up_to=limit), lines=lines
        )
    )


def test_a_rise_that_levels_off_beyond_the_caches_is_no_higher_power():
    assert set(verdict(RANDOM_ACCESS).candidates) <= {"n", "n log n"}


def test_only_a_steady_climb_is_a_conclusive_log_factor():
    steady = [10 + 2 * k for k in range(2, 21)]
    ragged = [step * (1.15 if k % 2 else 0.85) for k, step in enumerate(steady)]
    assert verdict(steady).candidates == ["n log n"]
    assert set(verdict(ragged).candidates) == {"n", "n log n"}


def test_a_rise_that_is_still_climbing_stays_in_doubt():
    found = verdict([100] * 15 + [130, 180, 280, 490], limit=2**16)
    assert not found.conclusive
    assert "n^2" in found.candidates


@pytest.mark.parametrize(
    ("step", "onset"), [(100, 50_000), (1, 20_000), (5000, 500_000)]
)
def test_a_rise_too_large_for_caches_is_a_higher_power(step, onset):
    assert verdict([step * (1 + n / onset) for n in SIZES], limit=2**12).best == "n^2"


def test_counts_of_lines_show_a_log_factor_beside_a_large_linear_term():
    # A quicksort in Python, whose calls cost as much as five levels of comparisons.
    climb = "605 607 773 963 1134 1230 1203 1255 1404 1473 1507 1684 1691 1799 2004"
    runs = [round(n * (2 * math.log(n) - 2.8)) + 8 for n in SIZES[:12]]
    line = LineCosts(
        Place("a.py", 1, "f"), None, SIZES[:12], runs, [3e-7 * r for r in runs]
    )
    found = verdict([*map(int, climb.split()), 2143, 2551, 2800, 3100], lines=[line])
    assert (found.best, found.conclusive) == ("n log n", True)
