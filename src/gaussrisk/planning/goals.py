"""What a planned study must achieve: a metric, its target, and how surely."""

from __future__ import annotations

from dataclasses import dataclass, replace
from numbers import Real
from typing import Any, NamedTuple

import numpy as np

from gaussrisk.errors import InputError
from gaussrisk.evaluation.tally import Tally
from gaussrisk.gaussian.checks import check_share
from gaussrisk.gaussian.classes import GaussianClasses
from gaussrisk.text import suggest

MAX_ASSURANCE = 0.999


class Metric(NamedTuple):
    """A metric's column in a tally, its name in prose, and 1 if less is better or else -1."""

    column: str
    noun: str
    sign: int


METRICS = {
    "error": Metric("error", "error", 1),
    "balanced-error": Metric("balanced_error", "balanced error", 1),
    "auc": Metric("auc", "AUC", -1),
    "sensitivity": Metric("sensitivity", "sensitivity", -1),
}


@dataclass(frozen=True)
class Goal:
    """A target for one of `METRICS`, on given classes.

    Attributes
    ----------
    target
        The value to reach. Where a `tolerance` was given, it is that far from `best`.
    specificity
        At which a sensitivity is read.
    assurance
        The share of studies that must reach the target. If None, their mean must.
    best
        The best value that any classifier can have.
    """

    metric: str
    target: float
    tolerance: float | None
    specificity: float | None
    assurance: float | None
    best: float

    @classmethod
    def of(
        cls,
        classes: GaussianClasses,
        metric: str,
        target: float | None,
        tolerance: float | None,
        specificity: float | None,
        assurance: float | None,
    ) -> Goal:
        """Check the arguments of `samples_needed`, and set them against `classes`."""
        if not isinstance(metric, str) or metric not in METRICS:
            raise InputError(f"Unknown metric {metric!r}. {suggest(metric, list(METRICS))}")
        if (target is None) == (tolerance is None):
            raise InputError(
                "Give one of a target, which is the value to reach, and a tolerance, which is its "
                "distance from the best possible value."
            )
        if target is not None and not (isinstance(target, Real) and 0 <= float(target) <= 1):
            raise InputError(f"The target must be a probability from 0 to 1, not {target!r}.")
        if metric == "sensitivity" and specificity is None:
            raise InputError("Give the specificity at which to read the sensitivity, such as 0.8.")
        if metric != "sensitivity" and specificity is not None:
            raise InputError(f"A specificity goes with the metric sensitivity, not with {metric}.")
        tolerance, specificity, assurance = (
            None if share is None else check_share(share, f"The {name}")
            for name, share in (
                ("tolerance", tolerance),
                ("specificity", specificity),
                ("assurance", assurance),
            )
        )
        if assurance and assurance > MAX_ASSURANCE:
            raise InputError(f"The assurance can be at most {MAX_ASSURANCE}, not {assurance}.")
        return cls(metric, float(target or 0), tolerance, specificity, assurance, 0).on(classes)

    def on(self, classes: GaussianClasses) -> Goal:
        """The same demand of other classes. A tolerance follows their best value."""
        if self.metric == "sensitivity":
            rates = classes.rates(classes.bayes_rule(), specificity=self.specificity)
            best = float(rates["sensitivity"])
        else:
            bayes = self.as_trained(classes).bayes_error()
            best = float(bayes.auc if self.metric == "auc" and bayes.auc else bayes)
        if self.tolerance is None:
            return replace(self, best=best)
        target = float(np.clip(best + self.sign * self.tolerance, 0, 1))
        return replace(self, best=best, target=target)

    def as_trained(self, classes: GaussianClasses) -> GaussianClasses:
        """The classes with the priors that classifiers are told: equal, for the balanced error."""
        if self.metric != "balanced-error" or classes.prevalence == 0.5:
            return classes
        covariances = classes.covariances if classes.p == 2 else classes.compact_covariances
        return GaussianClasses(classes.means, covariances, names=classes.names)

    @property
    def column(self) -> str:
        return METRICS[self.metric].column

    @property
    def sign(self) -> int:
        return METRICS[self.metric].sign

    @property
    def rates(self) -> dict[str, Any]:
        """The keywords that make the engine measure this metric."""
        return {"auc": self.metric == "auc", "specificity": self.specificity}

    @property
    def noun(self) -> str:
        """The metric in prose, with its specificity."""
        where = f" at specificity {self.specificity:g}" if self.specificity else ""
        return METRICS[self.metric].noun + where

    @property
    def wanted(self) -> str:
        """The target in prose, as in "an AUC of 0.83"."""
        noun = METRICS[self.metric].noun
        article = "an" if noun[0] in "Ae" else "a"
        value = f"{self.target:.4g}" if self.tolerance else f"{self.target:.10g}"
        return f"{article} {noun} of {value}{self.noun.removeprefix(noun)}"

    @property
    def best_possible(self) -> str:
        """The best value in prose, without a capital or a full stop."""
        if self.metric == "error":
            return f"the Bayes error of these classes is {self.best:.6g}"
        return f"the best possible is {self.best:.6g}"

    def shortfall(self, value: float | np.ndarray) -> float | np.ndarray:
        """By how much a value of the metric misses the target. It is met at 0 and below."""
        return self.sign * (value - self.target)

    def share_met(self, tally: Tally) -> float:
        """The share of a tally's studies that meet the target. One with no fit does not."""
        return float(np.sum(self.shortfall(tally.kept[self.column]) <= 0) / tally.replications)

    def caution(self, prevalence: float) -> str | None:
        """A warning, if guessing without the features meets the target."""
        if self.metric == "error":
            guess = min(prevalence, 1 - prevalence)
            how = f"Calling everyone class {int(prevalence > 0.5)} has an error of {guess:.3g}"
        else:
            guess = 1 - self.specificity if self.specificity else 0.5
            how = f"Guessing gives {replace(self, target=guess, tolerance=guess).wanted}"
        if self.shortfall(guess) > 0:
            return None
        remedy = "Choose a stricter target"
        if self.metric == "error" and prevalence != 0.5:
            remedy = "Plan with the metric balanced-error, auc or sensitivity instead"
        return f"{how}, which meets the target with no data. {remedy}."
