import pytest

from leastwise import read_table
from leastwise.tables.files import read_tables
from tests.tables.files.contents import contents, read, refusal

CLEAN = "size,cost\n10,1.5\n20,-2.25\n3000,4\n"
VALUES = {"size": [10, 20, 3000], "cost": [1.5, -2.25, 4]}
ROWS = CLEAN.removeprefix("size,cost\n")
SPACED = CLEAN.replace(",", " ")

SAME = {
    "semicolons": CLEAN.replace(",", ";"),
    "decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "decimal commas between spaces": SPACED.replace(".", ","),
    "quoted decimal commas": 'size,cost\n10,"1,5"\n20,"-2,25"\n3000,4\n',
    "tabs": CLEAN.replace(",", "\t"),
    "tabs for alignment": "size\tcost\n10\t\t1.5\n20\t\t-2.25\n3000\t4\n",
    "pipes": CLEAN.replace(",", "|"),
    "spaces": SPACED,
    "aligned": "size   cost\n  10    1.5\n  20  -2.25\n3000      4\n",
    "spaces around": CLEAN.replace(",", " , "),
    "quotes after spaces": '"size", "cost"\n"10", "1.5"\n"20", "-2.25"\n"3,000", "4"',
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "double spaced": CLEAN.replace("\n", "\r\r\n"),
    "sep line": "sep=:\n" + CLEAN.replace(",", ":"),
    "title": "Results, 2024 run\n\n" + CLEAN,
    "title without a gap": "Results for 2024\n" + SPACED,
    "padded title": "Results,\n,\n" + CLEAN,
    "details": "Report,Sales\nExported,2024-01-05\nRows,3\n\n" + CLEAN,
    "details without a gap": "Operator,Ann\nRows,3\n" + CLEAN,
    "long details": "Meter,X\nRate,100\nGain,2\nSpan,5\nBits,8\nMode,1\n\n" + CLEAN,
    "group names": "Input,\n" + CLEAN,
    "rule": "size cost\n---- ----\n" + ROWS.replace(",", " "),
    "comments": "# run 3\n" + SPACED.replace("\n20", "\n# 15 9\n20") + "# end, 2\n",
    "row commented out": CLEAN.replace("\n20", "\n#15,9\n20"),
    "inline comment": SPACED.replace("1.5", "1.5 # warm"),
    "commented header": "# " + SPACED,
    "commented header with commas": "# " + CLEAN,
    "empty rows": CLEAN.replace("\n20", "\n\n,\n \n20") + ",\n,\n",
    "empty columns": ",size,,cost,\n,10,,1.5,\n,20,,-2.25,\n,3000,,4,\n",
    "trailing separator": "size,cost\n" + ROWS.replace("\n", ",\n"),
    "index": ",size,cost\n0,10,1.5\n1,20,-2.25\n2,3000,4\n",
    "index read back": "Unnamed: 0,size,cost\n0,10,1.5\n1,20,-2.25\n2,3000,4\n",
    "row names of R": '"size" "cost"\n"1" 10 1.5\n"2" 20 -2.25\n"3" 3000 4\n',
    "totals": CLEAN + "Total,3.25\n",
    "totals and mean": CLEAN + "\nSum:,3.25\nAverage,1.08\n",
    "unlabelled totals": CLEAN + ",3.25\n",
    "footnote": CLEAN + "\nSource: own work\n",
    "footnote with a comma": CLEAN + "Source: own work, 2024\n",
    "results under the table": CLEAN + "\nslope,1\nintercept,2\n",
    "dashes for units": "size,cost\n-,-\n" + ROWS,
    "repeated header": CLEAN.replace("\n20", "\nsize,cost\n20"),
    "repeated header after a gap": CLEAN.replace("\n20", "\n\nsize,cost\n20"),
    "units row": "size,cost\n(items),(ms)\n" + ROWS,
    "bare units row": "size,cost\n-,ms\n" + ROWS,
    "code fence": f"```csv\n{CLEAN}```\n",
    "markdown": "|size|**cost**|\n|-:|:-|\n|10|`1.5`|\n|20|−2.25|\n|3,000|4|\n",
    "psql": " size | cost\n------+-----\n 10 | 1.5\n 20 | -2.25\n 3000 | 4\n(3 rows)\n",
    "boxed": "+--+--+\n|size|cost|\n+--+--+\n|10|1.5|\n|20|-2.25|\n|3000|4|\n+--+--+\n",
}


@pytest.mark.parametrize("text", SAME.values(), ids=SAME)
def test_layout_reads_as_the_clean_file_does(save, text):
    assert read(save(text)) == VALUES


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_usual_encodings_need_no_option(save, encoding):
    table = read_table(save("Größe,t\n1,250 µs\n2,300 µs\n".encode(encoding)))
    assert contents(table) == {"Größe": [1, 2], "t": [250, 300]}
    assert table.units == {"t": "µs"}


def test_other_encodings_are_named(save):
    path = save("размер,время\n1,2\n".encode("cp1251"))
    assert list(read(path, encoding="cp1251")) == ["размер", "время"]
    assert "--encoding" in refusal(path, encoding="utf-8")
    unmarked = save("n,t\n1,2\n".encode("utf-16-le"))
    assert "--encoding" in refusal(unmarked)
    assert read(unmarked, encoding="utf-16-le") == {"n": [1], "t": [2]}
    assert "not a known" in refusal(path, encoding="rot13")


def test_what_is_skipped_is_noted_and_rows_keep_their_lines(save):
    table = read_table(save("Trial run\n\n" + CLEAN + "Total,3.25\n"))
    assert table.title == "Trial run"
    assert "line 1" in table.notes[0]
    assert "totals on line 7" in table.notes[1]
    assert table.locate(1).startswith("line 5 of")


def test_columns_without_a_header_get_usable_names(save):
    assert read(save(ROWS)) == {"x": VALUES["size"], "y": VALUES["cost"]}
    assert read(save("a,1,2\nb,3,4\n"))["column3"] == [2, 4]


def test_the_header_can_be_forced_either_way(save):
    assert read(save("2019,2020\n1,2\n"), header=True) == {"2019": [1], "2020": [2]}
    assert read(save("name,1,2\nb,3,4\n"), header=False)["column2"] == [1, 3]


def test_names_with_spaces_survive_a_split_at_spaces(save):
    assert list(read(save("n Time (s)\n1 2.5\n2 3.5\n"))) == ["n", "Time (s)"]
    aligned = "Array size   Merge sort\n1            2.5\n2            3.5\n"
    assert list(read(save(aligned))) == ["Array size", "Merge sort"]


def test_a_repeated_name_hides_no_column(save):
    assert read(save("a,a,a_2\n1,2,3\n")) == {"a": [1], "a_3": [2], "a_2": [3]}


def test_a_last_row_that_is_data_is_kept(save):
    assert read(save("f,t\nsort,5\nscan,2\nsum,1\n"))["t"] == [5, 2, 1]
    assert read(save("f,t\nsort,5\nscan,2\nsum,7\n"))["t"] == [5, 2]
    assert read(save("sex,t\nMale,1\nTotal,3\nMale,2\nTotal,4\n"))["t"] == [1, 3, 2, 4]


@pytest.mark.parametrize(
    "rows",
    [
        "A,1\nA,2\nA Total,3\nB,4\nB,5\nB Total,9\nGrand Total,12\n",
        "A,1\nA,2\nTotal,3\nB,4\nB,5\nTotal,9\n",
        "Total,12\nA,1\nA,2\nB,4\nB,5\n",
    ],
)
def test_totals_amid_the_data_are_left_out(save, rows):
    table = read_table(save("group,t\n" + rows))
    assert contents(table) == {"group": list("AABB"), "t": [1, 2, 4, 5]}
    assert any("totals" in note for note in table.notes)


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("country,2019,2020\nNO,1,2\nSE,3,4\n", ["country", "2019", "2020"]),
        ("0,1,2\n1.5,2.5,3.5\n2.5,3.5,1.5\n", ["0", "1", "2"]),
        ("n1,n2\n5,6\n7,8\n", ["n1", "n2"]),
        ("n=10,n=20\n5,6\n7,8\n", ["n=10", "n=20"]),
        (",y\n0,1.5\n1,2.5\n", ["column1", "y"]),
        (",A,B\nn,t,t\n1,2,3\n2,3,4\n", ["n", "A t", "B t"]),
        ("n t\n10 250 ms\n20 1.2 s\n", ["n", "t"]),
        ("d v\n2024-01-01 10:00:00 5\n2024-01-01 11:00:00 6\n", ["d", "v"]),
    ],
)
def test_unusual_headers(save, text, names):
    found = read(save(text))
    assert list(found) == names
    assert len(found[names[0]]) == 2


def test_dashes_between_pipes_are_not_always_a_rule(save):
    assert read(save("x|y\n1|2\n-|-\n3|4\n")) == {"x": [1, None, 3], "y": [2, None, 4]}


def test_first_rows_with_gaps_are_data(save):
    assert read(save("city,t\nOslo,NA\nRome,2\n")) == {
        "city": ["Oslo", "Rome"],
        "t": [None, 2],
    }
    assert read(save("x,y\nNA,NA\n1,2\n")) == {"x": [None, 1], "y": [None, 2]}


def test_labels_may_begin_with_a_hash(save):
    assert read(save("colour,n\n#ff0000,1\n#00ff00,2\n"))["n"] == [1, 2]
    assert read(save("pick,n\nfirst,1\n#2,2\nthird,3\n"))["n"] == [1, 2, 3]
    assert list(read(save("#,a,b\n1,2,3\n2,3,4\n"))) == ["#", "a", "b"]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("x,y\n1,5.0\n2,6.O\n3,7.0\n", ["'6.O'", "line 3", "'y'"]),
        ("x,y\n6.O,1\n2,2\n3,3\n", ["'6.O'", "line 2"]),
        ("6.O,1\n2,2\n3,3\n", ["'6.O'", "line 1"]),
        ("x,y\nabc,1\n2,2\n3,3\n", ["'abc'", "line 2"]),
        ("x,y\n1,1\n2,2\nabc,3\n", ["'abc'", "line 4"]),
        ("x,y\n1,1\n2,2\n3.O,4.O\n", ["'3.O'", "line 4"]),
        ("x,y\n1,1\nabc,def\n3,3\n", ["'abc'", "line 3"]),
        ("x,y\n1,1\n#DIV/0!,2\n3,3\n", ["'#DIV/0!'", "line 3"]),
        ("x,y\n1,2,5\n2,3,5\n3,4,5\n", ["line 2", "decimal comma"]),
        ("x,y\n1,2\n2,1,200\n3,4\n", ["line 3", "3 cells"]),
        ("a b c\n1 2 3\n4 6\n7 8 9\n", ["line 3", "NA"]),
        ("a  b  c\n1  2  3\n4     6\n7  8  9\n", ["line 3", "NA"]),
        ('x,y\n1,"a\n2,b\n3,c\n', ["line 2", "quote"]),
        ('x,y\n1,"a\n2,b\n3,"c\n4,d\n', ["line 2", "quote"]),
        ("a,b,c\n1,2,3\n4,5,6\n7,8", ["truncated", "line 4"]),
        ("x,2020\n1,2\n2,3\n", ["line 1", "--header"]),
        ("x,y\n", ["no rows"]),
        (" \n", ["empty"]),
    ],
)
def test_a_fault_is_refused_with_its_place(save, text, words):
    message = refusal(save(text))
    assert all(word in message for word in words), message


def test_several_tables_are_listed_and_can_be_chosen(save):
    path = save("First\nx,y\n1,2\n2,3\n\nSecond\nx,y\n5,6\n7,8\n")
    assert [table.title for table in read_tables(path)] == ["First", "Second"]
    assert "--sheet" in refusal(path)
    assert read(path, sheet="second") == read(path, sheet=2)
    assert read(path, sheet=2)["x"] == [5, 7]
    assert "Did you mean 'Second'" in refusal(path, sheet="secnd")


def test_the_public_plain_tables(public_data):
    ice_cream = read(public_data / "tables/ice_cream_temperature.csv")
    assert len(ice_cream["Temperature"]) == 365
    assert [column[0] for column in ice_cream.values()] == [39, 13.17]
    cell = read(public_data / "tables/load_cell_title.dat")
    assert (len(cell["Load"]), cell["Load"][0]) == (40, 150000)
    assert cell["Deflection"][0] == 0.11019
