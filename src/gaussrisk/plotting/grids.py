"""Draw RLZEE errors on a grid: as lines, a heat map or small multiples, as its axes call for."""

import math
from collections.abc import Mapping, Sequence
from itertools import product
from typing import Any

import numpy as np
import pandas as pd
import seaborn as sns
from matplotlib.axes import Axes
from matplotlib.colors import Normalize
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from gaussrisk.plotting.theme import COLUMN_WIDTH, ERROR_COLORMAP, INK, PAGE_WIDTH, PALETTE

_MAX_LINES = 8
_MAX_PANELS = 12
_SYMBOLS = {"p": "$p$", "n": "$n$", "delta": r"$\delta$", "m1": "$m_1$", "m2": "$m_2$"}
_LABELS = {
    "p": "Features $p$",
    "n": "Points per class $n$",
    "delta": r"Distance $\delta$",
    "m1": "Offset $m_1$",
    "m2": "Offset $m_2$",
}


def draw_grid(table: pd.DataFrame, axes: Mapping[str, Sequence[float]]) -> Figure:
    """Draw ``error`` over the two longest axes, with a panel for each value of the others.

    Where there are too many panels, evenly spaced values are shown, and the figure says so.
    """
    preference = ["m1", "m2", "n", "delta", "p"]
    first, second, *others = sorted(preference, key=lambda name: -len(axes[name]))
    averages = list(table["average"].unique())
    others = [name for name in axes if name in others and len(axes[name]) > 1]
    shown = _thin({name: axes[name] for name in others}, _MAX_PANELS // len(averages))
    if len(averages) > 1:
        shown["average"] = averages
    panels = [dict(zip(shown, values, strict=True)) for values in product(*shown.values())]
    parts = [_select(table, panel) for panel in panels]
    label = f"{averages[0].capitalize()} RLZEE error" if len(averages) == 1 else "RLZEE error"

    as_map = len(axes[second]) > _MAX_LINES
    figure, grid = _panels(len(panels), len([*shown.values()][-1]) if shown else 1)
    if as_map:
        errors = pd.concat([part["error"] for part in parts])
        scale = Normalize(errors.min(), errors.max())
        meshes = [_heat_map(ax, t, first, second, scale) for ax, t in zip(grid, parts, strict=True)]
        figure.colorbar(meshes[0], ax=grid, label=label, shrink=0.85)
    else:
        for ax, part in zip(grid, parts, strict=True):
            _lines(ax, part, first, second)
            ax.set_ylabel(label)
        if len(axes[second]) > 1:
            figure.legend(*grid[0].get_legend_handles_labels(), loc="outside right center")
    for ax, panel in zip(grid, panels, strict=True):
        ax.set_title(_settings(panel))
        ax.label_outer()

    fixed = {name: values[0] for name, values in axes.items() if len(values) == 1 and name != first}
    total = math.prod(len(axes[name]) for name in others) * len(averages)
    selection = f" ({len(panels)} of {total:,} panels)" if total > len(panels) else ""
    figure.suptitle(_settings(fixed) + selection, fontsize="medium")
    return figure


def _thin(axes: Mapping[str, Sequence[float]], most: int) -> dict[str, list[Any]]:
    counts = {name: min(len(values), most) for name, values in axes.items()}
    while math.prod(counts.values()) > most:
        counts[max(counts, key=counts.__getitem__)] -= 1
    return {
        name: [sorted(values)[round(i)] for i in np.linspace(0, len(values) - 1, counts[name])]
        for name, values in axes.items()
    }


def _select(table: pd.DataFrame, settings: Mapping[str, Any]) -> pd.DataFrame:
    for name, value in settings.items():
        table = table[table[name] == value]
    return table


def _settings(values: Mapping[str, Any]) -> str:
    return ", ".join(
        value.capitalize() if name == "average" else f"{_SYMBOLS[name]} = {value:g}"
        for name, value in values.items()
    )


def _panels(count: int, fastest: int) -> tuple[Figure, list[Axes]]:
    """Lay out `count` panels, with the `fastest`-changing setting along a row if it fits."""
    columns = fastest if 1 < fastest <= 4 else min(count, 3)
    rows = math.ceil(count / columns)
    size = (COLUMN_WIDTH, 3.8) if count == 1 else (PAGE_WIDTH, 0.85 + rows * 5.2 / columns)
    figure = Figure(figsize=size, layout="compressed")
    grid = figure.subplots(rows, columns, sharex=True, sharey=True, squeeze=False).ravel()
    for unused in grid[count:]:
        unused.remove()
    return figure, list(grid[:count])


def _heat_map(ax: Axes, table: pd.DataFrame, x: str, y: str, scale: Normalize) -> Any:
    errors = table.pivot(index=y, columns=x, values="error")
    xs, ys = errors.columns.to_numpy(), errors.index.to_numpy()
    mesh = ax.pcolormesh(xs, ys, errors, cmap=ERROR_COLORMAP, norm=scale, rasterized=True)
    # Contours of a simulated surface would trace its noise.
    if table["exact"].all() and np.ptp(errors.to_numpy()) > 1e-6:
        levels = MaxNLocator(7).tick_values(float(scale.inverse(0)), float(scale.inverse(1)))
        colors = [INK if scale(level) < 0.45 else "white" for level in levels]
        contours = ax.contour(xs, ys, errors, levels=levels, colors=colors, linewidths=0.5)
        ax.clabel(contours, fontsize=6.5, fmt="%g")
    ax.set(xlabel=_LABELS[x], ylabel=_LABELS[y], xscale=_scale(x, xs), yscale=_scale(y, ys))
    if ax.get_xscale() == "log":
        ax.set_xlim(xs[0], xs[-1])
    if ax.get_yscale() == "log":
        ax.set_ylim(ys[0], ys[-1])
    if {x, y} == {"m1", "m2"} and 0.5 <= np.ptp(xs) / np.ptp(ys) <= 2:
        ax.set_aspect("equal")
        ax.locator_params(nbins=5, steps=[1, 2, 5, 10])
    return mesh


def _lines(ax: Axes, table: pd.DataFrame, x: str, hue: str) -> None:
    groups = table.sort_values(x).groupby(hue)
    colors = sns.color_palette("viridis", len(groups)) if len(groups) > 1 else PALETTE
    for (value, line), color in zip(groups, colors, strict=False):
        style = {"color": color, "marker": "o" if len(line) <= 25 else "", "markersize": 3}
        ax.plot(line[x], line["error"], label=_settings({hue: value}), **style)
        if not line["exact"].all():
            ax.errorbar(line[x], line["error"], 2 * line["uncertainty"], fmt="none", color=color)
    ax.set(xlabel=_LABELS[x], xscale=_scale(x, table[x].to_numpy()))


def _scale(name: str, values: np.ndarray) -> str:
    return "log" if name in ("p", "n") and values.max() >= 20 * values.min() else "linear"
