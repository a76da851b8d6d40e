import gzip
import io
import json
import random
import subprocess
import sys
import zipfile
from datetime import date, datetime
from decimal import Decimal

import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from leastwise import LeastwiseError, fit, read_table
from leastwise.tables.files import parquet, read_tables, workbook
from tests.tables.files.contents import contents, read, refusal
from tests.tables.files.test_layouts import SAME

VALUES = {"n": [10, 20, 30], "t": [1.125, None, 3.375], "k": ["a", "b", "a"]}
FRAME = pd.DataFrame(VALUES)
WRITERS = {
    "t.xlsx": FRAME.to_excel,
    "t.ods": FRAME.to_excel,
    "t.parquet": FRAME.to_parquet,
    "t.csv.gz": FRAME.to_csv,
    "t.jsonl": lambda path: FRAME.to_json(path, orient="records", lines=True),
    "columns.json": FRAME.to_json,
    "index.json": lambda path: FRAME.to_json(path, orient="index"),
    "split.json": lambda path: FRAME.to_json(path, orient="split"),
    "table.json": lambda path: FRAME.to_json(path, orient="table", index=False),
    "records.json.gz": lambda path: FRAME.to_json(path, orient="records"),
    "lists.json": lambda path: path.write_text(json.dumps(VALUES)),
    "pasted.txt": lambda path: path.write_text(f"```json\n{json.dumps(VALUES)}\n```"),
    "printed.txt": lambda path: path.write_text(FRAME.to_string()),
}


@pytest.mark.parametrize("name", WRITERS)
def test_each_kind_is_known_by_its_content(tmp_path, name):
    WRITERS[name](tmp_path / name)
    assert read((tmp_path / name).rename(tmp_path / "data")) == VALUES


@pytest.mark.parametrize("name", [name for name in WRITERS if "txt" not in name])
def test_a_truncated_file_is_refused(tmp_path, save, name):
    WRITERS[name](tmp_path / name)
    assert "truncated" in refusal(save((tmp_path / name).read_bytes()[:-12]))


def test_files_that_hold_no_table_each_get_their_reason(tmp_path, save):
    assert "binary" in refusal(save(bytes(range(256)) * 4))
    assert "binary" in refusal(save(bytes(1000)))
    assert "web page" in refusal(save("<!DOCTYPE html><p>404</p>"))
    assert "no table" in refusal(save('{"a": 1}'))
    assert "JSON" in refusal(save("[" * 100_000))
    assert "Did you mean 'table.csv'" in refusal(tmp_path / "tabel.csv")
    assert "folder" in refusal(tmp_path)
    assert "No file matches" in refusal(tmp_path / "*.tsv")


def test_limits_are_refused(save):
    assert "1 MB" in refusal(save("x,y\n1,2\n" + "1," * 2**20))
    assert "1 MB" in refusal(save(gzip.compress(b"1" * 2**24)))
    assert "20,000" in refusal(save(("1," * 20_001 + "\n") * 2))


def test_input_that_would_multiply_is_refused(save):
    assert "1,000" in refusal(save("a|b\n-|-\n1|2\n\n" * 1001))
    names = ",".join(f"c{number}" for number in range(5000))
    assert "far shorter" in refusal(save(names + "\n" + "1,2\n" * 5000))


def test_a_workbook_with_a_damaged_directory_is_refused(tmp_path, save):
    data = bytearray(book(tmp_path / "a.xlsx", Data=[[1, 2]]).read_bytes())
    data[-5] += 100
    assert "truncated" in refusal(save(data))


@pytest.mark.parametrize("seed", range(3))
def test_damaged_text_gives_a_table_or_a_refusal(save, seed):
    rng = random.Random(seed)
    scraps = [*'0123456789,.;|"#-^%(\t \n\r\0²', "", "", "ms", "Total", "1e999", "NA"]
    outcomes = set()
    for _ in range(100):
        text = rng.choice(list(SAME.values()))
        for _ in range(4):
            at = rng.randrange(len(text) + 1)
            text = text[:at] + rng.choice(scraps) + text[at + rng.randrange(4) :]
        try:
            outcomes.add(bool(read(save(text))))
        except LeastwiseError:
            outcomes.add("refused")
    assert outcomes == {True, "refused"}


def test_nested_records_and_absent_keys(save):
    text = '{"n": 1, "stats": {"mean": 2.5}}\n\n{"n": 2}\n{"n": "6.O"}\n'
    table = read_table(save(text))
    assert contents(table, ["stats.mean"]) == {"stats.mean": [2.5, None, None]}
    with pytest.raises(LeastwiseError, match="line 4"):
        contents(table)


def test_markdown_tables_take_their_headings(save):
    table = "a | b\n--|--\n1 | 2\n"
    page = f"# Top\n\nSome | prose\n\n## One\n\n{table}\n## Two\n\nIn ms:\n\n{table}"
    assert [table.title for table in read_tables(save(page))] == ["One", "Two"]


def book(path, **sheets):
    made = openpyxl.Workbook()
    made.remove(made.active)
    for name, rows in sheets.items():
        sheet = made.create_sheet(name)
        for row in rows:
            sheet.append(row)
    made.save(path)
    return path


def test_a_sheet_is_chosen_only_where_several_hold_tables(tmp_path):
    rows = [["Title"], [], [None, "d", "y"], [None, date(2024, 2, 1), 1.234]]
    path = book(tmp_path / "a.xlsx", About=[["Read me"]], Data=rows, Empty=[])
    assert read(path) == {"d": [datetime(2024, 2, 1)], "y": [1.234]}
    assert read_table(path).locate(0).startswith("row 4 of sheet 'Data'")
    path = book(tmp_path / "b.xlsx", About=[["Hi"]], A=rows, B=[["x", "y"], [1, 2]])
    assert "--sheet" in refusal(path)
    assert read(path, sheet="b") == read(path, sheet=3) == {"x": [1], "y": [2]}


def test_an_error_cell_is_not_a_missing_one(tmp_path):
    rows = [["x", "y"], [1, 2], [2, "#DIV/0!"], [3, 4]]
    assert "'#DIV/0!'" in refusal(book(tmp_path / "a.xlsx", Data=rows))


def test_a_workbook_over_the_limits_is_not_unpacked(tmp_path, save, monkeypatch):
    made = openpyxl.Workbook()
    made.active["A1"] = made.active["XFD1048576"] = 1
    made.save(tmp_path / "far.xlsx")
    assert "cells on a sheet" in refusal(tmp_path / "far.xlsx")
    monkeypatch.setattr(workbook, "MAX_LOADED_BYTES", 2**20)
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/sharedStrings.xml", bytes(2**21))
    assert "unpacked" in refusal(save(packed.getvalue()))


def test_parquet_types_and_even_batches(tmp_path, monkeypatch):
    monkeypatch.setattr(parquet, "BATCH_ROWS", 4)
    values = {
        "big": [2**62 + 1, None, 3] * 3,
        "money": [Decimal("0.10"), None, Decimal("1234.57")] * 3,
        "day": [date(2024, 1, 31), None, date(1960, 1, 1)] * 3,
        "flag": [True, None, False] * 3,
        "city": pa.array(["a", None, "b"] * 3).dictionary_encode(),
        "wait": pa.array([5, None, 7] * 3, pa.duration("ms")),
    }
    pq.write_table(pa.table(values), tmp_path / "t.parquet", row_group_size=3)
    table = read_table(tmp_path / "t.parquet")
    assert contents(table) == {
        "big": values["big"],
        "money": [0.1, None, 1234.57] * 3,
        "day": [datetime(2024, 1, 31), None, datetime(1960, 1, 1)] * 3,
        "flag": [1, None, 0] * 3,
        "city": ["a", None, "b"] * 3,
        "wait": [5, None, 7] * 3,
    }
    assert table.units == {"wait": "ms"}
    for names in (["city"], ["big"], []):
        assert [batch.length for batch in table.batches(names)] == [4, 4, 1]


def test_a_glob_joins_its_files_by_column_name(tmp_path, save):
    save("x,y\n1,2\n2,3\n", "a.csv")
    save("y;x\n4,5;3\n", "b.csv")
    save("x,y\n4,\n", "c.csv")
    table = read_table(tmp_path / "*.csv")
    assert contents(table) == {"x": [1, 2, 3, 4], "y": [2, 3, 4.5, None]}
    assert table.locate(2) == f"line 2 of {tmp_path / 'b.csv'}"
    save("x,y\n4,50\n", "c.csv")
    with pytest.raises(LeastwiseError, match="changed"):
        contents(table)
    save("x,y\n4,5 ms\n", "c.csv")
    assert "in ms" in refusal(tmp_path / "*.csv")
    save("x,z\n4,5\n", "c.csv")
    assert "same columns" in refusal(tmp_path / "*.csv")


def test_a_name_with_brackets_is_no_glob(save):
    assert read(save("x,y\n1,2\n", "run [1].csv")) == {"x": [1], "y": [2]}


@pytest.mark.parametrize(
    ("rows", "unwanted"),
    [(40, ["pyarrow", "pandas", "rich"]), (10**5, ["pandas"])],
)
def test_reading_imports_nothing_slow(save, rows, unwanted):
    path = save("d,k,y\n" + "2024-01-01,a,1.5\n2024-01-02,,\n" * (rows // 2))
    script = (
        "import sys, leastwise as lw; table = lw.read_table(sys.argv[1]); "
        "list(table.batches(table.names)); print(*sys.modules)"
    )
    modules = subprocess.check_output([sys.executable, "-c", script, path], text=True)
    assert "leastwise.tables.files" in modules.split()
    assert not set(unwanted) & set(modules.split())


@pytest.mark.parametrize("joiner", [None, "\n", "\r\n", "\n\n"])
def test_records_keep_their_cells_and_lose_only_what_is_no_data(save, joiner):
    records = [{"id": k, "at": {"x": k / 2}, "y": 2**60 + k} for k in range(1500)]
    records[1100] = {"id": "# 7", "at": None, "y": None}
    records[1200], records[1300] = {}, {"id": "Total", "y": 5}
    text = joiner.join(map(json.dumps, records)) if joiner else json.dumps(records)
    table = read_table(save(text))
    kept = [k for k in range(1500) if k not in (1200, 1300)]
    assert contents(table, ["at.x", "y"]) == {
        "at.x": [None if k == 1100 else k / 2 for k in kept],
        "y": [None if k == 1100 else 2**60 + k for k in kept],
    }
    line = 2201 if joiner == "\n\n" else 1101
    with pytest.raises(LeastwiseError, match=f"'# 7' in column 'id', on .* {line} "):
        contents(table, ["id"])


def test_an_integer_beyond_any_float_is_infinite(save):
    rows = [{"x": 1, "y": 0.5}, {"x": 2, "y": 10**400}, {"x": 3, "y": 1.5}]
    assert read(save(json.dumps(rows)))["y"] == [0.5, float("inf"), 1.5]


def test_an_empty_column_is_called_so(save):
    with pytest.raises(LeastwiseError, match="'y' is empty"):
        fit(save("x,y\n1,\n2,\n3,\n"), "y ~ x")
