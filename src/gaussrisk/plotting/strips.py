"""Dot plots with a row for each classifier."""

from collections.abc import Mapping, Sequence
from textwrap import fill

import numpy as np
from matplotlib.axes import Axes
from numpy.typing import ArrayLike

from gaussrisk.plotting.theme import literal

_GOLDEN = (5**0.5 - 1) / 2  # its multiples spread dots evenly, with no random jitter
_THICKNESS = 0.6
_LABEL_WIDTH = 24  # characters


def draw_strip(ax: Axes, row: int, values: ArrayLike, color: str) -> None:
    """Draw a dot for each value, spread across the height of a row."""
    x = np.asarray(values, dtype=float)
    offsets = _THICKNESS * ((0.5 + _GOLDEN * np.arange(len(x))) % 1 - 0.5)
    ax.scatter(x, row + offsets, s=5, color=color, alpha=0.55, linewidths=0)


def label_rows(ax: Axes, titles: Sequence[str], remarks: Mapping[str, str]) -> None:
    """Name the rows from the top down, with a remark under those that have one."""
    labels = [fill(t, _LABEL_WIDTH) + (f"\n({remarks[t]})" if t in remarks else "") for t in titles]
    ax.set_yticks(range(len(titles)), [literal(label) for label in labels])
    ax.set_ylim(len(titles) - 0.4, -0.6)
