"""Spherical triangles: their areas, and uniform points in them.

A stack of triangles is three arrays of unit vectors, each of shape (3, ...).
"""

import numpy as np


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
