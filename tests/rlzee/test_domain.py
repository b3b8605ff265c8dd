import math
import tracemalloc
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest

from gaussrisk.errors import InputError
from gaussrisk.rlzee.domain import check_domain

GOOD = {"p": 2, "n": 10, "delta": 4, "m1": 1, "m2": 0}
OUT_OF_RANGE = {
    "p": [0, -1, 2.5, 10_001],
    "n": [0, 1.000001, 10_001, [10, 0]],
    "delta": [-1e-12, 20.000001],
    "m1": [1000.001, -1000.001],
    "m2": [1000.001, [[0], [-1001]]],
}
NOT_NUMBERS = [
    math.nan,
    math.inf,
    [2, math.nan],
    None,
    "2",
    ["2"],
    True,
    [2, True],
    np.array([True]),
    2 + 0j,
    {2},
    [[2], [2, 3]],
    [np.ones((2, 2)), np.ones((2, 3))],
    10**400,
    np.ma.array([2, 3], mask=[False, True]),
    np.timedelta64(2, "s"),
    pd.Series([2, None], dtype="Int64"),
]


@pytest.mark.parametrize("name", GOOD)
def test_a_refusal_names_the_argument(name):
    for value in OUT_OF_RANGE[name] + NOT_NUMBERS:
        with pytest.raises(InputError, match=f"^{name} must be"):
            check_domain(**{**GOOD, name: value})


def test_a_refusal_gives_the_range_and_the_value():
    with pytest.raises(InputError, match=r"whole number from 1 to 10,000, not 2\.5"):
        check_domain([2, 2.5], 10, 4, 0, 0)


@pytest.mark.parametrize(
    "value", [2, 2.0, np.uint8(2), np.float32(2), Fraction(2), [np.array(2)], pd.Series([2])]
)
def test_any_real_type_becomes_a_float_array(value):
    for array in check_domain(value, value, value, value, value):
        assert array.dtype == np.float64
        assert array.ravel().tolist() == [2]


def test_the_ends_belong_to_the_domain():
    ends = [[1, 10_000], [1, 10_000], [0, 20], [-1000, 1000], [0, 1000]]
    assert np.array_equal(check_domain(*ends), ends)


def test_shapes_must_broadcast():
    with pytest.raises(InputError, match=r"m1 \(2,\), m2 \(3,\)"):
        check_domain(2, 10, 4, [0, 1], [0, 1, 2])


@pytest.mark.parametrize(
    ("p", "m2"), [(1, 3), ([2, 1], 3), (1, [0, 3]), ([[1], [2]], [0, 3]), ([1, 2], [[0], [3]])]
)
def test_one_feature_has_no_m2(p, m2):
    with pytest.raises(InputError, match=r"^m2 must be 0 where p is 1"):
        check_domain(p, 10, 4, 0, m2)


def test_a_huge_grid_is_checked_axis_by_axis():
    axes = np.ix_(np.arange(2, 10_000), [10], [4], np.zeros(10_000), np.ones(10_000))
    tracemalloc.start()
    check_domain(*axes)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 10e6
