"""Figs. 1, 5 and 7: graphs of functions, from a table of ``x, y`` indexed by curve."""

import pandas as pd
from matplotlib.figure import Figure

from gaussrisk.plotting.theme import CLASS_COLORS, CLASSIFIER_COLORS, INK, MUTED, subplots


def density(curves: pd.DataFrame) -> Figure:
    """Fig. 1: the standard normal density."""
    figure, ax = subplots(height=2.6)
    curve = curves.loc["density"]
    ax.fill_between(curve["x"], curve["y"], color=CLASS_COLORS[0], alpha=0.18, linewidth=0)
    ax.plot(curve["x"], curve["y"], color=CLASS_COLORS[0])
    ax.set(xlabel="$x$", ylabel="density, $p(x)$", xlim=(-4, 4), ylim=(0, 0.42))
    return figure


def costs(curves: pd.DataFrame) -> Figure:
    """Fig. 5: the logistic costs."""
    figure, axes = subplots(1, 2, height=2.6, sharey=True)
    formulas = (r"$-\log(1 - h)$", r"$-\log h$")
    for y, (ax, formula) in enumerate(zip(axes, formulas, strict=True)):
        curve = curves.loc[f"cost for y = {y}"]
        ax.plot(curve["x"], curve["y"], color=CLASSIFIER_COLORS["slp"])
        ax.text(0.5, 1.4, formula, ha="center")
        ax.set(title=f"$y = {y}$", xlabel=r"output, $h = h_\theta(\mathbf{x})$", xlim=(0, 1))
    axes[0].set(ylabel="cost", ylim=(0, 5))
    return figure


def activations(curves: pd.DataFrame) -> Figure:
    """Fig. 7: the logistic function beside the identity."""
    figure, ax = subplots(height=2.9)
    for level in (0, 1):
        ax.axhline(level, color=MUTED, linewidth=0.6, linestyle=":")
    logistic, identity = curves.loc["logistic"], curves.loc["identity"]
    color = CLASSIFIER_COLORS["slp"]
    ax.plot(logistic["x"], logistic["y"], color=color, label="logistic, $1 / (1 + e^{-z})$")
    ax.plot(identity["x"], identity["y"], color=INK, linestyle="--", label="identity, $z$")
    ax.set(xlabel=r"weighted sum, $z = \theta^\mathsf{T}\mathbf{x}$", ylabel="activation, $g(z)$")
    ax.set(xlim=(-6, 6), ylim=(-1.5, 2), yticks=[-1, 0, 1, 2])
    ax.legend(loc="lower right")
    return figure
