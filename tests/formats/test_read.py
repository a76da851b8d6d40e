import gzip
import json

import pytest

from leastwise import LeastwiseError
from leastwise.formats.read import read_measurements
from tests.formats.reading import assert_holds, go_lines, read

GO = go_lines("BenchmarkA/1-8", "BenchmarkA/2-8")
GOOGLE = json.dumps(
    {
        "context": {"num_cpus": 2},
        "benchmarks": [
            {"name": f"BM_A/{n}", "real_time": 1000 * n, "cpu_time": 1} for n in (1, 2)
        ],
    },
    indent=2,
)
GOOGLE_CSV = (
    "name,iterations,real_time,cpu_time,time_unit\nA/1,9,1,1,us\nA/2,9,2,1,us\n"
)


@pytest.mark.parametrize("text", [GO, GOOGLE, GOOGLE_CSV], ids=["go", "json", "csv"])
@pytest.mark.parametrize(
    "saved",
    [
        lambda text: gzip.compress(text.encode()),
        lambda text: text.replace("\n", "\r\n").encode("utf-16"),
        lambda text: text.encode("utf-8-sig"),
        lambda text: f"\x1b[32mBuilding...\x1b[0m\n{text}\nDone\n".encode(),
    ],
    ids=["gzip", "PowerShell", "BOM", "among other output"],
)
def test_results_as_people_save_them(tmp_path, text, saved):
    (tmp_path / "out").write_bytes(saved(text))
    (series,) = read_measurements(tmp_path / "out")
    assert_holds(series, {1: [1e-6], 2: [2e-6]})


@pytest.mark.parametrize("text", [GO, GOOGLE, GOOGLE_CSV], ids=["go", "json", "csv"])
def test_joined_runs_are_repeats(tmp_path, text):
    (series,) = read(tmp_path, f"{text}\n{text}").values()
    assert_holds(series, {1: [1e-6] * 2, 2: [2e-6] * 2})


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (GOOGLE[:-30], "truncated or damaged JSON"),
        (GOOGLE.replace("real_time", "time"), "'real_time' is missing"),
        (GOOGLE_CSV[:-7], "line 3 .* cut short"),
        (GOOGLE_CSV.replace("9,2", "9,2.O"), "'2.O' is not a number"),
        ('{"benchmarks": ' + "[" * 100_000, "damaged JSON"),
        (go_lines("BenchmarkA/" + "1_" * 6000), "longer than"),
        ('{"leastwise": "fit", "version": 1}', "saved fit, not measurements"),
        ("goos: linux\n--- FAIL: BenchmarkA/10\nFAIL\n", "failed\\): BenchmarkA"),
    ],
    ids=range(8),
)
def test_damage_is_named(tmp_path, text, cause):
    with pytest.raises(LeastwiseError, match=cause):
        read(tmp_path, text)


def test_a_folder_is_read_only_if_it_holds_one_run(tmp_path):
    (tmp_path / "0001.json").write_text(GOOGLE)
    assert len(read_measurements(tmp_path)) == 1
    (tmp_path / "0002.json").write_text(GOOGLE)
    with pytest.raises(LeastwiseError, match=r"Give one file.*0002\.json"):
        read_measurements(tmp_path)


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(LeastwiseError, match=r"absent\.json"):
        read_measurements(tmp_path / "absent.json")


@pytest.mark.parametrize("key", ["benchmark", "command", "name"])
def test_a_table_with_a_tools_word_is_still_a_table(tmp_path, key):
    rows = [{key: "sort", "n": n, "seconds": n / 1000} for n in (10, 20, 40)]
    (series,) = read(tmp_path, {"results": rows}).values()
    assert_holds(series, {10: [0.01], 20: [0.02], 40: [0.04]})
