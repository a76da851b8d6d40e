import csv
import re
from statistics import fmean, median

import pytest

from leastwise import LeastwiseError
from leastwise.formats.read import read_measurements

SECONDS = {"ns": 1e-9, "us": 1e-6, "ms": 1e-3, "s": 1.0}
TOOLS = (
    "google-benchmark pytest-benchmark hyperfine go jmh criterion asv benchmarkdotnet"
)


def words(name):
    return set(re.findall(r"\w+", name))


def first_value(series, row):
    """Summarise the first size's repeats as the row says that its tool does."""
    repeats = series.values[0]
    if row["unit"] == "ops/min":
        return fmean(60 / seconds for seconds in repeats)
    summary = median if "median" in row["value_taken_as"] else fmean
    return summary(repeats) / SECONDS[row["unit"].removesuffix("/op")]


@pytest.mark.parametrize("tool", TOOLS.split())
def test_every_listed_series_comes_out_and_no_other(public_data, tool):
    with (public_data / "EXPECTED.tsv").open(encoding="utf-8") as file:
        rows = list(csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE))
    rows = [row for row in rows if row["path"].startswith(f"benchmarks/{tool}/")]
    assert rows
    for path in {row["path"] for row in rows}:
        x = "n" if "ssm-tools" in path else None
        found = read_measurements(public_data / path, x=x)
        expected = [row for row in rows if row["path"] == path]
        assert len({series.name for series in found}) == len(found) == len(expected)
        for row in expected:
            (series,) = [
                series
                for series in found
                if words(row["series"]) <= words(series.name)
                and first_value(series, row)
                == pytest.approx(float(row["first_value"]), rel=1e-6)
            ]
            assert series.unit == "s"
            assert len(series.sizes) == int(row["points"])
            assert series.sizes[0] == float(row["first_size"])


def test_three_swept_parameters_need_a_choice(public_data):
    with pytest.raises(LeastwiseError, match=r"--x m .* --x p .* --x n "):
        read_measurements(public_data / "benchmarks/asv/ssm-tools")


def test_kilobytes_continue_the_powers_of_two(public_data):
    series = read_measurements(public_data / "benchmarks/go/crc32.txt")[0]
    assert series.sizes == (15, 40, 512, 1024, 4096, 32768)
    assert {len(repeats) for repeats in series.values} == {10}


def test_counted_items_go_in_thousands(public_data):
    path = public_data / "benchmarks/jmh/map_sizes_with_suffix.json"
    assert read_measurements(path)[0].sizes == tuple(10**k for k in range(2, 8))
