import pytest

from leastwise import LeastwiseError, read_table
from leastwise.tables.columns import choose_pair, find_column


@pytest.fixture
def table(tmp_path):
    def table(header, row):
        (tmp_path / "t.csv").write_text(f"{header}\n{row}\n{row}\n", encoding="utf-8")
        return read_table(tmp_path / "t.csv")

    return table


@pytest.mark.parametrize(
    ("wanted", "name"),
    [
        ("GRÖSSE", "Größe"),
        ("time", "Time (s)"),
        ("merge_sort", "Merge Sort"),
        ("2", "Time (s)"),
        (1, "Größe"),
        ("N", "N"),
        ("n", "n"),
    ],
)
def test_a_column_is_found_by_name_or_position(table, wanted, name):
    found = find_column(table("Größe,Time (s),Merge Sort,n,N", "1,2,3,4,5"), wanted)
    assert found == name


@pytest.mark.parametrize(
    ("wanted", "words"),
    [("salse", "Did you mean 'sales'"), ("0", "'sales' is 1"), ("t", "could be any")],
)
def test_a_column_that_is_not_there_is_refused(table, wanted, words):
    with pytest.raises(LeastwiseError, match=words):
        find_column(table("sales,t_ms,t_ns", "1,2,3"), wanted)


def test_of_two_columns_the_first_is_x(table):
    pair = table("city,day,empty,sales", "Oslo,2024-01-01,,5")
    assert choose_pair(pair) == ("day", "sales")
    assert choose_pair(pair, x="SALES") == ("sales", "day")
    assert choose_pair(pair, y="day") == ("sales", "day")


def test_more_or_fewer_than_two_are_listed(table):
    with pytest.raises(LeastwiseError, match=r"'a', 'b', 'c'.*--x and --y"):
        choose_pair(table("a,b,c", "1,2,3"))
    with pytest.raises(LeastwiseError, match=r"only 'a'.*text.*'b'"):
        choose_pair(table("a,b", "1,x"))
