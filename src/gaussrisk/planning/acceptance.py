"""The conditions that every plan must satisfy before a size is reported.

Before any simulation, `check_pilot` and `check_separation` refuse a model that the pilot
contradicts, and `check_goal` refuses a goal that is trivial or that the pilot leaves in doubt.
`accepted_design` then returns a design only if it meets the goal, with failed fits counted against
it, and if larger designs do too.
"""

from __future__ import annotations

import math
from bisect import bisect_left
from collections import defaultdict
from dataclasses import replace

import numpy as np
from scipy.special import betaln

from gaussrisk._text import listing, quote, significant
from gaussrisk.classifiers.extraction import selection_of
from gaussrisk.classifiers.spec import Context
from gaussrisk.errors import InputError
from gaussrisk.gaussian.pilot import Pilot
from gaussrisk.gaussian.rules import LinearRule
from gaussrisk.planning.evaluators import Evaluations
from gaussrisk.planning.pilot_population import FITTED_FROM_MOMENTS, PilotPopulation
from gaussrisk.planning.problem import Problem
from gaussrisk.planning.result import estimated_percent
from gaussrisk.planning.riley import overall_risk_size
from gaussrisk.planning.search import (
    MARGIN,
    Costs,
    SearchResult,
    cheapest_design,
    max_size,
    smallest_design,
)
from gaussrisk.simulation.designs import Allocation
from gaussrisk.simulation.engine import fit_sample
from gaussrisk.simulation.metrics import Population

MAX_P_VALUE = 0.1
"""A pilot whose test of equal means has a larger p-value is refused."""
MAX_EMPTY_CATEGORY_RATE = 0.02
"""Proportion of studies in which some category may be missing from one of the classes."""

_MIN_CATEGORY_COUNT = 2  # rows of each class, below which a pilot cannot estimate a frequency
_MIN_PROBABILITY = 0.975  # with which unlimited data must meet a target for the mean, given a pilot
_MIN_CLASS_FOR_RISKS = 10
_SEPARATION_REPLICAS = 199  # which gives the test of separation a level of 0.005
_LARGER_MULTIPLE = 4  # of the planned size, up to which the goal is always verified
_SETTLED_SAMPLES_PER_FEATURE = 20  # in the smaller class, from which a penalty has little effect
_WITHOUT_PILOT = (
    "plan from the smallest AUC that would be worth having (--p and --auc, or "
    "GaussianClasses.spherical)"
)


def check_pilot(problem: Problem, pilot: Pilot) -> None:
    """Raise `InputError` if the pilot cannot support a plan for this classifier."""
    title = problem.spec.title
    if not pilot.has_equal_covariances and not _is_linear(problem, pilot):
        raise InputError(
            f"The covariances of the two classes differ in the pilot. {title} can make use of that "
            "difference, but a plan from a pilot assumes a common covariance, so it would be "
            f"wrong. Run gaussrisk compare on the pilot, whose outlook shows what more rows would "
            f"give {title}, or state both covariances in GaussianClasses and plan from those."
        )
    if pilot.p_value > MAX_P_VALUE:
        raise InputError(
            "The pilot shows no sign of signal: uninformative features would separate the classes "
            f"as well in {pilot.p_value:.0%} of pilots, so no size follows from it. Enlarge the "
            f"pilot, name fewer features chosen without looking at it, or {_WITHOUT_PILOT}."
        )
    rare = [name for name, count in _category_counts(problem) if count.min() < _MIN_CATEGORY_COUNT]
    if rare:
        columns = list(dict.fromkeys(quote(name.partition("=")[0]) for name in rare))
        remedy = "Merge the rare categories, or exclude those columns"
        if any(name.endswith(" missing") for name in rare):
            remedy += ", or do without indicators of missing values"
        if not problem.goal.scorer.needs_risks:
            is_qda = problem.spec.name == "qda"
            remedy += f", or plan for {'qda:shrinkage=0.1' if is_qda else 'logistic:penalty=1'}"
        raise InputError(
            f"These columns have a category with fewer than {_MIN_CATEGORY_COUNT} rows in one "
            f"class of the pilot: {listing(columns, most=30)}. {title} cannot estimate the effect "
            "of a category that a class lacks, and the pilot cannot show how often a study would "
            f"lack it. {remedy}."
        )


def check_separation(pilot: PilotPopulation) -> None:
    """Raise `InputError` if the pilot is linearly separable, but its Gaussian replicas are not.

    Every resample of such a pilot is separable too, so the bootstrap cannot show how much the
    population's classes overlap. The means and the pooled covariance are sufficient under the
    model, so the replicas give an exact Monte Carlo test.
    """
    problem = pilot.problem
    if problem.spec.name in FITTED_FROM_MOMENTS or not pilot.is_separable():
        return
    if any(pilot.replica().is_separable() for _ in range(_SEPARATION_REPLICAS)):
        return
    remedy = "Exclude any feature from which the outcome was derived, or enlarge the pilot until "
    remedy += "its classes overlap"
    if not problem.goal.scorer.needs_risks:
        remedy += ", or plan for lda"
    raise InputError(
        "A hyperplane separates the pilot's classes without error, although Gaussian classes with "
        f"the same means and covariance would overlap. {problem.spec.title} can find such a "
        f"hyperplane, so a plan from the Gaussian model would be wrong. {remedy}."
    )


def check_goal(problem: Problem, allocation: Allocation) -> None:
    """Raise `InputError` if the goal needs no data, or a pilot leaves it in doubt at any size."""
    goal, classes = problem.goal, problem.given
    if goal.shortfall(baseline := goal.scorer.baseline(Population.of(classes))) <= 0:
        cause = f"A constant prediction gives {goal.phrase(f'{baseline:.3g}')}"
        if goal.metric == "error":
            cause = f"Calling everyone class {int(classes.prevalence > 0.5)} has an error of "
            cause += f"{baseline:.3g}"
        where = " at the pilot's estimate" if problem.target_is_relative else ""
        raise InputError(
            f"{cause}, which meets the goal{where} with no data. "
            f"{_attainable_goal(problem, allocation)}"
        )
    # A margin above the assurance excludes goals that only an enormous study would meet.
    required = goal.assurance + (1 - goal.assurance) / 10 if goal.assurance else _MIN_PROBABILITY
    if problem.uncertainty and problem.uncertainty.max_assurance() < required:
        raise InputError(
            f"The pilot leaves {goal.target_phrase} in doubt at any size. "
            f"{explain_doubt(problem, allocation)}"
        )


def explain_doubt(problem: Problem, allocation: Allocation) -> str:
    """State the best probability that a pilot allows for a fixed target, and an alternative."""
    assert problem.uncertainty is not None
    probability = estimated_percent(problem.uncertainty.max_assurance())
    text = (
        f"With unlimited data, the probability of meeting the target is {probability}. "
        f"{_attainable_goal(problem, allocation)} Alternatively, {_WITHOUT_PILOT}."
    )
    if not problem.uncertainty.pilot.has_equal_covariances and not problem.goal.scorer.needs_risks:
        text += (
            " The covariances of the pilot's classes differ, so a nonlinear classifier may do "
            "better, which gaussrisk compare would show."
        )
    return text


def accepted_design(
    evaluations: Evaluations, allocation: Allocation, costs: Costs | None
) -> SearchResult:
    """Find the cheapest design if there are `costs`, or else the smallest, that is acceptable.

    Raises
    ------
    UnreachableError, UnreliableError
        If there is no such design, or the simulation cannot establish one.
    """
    problem = evaluations.problem
    result = cheapest_design(evaluations, costs) if costs else None
    allocation = result.allocation if result else allocation
    minimum, requirement = minimum_size(problem, allocation)
    if result is None or result.size < minimum:
        result = smallest_design(evaluations, allocation, at_least=minimum)
    while miss := _first_miss(evaluations, result):
        result = smallest_design(evaluations, allocation, at_least=miss + 1)
    if result.size == minimum > 1:
        result = replace(result, decided_by=requirement)
    if problem.goal.scorer.needs_risks and min(result.design.counts) < _MIN_CLASS_FOR_RISKS:
        caveat = (
            f"fewer than {_MIN_CLASS_FOR_RISKS} subjects in a class cannot support a risk model"
        )
        result = replace(result, caveat=caveat)
    return result


def minimum_size(problem: Problem, allocation: Allocation) -> tuple[int, str]:
    """The size that is required whatever the goal, and the name of that requirement."""
    sizes = [(1, "goal")]
    if allocation.cohort and problem.goal.metric == "calibration-slope":
        sizes.append((overall_risk_size(allocation.cohort), "overall_risk"))
    if counts := [count for _, count in _category_counts(problem)]:
        assert problem.given.pilot is not None
        # With Jeffreys' prior, a category's count in a study has a beta-binomial distribution.
        present = np.array(counts) + 0.5
        absent = np.array(problem.given.pilot.moments.counts) + 1 - present

        def is_enough(size: int) -> bool:
            log_empty = betaln(present, absent + allocation.at(size).counts)
            return np.exp(log_empty - betaln(present, absent)).sum() <= MAX_EMPTY_CATEGORY_RATE

        limit = int(1e8 / allocation.samples_per_size)
        sizes.append((bisect_left(range(limit), True, lo=1, key=is_enough), "categories"))
    return max(sizes)


def _first_miss(evaluations: Evaluations, result: SearchResult) -> int | None:
    """A size from `result` upwards that clearly misses the goal, or None if none is found.

    A penalty makes the calibration slope of small studies large, so that it can meet a lower limit,
    fall below it as the study grows, and then rise again. The check continues while it is falling.
    """
    if not evaluations.describe(result.design).meets(-MARGIN):
        return result.size
    problem, allocation = evaluations.problem, result.allocation
    settled = _SETTLED_SAMPLES_PER_FEATURE * problem.classes.p
    size, previous = result.size, math.inf
    while (size := 2 * size) <= max_size(evaluations, allocation):
        design = allocation.at(size)
        evaluation = evaluations.describe(design, rough=True)
        if not evaluation.meets() and not evaluations.decide(design).meets(-MARGIN):
            return size
        mean = evaluation.tally.estimate(problem.goal.column).value
        may_dip = problem.goal.scorer.is_two_sided and mean < previous
        if size >= _LARGER_MULTIPLE * result.size and not (
            may_dip and min(design.counts) < settled
        ):
            break
        previous = mean
    return None


def _attainable_goal(problem: Problem, allocation: Allocation) -> str:
    """Advise a goal that the classifier can meet and that a constant prediction does not."""
    goal, uncertainty = problem.goal, problem.uncertainty
    if goal.scorer.is_two_sided:
        return (
            "Plan logistic regression for a band around 1, with a tolerance of 0.1 and an "
            "assurance of 0.8."
        )
    plateau = uncertainty.estimated_plateau if uncertainty else problem.plateau(allocation)
    gain = goal.sign * (goal.scorer.baseline(Population.of(problem.given)) - plateau)
    if gain < 0.003 and goal.metric != "auc":
        return (
            f"With unlimited data, {problem.spec.title} gains little or nothing over a constant "
            "prediction by this metric. Plan for the metric auc, with a tolerance of 0.02."
        )
    if gain <= 0:
        return "These features do not separate the classes, so choose others."
    tolerance = float(significant(min(gain / 3, 0.02), 1))
    if uncertainty:
        return (
            f"Give a tolerance of {tolerance:g}, which is the permitted distance from the value "
            "that unlimited data would reach."
        )
    decimals = 1 - math.floor(math.log10(tolerance))
    return (
        f"Give a stricter goal, such as a target of {plateau + goal.sign * tolerance:.{decimals}f}."
    )


def _is_linear(problem: Problem, pilot: Pilot) -> bool:
    """Whether the classifier's decision boundary is a hyperplane."""
    spec = problem.spec
    if spec.estimates_log_odds:
        return True
    fits, _ = fit_sample((pilot.X, pilot.is_case.astype(int)), Context(), [spec], problem.seed)
    if not fits:
        return spec.name == "rlzee"
    return isinstance(selection_of(fits[spec.title].models[0])[1], LinearRule)


def _category_counts(problem: Problem) -> list[tuple[str, np.ndarray]]:
    """Each category that the classifier must see in both classes, with its counts in the pilot.

    If the rows above a feature's minimum, or below its maximum, all belong to one class, then the
    maximum-likelihood coefficient is infinite and that feature's variance in the other class is 0.
    A penalty keeps the coefficient finite, but the predicted risks are still miscalibrated.
    """
    spec, pilot = problem.spec, problem.given.pilot
    is_plain_qda = spec.name == "qda" and not dict(spec)["shrinkage"]
    is_sensitive = problem.goal.scorer.needs_risks or spec.is_plain_logistic(problem.given.p)
    if pilot is None or not (is_sensitive or is_plain_qda):
        return []
    categories, indicators = [], defaultdict(list)
    for name, values in zip(pilot.features, pilot.X.T, strict=True):
        for is_extreme in (values == values.min(), values == values.max()):
            if 2 < is_extreme.sum() < len(values):  # not a continuous or a constant feature
                categories.append((name, ~is_extreme))
        if "=" in name:
            indicators[name.partition("=")[0]].append(values > 0)
    # The reference level of a categorical column has no indicator of its own.
    for column, others in indicators.items():
        if len(others) > 1 and (is_reference := ~np.any(others, axis=0)).any():
            categories.append((column, is_reference))
    return [(name, np.bincount(pilot.is_case[rows], minlength=2)) for name, rows in categories]
