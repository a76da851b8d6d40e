import csv

import pytest

from leastwise import LeastwiseError
from leastwise.formats.timing_table import read_timing_table

BOTH = {
    "fast": {10: (1,), 100: (2,), 1000: (3,)},
    "slow": {10: (4,), 100: (50,), 1000: (600,)},
}
LONG = [(name, n, cost) for name, costs in BOTH.items() for n, (cost,) in costs.items()]


@pytest.fixture
def series(tmp_path):
    def series(text, **options):
        (tmp_path / "t.csv").write_text(text, encoding="utf-8")
        return read_timing_table(tmp_path / "t.csv", **options)

    return series


def points(found):
    return {m.name: dict(zip(m.sizes, m.values, strict=True)) for m in found}


def long_form(header, row):
    return header + "\n" + "".join(row.format(*point) + "\n" for point in LONG)


def test_every_public_table_gives_the_expected_series(public_data):
    with (public_data / "EXPECTED.tsv").open(encoding="utf-8") as file:
        rows = list(csv.DictReader(file, delimiter="\t"))
    paths = {row["path"] for row in rows if row["path"].startswith("tables/")}
    assert len(paths) >= 9
    for path in paths:
        found = {m.name: m for m in read_timing_table(public_data / path)}
        expected = [row for row in rows if row["path"] == path]
        assert list(found) == [row["series"] for row in expected]
        for row in expected:
            series = found[row["series"]]
            # This file's unit is known only from the page that it was taken from.
            is_stated = row["unit"] in ("s", "ms") and "thousands" not in path
            factor = 1e-3 if is_stated and row["unit"] == "ms" else 1
            assert series.unit == ("s" if is_stated else None)
            assert sum(map(len, series.values)) == int(row["points"])
            assert series.sizes[0] == float(row["first_size"])
            assert series.values[0][0] == pytest.approx(
                float(row["first_value"]) * factor, rel=1e-12, abs=0
            )


@pytest.mark.parametrize(
    "text",
    [
        "n,fast,slow\n10,1,4\n100,2,50\n1k,3,600\n",
        "fast,slow,size\n3,600,1000\n1,4,10\n2,50,100\n",
        ",fast,slow\n10,1,4\n100,2,50\n1000,3,600\n",
        "n,fast,slow,speedup\n10,1,4,4\n100,2,50,25\n1000,3,600,200\n",
        "n,fast,,n,slow\n10,1,,1000,600\n100,2,,10,4\n1000,3,,100,50\n",
        "algorithm,10,100,1000\nfast,1,2,3\nslow,4,50,600\n",
        "n,10,100,1000\nfast,1,2,3\nslow,4,50,600\n",
        "name,t_10,t_100,t_1000\nfast,1,2,3\nslow,4,50,600\n",
        ",10,100,1000\nfast,1,2,3\nslow,4,50,600\n",
        "Verfahren,10,100,1000\nfast,1,2,3\nslow,4,50,600\n",
        "x;n=10;n=100;n=1.000\nfast;1;2;3\nslow;4;50;600\n",
        "|name|10^1|10<sup>2</sup>|1,000 items|\n|-|-|-|-|\n"
        "|fast|1|2|3|\n|slow|4|50|600|",
        long_form("algorithm,n,time", "{},{},{}"),
        long_form("time,what,n", "{2},{0},{1}"),
        long_form("run,algorithm,n,mean,stddev,min", "1,{},{},{},0.1,0.5"),
        long_form("algorithm,n,swaps,time,ops/s", "{0},{1},{1},{2},7"),
        long_form("", "{},{},{}"),
    ],
)
def test_every_layout_gives_the_same_series(series, text):
    found = series(text)
    assert points(found) == BOTH
    assert [(m.metric, m.unit) for m in found] == [("time", None)] * 2


@pytest.mark.parametrize(
    "text",
    [
        "n,time_ms\n10,0.25\n20,1200\n",
        "n,t\n10,250 µs\n20,1.2 s\n",
        "n,t\n,ms\n10,0.25\n20,1200\n",
        "Times in milliseconds\n\nn,t\n10,0.25\n20,1200\n",
        "n,t,unit\n10,250,us\n20,1.2,s\n",
        "name,10,20\nt,250 us,1200 ms\n",
        "name,10 (us),20 (ms)\nt,250,1200\n",
        "name,10,20\nt (ms),0.25,1200\n",
        "n,10,20\ntime_ms,0.25,1200\n",
    ],
)
def test_stated_units_become_seconds(series, text):
    (found,) = series(text)
    assert (found.sizes, found.values) == ((10, 20), ((0.00025,), (1.2,)))
    assert found.unit == "s"


@pytest.mark.parametrize(
    "text",
    [
        "n,time\n10,1\n20,3\n10,2\n20,4\n",
        "n,trial,time\n10,1,1\n20,1,3\n10,2,2\n20,2,4\n",
        "n,Run 1,Run 2,Average\n10,1,2,1.5\n20,3,4,3.5\n",
    ],
)
def test_repeats_of_a_size_are_kept_together(series, text):
    (found,) = series(text)
    assert found.values == ((1, 2), (3, 4))


def test_rows_with_different_settings_are_not_taken_for_repeats(series):
    rows = [f"sort,{t},{n},{n / t}\n" for t in (1, 2) for n in (10, 20)]
    assert points(series("algorithm,threads,n,time\n" + "".join(rows))) == {
        "sort, threads=1": {10: (10,), 20: (20,)},
        "sort, threads=2": {10: (5,), 20: (10,)},
    }


def test_a_name_written_once_stands_for_the_rows_under_it(series):
    rows = "".join(f"{name * (n == 10)},{n},{cost}\n" for name, n, cost in LONG)
    assert points(series("algorithm,n,time\n" + rows)) == BOTH


def test_a_name_typed_two_ways_is_one_series_unless_sizes_clash(series):
    text = long_form("algorithm,n,time", "{},{},{}")
    assert points(series(text.replace("fast", "Fast.", 1))) == BOTH
    assert len(series(text.replace("slow", "FAST"))) == 2


def test_columns_can_be_chosen_and_the_choice_is_noted(series):
    text = "kind,edges,n,time,peak_kB\na,5,1,2,3\nb,6,1,3,4\n"
    first, _ = series(text, x="EDGES", y=5, by="kind")
    assert (first.name, first.sizes, first.values) == ("a", (5,), ((3000,),))
    assert (first.metric, first.unit) == ("memory", "bytes")
    assert "'edges' as the size" in first.notes[0]
    assert "'n', 'time'" in first.notes[1]


def test_a_row_of_a_table_with_sizes_across_can_be_chosen(series):
    text = "algorithm,10,100,1000\nfast,1,2,3\nslow,4,50,600\n"
    assert points(series(text, y="Slow")) == {"slow": BOTH["slow"]}


def test_tables_without_timings_are_skipped_with_a_note(series):
    page = "# Machine\n\na|b\n-|-\nCPU|fast\n\n# Runs\n\nn|t\n-|-\n1|2\n2|3\n"
    (found,) = series(page)
    assert found.name == "t"
    assert "Skipped 'Machine'" in found.notes[-1]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("n,t\n1,2\n2,-3\n", "line 3"),
        ("n,t\n1,2\n2,3\n3,timeout\n", "'timeout'"),
        ("n,a,b\n1,2,5\n2,3,TLE\n3,4,TLE\n", "'TLE'"),
        ("name,1,2\na,1,2\nb,3,TLE\nc,3,TLE\n", "'TLE'"),
        ("n,ops/s\n1,2\n2,3\n", "--y"),
        ("name,t\na,1\nb,2\n", "column of sizes"),
    ],
)
def test_what_is_no_timing_is_refused(series, text, words):
    with pytest.raises(LeastwiseError, match=words):
        series(text)


@pytest.mark.parametrize(
    "header", ["version,n", "version,n,time", "weight,n,time", "weight,n,took (ms)"]
)
def test_no_other_column_stands_in_for_costs_that_are_absent(series, header):
    blank = "," * (header.count(",") - 1)
    with pytest.raises(LeastwiseError, match="no column of costs"):
        series(header + "".join(f"\n1.5,{n}{blank}" for n in (10, 100, 1000)) + "\n")
