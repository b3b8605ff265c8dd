import numpy as np
import pandas as pd
import pytest

from gaussrisk.report.summaries import MAX_COLUMNS, MAX_ROWS, describe, describe_settings, excerpt


def test_a_long_table_is_cut_and_says_so():
    table = pd.DataFrame({"p": 2, "n": range(1000), "error": 0.12345, "uncertainty": 0.00201})
    table["late"] = table["n"] > 900
    part = excerpt(table)
    assert len(part.frame) == MAX_ROWS
    assert part.frame.iloc[3].to_dict() == {
        "n": "3",
        "error": "0.1235",
        "uncertainty": "0.0020",
        "late": "no",
    }
    assert part.remark == f"In every row, p = 2. These are the first {MAX_ROWS} of 1,000 rows."


def test_each_error_is_rounded_to_its_own_uncertainty():
    row = {"error": 1 / 3, "uncertainty": 0.1, "cv_error": 1 / 3, "cv_uncertainty": 0.001}
    assert list(excerpt(pd.DataFrame([row])).frame.iloc[0]) == ["0.33", "0.10", "0.3333", "0.0010"]


def test_a_wide_table_keeps_its_results_and_names_what_it_drops():
    table = pd.DataFrame(
        np.arange(26).reshape(2, 13), columns=[*"abcdefghijk", "error", "uncertainty"]
    )
    part = excerpt(table)
    assert list(part.frame) == [*"abcdefghijk"[: MAX_COLUMNS - 2], "error", "uncertainty"]
    assert "also has" in part.remark
    assert part.remark.endswith("j, k.")


def test_an_empty_table_says_so():
    assert excerpt(pd.DataFrame({"n": []})).remark == "This table has no rows."


@pytest.mark.parametrize(
    ("value", "written"),
    [
        ([4.0], "4"),
        ([0.001, 168.123456], "[0.001, 168.123456]"),
        ([i / 5 for i in range(101)], "{from: 0, to: 20, points: 101}"),
        ([i**2 for i in range(2000)], "[0, 1, …, 3996001] (2,000 in all)"),
        ([{"name": "lda", "shrinkage": None}, "qda"], "[{name: lda}, qda]"),
        ([[1.0]], "[1]"),
        (False, "false"),
    ],
)
def test_a_setting_is_abbreviated(value, written):
    assert describe(value) == written


def test_no_setting_fills_a_page():
    classes = {"a": {"covariance": np.eye(12).tolist()}, "b": {"covariance": np.eye(12).tolist()}}
    lines = describe_settings({"classes": classes, "table": None})
    assert list(lines) == ["classes"]
    assert lines["classes"].endswith("…")
