"""Reading made-up result files in the tests of each format."""

import json

import pytest

from leastwise.formats.read import read_measurements


def read(folder, content, name="results", **options):
    """Write text or a JSON document to a file, and return its series by name."""
    path = folder / name
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(
        content if isinstance(content, str) else json.dumps(content), "utf-8"
    )
    return {series.name: series for series in read_measurements(path, **options)}


def assert_holds(series, expected):
    """Check a series against a mapping of each size to its repeats."""
    assert list(series.sizes) == list(expected)
    for values, repeats in zip(series.values, expected.values(), strict=True):
        assert list(values) == pytest.approx(repeats, rel=1e-12)


def go_lines(*names):
    """Return `go test -bench` output in which the k-th name took k microseconds."""
    return "".join(f"{n}\t10\t{k}000 ns/op\n" for k, n in enumerate(names, 1))
