"""Figs. 2 and 3: samples of two classes beside their densities."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Patch
from scipy.stats import norm

from gaussrisk.papers.perello2013.illustrations.schema import CLASSES, Histograms, Marginals
from gaussrisk.plotting.boundaries import draw_ellipses, draw_points
from gaussrisk.plotting.styles import add_legend, darker
from gaussrisk.plotting.theme import CLASS_COLORS, subplots

_MARGINAL_BINS = 40
_BAR_ALPHA = 0.45


def histograms(points: pd.DataFrame, settings: Histograms) -> Figure:
    """Fig. 2: each class's histogram under its density."""
    figure, ax = subplots(height=2.8)
    edges = _edges(points["x"], settings.bins)
    _draw_marginal(ax, points, "x", edges, settings.means, settings.sds)
    ax.set(xlabel="$x$", ylabel="density", xlim=(edges[0], edges[-1]))
    handles = [
        Patch(
            facecolor=(color, _BAR_ALPHA),
            edgecolor=darker(color),
            label=rf"{name}: $\mu = {mean:g}$, $\sigma = {sd:g}$",
        )
        for name, color, mean, sd in zip(
            CLASSES, CLASS_COLORS, settings.means, settings.sds, strict=True
        )
    ]
    figure.legend(handles=handles, loc="outside lower center", ncols=2)
    return figure


def marginals(points: pd.DataFrame, settings: Marginals) -> Figure:
    """Fig. 3: two features, with their marginals below and to the right."""
    means, sds = np.array(settings.means), np.array(settings.sds)
    x_edges, y_edges = (_edges(points[column], _MARGINAL_BINS) for column in "xy")
    figure, ax = subplots()
    shape = np.ptp(y_edges) / np.ptp(x_edges)
    ax.set_box_aspect(np.clip(shape, 0.5, 1.2))  # equal scales, unless that gives a sliver
    figure.set_figheight(1.5 + 3.1 * np.clip(shape, 0.5, 1.2))
    # Insets stay aligned with the main axes, whatever the layout does to them.
    below = ax.inset_axes((0, -0.3, 1, 0.24), sharex=ax)
    right = ax.inset_axes((1.05, 0, 0.2, 1), sharey=ax)

    draw_points(ax, points, CLASSES)
    variances = {"xx": sds[:, 0] ** 2, "xy": 0, "yy": sds[:, 1] ** 2}
    draw_ellipses(ax, pd.DataFrame({"x": means[:, 0], "y": means[:, 1], **variances}))
    _draw_marginal(below, points, "x", x_edges, means[:, 0], sds[:, 0])
    _draw_marginal(right, points, "y", y_edges, means[:, 1], sds[:, 1])

    ax.set(ylabel="$x_2$", xlim=x_edges[[0, -1]], ylim=y_edges[[0, -1]])
    ax.tick_params(labelbottom=False)
    right.tick_params(labelleft=False)
    below.set(xlabel="$x_1$", ylabel="density")
    right.set(xlabel="density")
    add_legend(figure, {}, CLASSES)
    return figure


def _edges(values: pd.Series, bins: int) -> np.ndarray:
    margin = 0.04 * np.ptp(values)
    return np.linspace(values.min() - margin, values.max() + margin, bins + 1)


def _draw_marginal(
    ax: Axes,
    points: pd.DataFrame,
    column: str,
    edges: np.ndarray,
    means: Sequence[float] | np.ndarray,
    sds: Sequence[float] | np.ndarray,
) -> None:
    """Draw the histograms and densities of `column` along the axis of that name."""
    grid = np.linspace(edges[0], edges[-1], 400)
    for name, color, mean, sd in zip(CLASSES, CLASS_COLORS, means, sds, strict=True):
        ax.hist(
            points.loc[points["class"] == name, column],
            edges.tolist(),
            density=True,
            orientation="vertical" if column == "x" else "horizontal",
            color=color,
            alpha=_BAR_ALPHA,
            linewidth=0.3,
        )
        density = norm.pdf(grid, mean, sd)
        ax.plot(*((grid, density) if column == "x" else (density, grid)), color=darker(color), lw=1)
