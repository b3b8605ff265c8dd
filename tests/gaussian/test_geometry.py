import math

import numpy as np
import pytest
from scipy.stats import ortho_group

from gaussrisk import geometry
from gaussrisk.errors import InputError


def test_the_very_bad_case_of_example_1():
    assert geometry([5, 12], [2, 9]) == pytest.approx(np.sqrt(2) * np.array([3, 7, 3.5]), rel=1e-15)


@pytest.mark.parametrize("p", [2, 3, 40])
def test_rotations_and_reflections_change_nothing(p):
    means = np.zeros((2, p))
    means[:, :2] = [[-3 + 2, 5], [-3 - 2, 5]]
    rotated = means @ ortho_group.rvs(p, random_state=p)
    assert geometry(*rotated) == pytest.approx((4, -3, 5), rel=1e-13)


def test_swapping_the_means_changes_the_sign_of_m1():
    delta, m1, m2 = geometry([1, 2, 3], [0, -1, 7])
    assert geometry([0, -1, 7], [1, 2, 3]) == (delta, -m1, m2)


def test_means_in_line_with_the_origin_have_no_m2():
    assert geometry(0.7, 0.1).m2 == 0
    assert geometry([3], [5]) == (2, -4, 0)
    assert geometry([0.1, 0.3], [-0.1, -0.3])[1:] == (0, 0)


def test_distant_means_keep_every_digit():
    assert geometry([1e9 + 1, 1e-3], [1e9 - 1, 1e-3]) == pytest.approx((2, 1e9, 1e-3), rel=1e-15)


@pytest.mark.parametrize("scale", [1e-200, 1e200])
def test_squares_may_leave_the_range_of_a_float(scale):
    scaled = geometry([5 * scale, 3 * scale], [scale, 3 * scale])
    assert np.divide(scaled, scale) == pytest.approx([4, 3, 3], rel=1e-15)


@pytest.mark.parametrize(
    ("c1", "c2", "message"),
    [
        ([1, 2], [1.0, 2.0], "equal"),
        ([1, 2], [1, 2, 3], "c1 has 2 features and c2 has 3"),
        ([1, math.nan], [0, 0], "c1 must"),
        ([0, 0], [math.inf, 0], "c2 must"),
        ([], [], "c1 must"),
        ([[1, 2]], [0, 0], "c1 must"),
        ([1, [2]], [0, 0], "c1 must"),
        (["1", "2"], [0, 0], "c1 must"),
        ([0, 0], [1j, 0], "c2 must"),
        ([0, 0], [None, 0], "c2 must"),
        (1.7e308, -1.7e308, "too large"),
    ],
)
def test_refusals(c1, c2, message):
    with pytest.raises(InputError, match=message):
        geometry(c1, c2)
