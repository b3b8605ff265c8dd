"""A plan as a methods paragraph for a protocol, with every assumption behind it."""

from __future__ import annotations

import math
from collections.abc import Iterator
from importlib.metadata import version

import numpy as np

from gaussrisk.classifiers.outside import Outside
from gaussrisk.classifiers.spec import ClassifierSpec
from gaussrisk.gaussian.classes import GaussianClasses, Seed
from gaussrisk.planning.answer import SampleSize
from gaussrisk.planning.trials import Trial, Trials
from gaussrisk.text import counted, listing


def methods_paragraph(
    plan: SampleSize,
    classes: GaussianClasses,
    trials: Trials,
    trial: Trial,
    costs: tuple[float, float] | None,
    seed: Seed,
) -> str:
    """Say what is planned, what it achieves, what is assumed, and how it was computed."""
    sentences = [
        *_design(plan, classes, trials, costs),
        *_achievement(plan),
        *_assumptions(plan, classes, trials),
        *_pilot(plan, classes),
        *_method(plan, trials, trial, seed),
    ]
    return " ".join(sentences)


def percent(share: float) -> str:
    """A share as a percentage, with no more digits than it needs."""
    return f"{100 * share:.4g}%"


def pilot_range(interval: tuple[float, float]) -> str:
    """The range of n over a pilot's interval, which may have no end."""
    low, high = interval
    return f"{low:,} or more, without limit" if math.isinf(high) else f"{low:,} to {high:,}"


def _design(
    plan: SampleSize, classes: GaussianClasses, trials: Trials, costs: tuple[float, float] | None
) -> Iterator[str]:
    goal, (controls, cases) = plan.goal, plan.counts
    yield (
        f"We will train {_classifier(trials.spec)} on {counted(cases, 'case')} and "
        f"{counted(controls, 'control')}, with {counted(classes.p, 'feature')}."
    )
    if plan.keep and plan.keep < classes.p:
        chosen = ", which is the best number under the assumptions below" * trials.choose_keep
        yield f"It will keep the {plan.keep:,} with the largest t statistics in the sample{chosen}."
    which = "the smallest sample in that ratio"
    if controls == cases:
        which = "the smallest sample with equal classes"
    if costs:
        which = (
            f"the cheapest sample, at {costs[0]:,g} a control and {costs[1]:,g} a case "
            f"({plan.cost:,.10g} in all),"
        )
    surely = f"in {percent(goal.assurance)} of studies" if goal.assurance else "on average"
    yield f"This is {which} that gives {goal.wanted} or better {surely}."
    if goal.tolerance:
        yield f"That target is {goal.tolerance:g} from the best possible value."


def _classifier(spec: ClassifierSpec) -> str:
    options = [
        f"{key} {value}"
        for key, value in spec
        if key not in ("name", "label", "keep", "estimator")
        and key in spec.model_fields_set
        and value is not None
    ]
    if isinstance(spec, Outside):
        return " ".join(repr(spec.load()).split())
    name = f"the {spec.full_name} classifier"
    return f"{name} ({listing(options)})" if options else name


def _achievement(plan: SampleSize) -> Iterator[str]:
    goal, (low, high) = plan.goal, plan.spread
    yield (
        f"Over such studies, the fitted rule's {goal.noun} on new subjects has a mean of "
        f"{plan.achieved.value:#.3g} and a 5th to 95th percentile range of {low:#.3g} to "
        f"{high:#.3g}, and it meets the target in {percent(round(plan.assurance, 3))}. No "
        f"classifier can do better than {goal.best:#.3g}."
    )
    if goal.specificity:
        yield (
            "The sensitivity is read off the rule's true ROC curve; a threshold estimated from the "
            "sample would add noise of its own."
        )
    if plan.failed_share:
        yield (
            f"No fit can be made in {percent(round(plan.failed_share, 3))} of studies, which the "
            "mean and the spread leave out."
        )


def _assumptions(plan: SampleSize, classes: GaussianClasses, trials: Trials) -> Iterator[str]:
    covariance = "a common covariance" if classes.has_common_covariance else "unequal covariances"
    yield (
        "We assume independent, correctly labelled subjects with no missing values, and features "
        f"that are jointly Gaussian in each class, with {covariance} and a Mahalanobis distance of "
        f"{classes.delta:.3g} between the means."
    )
    if trials.scalar_form != "lda":  # which depends on nothing but the distance
        yield _structure(classes)
    prevalence = f"The prevalence of cases is {percent(classes.prevalence)}"
    if plan.goal.metric == "error":
        told = "is" if trials.spec.takes_priors else "is not"
        yield f"{prevalence}, and the classifier {told} told it."
    else:
        told = " The classifier is told equal priors."
        told *= plan.goal.metric == "balanced-error" and trials.spec.takes_priors
        yield f"{prevalence}, on which this metric does not depend.{told}"


def _structure(classes: GaussianClasses) -> str:
    if classes.pilot:
        return "The covariance and the direction between the means are taken to be the pilot's."
    if not classes.is_spherical:
        independent = ", in which the features are independent" * classes.is_diagonal
        return f"The means and covariances are taken to be those that we specified{independent}."
    gaps = np.abs(classes.means[1] - classes.means[0]) / np.sqrt(classes.variances[0])
    gaps = gaps[gaps > 0]
    size = f", by {gaps[0]:.3g} standard deviations each" if len(set(gaps)) == 1 else ""
    return (
        "The features are taken to be independent and of equal variance, and the means to differ "
        f"in {len(gaps):,} of them{size}."
    )


def _pilot(plan: SampleSize, classes: GaussianClasses) -> Iterator[str]:
    if not (pilot := classes.pilot) or not plan.pilot_interval:
        return
    (controls, cases), (low, high) = pilot.moments.counts, pilot.delta_interval
    yield (
        f"That distance comes from a pilot of {cases:,} cases and {controls:,} controls, corrected "
        f"for optimism from the observed {pilot.observed_delta:.3g}, and assumes that the features "
        f"were not chosen on the pilot. Over its 95% interval, {low:.3g} to {high:.3g}, the cases "
        f"needed are {pilot_range(plan.pilot_interval)}."
    )
    yield from pilot.cautions


def _method(plan: SampleSize, trials: Trials, trial: Trial, seed: Seed) -> Iterator[str]:
    low, high = plan.interval
    if trial.shortfall.exact:
        how = "exactly"
    else:
        source = "simulated fits"
        if trials.scalar_form and trials.spec.scalar_form(trials.classes, plan.counts):
            source = "draws from the fitted rule's exact distribution"
        seeded = f" (seed {seed})" if isinstance(seed, int) else ""
        how = f"with {source}{seeded}"
        if low < high:
            how += f", whose noise allows {low:,} to {high:,} cases"
        if not plan.reliable:
            how += ", though the uncertainty of that number could not be established"
    yield (
        f"The size was computed by gaussrisk {version('gaussrisk')}, {how}. It includes no "
        "subjects for validation or for dropout."
    )
