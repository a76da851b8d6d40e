import math

import pytest

import leastwise as lw
from leastwise.growth.lines import count_classes
from leastwise.measuring.measurements import LineCosts, Place, Provenance

COUNTS = {
    "1": [lambda n: 7],
    "log n": [lambda n: math.log2(n) + 1],
    "n": [lambda n: n - 1, lambda n: 5 * n + 3],
    "n log n": [lambda n: n * math.log2(n) - n + 1],
    "n^1.5": [lambda n: sum(map(math.isqrt, range(n))) + n],
    "n^1.585": [lambda n: 3 ** math.log2(n)],
    "n^2": [lambda n: math.comb(n, 2), lambda n: (n - 1) * (n - 2)],
    "n^2 log n": [lambda n: math.comb(n, 2) * math.log2(n)],
    "n^3": [lambda n: math.comb(n, 3), lambda n: math.comb(n + 1, 3)],
}


@pytest.mark.parametrize("top", [7, 10])
@pytest.mark.parametrize("name", COUNTS)
def test_counts_give_their_class_whatever_their_lower_terms(name, top):
    sizes = [2**k for k in range(2, top + 1)]
    for count in COUNTS[name]:
        assert str(count_classes(sizes, list(map(count, sizes)))[0]) == name


@pytest.mark.parametrize("name", COUNTS)
def test_few_counts_give_their_class_or_none(name):
    sizes = [4, 8, 16, 32, 64]
    for count in COUNTS[name]:
        found = list(map(str, count_classes(sizes, list(map(count, sizes)))))
        assert found[:1] in ([name], [])
        assert found or name in ("n", "n^1.5")


def verdict(top, sorts=False, **lines):
    """Each line maps a size to its runs and its seconds, to which tracing adds."""
    sizes = tuple(2**k for k in range(2, top + 1))
    costs = [
        LineCosts(
            Place("a.py", number, name),
            None,
            sizes,
            [line(n)[0] for n in sizes],
            [line(n)[1] + 2e-7 * line(n)[0] for n in sizes],
            sorts and name == "last",
        )
        for number, (name, line) in enumerate(lines.items(), 1)
    ]
    values = tuple((sum(line(n)[1] for line in lines.values()),) * 3 for n in sizes)
    method = Provenance(in_cache_up_to=sizes[-1])
    return lw.classify(lw.Measurements(sizes, values, method=method, lines=costs))


def parsing(n):
    return n, 2e-6 * n


def test_a_root_that_has_only_begun_to_rule_its_line_is_no_square():
    found = verdict(15, only=lambda n: (n, 7e-7 * n + 2e-8 * n**1.5))
    assert (found.best, found.lines[0].growth) == ("n^1.5", "n^1.5")


@pytest.mark.parametrize(
    ("name", "sorts", "last"),
    [
        ("n log n", True, lambda n: (1, 1e-8 * n * math.log2(n))),
        ("n", True, lambda n: (1, 1e-8 * n)),
        ("n", True, lambda n: (n, n * (4e-6 + 1e-7 * math.log2(n)))),
        ("n^1.5", False, lambda n: (n, 5e-8 * n**1.5)),
        ("n^2", False, lambda n: (n, 5e-11 * n**2)),
    ],
    ids=["a sort", "of sorted input", "of a few values each", "a root", "a scan"],
)
def test_work_in_c_behind_parsing_gets_its_class_and_its_exponent(name, sorts, last):
    found = verdict(16, sorts, parsing=parsing, last=last)
    assert (found.best, found.conclusive) == (name, True)
    assert found.lines[0].growth == name
    assert found.exponent == pytest.approx(
        float(name[2:] if "^" in name else 1), abs=0.2
    )
