import numpy as np
import pandas as pd
import pytest

import leastwise as lw


@pytest.fixture
def frame():
    rng = np.random.default_rng(0)
    made = pd.DataFrame({"price": rng.uniform(1, 9, 30), "count": rng.normal(size=30)})
    return made.assign(sales=3 * made["price"] - 2 * made["count"] + 1)


def test_a_row_of_a_dataframe_is_taken_by_its_labels(frame):
    fit = lw.fit(frame[["price", "count"]], frame["sales"])
    assert fit.predict(pd.Series({"count": 1.0, "price": 5.0})) == pytest.approx([14])


def test_a_row_gives_one_prediction_whatever_else_it_holds(frame):
    line = np.polyfit(frame["price"], frame["sales"], 1)
    predicted = lw.fit(frame, "sales ~ price").predict(frame.iloc[4])
    assert predicted == pytest.approx([np.polyval(line, frame["price"][4])])


def test_a_column_with_text_labels_is_still_a_column():
    fit = lw.fit([1, 2, 3], [2, 4, 6])
    assert fit.predict(pd.Series({"Oslo": 4, "Rome": 5})) == pytest.approx([8, 10])


def test_a_formula_before_the_table_is_not_taken_for_a_path(frame):
    with pytest.raises(lw.LeastwiseError, match="table comes first"):
        lw.fit("sales ~ price", frame)


def test_true_or_false_is_a_category_in_parquet_too(frame, tmp_path):
    frame["promo"] = pd.array([True, False, None] * 10, dtype="boolean")
    frame.to_parquet(path := tmp_path / "sales.parquet")
    means = frame.groupby("promo")["sales"].mean()
    wanted = {"promo[False]": means[False], "promo[True]": means[True]}
    assert lw.fit(path, "sales ~ 0 + promo").params == pytest.approx(wanted)
    groups = lw.fit(path, "sales ~ 1", by="promo")
    assert list(groups["promo"][:2]) == [False, True]
    assert groups["Intercept"][:2] == pytest.approx(means.to_numpy())
    line = lw.fit(path, "sales = m*promo + b")
    assert line.params["m"] == pytest.approx(means[True] - means[False])
