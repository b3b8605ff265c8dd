"""The answer to a plan: the counts, what they achieve, and the curve around them."""

from __future__ import annotations

from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from gaussrisk.estimate import Estimate
from gaussrisk.evaluation.curves import counts_at
from gaussrisk.gaussian.classes import GaussianClasses
from gaussrisk.planning.feature_counts import best_number
from gaussrisk.planning.goals import Goal
from gaussrisk.planning.search import Design, cost_of
from gaussrisk.planning.trials import Trial, Trials


@dataclass(frozen=True)
class SampleSize:
    """The training points that a classifier needs, and what it achieves with them.

    Attributes
    ----------
    n : int
        The points of class 1. It is the smallest number from which the target stays met or, with
        `costs`, that of the cheapest design.
    counts : pair of int
        The points of class 0 and of class 1.
    interval : pair of int
        The least and the greatest n that the simulation's noise allows, at about 95% or more.
    reliable : bool
        False if that interval cannot be trusted. A warning says why.
    pilot_interval : pair of float or None
        For classes from a pilot, the range of n over the 95% interval for their distance. It ends
        in infinity if the target is out of reach at some such distance.
    goal : Goal
        The ``metric``, the ``target``, and the ``best`` value that any classifier can have.
    achieved, error : Estimate
        The metric's mean over studies of this size, and the error's. For `rlzee` they are per-set
        averages.
    spread : pair of float
        The metric's 5th and 95th percentiles over those studies.
    assurance : float
        The share of them that meet the target.
    failed_share : float
        The share to which no fit could be made.
    cost : float or None
        The cost of `counts`, if `costs` were given.
    keep : int or None
        The features that the classifier keeps, if it selects.
    keep_curve : pandas.DataFrame or None
        With ``keep: "best"``, the metric's ``value`` and ``uncertainty`` against ``keep``.
    curve : pandas.DataFrame
        The metric's mean ``value``, ``q05`` and ``q95`` against ``n``, around the answer. With an
        assurance, ``assured`` is the value that so many studies reach.
    summary : str
        A methods paragraph for a protocol, with every assumption.
    """

    n: int
    interval: tuple[int, int]
    error: Estimate
    failed_share: float
    counts: tuple[int, int]
    reliable: bool
    pilot_interval: tuple[float, float] | None
    goal: Goal
    achieved: Estimate
    spread: tuple[float, float]
    assurance: float
    cost: float | None
    keep: int | None
    keep_curve: pd.DataFrame | None = field(repr=False, compare=False)
    curve: pd.DataFrame = field(repr=False, compare=False)
    summary: str = field(repr=False, default="")


def answer_of(
    classes: GaussianClasses,
    trials: Trials,
    design: Design,
    trial: Trial,
    costs: tuple[float, float] | None,
    pilot_interval: tuple[float, float] | None,
) -> SampleSize:
    """Gather the figures of the `trial` of a search's `design`. The summary is left empty."""
    goal, tally = trials.goal, trial.tally
    keep = trials.spec.keep if trial.keep_curve is None else best_number(trial.keep_curve)
    low, high = np.quantile(tally.kept[goal.column], [0.05, 0.95]).tolist()
    return SampleSize(
        n=design.counts[1],
        interval=design.interval,
        error=_error(classes, trials, trial),
        failed_share=1 - tally.fits / tally.replications,
        counts=design.counts,
        reliable=design.doubt is None,
        pilot_interval=pilot_interval,
        goal=goal,
        achieved=tally.estimate(goal.column),
        spread=(low, high),
        assurance=goal.share_met(tally),
        cost=cost_of(design.counts, costs) if costs else None,
        keep=keep,
        keep_curve=trial.keep_curve,
        curve=_curve(trials, design, trial),
    )


def _error(classes: GaussianClasses, trials: Trials, trial: Trial) -> Estimate:
    """The error at the real prevalence, which the classifier may not have been told."""
    if trials.classes.prevalence == classes.prevalence:
        return trial.tally.estimate()
    first, second = (trial.tally.estimate(f"class_{k}_error") for k in (0, 1))
    value, at_most = classes.priors @ [[one.value, one.uncertainty] for one in (first, second)]
    reliable = first.reliable and second.reliable
    return Estimate(float(value), float(at_most), first.exact, reliable=reliable)


def _curve(trials: Trials, design: Design, answer: Trial) -> pd.DataFrame:
    goal, n = trials.goal, design.counts[1]
    sizes = [size for size in design.sizes if size <= 0.8 * n or size >= 1.25 * n]
    if trials.scalar_form:
        sizes = np.rint(n * 2 ** np.linspace(-3, 2, 21)).astype(int).tolist()
    rows = []
    for size in sorted({size for size in sizes if n / 8 <= size <= 8 * n} | {n}):
        counts = counts_at(size, design.ratio)
        if size != n and trials.scalar_form and not trials.spec.scalar_form(trials.classes, counts):
            continue
        if not (trial := answer if size == n else trials.describe(counts, rough=True)).usable:
            continue
        values, mean = trial.tally.kept[goal.column], trial.tally.estimate(goal.column)
        row = {"n": size, "n0": counts[0], **vars(mean)}
        row["q05"], row["q95"] = np.quantile(values, [0.05, 0.95])
        if goal.assurance:
            row["assured"] = goal.sign * np.quantile(goal.sign * values, goal.assurance)
        rows.append(row)
    return pd.DataFrame(rows)
