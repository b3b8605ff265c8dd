"""Spherical triangles: their areas, uniform points in them, and integrals over them.

A stack of triangles is three arrays of unit vectors, each of shape (3, ...).
"""

from collections.abc import Callable

import numpy as np
from scipy.special import roots_sh_jacobi, roots_sh_legendre

_MAX_SPLITS = 12


def unit(vectors: np.ndarray) -> np.ndarray:
    """Scale vectors of shape (3, ...) to length 1."""
    return vectors / np.sqrt(_dot(vectors, vectors))


def area(a: np.ndarray, b: np.ndarray, c: np.ndarray) -> np.ndarray:
    """Return the areas, by the formula of Van Oosterom and Strackee (1983)."""
    return 2 * np.arctan2(_volume(a, b, c), 1 + _dot(a, b + c) + _dot(b, c))


def uniform_point(
    a: np.ndarray, b: np.ndarray, c: np.ndarray, swept: np.ndarray, depth: np.ndarray
) -> np.ndarray:
    """Map `swept`, uniform up to the area, and `depth`, uniform up to 1, to a uniform point.

    The construction is Arvo's (1995), in half-angles so that slivers keep their digits.
    """
    # Find `edge` on the side bc such that the triangle a, b, edge has the area `swept`.
    along = _tangent(b, c)
    sine, cosine = np.sin(swept / 2), np.cos(swept / 2)
    half_arc = np.arctan2(
        sine * (1 + _dot(a, b)), cosine * _volume(a, b, b + along) - sine * _dot(a, along)
    )
    edge = b * np.cos(2 * half_arc) + along * np.sin(2 * half_arc)
    # The area within a given chord of `a` grows as the chord's square.
    squared_chord = depth * _dot(edge - a, edge - a)
    height = np.sqrt(squared_chord * (1 - squared_chord / 4))
    return a * (1 - squared_chord / 2) + _tangent(a, edge) * height


def integrate(
    function: Callable[[np.ndarray], np.ndarray],
    a: np.ndarray,
    b: np.ndarray,
    c: np.ndarray,
    tolerance: np.ndarray,
) -> np.ndarray:
    """Integrate a function of direction over each of the triangles, of shape (3, count).

    A piece is quartered until that changes its integral by less than its triangle's `tolerance`.
    """
    total = np.zeros(len(tolerance))
    owner = np.arange(len(tolerance))
    coarse = _gauss_rule(function, a, b, c)
    for _ in range(_MAX_SPLITS):
        ab, bc, ca = unit(a + b), unit(b + c), unit(c + a)
        a, b, c = (np.stack(v, 1) for v in ([a, ab, ca, bc], [ab, b, bc, ca], [ca, bc, c, ab]))
        parts = _gauss_rule(function, a, b, c)
        fine = parts.sum(axis=0)
        rough = abs(fine - coarse) > tolerance[owner]
        total += np.bincount(owner[~rough], fine[~rough], len(total))
        a, b, c = (corner[..., rough].reshape(3, -1) for corner in (a, b, c))
        coarse, owner = parts[:, rough].ravel(), np.tile(owner[rough], 4)
        if not rough.any():
            break
    return total + np.bincount(owner, coarse, len(total))


def _conical_rule(order: int) -> list[tuple[float, float, float]]:
    """Return (weight, share of b, share of c) for each node of a Gauss rule on a flat triangle."""
    return [
        (radial_weight * weight, radius * (1 - side), radius * side)
        for radius, radial_weight in zip(*roots_sh_jacobi(order, 2, 2), strict=True)
        for side, weight in zip(*roots_sh_legendre(order), strict=True)
    ]


def _gauss_rule(
    function: Callable[[np.ndarray], np.ndarray], a: np.ndarray, b: np.ndarray, c: np.ndarray
) -> np.ndarray:
    total = mass = np.zeros(a.shape[1:])
    ab, ac = b - a, c - a
    for weight, of_b, of_c in _conical_rule(3):
        point = a + of_b * ab + of_c * ac
        square = _dot(point, point)
        solid_angle = weight / (square * np.sqrt(square))
        total, mass = total + solid_angle * function(point), mass + solid_angle
    return area(a, b, c) * total / mass


def _dot(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


def _volume(a: np.ndarray, b: np.ndarray, c: np.ndarray) -> np.ndarray:
    """Return |det(a, b, c)|, from differences, which a small triangle needs."""
    (x, y, z), (u, v, w) = b - a, c - a
    return abs(a[0] * (y * w - z * v) + a[1] * (z * u - x * w) + a[2] * (x * v - y * u))


def _tangent(start: np.ndarray, end: np.ndarray) -> np.ndarray:
    """Return the unit vector at `start` that points along the arc to `end`."""
    chord = end - start
    return unit(chord - start * _dot(start, chord))
