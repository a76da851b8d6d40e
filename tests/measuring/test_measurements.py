import json
import random
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import pytest

import leastwise as lw
from leastwise.measuring.measurements import (
    LineBytes,
    LineCosts,
    Measurements,
    Place,
    Provenance,
    save_series,
    series_from_document,
)
from leastwise.storage import read_document

SAMPLE = Path(__file__).with_name("measurements-v2.json")
EXPECTED = Measurements(
    (4, 8),
    ((1.5e-07, 1.25e-07), (3e-07,)),
    name="sum",
    machine="Linux x86_64",
    interpreter="CPython 3.11.7",
    method=Provenance("leastwise", interleaved=True, seed=0),
    notes=("A note.",),
)


def load(path):
    return lw.load(path)


TRACED = replace(
    EXPECTED,
    collecting=((0.0, 0.0), (1e-08,)),
    lines=(
        LineCosts(
            Place("lib.py", 7, "add"),
            Place("own.py", 2, "f"),
            (4, 8),
            (4, 8),
            (1e-7, 2e-7),
        ),
    ),
)


def test_the_bytes_of_lines_are_saved_and_read(tmp_path):
    line = LineBytes(Place("own.py", 2, "f"), None, (4, 8), (4, 8), (80, 288))
    series = replace(TRACED, allocations=(line,))
    series.save(tmp_path / "saved.json")
    assert load(tmp_path / "saved.json") == series


def test_version_one_is_still_read():
    assert load(SAMPLE.with_name("measurements-v1.json")) == EXPECTED


def test_version_one_keeps_unknown_keys_and_an_early_end():
    document = read_document(SAMPLE.with_name("measurements-v1.json"))
    document["series"][0]["method"] |= {"stopped": "crash", "rig": "B"}
    (found,) = series_from_document(document, "saved.json")
    assert (found.method.stopped, found.notes[-1]) == ("crash", "rig: B")
    assert found.method.unseen


def test_version_two_is_read_and_written(tmp_path):
    assert load(SAMPLE) == TRACED
    TRACED.save(tmp_path / "saved.json")
    assert read_document(tmp_path / "saved.json") == read_document(SAMPLE)


def test_several_series_share_a_file(tmp_path):
    series = [EXPECTED, replace(EXPECTED, name="other", unit=None)]
    save_series(series, tmp_path / "both.json")
    assert load(tmp_path / "both.json") == series


@pytest.mark.parametrize(
    ("key", "value"),
    [
        ("sizes", [8, 4]),
        ("sizes", [4]),
        ("sizes", "48"),
        ("sizes", [4, 10**400]),
        ("values", [[1], []]),
        ("values", [[1], [float("nan")]]),
        ("values", [[1], ["2"]]),
        ("method", []),
        ("method", {"lower_bound": "no"}),
        ("collecting", [[0], [0]]),
        ("lines", [{}]),
        ("notes", "text"),
        ("name", None),
    ],
)
def test_damage_is_named(key, value):
    document = json.loads(SAMPLE.read_text())
    document["series"][0][key] = value
    with pytest.raises(lw.LeastwiseError, match="is damaged"):
        series_from_document(document, "saved.json")


def test_random_damage_gives_a_result_or_a_refusal(tmp_path):
    rng, text, refused = random.Random(0), SAMPLE.read_text(), 300
    for _ in range(300):
        at = rng.randrange(len(text))
        damaged = text[:at] + rng.choice('0-"[]{},e') + text[at + rng.randrange(3) :]
        (tmp_path / "damaged.json").write_text(damaged)
        with suppress(lw.LeastwiseError):
            load(tmp_path / "damaged.json")
            refused -= 1
    assert 100 < refused < 300
