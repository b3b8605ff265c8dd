"""How each classifier and class looks, the same in every figure, and the legend that says so."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from gaussrisk.compare.spec import ClassifierSpec
from gaussrisk.plotting.theme import (
    CLASS_COLORS,
    CLASS_MARKERS,
    CLASSIFIER_COLORS,
    INK,
    LINE_STYLES,
    literal,
)

Style = dict[str, Any]
"""Keyword arguments for a line: ``color`` and ``linestyle``, and perhaps ``linewidth``."""

BAYES_STYLE: Style = {"color": INK, "linestyle": (0, (4, 2)), "linewidth": 1.1}

_INCHES_A_CHARACTER = 0.068
_INCHES_A_HANDLE = 0.62


def classifier_styles(specs: Iterable[ClassifierSpec]) -> dict[str, Style]:
    """Map each classifier's title to the colour of its name, with dashes to tell namesakes apart."""
    seen: Counter[str] = Counter()
    styles = {}
    for spec in specs:
        k = seen[spec.name]
        seen[spec.name] += 1
        dots = (1, 1.5) * (k - len(LINE_STYLES) + 2)  # past the theme's: a dash and ever more dots
        dashes = LINE_STYLES[k] if k < len(LINE_STYLES) else (0, (6, 1.5, *dots))
        styles[spec.title] = {"color": CLASSIFIER_COLORS[spec.name], "linestyle": dashes}
    return styles


def add_legend(figure: Figure, styles: Mapping[str, Style], classes: Sequence[str] = ()) -> None:
    """Put a legend of the classes' markers and the lines' styles below the axes."""
    handles = [
        Line2D([], [], color=color, marker=marker, markersize=4.5, linestyle="none")
        for _, color, marker in zip(classes, CLASS_COLORS, CLASS_MARKERS, strict=False)
    ]
    handles += [Line2D([], [], **style) for style in styles.values()]
    labels = [*classes, *styles]
    entry = _INCHES_A_HANDLE + _INCHES_A_CHARACTER * max(map(len, labels))
    rows = -(-len(labels) // max(1, int(figure.get_figwidth() / entry)))
    figure.legend(
        handles,
        [literal(label) for label in labels],
        loc="outside lower center",
        ncols=-(-len(labels) // rows),
        handlelength=2.6,
        columnspacing=1.4,
    )
