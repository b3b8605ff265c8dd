import numpy as np
import pytest

from gaussrisk.report import markup
from gaussrisk.report.settings import describe, settings_list


@pytest.mark.parametrize(
    ("value", "written"),
    [
        ([4.0], "4"),
        ([0.001, 168.123456], "[0.001, 168.123456]"),
        ([i / 5 for i in range(101)], "{from: 0, to: 20, points: 101}"),
        ([i**2 for i in range(2000)], "[0, 1, …, 3996001] (2,000 in all)"),
        ([{"name": "lda", "shrinkage": None}, "qda"], "[{name: lda}, qda]"),
        ([], "[]"),
        (False, "false"),
    ],
)
def test_a_setting_is_abbreviated(value, written):
    assert describe(value) == written


def test_no_setting_fills_a_page():
    classes = {"a": {"covariance": np.eye(12).tolist()}, "b": {"covariance": np.eye(12).tolist()}}
    (shown,) = markup.parse(settings_list({"classes": classes, "table": None}))["children"]
    ((key, line),) = shown["details"]
    assert (key, line[-1]) == ("classes", "…")
