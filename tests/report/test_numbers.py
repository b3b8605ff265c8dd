from math import inf, nan

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gaussrisk.report import numbers


@pytest.mark.parametrize(
    ("write", "arguments", "written"),
    [
        (numbers.fixed, (-0.126, 2), "−0.13"),
        (numbers.fixed, (-0.001, 2), "0.00"),
        (numbers.fixed, (nan, 2), "–"),
        (numbers.fixed, (-inf, 2), "−∞"),
        (numbers.percent, (0.1234, 1), "12.3%"),
        (numbers.thousands, (1234567.6,), "1,234,568"),
        (numbers.sig, (0.0996, 2), "0.10"),
        (numbers.sig, (61234, 2), "61,000"),
        (numbers.sig, (-1.26e-12, 2), "−1.3\xa0×\xa010⁻¹²"),
        (numbers.short, (10.125,), "10.125"),
        (numbers.short, (2 / 3,), "0.6667"),
        (numbers.short, (10_000,), "10000"),
        (numbers.with_uncertainty, (0.123456, 0.0031), "0.1235 ± 0.0031"),
        (numbers.with_uncertainty, (0.123456, 0.00996), "0.123 ± 0.010"),
        (numbers.with_uncertainty, (0.09999, 0.02), "0.100 ± 0.020"),
        (numbers.with_uncertainty, (0.0723491234, 1e-12), "0.0723491"),
        (numbers.with_uncertainty, (3.456e-9, 2e-10), "3.46\xa0×\xa010⁻⁹ ± 2.0\xa0×\xa010⁻¹⁰"),
        (numbers.with_uncertainty, (61234, 2500), "61,200 ± 2,500"),
        (numbers.with_uncertainty, (1e-6, 0.02), "0.000 ± 0.020"),
        (numbers.with_uncertainty, (44, 0), "44"),
        (numbers.with_uncertainty, (nan, nan), "–"),
        (numbers.column, ([0, 0.25, 10, nan],), ["0.00", "0.25", "10.00", "–"]),
        (numbers.column, ([2 / 3, 0.01234],), ["0.6667", "0.0123"]),
        (numbers.column, ([500 / 3, 0.01234],), ["166.667", "0.012"]),
        (numbers.column, ([0.5, 1e-9],), ["0.5", "1\xa0×\xa010⁻⁹"]),
        (numbers.as_formula, (numbers.sig(-1.26e-12, 2),), "-1.3 times 10^(-12)"),
        (numbers.as_formula, ("1 + x",), None),
    ],
)
def test_a_number_is_written_for_a_reader(write, arguments, written):
    assert write(*arguments) == written


@given(st.floats(-1e9, 1e9), st.floats(1e-15, 1e6))
def test_rounding_loses_only_a_twentieth_of_the_uncertainty_or_the_seventh_digit(value, error):
    written = numbers.with_uncertainty(value, error).partition(" ± ")[0]
    formula = numbers.as_formula(written.replace(",", ""))
    read = float(formula.replace(" times 10^(", "e").removesuffix(")"))
    assert abs(read - value) <= max(0.0503 * error, 5.001e-6 * abs(value))


def test_a_bound_is_rounded_outwards_unless_it_is_round_already():
    up, down = numbers.FILTERS["up"], numbers.FILTERS["down"]
    assert [up(0.064, 2), down(0.066, 2), up(0.07, 2), down(0.29, 2)] == [0.07, 0.06, 0.07, 0.29]
