import random

import pytest

from leastwise import LeastwiseError
from tests.formats.reading import assert_holds, go_lines, read


def named(folder, pattern, *values, **options):
    lines = go_lines(*(f"Benchmark{pattern}-8".format(*str(v).split()) for v in values))
    return read(folder, lines, **options)


@pytest.mark.parametrize(
    ("spelt", "sizes"),
    [
        ("100 1K 10K 1M", (100, 1000, 10**4, 10**6)),
        ("1k 2k 4k 8k", (1000, 2000, 4000, 8000)),
        ("1k 100k 1m", (1000, 10**5, 10**6)),
        ("8 64 512 4k 32k", (8, 64, 512, 4096, 32768)),
        ("1M 2M 4M", (2**20, 2**21, 2**22)),
        ("100B 1kB 1.5KB 2MiB", (100, 1024, 1536, 2**21)),
        ("1e3 1e4 1e+06", (1000, 10**4, 10**6)),
        ("2^4 2**8 1<<10 10^6", (16, 256, 1024, 10**6)),
        ("500 1_000 65_536 1_000_000", (500, 1000, 65536, 10**6)),
        ("500 1,000 1,000,000", (500, 1000, 10**6)),
    ],
)
def test_sizes_are_read_as_people_spell_them(tmp_path, spelt, sizes):
    assert named(tmp_path, "A/{}", *spelt.split())["BenchmarkA"].sizes == sizes


@pytest.mark.parametrize(
    ("pattern", "name"),
    [
        ("Sort/{}", "Sort"),
        ("Sort/n={}", "Sort"),
        ("Sort/{}/quick", "Sort/quick"),
        ("Sort/{}_quick", "Sort/quick"),
        ("Sort/quick-{}", "Sort/quick"),
        ("Sort/{}_items", "Sort/items"),
        ("Sort/{}Keys", "Sort/Keys"),
        ("Sort{}", "Sort"),
        ("SHA256/{}", "SHA256"),
        ("Mul/{0}x{0}", "Mul"),
        ("Mul/rows={0}/cols={0}", "Mul"),
        ("Sort/level=3/{}", "Sort"),
    ],
)
def test_the_size_is_found_and_leaves_the_name(tmp_path, pattern, name):
    found = named(tmp_path, pattern, 10, 200, 3000)
    assert list(found) == [f"Benchmark{name}"]
    assert_holds(found[f"Benchmark{name}"], {10: [1e-6], 200: [2e-6], 3000: [3e-6]})


@pytest.mark.parametrize("pattern", ["SHA{}", "Add/int{}", "Lock/threads={}"])
def test_numbers_that_are_never_sizes_make_no_series(tmp_path, pattern):
    with pytest.raises(LeastwiseError, match=r"no series.*no size"):
        named(tmp_path, pattern, 8, 16, 32, 64)


def test_threads_are_the_size_when_asked_for(tmp_path):
    found = named(tmp_path, "Lock/threads={}", 1, 2, 4, x="Threads")
    assert found["BenchmarkLock"].sizes == (1, 2, 4)


GRID = [f"{a} {b}" for a in (1, 2, 3) for b in (10, 20, 40)]


@pytest.mark.parametrize("pattern", ["A/threads={}/{}", "A/impl{}/{}", "A{}/{}"])
def test_variants_do_not_compete_with_the_size(tmp_path, pattern):
    found = named(tmp_path, pattern, *GRID)
    assert [series.sizes for series in found.values()] == [(10, 20, 40)] * 3


@pytest.mark.parametrize(
    ("pattern", "first", "second"),
    [("A/k={}/n={}", "k", "n"), ("A/{}/{}", "1", "2"), ("A/{}x{}", "1", "2")],
)
def test_two_swept_parameters_need_a_choice(tmp_path, pattern, first, second):
    with pytest.raises(LeastwiseError, match=f"--x {first} .* --x {second} "):
        named(tmp_path, pattern, *GRID)
    for x, sizes in ((first, (1, 2, 3)), (second, (10, 20, 40))):
        found = named(tmp_path, pattern, *GRID, x=x)
        assert [series.sizes for series in found.values()] == [sizes] * 3


def test_each_benchmark_may_have_its_own_x(tmp_path):
    names = [
        f"Benchmark{name}/k={k}/{size}={n}"
        for name, size in (("A", "rows"), ("B", "n"))
        for k, n in map(str.split, GRID)
    ]
    found = read(tmp_path, go_lines(*names), x="rows,n")
    assert [series.sizes for series in found.values()] == [(10, 20, 40)] * 6


def test_an_unknown_x_is_refused(tmp_path):
    with pytest.raises(LeastwiseError, match=r"'sise'. Did you mean 'size'"):
        named(tmp_path, "A/size={}", 1, 2, 3, x="sise")


def test_a_parameter_that_follows_the_size_does_not_split_it(tmp_path):
    found = named(tmp_path, "Fib/n={}/want={}", "10 55", "15 610", "20 6765")
    assert found["BenchmarkFib"].sizes == (10, 15, 20)


def test_a_variant_run_at_one_size_keeps_the_size_of_the_others(tmp_path):
    cases = ["fast 1 10", "fast 1 20", "fast 1 40", "slow 1 10", "slow 2 10"]
    found = named(tmp_path, "A/{}/k={}/m={}", *cases)
    assert [series.sizes for series in found.values()] == [(10, 20, 40), (10,), (10,)]


def test_size_zero_and_benchmarks_without_a_size_are_noted(tmp_path):
    lines = go_lines("BenchmarkA/0", "BenchmarkA/1", "BenchmarkA/2", "BenchmarkPlain")
    series = read(tmp_path, lines)["BenchmarkA"]
    assert series.sizes == (1, 2)
    assert "size 0" in series.notes[0]
    assert "BenchmarkPlain" in series.notes[1]


@pytest.mark.parametrize("seed", range(10))
def test_no_repeat_is_lost_or_moved_whatever_the_order(tmp_path, seed):
    rng = random.Random(seed)
    sizes = sorted(rng.sample(range(1, 10**6), 5))
    cells = [(a, p, n) for a in "xyz" for p in (0, 1) for n in sizes for _ in range(2)]
    rng.shuffle(cells)
    found = read(
        tmp_path, go_lines(*("BenchmarkA/{}/p={}/{}".format(*c) for c in cells))
    )
    assert len(found) == 6
    for a, p in {cell[:2] for cell in cells}:
        expected = {
            n: [k * 1e-6 for k, cell in enumerate(cells, 1) if cell == (a, p, n)]
            for n in sizes
        }
        assert_holds(found[f"BenchmarkA/{a}/p={p}"], expected)
