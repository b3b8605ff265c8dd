"""A forecast of the integral's running time, for planning jobs without loading SciPy."""

import math

import numpy as np
from numpy.typing import ArrayLike


def seconds(p: float, n: float, delta: float, m1: ArrayLike, m2: ArrayLike) -> float:
    """Estimate the CPU time of `rlzee_error` on the product of two axes of offsets.

    The formula counts the integral's tiles and nodes. Its constants are fitted to timings of random
    grids from the whole domain; `benchmarks/rlzee_exact.py` prints it beside measured times.

    Parameters
    ----------
    p, n, delta
        One problem's features, training points per class and distance between the means.
    m1, m2
        The two axes, neither empty.

    Returns
    -------
    float
        Seconds on one core, usually within a factor of three.
    """
    along, across = np.abs(m1, dtype=float), np.abs(m2, dtype=float)
    m1_tiles, rows, m1_span = _tiling(along, min(32, 3.4 * _reach(n, delta / 2)))
    m2_tiles, columns, m2_span = _tiling(across, 32)

    cosine = min(1, 4.2 * math.sqrt((1 + n / 200) / p))  # The largest that carries any mass.
    margin = cosine * delta / 2
    step = min(0.2, 0.7 / math.sqrt(n + p / 2))
    band = 2 * _reach(n, margin) / step
    lattice = band + cosine * m1_span / step
    angles = (
        9
        + 62 * math.log1p(along.max() + across.max())
        + 11 * cosine * (m1_span + m2_span) * min(p, 2 * n) ** 0.44
        + 16 * margin * n**0.25
    )
    nanoseconds = 17 * rows * band + columns * lattice * ((6.5 if p > 2 else 3.2) + 0.2 * rows)
    return m1_tiles * m2_tiles * (1.7e-3 + 1e-9 * (2 if p == 1 else angles) * nanoseconds)


def _reach(n: float, margin: float) -> float:
    """Roughly the largest |w| that matters, where the means lie `margin` from a central plane."""
    peak = 6 / math.sqrt(n) * math.exp(margin**2 / 4)
    plateau = max(margin - 1.3 * math.sqrt(math.log(n)), 0) + 8 / math.sqrt(n)
    return min(peak, plateau)


def _tiling(axis: np.ndarray, max_span: float) -> tuple[float, float, float]:
    """The number of tiles along an axis, and the points in each and their span."""
    span = float(axis.max() - axis.min())
    tiles = min(axis.size, max(1, 1.3 * span / max_span, axis.size / 100))
    points = axis.size / tiles
    return tiles, points, span * (points - 1) / max(axis.size - 1, 1)
