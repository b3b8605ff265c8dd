"""`SampleSize`, the result of a plan, and its text and JSON."""

from __future__ import annotations

import math
import textwrap
from dataclasses import dataclass, field
from typing import Any

import pandas as pd

from gaussrisk._text import counted, distinguishing_digits
from gaussrisk.classes import GaussianClasses
from gaussrisk.estimate import Estimate
from gaussrisk.planning.goals import Goal
from gaussrisk.planning.riley import RileySizes

_REQUIREMENTS = {
    "overall_risk": "estimating the overall risk (Riley's third criterion)",
    "failures": "the proportion of studies with no fit, or with an extreme calibration slope",
    "shrinkage": "keeping the mean calibration slope from being far above 1",
    "categories": "observing every category in both classes",
}


@dataclass(frozen=True)
class SampleSize:
    """The training sample that a classifier needs, and its performance with that sample.

    `samples_needed` returns it. Printing it gives the size, the main figures and the methods
    paragraph. For classes from a pilot, `achieved`, `spread`, `assurance` and `curve` include the
    pilot's uncertainty about the classes, as well as the variation between studies.

    Attributes
    ----------
    n : int
        Number of cases, which are the samples of class 1. It is the smallest number from which the
        goal stays met or, with `costs`, the number in the cheapest design.
    counts : pair of int
        Numbers of controls and of cases. In a cohort they are the expected numbers, rounded.
    total : int
        Number of subjects, which is the sum of `counts`.
    cohort : bool
        Whether subjects are sampled without regard to their class, so that only `total` is fixed.
    events_per_parameter : float or None
        In a cohort, the expected number of cases per feature.
    interval : pair of int
        The smallest and the largest `n` that are consistent with the simulation's noise, with a
        confidence of about 95% or more.
    reliable : bool
        False if the size or its `interval` cannot be trusted. The `headline` then says so.
    caveat : str or None
        The reason why the result is not reliable.
    decided_by : str
        The requirement that determines the size. Besides "goal", it may be "overall_risk", for
        Riley's third criterion; "failures", if a smaller study would too often have no usable fit;
        "shrinkage", if its mean calibration slope would exceed 1.25; or "categories", if it would
        too often lack one of the pilot's categories.
    pilot_interval : pair of float or None
        From a pilot, a 95% interval for the `n` that would be needed if the classes were known.
        Its upper end is infinite if the target may be unreachable.
    pilot_sizes : pair of float or None
        The same interval in subjects for a cohort, and otherwise in cases.
    allowance : float or None
        From a pilot, the median factor by which a study's distance from the value with unlimited
        data exceeds the Gaussian model's prediction. It is 1 if the pilot fits the model.
    chance_at_best : float or None
        From a pilot, the probability that the target would be met with unlimited data.
    goal : Goal
        The ``metric``, its ``target``, and its ``best`` possible value under the model.
    achieved, error : Estimate
        Means of the metric and of the error rate over studies of this size, each with the
        uncertainty of its computation.
    average : str
        "per-set" for `rlzee`, whose means are over separable training sets. Otherwise empty.
    spread : pair of float
        The 5th and 95th percentiles of the metric over studies of this size.
    assurance : float
        Proportion of those studies that meet the target. A failed or separable fit does not.
    failed_share : float
        Proportion of those studies in which the classifier could not be fitted.
    separable_share : float or None
        For unpenalised logistic regression, the proportion with linearly separable classes.
    riley : RileySizes or None
        For a risk model, the cohort size that each criterion of Riley and others (2019) requires:
        ``shrinkage``, ``optimism`` and ``overall_risk``. They recommend the largest.
    riley_slope : float or None
        Mean calibration slope of unpenalised logistic regression at that recommended size.
    cost : float or None
        Total cost of `counts`, if `costs` were given.
    keep : int or None
        Number of features that the classifier selects, if it selects features.
    keep_curve : pandas.DataFrame or None
        With ``keep: "best"``, the metric's ``value`` and ``uncertainty`` against ``keep``.
    curve : pandas.DataFrame
        The metric's mean ``value`` and its percentiles ``q05`` and ``q95``, against ``n``. With an
        assurance, ``assured`` is the value that this proportion of studies reach, or the lower edge
        of the band that contains them. A plan from a pilot for a tolerance adds ``from_plateau``,
        the mean or assured distance from the value that unlimited data would give.
    classes : GaussianClasses
        The classes for which the plan was made.
    classifier : str
        Name of the classifier.
    summary : str
        A methods paragraph for a protocol, which states every assumption.

    Examples
    --------
    >>> import gaussrisk as gr
    >>> plan = gr.samples_needed(gr.GaussianClasses.spherical(20, delta=3), "lda", target=0.1)
    >>> plan.n, plan.total, plan.headline
    (50, 100, '50 cases and 50 controls')
    >>> plan.as_dict()["counts"]
    (50, 50)
    """

    n: int
    interval: tuple[int, int]
    error: Estimate
    failed_share: float
    counts: tuple[int, int]
    caveat: str | None
    decided_by: str
    pilot_interval: tuple[float, float] | None
    goal: Goal
    achieved: Estimate
    spread: tuple[float, float]
    assurance: float
    cost: float | None
    keep: int | None
    keep_curve: pd.DataFrame | None = field(repr=False, compare=False)
    curve: pd.DataFrame = field(repr=False, compare=False)
    classes: GaussianClasses = field(repr=False, compare=False)
    classifier: str = field(repr=False)
    summary: str = field(repr=False, default="")
    pilot_sizes: tuple[float, float] | None = field(repr=False, default=None)
    allowance: float | None = None
    chance_at_best: float | None = None
    cohort: bool = False
    average: str = field(repr=False, default="")
    events_per_parameter: float | None = None
    separable_share: float | None = None
    riley: RileySizes | None = None
    riley_slope: float | None = None

    @property
    def total(self) -> int:
        """Number of subjects."""
        return sum(self.counts)

    @property
    def reliable(self) -> bool:
        """Whether the size and its `interval` can be trusted."""
        return self.caveat is None

    @property
    def headline(self) -> str:
        """The size in words, such as "72 cases and 247 controls", and whether it is unreliable."""
        controls, cases = self.counts
        size = f"{counted(cases, 'case')} and {counted(controls, 'control')}"
        if self.cohort:
            size = f"{self.total:,} subjects, with about {counted(cases, 'event')}"
        return size if self.reliable else f"{size} (not reliable)"

    def figures(self) -> dict[str, str]:
        """The main figures as text, by label. From a pilot they have fewer digits."""
        figures = self._pilot_figures() if self.pilot_interval else self._model_figures()
        if self.decided_by != "goal":
            figures = {"Size decided by": _REQUIREMENTS[self.decided_by]} | figures
        if self.events_per_parameter:
            figures["Events per parameter"] = f"{self.events_per_parameter:,.1f}"
        if self.separable_share is not None:
            figures["Separable studies"] = estimated_percent(self.separable_share)
        if self.riley:
            figures["Subjects by Riley's criteria"] = f"{max(self.riley):,}"
            figures[f"Mean calibration slope with {max(self.riley):,}"] = f"{self.riley_slope:.2f}"
        if self.keep_curve is not None:
            figures["Best number of features to keep"] = f"{self.keep:,}"
        return figures

    def as_dict(self) -> dict[str, Any]:
        """The result as JSON-compatible values. An infinite end of an interval becomes None."""
        goal, classes, keep_curve = self.goal, self.classes, self.keep_curve
        ends = self.pilot_interval and [None if math.isinf(n) else n for n in self.pilot_interval]
        return {
            "p": classes.p,
            "delta": float(f"{classes.delta:.14g}"),  # without the rounding error of its norm
            "classifier": self.classifier,
            "n": self.n,
            "interval": self.interval,
            **({"average": self.average} if self.average else {}),
            "error": self.error.value,
            "uncertainty": self.error.uncertainty,
            "exact": self.error.exact,
            "bayes_error": classes.bayes_error().value,
            "counts": self.counts,
            "total": self.total,
            "cohort": self.cohort,
            "reliable": self.reliable,
            "caveat": self.caveat,
            "decided_by": self.decided_by,
            "metric": goal.metric,
            "target": goal.target,
            "best": goal.best,
            "achieved": self.achieved.value,
            "achieved_uncertainty": self.achieved.uncertainty,
            "spread": self.spread,
            "assurance": self.assurance,
            "cost": self.cost,
            "keep": self.keep,
            "keep_curve": None if keep_curve is None else keep_curve.dropna().to_dict("records"),
            "delta_interval": classes.delta_interval,
            "pilot_interval": ends,
            "allowance": self.allowance,
            "chance_at_best": self.chance_at_best,
            "events_per_parameter": self.events_per_parameter,
            "separable_share": self.separable_share,
            "riley": self.riley,
            "riley_slope": self.riley_slope,
            "summary": self.summary,
        }

    def __str__(self) -> str:
        lines = [f"{self.classifier} needs {self.headline}."]
        if self.caveat:
            lines.append(f"Why it is not reliable: {self.caveat}")
        if self.interval[0] < self.interval[1]:
            unit = "Events" if self.cohort else "Cases"
            lines.append(f"{unit}, within the simulation's noise: {format_sizes(self.interval)}")
        lines += [f"{label}: {text}" for label, text in self.figures().items()]
        if self.keep_curve is not None:
            lines += ["", f"{'Kept':>8}  Expected {self.goal.noun}"]
            for row in self.keep_curve.dropna().itertuples():
                mark = "  best" if row.best else ""
                lines.append(f"{row.keep:>8,}  {row.value:.4f} ± {row.uncertainty:.4f}{mark}")
        return with_paragraph(lines, self.summary)

    def _model_figures(self) -> dict[str, str]:
        goal, average = self.goal, f", {self.average} average" if self.average else ""
        low, high = (format_metric(self, value, 3) for value in self.spread)
        figures = {
            f"Expected {goal.noun}{average}": format_metric(self, self.achieved.value, 3),
            "5th to 95th percentile over studies": f"{low} to {high}",
            "Studies that meet the target": format_assurance(self),
        }
        if goal.scorer.ideal is None:
            best = "Bayes error" if goal.metric == "error" else f"Best {goal.noun} under this model"
            figures[best] = format_metric(self, goal.best, 3)
        return figures

    def _pilot_figures(self) -> dict[str, str]:
        assert self.pilot_sizes
        goal, unit = self.goal, "Subjects" if self.cohort else "Cases"
        low, high = (format_metric(self, value, 2) for value in self.spread)
        figures = {
            f"{unit} needed, over the pilot's 95% interval": format_sizes(self.pilot_sizes),
            f"Expected {goal.noun}": format_metric(self, self.achieved.value, 2),
            "90% prediction range": f"{low} to {high}",
        }
        if goal.follows_plateau:
            label = f"Probability of being within {goal.tolerance:g} of the plateau"
            figures[label] = format_assurance(self)
        else:
            figures["Probability of meeting the target"] = format_assurance(self)
            at_best = estimated_percent(self.chance_at_best or 0)
            figures["That probability with unlimited data"] = at_best
        if goal.scorer.ideal is None:
            label = f"Best {goal.noun} under this model, at the pilot's estimate"
            figures[label] = format_metric(self, goal.best, 2)
        return figures


def with_paragraph(lines: list[str], paragraph: str) -> str:
    """Join the lines of a result, followed by its methods paragraph wrapped for a terminal."""
    return "\n".join([*lines, "", textwrap.fill(paragraph, 88, break_on_hyphens=False)])


def percent(proportion: float) -> str:
    """Format a proportion as a percentage, without trailing zeros."""
    return f"{100 * proportion:.4g}%"


def estimated_percent(proportion: float, decimals: int = 0) -> str:
    """Format a simulated proportion as a percentage, which is never rounded to 0% or 100%."""
    step = 10.0 ** (-2 - decimals)
    if step / 2 < proportion < 1 - step / 2:
        return percent(round(proportion, 2 + decimals))
    return f"less than {percent(step)}" if proportion < 0.5 else f"more than {percent(1 - step)}"


def format_assurance(plan: SampleSize) -> str:
    """Format a plan's assurance, usually as a whole percentage if it comes from a pilot."""
    is_rough = plan.pilot_interval and (plan.goal.assurance or 0) <= 0.99
    return estimated_percent(plan.assurance, 0 if is_rough else 1)


def format_metric(plan: SampleSize, value: float, min_digits: int) -> str:
    """Format a value of a plan's metric, with enough digits to distinguish the plan's figures."""
    values = [plan.achieved.value, *plan.spread]
    digits = distinguishing_digits(
        values if plan.pilot_interval else [*values, plan.goal.best], min_digits
    )
    style = "f" if plan.goal.scorer.is_two_sided else "g"  # equal decimals on both sides of 1
    return f"{value:#.{digits}{style}}"


def format_sizes(interval: tuple[float, float]) -> str:
    """Format a range of sizes, whose upper end may be infinite."""
    low, high = interval
    return f"{low:,} or more, without limit" if math.isinf(high) else f"{low:,} to {high:,}"
