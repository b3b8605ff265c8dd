"""The factors of Dičiūnas (2001), eq. 19, in logs.

A hyperplane is the angle theta between its normal and the line of the means, with u = cos(theta),
and its signed distance w from their midpoint. Given theta, the prior density of w depends only on
c = w - m1 cos(theta) and r = m2 sin(theta).

Swapping a hyperplane's two sides takes (theta, w) to (pi - theta, -w) and keeps its prior density.
So the integral is folded onto theta <= pi / 2, where a hyperplane stands for both orientations.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import betaln, ndtr, xlogy

from gaussrisk.rlzee.domain import Floats


class Problem(NamedTuple):
    """What all the points of one error surface have in common."""

    p: int
    n: int
    delta: float


def log_zee(problem: Problem, u: Floats, w: Floats) -> Floats:
    """Return log P(ZEE | u, w), which rises with u and falls with |w|."""
    margin = u * (problem.delta / 2)
    return problem.n * np.log(ndtr(margin + w) * ndtr(margin - w))


def folded_factors(problem: Problem, u: Floats, w: Floats, log_weight: Floats) -> Floats:
    """Stack P(ZEE | u, w) and its product with P(MC | u, w), each summed over both orientations.

    Both are multiplied by exp(`log_weight`), without which they may underflow.
    """
    margin = u * (problem.delta / 2)
    first, second = ndtr(margin + w), ndtr(margin - w)
    both, error = first * second, 1 - (first + second) / 2
    zee = np.exp(problem.n * np.log(both) + log_weight)
    swapped = zee * np.minimum((1 - first) * (1 - second) / both, 1) ** problem.n
    return np.array([zee + swapped, zee * error + swapped * (1 - error)])


def log_angle_density(p: int, sine: Floats) -> Floats:
    """Return the log prior density of theta; for p = 1, the log probability of 0 and of pi."""
    if p == 1:
        return np.full_like(sine, np.log(0.5))
    return xlogy(p - 2, sine) - betaln(0.5, (p - 1) / 2)


def distance_density(p: int, c: Floats, r: Floats) -> tuple[Floats, Floats]:
    """Return the prior density of w given theta, as a factor and the log of another.

    This is eq. 17 with its inner integral in closed form, derived in docs/rlzee.md. The
    first factor never underflows. The second rises with r, and has the shape of `c` for p <= 2.
    """
    if p == 1:
        return 1 / (1 + (c + r) ** 2), np.full_like(c, -np.log(np.pi))
    if p == 2:
        return plane_density(c, r), np.zeros_like(c)
    s = np.sqrt((1 + (c - r) ** 2) * (1 + (c + r) ** 2))
    a = _depth(c, r, s)
    b = (a + r**2) / s
    factor = np.sqrt(b / s) * ((p - 2) * b + (4 * b - 3) * a / s)
    return factor, -p / 2 * np.log(a) - (np.log(p - 1) + betaln(0.5, p / 2))


def plane_density(c: Floats, r: Floats) -> Floats:
    """Return that density for p = 2: eq. 18, which the general form equals at twice the cost."""
    density = _shifted_term(c - r)
    density += _shifted_term(c + r)
    return density


def _shifted_term(x: Floats) -> Floats:
    """(1 + x^2)^(-3/2) / 4. It overwrites `x`, since much of a surface's time is spent here."""
    x *= x
    x += 1
    x *= np.sqrt(x)
    return np.divide(0.25, x, out=x)


def log_distance_ceiling(p: int, c: Floats, r: Floats) -> Floats:
    """Bound the log of `distance_density` from above, for all |c| >= `c` and r <= `r`."""
    # The density is an average of centred ones, none of them shifted by more than r.
    nearest = -(p + 1) / 2 * np.log1p(np.maximum(c - r, 0) ** 2)
    # That is loose for large p. In the closed form, b <= 1 + r and s >= a.
    a = _depth(c, r, np.sqrt((1 + (c - r) ** 2) * (1 + (c + r) ** 2)))
    dominant = np.log(4) + 1.5 * np.log1p(r) - (p + 1) / 2 * np.log(a)
    return np.minimum(nearest, dominant) - betaln(0.5, p / 2)


def _depth(c: Floats, r: Floats, s: Floats) -> Floats:
    """The positive root of a^2 - (1 + c^2 - r^2) a - r^2. It rises with |c| and falls with r."""
    linear = 1 + (c - r) * (c + r)
    larger = (s + np.abs(linear)) / 2  # The root of larger magnitude suffers no cancellation.
    return np.where(linear >= 0, larger, r**2 / larger)
