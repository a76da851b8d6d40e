import leastwise as lw
from leastwise.wording import counted, listed, quoted


def test_lists_are_joined_and_cut_short():
    assert [listed("abc"[:n]) for n in range(4)] == ["", "a", "a and b", "a, b and c"]
    assert listed("abc", "or") == "a, b or c"
    assert quoted("abcde", most=2) == "'a', 'b' and 3 more"


def test_a_count_takes_its_plural():
    assert [counted(n, "row") for n in (0, 1, 1200)] == [
        "0 rows",
        "1 row",
        "1,200 rows",
    ]
    assert counted(2, "series", "series") == "2 series"


def test_an_error_keeps_its_lines_but_no_escape():
    assert str(lw.LeastwiseError("a\x1b[2J\rb\nc\x9b")) == "a [2J b\nc "
