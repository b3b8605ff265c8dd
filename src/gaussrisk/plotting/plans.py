"""Draw a plan: its metric against the size of the study, and against the features kept."""

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from gaussrisk.planning.answer import SampleSize
from gaussrisk.planning.summary import percent
from gaussrisk.plotting.curves import scale_counts
from gaussrisk.plotting.styles import BAND, BAYES_STYLE, Style, legend_below, mark_unreliable
from gaussrisk.plotting.theme import INK, PALETTE, subplots
from gaussrisk.text import counted

_MEAN, _ASSURED, _TARGET = PALETTE[0], PALETTE[2], PALETTE[3]


def plan_figure(plan: SampleSize) -> Figure:
    """The curve with its band, the target and the answer, and any choice of features beside it."""
    figure, axes = subplots(1, 1 if plan.keep_curve is None else 2, squeeze=False)
    _draw_sizes(axes.flat[0], plan)
    if plan.keep_curve is not None:
        _draw_kept(axes.flat[1], plan, plan.keep_curve)
    legend_below(figure)
    return figure


def _draw_sizes(ax: Axes, plan: SampleSize) -> None:
    curve, goal, (controls, cases) = plan.curve, plan.goal, plan.counts
    band: Style = {"color": _MEAN, "alpha": 0.2, "linewidth": 0, "label": "middle 90% of studies"}
    ax.fill_between(curve["n"], curve["q05"], curve["q95"], **band)
    ax.plot(curve["n"], curve["value"], color=_MEAN, label="mean")
    mark_unreliable(ax, curve["n"], curve["value"], curve["reliable"])
    if goal.assurance:
        label = f"reached in {percent(goal.assurance)}"
        ax.plot(curve["n"], curve["assured"], color=_ASSURED, label=label)
    ax.axhline(goal.target, color=_TARGET, linewidth=1, label="target")
    ax.axhline(goal.best, label="best possible", **BAYES_STYLE)
    ax.plot(cases, goal.target, "o", color=INK, zorder=4, label="the plan")
    scale_counts(ax, curve["n"])
    title = f"{counted(cases, 'case')} and {counted(controls, 'control')}"
    ax.set(xlabel="cases, $n$", ylabel=f"true {goal.noun}", title=title)


def _draw_kept(ax: Axes, plan: SampleSize, curve: pd.DataFrame) -> None:
    kept, value, best = curve["keep"], curve["value"], curve[curve["best"]]
    band = BAND * curve["uncertainty"]
    ax.errorbar(kept, value, band, color=_MEAN, elinewidth=0.7)
    mark_unreliable(ax, kept, value, curve["reliable"])
    ax.plot(best["keep"], best["value"], "o", color=INK, zorder=4)
    scale_counts(ax, kept)
    ylabel = f"expected true {plan.goal.noun}"
    ax.set(xlabel="features kept", ylabel=ylabel, title=f"Best to keep {plan.keep:,}")
