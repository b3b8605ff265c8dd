"""Slow, independent values of P(Q > 0) in mpmath, by methods that use no contour integral."""

import mpmath as mp
import pytest


def one_variable(a, b, c):
    """P(a z^2 + b z + c > 0), from the roots."""
    a, b, c = mp.mpf(a), mp.mpf(b), mp.mpf(c)
    if a == 0:
        return mp.ncdf(c / abs(b)) if b else mp.mpf(c > 0)
    if b * b <= 4 * a * c:
        return mp.mpf(a > 0)
    q = -(abs(b) + mp.sqrt(b * b - 4 * a * c)) / 2
    low, high = sorted([q / a, c / q])
    if a > 0:
        return mp.ncdf(low) + mp.ncdf(-high)
    return mp.ncdf(-low) - mp.ncdf(-high) if low > 0 else mp.ncdf(high) - mp.ncdf(low)


def two_variables(squares, slopes, constant):
    """Integrate `one_variable` over the weaker variable, breaking where the roots appear."""
    terms = sorted(zip(squares, slopes, strict=True), key=lambda t: 2 * t[0] ** 2 + t[1] ** 2)
    (a, b), (inner_a, inner_b) = ([mp.mpf(x) for x in term] for term in terms)
    breaks = [mp.mpf(z) for z in range(-15, 16, 3)]
    if inner_a:
        c = constant - inner_b**2 / (4 * inner_a)
        if a and b * b >= 4 * a * c:
            breaks += [(-b + sign * mp.sqrt(b * b - 4 * a * c)) / (2 * a) for sign in (-1, 1)]
        breaks += [-b / (2 * a)] if a else [-c / b] if b else []
    return mp.quad(
        lambda z: mp.npdf(z) * one_variable(inner_a, inner_b, (a * z + b) * z + constant),
        sorted(z for z in breaks if abs(z) <= 15),
    )


@pytest.fixture
def upper_tail():
    """P(sum(squares z^2 + slopes z) + constant > 0) in one or two variables."""

    def probability(squares, slopes, constant):
        if len(squares) == 1:
            with mp.workdps(80):
                return float(one_variable(squares[0], slopes[0], constant))
        with mp.workdps(26):
            return float(two_variables(squares, slopes, constant))

    return probability
