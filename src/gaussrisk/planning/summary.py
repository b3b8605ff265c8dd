"""The methods paragraph of a plan, which states its goal, its result and its assumptions."""

from __future__ import annotations

from collections.abc import Iterator
from importlib.metadata import version

import numpy as np

from gaussrisk._text import counted, listing
from gaussrisk.classes import GaussianClasses
from gaussrisk.classifiers.spec import ClassifierSpec
from gaussrisk.gaussian.distributions import Seed
from gaussrisk.gaussian.separation import r2_from_delta
from gaussrisk.planning.acceptance import MAX_EMPTY_CATEGORY_RATE
from gaussrisk.planning.evaluators import MAX_FAILURE_RATE, MAX_MEAN_SLOPE
from gaussrisk.planning.findings import Findings
from gaussrisk.planning.pilots import PilotUncertainty
from gaussrisk.planning.problem import Problem
from gaussrisk.planning.result import (
    SampleSize,
    estimated_percent,
    format_assurance,
    format_metric,
    format_sizes,
    percent,
)
from gaussrisk.planning.riley import MARGIN, OPTIMISM, SHRINKAGE
from gaussrisk.simulation.metrics import AUC

_NON_GAUSSIAN_PREDICTORS = (
    "In simulations, skewed and common binary predictors changed the size for a given "
    "calibration slope by less than a tenth. Rare binary predictors can raise it by much more, so "
    "this size may be too small if any is present in under 5% of subjects."
)
"""The result of benchmarks/logistic_predictors.py."""


def methods_paragraph(plan: SampleSize, findings: Findings, seed: Seed) -> str:
    """Describe what is planned, what it achieves, what is assumed, and how it was computed."""
    problem = findings.problem
    sentences = [
        *([f"This size is not reliable, because {plan.caveat}."] if plan.caveat else []),
        *_design(plan, findings),
        *_goal(plan, findings),
        *_requirement(plan),
        *_performance(plan, problem),
        *_assumptions(plan, findings),
        *(_pilot(plan, findings, problem.uncertainty) if problem.uncertainty else ()),
        *_riley(plan, problem),
        *_method(plan, findings, seed),
    ]
    return " ".join(sentences)


def _design(plan: SampleSize, findings: Findings) -> Iterator[str]:
    problem, (controls, cases) = findings.problem, plan.counts
    model, p = _classifier(problem.spec), problem.classes.p
    if plan.cohort:
        yield (
            f"We will train {model} on a cohort of {plan.total:,} subjects, with "
            f"{counted(p, 'predictor parameter')}. We expect {counted(cases, 'event')}, which is "
            f"{plan.events_per_parameter:,.1f} per parameter."
        )
    else:
        yield (
            f"We will train {model} on {counted(cases, 'case')} and "
            f"{counted(controls, 'control')}, with {counted(p, 'feature')}."
        )
    if problem.spec.is_tuned():
        yield (
            "The penalty will be chosen by cross-validation of the log loss. Each simulated study "
            "did the same, so the figures include the variability of tuning."
        )
    if plan.keep and plan.keep < p:
        chosen = ", which is the best number under the assumptions below"
        yield (
            f"It will keep the {plan.keep:,} with the largest t statistics in the sample"
            f"{chosen if problem.choose_keep else ''}."
        )


def _classifier(spec: ClassifierSpec) -> str:
    if spec.is_external:
        return " ".join(repr(spec.load()).split())
    options = [
        f"{key} {value}"
        for key, value in spec
        if key not in ("name", "label", "keep")
        and key in spec.model_fields_set
        and value is not None
    ]
    name = f"the {spec.full_name} classifier"
    return f"{name} ({listing(options)})" if options else name


def _goal(plan: SampleSize, findings: Findings) -> Iterator[str]:
    goal, problem, (controls, cases) = plan.goal, findings.problem, plan.counts
    if costs := findings.costs:
        sample = (
            f"the cheapest sample, at {costs[0]:,g} a control and {costs[1]:,g} a case "
            f"({plan.cost:,.10g} in all),"
        )
    elif plan.cohort:
        sample = "the smallest cohort"
    else:
        sample = (
            f"the smallest sample {'with equal classes' if controls == cases else 'in that ratio'}"
        )
    if plan.decided_by != "goal":
        sample = "a cohort" if plan.cohort else "a sample"
    how_often = f"in {percent(goal.assurance)} of studies" if goal.assurance else "on average"

    if problem.target_is_relative:
        yield (
            f"This is {sample} that brings the {goal.noun} within {goal.tolerance:g} of the "
            f"classifier's plateau {how_often}, allowing for the pilot's uncertainty. The plateau "
            "is the value that unlimited data would give. The plan does not guarantee its level."
        )
    elif problem.uncertainty:
        yield (
            f"This is {sample} that gives {goal.requirement_phrase} {how_often}, allowing for "
            "the pilot's uncertainty."
        )
    else:
        yield (
            f"This is {sample} that gives {goal.requirement_phrase} {how_often}, under the "
            "assumptions below."
        )
        if goal.follows_plateau:
            yield f"That target is {goal.tolerance:g} from the best value under this model."


def _requirement(plan: SampleSize) -> Iterator[str]:
    """Say which requirement decided the size, if there was more than one."""
    overall_risk = (
        f"the overall risk to within {MARGIN} (the third criterion of Riley and others, 2019)"
    )
    match plan.decided_by:
        case "overall_risk":
            yield f"The size is decided by the need to estimate {overall_risk}."
        case "categories":
            yield (
                "The size is decided by the need to observe every category of the predictors in "
                f"both classes, in {percent(1 - MAX_EMPTY_CATEGORY_RATE)} of studies."
            )
        case "shrinkage":
            yield (
                "The size is decided by the requirement that the mean calibration slope is at most "
                f"{MAX_MEAN_SLOPE:g}. A model with less shrinkage would need fewer subjects."
            )
        case "failures":
            usable = plan.goal.usable_range
            slope = (
                ", or a calibration slope outside {:g} to {:g}".format(*usable) if usable else ""
            )
            yield (
                f"The size is decided by the requirement that at most {percent(MAX_FAILURE_RATE)} "
                f"of studies have no fit{slope}."
            )
    if plan.cohort and plan.goal.scorer.is_two_sided and plan.decided_by != "overall_risk":
        decided = (
            "The calibration slope decides the size, which" if plan.decided_by == "goal" else "It"
        )
        yield f"{decided} is also large enough to estimate {overall_risk}."


def _performance(plan: SampleSize, problem: Problem) -> Iterator[str]:
    goal, digits = plan.goal, 2 if problem.uncertainty else 3
    values = plan.achieved.value, *plan.spread, goal.best
    mean, low, high, best_value = (format_metric(plan, value, digits) for value in values)
    best = f"best value under this model is {best_value}"
    if problem.uncertainty:
        met = "being within the tolerance" if problem.target_is_relative else "meeting the target"
        yield (
            f"We expect the fitted rule's {goal.noun} on new subjects to be {mean}, with a 90% "
            f"prediction range of {low} to {high}, and the probability of {met} is "
            f"{format_assurance(plan)}."
        )
        if goal.scorer.ideal is None:
            yield f"At the pilot's estimate, the {best}; real data may allow better."
    else:
        yield (
            f"Over such studies, the fitted rule's {goal.noun} on new subjects has a mean of "
            f"{mean} and a 5th to 95th percentile range of {low} to {high}, and it meets the "
            f"target in {format_assurance(plan)}."
        )
        if goal.scorer.ideal is None:
            yield f"The {best}."
    if plan.separable_share is not None:
        yield (
            f"In {estimated_percent(plan.separable_share)} of studies the classes would be "
            "separable, so that maximum likelihood has no fit. Those count as failures."
        )
    if goal.specificity:
        yield (
            "The sensitivity is read off the rule's true ROC curve; a threshold estimated from the "
            "sample would add noise of its own."
        )
    if plan.failed_share:
        yield (
            f"The fit fails in {estimated_percent(plan.failed_share, 1)} of studies, which "
            "count as failures but are left out of this mean and these percentiles."
        )


def _assumptions(plan: SampleSize, findings: Findings) -> Iterator[str]:
    problem = findings.problem
    classes, scorer, takes_priors = problem.given, plan.goal.scorer, problem.spec.takes_priors
    covariance = "a common covariance" if classes.has_common_covariance else "unequal covariances"
    yield (
        "We assume independent, correctly labelled subjects with no missing values, and features "
        f"that are jointly Gaussian in each class, with {covariance} and a Mahalanobis distance of "
        f"{classes.delta:.3g} between the means."
    )
    if not problem.depends_on_distance_alone:
        yield _structure(classes)
    if scorer.needs_risks and not classes.pilot:
        yield _NON_GAUSSIAN_PREDICTORS
    prevalence = f"The prevalence of cases is {classes.prevalence * 100:.3g}%"
    if scorer.priors and takes_priors:
        yield f"{prevalence}, on which this metric does not depend."
        yield "The classifier is given equal priors."
    elif plan.cohort:
        yield f"{prevalence}, and subjects are recruited without regard to their outcome."
    elif scorer.depends_on_prevalence:
        yield f"{prevalence}, which the classifier {'uses' if takes_priors else 'does not use'}."
    else:
        yield f"{prevalence}, on which this metric does not depend."
    if not (plan.cohort or findings.is_ratio_given or classes.prevalence == 0.5):
        yield (
            "Cases and controls are recruited separately, so this is not the size of a cohort. "
            'A plan with the ratio "cohort" gives that size.'
        )


def _structure(classes: GaussianClasses) -> str:
    if classes.pilot:
        return (
            "The direction between the means is taken from the pilot, and so is a shrinkage "
            "estimate of the covariance. This classifier depends on both, and their "
            "uncertainty is not counted, so the ranges here may be too narrow."
        )
    if not classes.is_spherical:
        independent = ", in which the features are independent" if classes.is_diagonal else ""
        return f"The means and covariances are taken to be those that we specified{independent}."
    shifts = np.abs(classes.means[1] - classes.means[0]) / np.sqrt(classes.variances[0])
    shifts = shifts[shifts > 0]
    size = f", by {shifts[0]:.3g} standard deviations each" if len(set(shifts)) == 1 else ""
    return (
        "The features are taken to be independent and of equal variance, and the means to differ "
        f"in {len(shifts):,} of them{size}."
    )


def _pilot(plan: SampleSize, findings: Findings, uncertainty: PilotUncertainty) -> Iterator[str]:
    pilot = uncertainty.pilot
    (controls, cases), (low, high) = pilot.moments.counts, pilot.delta_interval
    yield (
        f"That distance comes from a pilot of {cases:,} cases and {controls:,} controls, corrected "
        f"for optimism from the observed {pilot.observed_delta:.3g} (95% interval {low:.3g} to "
        f"{high:.3g}). It assumes that the features were not chosen on the pilot, and that the "
        "study will sample the same population."
    )
    yield from pilot.preparation
    if not pilot.fits_model:
        allowance = uncertainty.allowance
        least, most = allowance.factor_interval
        yield (
            "The pilot departs from the Gaussian model, so we compared bootstrap samples of it "
            "with those of Gaussian data with the same means and covariance. As a result, the size "
            "and the ranges multiply each study's distance from the plateau by an uncertain "
            f"factor, with a median of {allowance.factor:.3g} and a 95% range of {least:.3g} to "
            f"{most:.3g}."
        )
        if allowance.sd:
            yield (
                f"They also shift the plateau by {allowance.shift:+.2g}, and add "
                f"{allowance.sd:.2g} in quadrature to its standard deviation."
            )
    assert findings.pilot_sizes is not None
    yield (
        f"The 95% interval for the {'subjects' if plan.cohort else 'cases'} that would be needed "
        f"if the population were known is {format_sizes(findings.pilot_sizes)}."
    )
    yield from pilot.cautions


def _riley(plan: SampleSize, problem: Problem) -> Iterator[str]:
    if not plan.riley:
        return
    classes, sizes = problem.given, plan.riley
    whose = "the pilot's corrected" if classes.pilot else "the assumed"
    yield (
        f"For comparison, the criteria of Riley and others (2019) ask for a cohort of "
        f"{max(sizes):,} subjects, at {whose} AUC of "
        f"{AUC().best(classes):.3g} and Cox-Snell R² of "
        f"{r2_from_delta(classes.delta, classes.prevalence):.3g}: {sizes.shrinkage:,} for a "
        f"shrinkage factor of {SHRINKAGE}, {sizes.optimism:,} for an optimism of {OPTIMISM} in "
        f"Nagelkerke's R², and {sizes.overall_risk:,} to estimate the overall risk within "
        f"{MARGIN}. With {max(sizes):,}, plain logistic regression has a mean calibration slope "
        f"of {plan.riley_slope:.2f} under our model."
    )


def _method(plan: SampleSize, findings: Findings, seed: Seed) -> Iterator[str]:
    search, (low, high) = findings.search, findings.search.interval
    how = search.method
    if not search.is_exact:
        how += f" (seed {seed})" if isinstance(seed, int) else ""
        if low < high:
            how += (
                f", whose noise allows {low:,} to {high:,} {'subjects' if plan.cohort else 'cases'}"
            )
    yield (
        f"The size was computed by gaussrisk {version('gaussrisk')}, {how}. It includes no "
        "subjects for validation or for dropout."
    )
