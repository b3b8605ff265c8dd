"""How each classifier and class is shown, the same in every figure: line, legend and row."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from itertools import islice
from textwrap import fill
from typing import TYPE_CHECKING, Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.colors import to_rgb
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from numpy.typing import ArrayLike

from gaussrisk.plotting.theme import CLASS_COLORS, CLASS_MARKERS, INK, LINE_STYLES, literal

if TYPE_CHECKING:
    from gaussrisk.classifiers.spec import ClassifierSpec

Style = dict[str, Any]
"""Keyword arguments for a line: ``color``, ``linestyle``, perhaps ``linewidth`` and ``label``."""

BAYES_STYLE: Style = {"color": INK, "linestyle": (0, (4, 2)), "linewidth": 1.1}

BAND = 2
"""The half-width of a band or an error bar, in standard errors."""

LEGEND_BESIDE: dict[str, Any] = {"loc": "upper left", "bbox_to_anchor": (1, 1), "frameon": False}
"""For the legend of a user's own axes, which must stay clear of the data."""

UNRELIABLE = "standard error unreliable"

OTHER_COLORS = ("#555555", "#44aa99", "#aa4499", "#332288", "#ee8866", "#663300")
"""For outside estimators, in turn. None is a named classifier's."""

_GOLDEN = (5**0.5 - 1) / 2  # its multiples spread dots evenly, with no random jitter
_STRIP_THICKNESS = 0.6
_ROW_LABEL_WIDTH = 20  # characters


def classifier_styles(specs: Iterable[ClassifierSpec]) -> dict[str, Style]:
    """Map each classifier's title to its colour and name, with dashes where colours repeat."""
    styles, outsiders = {}, 0
    uses: Counter[str] = Counter()
    for spec in specs:
        color = OTHER_COLORS[outsiders % len(OTHER_COLORS)] if spec.is_outside else spec.color
        outsiders += spec.is_outside
        name = spec.label or spec.full_name or spec.title
        styles[spec.title] = {"color": color, "linestyle": dashes(uses[color]), "label": name}
        uses[color] += 1
    return styles


def dashes(index: int) -> str | tuple[int, tuple[float, ...]]:
    """Distinct line styles without end: the theme's, then a dash and ever more dots."""
    if index < len(LINE_STYLES):
        return LINE_STYLES[index]
    return 0, (6, 1.5, *(1, 1.5) * (index - len(LINE_STYLES) + 2))


def names(styles: Mapping[str, Style], remarks: Mapping[str, str] | None = None) -> dict[str, str]:
    """Map each title to what a figure calls it, with its remark in brackets if it has one."""
    found = {title: style.get("label", title) for title, style in styles.items()}
    return found | {t: f"{found[t]} ({text})" for t, text in (remarks or {}).items() if t in found}


def legend_handles(
    styles: Mapping[str, Style],
    classes: Sequence[str] = (),
    remarks: Mapping[str, str] | None = None,
    outlines: bool = False,
) -> list[Artist]:
    """Labelled handles for the classes, by their markers or their `outlines`, and the lines."""
    handles: list[Artist] = [
        Line2D([], [], label=literal(name), color=darker(color), linewidth=0.7)
        if outlines
        else Line2D([], [], label=literal(name), color=color, marker=marker, linestyle="none")
        for name, color, marker in zip(classes, CLASS_COLORS, CLASS_MARKERS, strict=False)
    ]
    for title, name in names(styles, remarks).items():
        labelled: Style = {**styles[title], "label": literal(name)}
        handles.append(Line2D([], [], **labelled))
    return handles


def unreliable_handles(axes: Iterable[Axes]) -> list[Artist]:
    """The legend's entry for `mark_unreliable`, if it has marked anything."""
    marks = (line for ax in axes for line in ax.lines if line.get_label() == UNRELIABLE)
    return list(islice(marks, 1))


def add_legend(
    figure: Figure,
    styles: Mapping[str, Style],
    classes: Sequence[str] = (),
    *,
    grow: bool = False,
    outlines: bool = False,
) -> None:
    """Put a legend below the axes: the classes, the lines' styles, and any unreliable points."""
    handles = legend_handles(styles, classes, outlines=outlines)
    legend_below(figure, [*handles, *unreliable_handles(figure.axes)], grow=grow)


def legend_below(
    figure: Figure, handles: Sequence[Artist] | None = None, *, grow: bool = True
) -> None:
    """Put a legend below the axes, in as many columns as fit.

    It shows `handles`, or else each label that the axes hold, once. With `grow`, the figure gets
    taller to make room.
    """
    if handles is None:
        found = (handle for ax in figure.axes for handle in ax.get_legend_handles_labels()[0])
        handles = list({handle.get_label(): handle for handle in found}.values())
    columns = len(handles)
    while columns:
        legend = figure.legend(
            handles=handles,
            loc="outside lower center",
            ncols=columns,
            handlelength=2.4,
            handletextpad=0.6,
            columnspacing=1.2,
        )
        width, height = np.divide(legend.get_window_extent().size, figure.dpi)
        excess = width / (figure.get_figwidth() - 0.1)
        if excess <= 1 or columns == 1:
            figure.set_figheight(figure.get_figheight() + grow * (height + 0.05))
            return
        legend.remove()
        rows = -(-len(handles) // max(1, min(columns - 1, round(columns / excess))))
        columns = -(-len(handles) // rows)


def mark_unreliable(ax: Axes, x: ArrayLike, y: ArrayLike, reliable: ArrayLike | None) -> None:
    """Cross the points whose standard error cannot be trusted, with a label for the legend."""
    doubtful = np.equal(np.asarray(reliable), False) & np.isfinite(x) & np.isfinite(y)
    if doubtful.any():
        points = np.asarray(x)[doubtful], np.asarray(y)[doubtful]
        ax.plot(*points, "X", color=INK, mec="white", mew=0.5, ms=6, zorder=5, label=UNRELIABLE)


def label_rows(
    ax: Axes, rows: Mapping[str, Style] | Sequence[str], remarks: Mapping[str, str]
) -> None:
    """Name the rows of a dot plot from the top down, with a remark under those that have one."""
    called = names(rows) if isinstance(rows, Mapping) else {title: title for title in rows}
    labels = [
        fill(name, _ROW_LABEL_WIDTH) + (f"\n({remarks[title]})" if title in remarks else "")
        for title, name in called.items()
    ]
    ax.set_yticks(range(len(labels)), [literal(label) for label in labels])
    ax.set_ylim(len(labels) - 0.4, -0.6)


def draw_strip(ax: Axes, row: int, values: ArrayLike, color: str) -> None:
    """Draw a dot for each value, spread across the height of a row."""
    x = np.asarray(values, dtype=float)
    offsets = _STRIP_THICKNESS * ((0.5 + _GOLDEN * np.arange(len(x))) % 1 - 0.5)
    ax.scatter(x, row + offsets, s=5, color=color, alpha=0.55, linewidths=0)


def darker(color: str) -> tuple[float, float, float]:
    """A class's colour for outlines, which must show against its points."""
    red, green, blue = to_rgb(color)
    return 0.7 * red, 0.7 * green, 0.7 * blue
