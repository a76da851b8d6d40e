import numpy as np
import pytest

from leastwise.tables.cells.dates import read_moments


def nanoseconds(text):
    return int(np.datetime64(text, "ns").astype(np.int64))


@pytest.mark.parametrize(
    ("cell", "moment"),
    [
        *(
            (cell, "2024-01-31")
            for cell in (
                *("2024-01-31", "2024/1/31", "31/01/2024", "1/31/2024", "31.01.2024"),
                *("31.01.24", "31 Jan 2024", "31-JAN-24", "January 31st, 2024"),
                *("Wed, 31 Jan 2024", "31. Januar 2024", "31 de enero de 2024"),
                *("31JAN2024", "2024年1月31日"),
            )
        ),
        ("2024-03", "2024-03-01"),
        ("Mar 2024", "2024-03-01"),
        ("2024-01-31T10:00:00.123456789", "2024-01-31T10:00:00.123456789"),
        ("2024-01-31 10:00:00+05:30", "2024-01-31T04:30"),
        ("2024-01-31T23:00:00-0800", "2024-02-01T07:00"),
        ("1/31/2024 12:05 AM", "2024-01-31T00:05"),
        ("1/31/2024 1:05:09 pm", "2024-01-31T13:05:09"),
    ],
)
def test_dates_with_one_reading(cell, moment):
    assert set(read_moments(cell).values()) == {nanoseconds(moment)}


def test_both_orders_are_kept_where_both_fit():
    assert read_moments("01/02/2024") == {
        "dmy": nanoseconds("2024-02-01"),
        "mdy": nanoseconds("2024-01-02"),
    }


@pytest.mark.parametrize(
    "cell", ["2024-02-30", "13/13/2024", "1.2.10", "2024-01-31 25:00", "Market 2024"]
)
def test_impossible_dates_are_no_dates(cell):
    assert not read_moments(cell)
