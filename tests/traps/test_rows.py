from datetime import datetime, timedelta
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import leastwise as lw
from tests.traps.making import lines_by_label, sales, write


def test_totals_of_regions_are_not_data_in_a_file_of_any_size():
    for count in (200, 40_000):
        units, cost = sales(count, 0)
        rows = ["region,units,cost"]
        for region, part in [("North", np.s_[::2]), ("South", np.s_[1::2])]:
            rows += map(
                f"{region},{{}},{{}}".format, units[part], cost[part], strict=False
            )
            rows.append(f"{region} Total,{units[part].sum()},{cost[part].sum()}")
        fit = lw.fit(write(f"{count}.csv", rows), "cost = m*units + b")
        assert fit.n_obs == count
        assert fit.params["m"] == pytest.approx(np.polyfit(units, cost, 1)[0])


def test_last_row_of_sums_without_a_label_is_not_data_at_any_size():
    for count in (200, 40_000):
        units, cost = sales(count, 1)
        rows = [
            "region,units,cost",
            *map("North,{},{}".format, units, cost, strict=False),
        ]
        rows.append(f",{units.sum()},{cost.sum()}")
        fit = lw.fit(write(f"{count}.csv", rows), "cost = m*units + b")
        assert fit.n_obs == count
        assert fit.params["m"] == pytest.approx(np.polyfit(units, cost, 1)[0])


def test_group_whose_name_begins_with_subtotal_is_kept():
    slopes = {"Bypass": 2, "Subtotal gastrectomy": 3, "Wedge resection": 4}
    path = write("stays.csv", ["operation,x,y", *lines_by_label(slopes)])
    groups = lw.fit(path, "y = m*x + b", by="operation")
    found = dict(zip(groups["operation"], groups["m"], strict=True))
    assert found == pytest.approx(slopes)


def test_row_left_out_of_a_fit_by_groups_reaches_the_caller(recwarn, capsys, caplog):
    """As a count, a column, an attribute, a warning or a line of output."""
    rows = lines_by_label({"North": 2, "South": 3})
    path = write("data.csv", ["region,x,y", *rows, "Total,42,117.0"])
    groups = lw.fit(path, "y = m*x + b", by="region")
    told = [dict(groups), getattr(groups, "notes", ""), caplog.text]
    told += [capsys.readouterr().err, *(w.message for w in recwarn)]
    assert "total" in str(told).lower() or sum(groups["n_dropped"]) == 1


def test_parquet_folder_with_an_empty_part_is_one_table():
    """Dask and Spark write such a part when a filter leaves it no rows."""
    table = pa.table({"x": np.arange(50.0), "y": 2 * np.arange(50.0) + 1})
    Path("parts").mkdir()
    for number, part in enumerate([table[:0], table[:25], table[25:]]):
        pq.write_table(part, f"parts/part.{number}.parquet")
    fit = lw.fit("parts", "y = m*x + b")
    assert fit.n_obs == 50
    assert dict(fit.params) == pytest.approx({"m": 2, "b": 1})


def test_partitioned_parquet_folder_has_its_partition_column():
    x = np.tile(np.arange(5.0), 2)
    cities, slopes = np.repeat(["Lima", "Oslo"], 5), np.repeat([2, 3], 5)
    table = pa.table({"city": cities, "x": x, "y": slopes * x + 1})
    pq.write_to_dataset(table, "parts", partition_cols=["city"])
    groups = lw.fit("parts", "y = m*x + b", by="city")
    found = dict(zip(groups["city"], groups["m"], strict=True))
    assert found == pytest.approx({"Lima": 2, "Oslo": 3})


def test_int96_dates_past_2262_do_not_wrap():
    days = [datetime(2262, 4, 9) + timedelta(days=day) for day in range(6)]
    table = pa.table({"day": days, "y": 2 * np.arange(6.0) + 1})
    pq.write_table(
        table, "a.parquet", use_deprecated_int96_timestamps=True, store_schema=False
    )
    fit = lw.fit("a.parquet", "y = m*day + b")
    assert dict(fit.params) == pytest.approx({"m": 2, "b": 1})


def report(rows_each, layout):
    """The lines of a sales report, and its rows of data."""
    lines, data = ["region,units,sales"], []
    for number, region in enumerate(["North", "South", "East", "West"]):
        units, money = sales(rows_each, number)
        own = [f"{region},{u},{m}" for u, m in zip(units, money, strict=True)]
        label = {"named": f"{region} Total", "bare": ""}.get(layout, "Subtotal")
        total = f"{label},{units.sum()},{money.sum()}"
        lines += [total, *own] if layout == "on top" else [*own, total]
        data += zip(units, money, strict=True)
    units, money = np.sum(data, axis=0)
    return [*lines, f"Grand Total,{units},{money}"], np.transpose(data)


@pytest.mark.parametrize("rows_each", [6, 8_000])
@pytest.mark.parametrize("layout", ["named", "subtotal", "on top", "bare"])
def test_each_layout_of_totals_is_left_out_at_each_size(layout, rows_each):
    lines, (units, money) = report(rows_each, layout)
    fit = lw.fit(write("t.csv", lines), "sales = m*units + b")
    assert list(fit.params.values()) == pytest.approx(np.polyfit(units, money, 1))
    assert "totals" in " ".join(fit.notes)


@pytest.mark.parametrize("count", [8, 30_000])
@pytest.mark.parametrize("label", ["Total knee replacement", "sum", "Mean Girls"])
def test_label_that_only_sounds_like_a_total_is_data(label, count):
    units, money = sales(count, 1)
    names = [f"item {number}" for number in range(count - 1)] + [label]
    rows = map("{},{},{}".format, names, units, money, strict=False)
    path = write("t.csv", ["name,units,sales", *rows])
    assert lw.fit(path, "sales = m*units + b").n_obs == count


def test_odd_lines_deep_in_a_large_file_are_read_as_in_a_small_one():
    units, money = sales(150_000, 2)
    lines = list(map("{},{},k".format, units, money, strict=False))
    lines[9_000], lines[70_000], lines[140_001] = "# paused", "55", "7,oops,k"
    with pytest.raises(lw.LeastwiseError, match="line 140003"):
        lw.fit(write("t.csv", ["x,y,kind", *lines]))
    del lines[140_001]
    fit = lw.fit(write("t.csv", ["x,y,kind", *lines]))
    kept = np.delete([units, money], [9_000, 70_000, 140_001], axis=1)
    assert list(fit.params.values()) == pytest.approx(np.polyfit(*kept, 1))
    assert fit.n_dropped == 1
