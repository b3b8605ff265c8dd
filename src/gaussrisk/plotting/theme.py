"""The one look of all figures: colour-blind safe, and readable at the width of a column."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import matplotlib as mpl
import seaborn as sns
from matplotlib.figure import Figure

PAGE_WIDTH = 7.0
COLUMN_WIDTH = 4.6
"""Figure widths in inches: for several panels side by side, and for one."""

PALETTE = sns.color_palette("colorblind").as_hex()
INK = "#222222"
"""For the truth: the Bayes rule, an exact value, a reference line."""
MUTED = "#8a8a8a"

CLASS_COLORS = ("#56789a", "#c9a35c")
CLASS_MARKERS = ("o", "^")
"""Classes are duller than classifiers, whose boundaries are drawn over them."""

ERROR_COLORMAP = "rocket_r"
DIFFERENCE_COLORMAP = "vlag"

CLASSIFIER_COLORS = {
    "lda": PALETTE[0],
    "qda": PALETTE[2],
    "nearest-mean": PALETTE[9],
    "slp": PALETTE[3],
    "mlp": PALETTE[5],
    "svm-linear": PALETTE[4],
    "svm-quadratic": PALETTE[1],
    "svm-rbf": "#6a3d9a",
    "rlzee": "#a6123f",
}
LINE_STYLES = ("-", "--", "-.", ":")
"""To tell apart two classifiers of one name, which share a colour."""

_SETTINGS = {
    "figure.constrained_layout.use": True,
    "font.family": ["DejaVu Sans"],  # ships with matplotlib, so every machine draws the same
    "font.size": 9,
    "axes.labelsize": 9,
    "axes.titlesize": 9.5,
    "xtick.labelsize": 8,
    "ytick.labelsize": 8,
    "legend.fontsize": 8,
    "legend.title_fontsize": 8,
    "legend.frameon": False,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "lines.linewidth": 1.4,
    "savefig.dpi": 180,
    "pdf.fonttype": 42,
}


@contextmanager
def theme() -> Iterator[None]:
    """Apply the theme, whatever the user's own matplotlibrc says."""
    with mpl.rc_context():
        mpl.rcdefaults()
        sns.set_theme(context="paper", style="ticks", palette=PALETTE, rc=_SETTINGS)
        yield


def subplots(
    rows: int = 1, columns: int = 1, *, height: float = 3.2, **options: Any
) -> tuple[Figure, Any]:
    """Make a figure of the standard width, with its axes as `Figure.subplots` returns them."""
    figure = Figure(figsize=(COLUMN_WIDTH if columns == 1 else PAGE_WIDTH, height))
    return figure, figure.subplots(rows, columns, **options)


def literal(text: str) -> str:
    """Make matplotlib show a user's text as it is: no mathematics, and never left off a legend."""
    text = text.replace("$", r"\$")
    return f" {text}" if text.startswith("_") else text
