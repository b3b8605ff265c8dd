"""Figs. 4, 6 and 8: the perceptron, a projection, and an SVM's margin."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Circle

from gaussrisk.papers.perello2013.illustrations.schema import CLASSES, Projection
from gaussrisk.plotting.boundaries import draw_points
from gaussrisk.plotting.theme import CLASS_COLORS, CLASSIFIER_COLORS, INK, MUTED, subplots

_CENTRED: dict[str, Any] = {"ha": "center", "va": "center", "fontsize": 11}


def perceptron() -> Figure:
    """Fig. 4: two inputs and a constant, their weights, and one unit."""
    figure, ax = subplots(height=2.4)
    unit, unit_radius, radius = np.array([3.0, 0]), 0.72, 0.34
    inputs = [
        ("$1$", 1.1, "white"),
        *((f"$x_{j}$", 1.1 - 1.1 * j, CLASS_COLORS[0]) for j in (1, 2)),
    ]
    for j, (label, height, color) in enumerate(inputs):
        centre = np.array([0, height])
        toward = (unit - centre) / np.hypot(*(unit - centre))
        ax.add_patch(Circle((0, height), radius, facecolor=(color, 0.25), edgecolor=INK))
        ax.text(0, height, label, **_CENTRED)
        _arrow(ax, centre + radius * toward, unit - unit_radius * toward)
        ax.text(1.3, height * (1 - 1.3 / unit[0]) + 0.2, rf"$\theta_{j}$", **_CENTRED)
    face = (CLASSIFIER_COLORS["slp"], 0.2)
    ax.add_patch(Circle(tuple(unit), unit_radius, facecolor=face, edgecolor=INK))
    ax.text(unit[0], 0, r"$g(\theta^\mathsf{T}\mathbf{x})$", **_CENTRED)
    _arrow(ax, (unit[0] + unit_radius, 0), (4.9, 0))
    ax.text(5.15, 0, "$y$", **_CENTRED)
    for x, heading in ((0, "inputs"), (1.3, "weights"), (unit[0], "unit"), (5.15, "output")):
        ax.text(x, -1.8, heading, ha="center")
    ax.set(xlim=(-0.6, 5.8), ylim=(-1.9, 1.55), aspect="equal")
    ax.set_axis_off()
    return figure


def projection(vectors: Projection, length: float) -> Figure:
    """Fig. 6: x, theta, and the projection of the one on the other, of signed `length`."""
    figure, ax = subplots(height=3.1)
    figure.set_layout_engine("compressed")
    x, theta = np.array(vectors.x), np.array(vectors.theta)
    along = theta / np.hypot(*theta)
    foot = length * along
    across = np.array([-along[1], along[0]])
    across *= 1 if across @ x >= 0 else -1
    corners = np.array([[0, 0], x, theta, foot])
    step = np.ptp(corners, axis=0).max() / 24

    color = CLASSIFIER_COLORS["slp"]
    ax.plot([0, foot[0]], [0, foot[1]], color=color, linewidth=5, alpha=0.5, solid_capstyle="butt")
    ax.plot(*np.array([x, foot]).T, color=MUTED, linestyle="--", linewidth=1)
    back = -np.sign(length) * along
    ax.plot(*(foot + step * np.array([back, back + across, across])).T, color=MUTED, linewidth=0.8)
    for vector, label in ((x, r"$\mathbf{x}$"), (theta, r"$\theta$")):
        _arrow(ax, (0, 0), vector)
        ax.text(*(vector + step * vector / np.hypot(*vector)), s=label, **_CENTRED)
    ax.text(
        *(foot / 2 - 1.4 * step * across),
        s=rf"$\theta^\mathsf{{T}}\mathbf{{x}}\,/\,\Vert\theta\Vert = {length:.3g}$",
        color=color,
        rotation=_upright(along),
        **_CENTRED,
    )
    low, high = corners.min(axis=0) - 2.5 * step, corners.max(axis=0) + 2.5 * step
    ax.set(xlim=(low[0], high[0]), ylim=(low[1], high[1]), aspect="equal")
    ax.set(xlabel="$x_1$", ylabel="$x_2$")
    return figure


def margin(points: pd.DataFrame, value: pd.Series) -> Figure:
    """Fig. 8: a fitted SVM, whose quantities are `value`, and its support vectors."""
    figure, ax = subplots(height=4.0)
    figure.set_layout_engine("compressed")
    X, width = points[["x", "y"]].to_numpy(), value["margin"]
    weights = value[["weight 1", "weight 2"]].to_numpy(float)
    normal = weights / np.hypot(*weights)
    along = np.array([-normal[1], normal[0]])
    centre = X.mean(axis=0)
    centre -= weights * (centre @ weights + value["intercept"]) / (weights @ weights)
    pad = 0.1 * np.ptp(X, axis=0).max()
    low, high = X.min(axis=0) - pad, X.max(axis=0) + pad

    color = CLASSIFIER_COLORS["svm-linear"]
    boundary = centre + np.outer([-1, 1], along) * np.hypot(*(high - low))
    edges = [boundary + side * normal * width / 2 for side in (-1, 1)]
    ax.fill(*np.vstack([edges[0], edges[1][::-1]]).T, color=color, alpha=0.13, linewidth=0)
    draw_points(ax, points, CLASSES)
    handles = dict(zip(CLASSES, ax.collections, strict=True))
    rings = X[points["support_vector"]].T
    lines: dict[str, Any] = {
        "support vector": ax.scatter(*rings, s=110, facecolors="none", edgecolors=INK, lw=0.9),
        r"$\theta^\mathsf{T}\mathbf{x} + b = 0$": ax.plot(*boundary.T, color=color, lw=1.8)[0],
    }
    for edge in edges:
        (dashed,) = ax.plot(*edge.T, color=color, linestyle="--", linewidth=1, zorder=1)
    lines[r"$\theta^\mathsf{T}\mathbf{x} + b = \pm 1$"] = dashed

    middle = centre + 0.25 * (high - low).min() * along  # clear of the support vectors
    _arrow(ax, middle - normal * width / 2, middle + normal * width / 2, style="<|-|>")
    ax.text(
        *(middle + 0.5 * pad * along),
        s=rf"$2\,/\,\Vert\theta\Vert = {width:.2f}$",
        rotation=_upright(normal),
        bbox={"facecolor": "white", "edgecolor": "none", "boxstyle": "round,pad=0.15"},
        **_CENTRED | {"fontsize": 9},
    )
    ax.set(xlim=(low[0], high[0]), ylim=(low[1], high[1]), aspect="equal")
    ax.set(xlabel="$x_1$", ylabel="$x_2$")
    entries = handles | lines
    figure.legend(entries.values(), entries, loc="outside lower center", ncols=3, borderpad=0.8)
    return figure


def _arrow(ax: Axes, start: Any, end: Any, style: str = "-|>") -> None:
    properties = {"arrowstyle": style, "color": INK, "linewidth": 1.1, "shrinkA": 0, "shrinkB": 0}
    ax.annotate("", tuple(end), tuple(start), arrowprops=properties)


def _upright(direction: np.ndarray) -> float:
    """The angle, in degrees, of text that runs along `direction` and is not upside down."""
    return (np.degrees(np.arctan2(direction[1], direction[0])) + 90) % 180 - 90
