import gzip
import io
import random
import sys
import tempfile
from datetime import datetime, timedelta

import pytest

from leastwise import LeastwiseError, progress, read_table
from leastwise.tables.files import kinds
from leastwise.tables.files.streamed import StreamedTable
from tests.tables.files.contents import contents, read, refusal

pytestmark = pytest.mark.usefixtures("small_chunks")

COUNT = 1500
X = list(range(COUNT))
Y = [n / 4 for n in X]
CLEAN = "x,y\n" + "".join(f"{x},{y}\n" for x, y in zip(X, Y, strict=True))


def late(text):
    return CLEAN.replace("\n1200,", f"\n{text}\n1200,")


PLAIN = {
    "clean": CLEAN,
    "no final line end": CLEAN.strip(),
    "title and totals": "Title\n\n" + CLEAN + "Total,5\n\nSource: us\n",
    "decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "spaces": CLEAN.replace(",", " "),
    "aligned": CLEAN.replace(",", " \t ").replace("\n", " \r\n  "),
    "quoted": '"' + CLEAN.strip().replace(",", '","').replace("\n", '"\n"') + '"',
    "trailing separator": "x,y\n" + CLEAN[4:].replace("\n", ",\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "blank lines": CLEAN.replace("\n", "\n\n"),
    "utf-16": CLEAN.encode("utf-16"),
    "bom": CLEAN.encode("utf-8-sig"),
    "gzip": gzip.compress(CLEAN.encode()),
}
UNTIDY = {
    name: late(text)
    for name, text in {
        "comment": "# pause, 5",
        "empty row": ",",
        "rule": "---,---",
        "repeated header": "x,y",
        "subtotal": "Subtotal,5",
    }.items()
}


@pytest.mark.parametrize("name", [*PLAIN, *UNTIDY])
def test_a_streamed_file_follows_the_rules_of_a_small_one(save, name):
    table = read_table(save((PLAIN | UNTIDY)[name]))
    assert contents(table) == {"x": X, "y": Y}
    assert contents(table, ["y"]) == {"y": Y}
    cuts = [[b.length for b in table.batches(names)] for names in (["x"], ["y"], [])]
    assert len(cuts[0]) > 2
    assert cuts[0] == cuts[1] == cuts[2]


@pytest.mark.parametrize("name", PLAIN)
def test_plain_rows_are_never_read_one_by_one(save, monkeypatch, name):
    monkeypatch.delattr(StreamedTable, "_rows_of")
    assert read(save(PLAIN[name]))["y"] == Y


def with_late_cell(usual, cell, separator=","):
    cells = [cell if x == 1200 else usual for x in X]
    rows = [("x", "y"), *zip(map(str, X), cells, strict=True)]
    return "".join(separator.join(row) + "\n" for row in rows)


@pytest.mark.parametrize(
    ("usual", "cell", "separator", "value"),
    [
        ("3", "2.6", ",", 2.6),
        ("3", "2,6", ";", 2.6),
        ("3", "2.6", "\t", 2.6),
        ("3", "10k", ",", 10_000),
        ("3", "−1", ",", -1),
        ("3", "n.a.", ",", None),
        ("3", str(2**63 + 1), ",", 2**63 + 1),
        ("", "2.5", ",", 2.5),
        ("3 ms", "2 s", ",", 2),
        ("2024-01-01", "31 Jan 2024", ",", datetime(2024, 1, 31)),
        ("a", '"b,\n""c"""', ",", 'b, "c"'),
        ("a", '5" disk', ",", '5" disk'),
        ("a", ' "b"', ",", "b"),
    ],
)
def test_a_late_row_that_breaks_an_early_guess(save, usual, cell, separator, value):
    found = read(save(with_late_cell(usual, cell, separator)))
    assert (found["x"], found["y"][1200]) == (X, value)


@pytest.mark.parametrize(
    ("usual", "cell", "separator"),
    [
        ("3.5", "6.O", ","),
        ("3.5", "2,5", ";"),
        ("3,5", "2.5", ";"),
        ("3", "1.234", ";"),
        ("3", "2 ms", ","),
        ("3 ms", "2", ","),
        ("3", "2,5", ","),
        ("13/01/2024", "01/14/2024", ","),
        ("2024-01-01T10:00Z", "2024-01-01T10:00", ","),
        ("a", '"b', ","),
    ],
)
def test_a_late_fault_is_refused_with_its_line(save, usual, cell, separator):
    assert "line 1202 " in refusal(save(with_late_cell(usual, cell, separator)))


def test_late_evidence_settles_early_rows(save):
    assert read(save(with_late_cell("1,234", "0,5", ";")))["y"][0] == 1.234
    assert read(save(with_late_cell("1,234", "0.5", ";")))["y"][0] == 1234
    times = [datetime(2024, 1, 1) + timedelta(minutes=15 * x) for x in X]
    for spelling in ("%d/%m/%Y %H:%M", "%m/%d/%Y %H:%M"):
        text = "d,y\n" + "".join(f"{time:{spelling}},1\n" for time in times)
        assert read(save(text))["d"] == times
    assert "--date-order" in refusal(save(with_late_cell("01/02/2024", "01/03/2024")))


def test_a_late_byte_of_windows_text(save):
    assert (
        read(save(with_late_cell("a", "Genève").encode("cp1252")))["y"][1200]
        == "Genève"
    )


def test_quoted_line_ends_never_cut_a_row(save):
    rng = random.Random(1)
    texts = ["".join(rng.choices('ab,"\n', k=rng.randrange(12))) + "z" for _ in X]
    quoted = (text.replace('"', '""') for text in texts)
    path = save("x,y\n" + "".join(f'{x},"{t}"\n' for x, t in enumerate(quoted)))
    assert read(path) == {"x": X, "y": [" ".join(text.split()) for text in texts]}


def test_a_glob_of_streamed_files(tmp_path, save, monkeypatch):
    monkeypatch.setattr(kinds, "_PART_SAMPLE_BYTES", 500)
    save(CLEAN, "a.csv")
    save(CLEAN + "Total,1\n", "b.csv")
    table = read_table(tmp_path / "*.csv")
    assert contents(table) == {"x": X + X, "y": Y + Y}
    assert table.locate(COUNT + 1) == f"line 3 of {tmp_path / 'b.csv'}"


def test_rows_are_located_by_line(save):
    table = read_table(save("Title\n" + late("# a comment")))
    lines = [table.locate(row).split()[1] for row in (0, 700, 1199, 1200, 1499)]
    assert lines == ["3", "703", "1202", "1204", "1503"]


def test_a_truncated_last_row_is_refused(save):
    assert "truncated" in refusal(save(CLEAN + "15"))
    assert "truncated" in refusal(save(gzip.compress(CLEAN.encode())[:-50]))


def test_a_file_that_changes_is_refused(save):
    table = read_table(save(CLEAN))
    batches = table.batches(["x"])
    save(CLEAN + "1,2\n")
    with pytest.raises(LeastwiseError, match="changed"):
        list(batches)


def test_standard_input_is_read_again_and_leaves_no_file(tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(CLEAN.encode())))
    table = read_table("-")
    for first, second in zip(table.batches(["x"]), table.batches(["y"]), strict=True):
        assert (first.columns["x"].values == 4 * second.columns["y"].values).all()
    assert contents(table) == {"x": X, "y": Y}
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("is_terminal", [True, False])
def test_progress_is_shown_only_on_a_terminal(save, monkeypatch, is_terminal):
    screen = io.StringIO()
    screen.isatty = lambda: is_terminal
    monkeypatch.setattr(sys, "stderr", screen)
    monkeypatch.setattr(progress, "DELAY_SECONDS", 0)
    for name, value in {"TERM": "xterm", "COLUMNS": "300"}.items():
        monkeypatch.setenv(name, value)
    read(save(CLEAN, "[red]big.csv"))
    assert ("[red]big.csv" in screen.getvalue()) == is_terminal
