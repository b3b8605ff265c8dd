"""Running the searches of a plan, and collecting their results into a `SampleSize`."""

from __future__ import annotations

import math
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from gaussrisk.errors import InputError, UnreliableError
from gaussrisk.estimate import Estimate
from gaussrisk.gaussian.separation import r2_from_delta
from gaussrisk.limits import MAX_DELTA
from gaussrisk.planning.acceptance import (
    accepted_design,
    check_goal,
    check_pilot,
    check_separation,
    explain_doubt,
    minimum_size,
)
from gaussrisk.planning.bootstrap import PilotBootstrap
from gaussrisk.planning.evaluators import CRITERION, Evaluation, Evaluations
from gaussrisk.planning.feature_selection import best_number
from gaussrisk.planning.problem import Problem
from gaussrisk.planning.result import SampleSize
from gaussrisk.planning.riley import RileySizes, riley_sizes, slope_in_cohort
from gaussrisk.planning.search import (
    MARGIN,
    Costs,
    SearchResult,
    UnreachableError,
    cost_of,
    create_evaluators,
    smallest_design,
)
from gaussrisk.simulation.designs import Allocation

_MAX_RELIABLE_INFLATION = 10  # of the size, by the allowance
_MAX_SCANS, _SCAN_STEP = 3, 0.2  # the step is in the logarithm of the distance


@dataclass(frozen=True)
class Findings:
    """The results of a plan's searches, from which its figures and its summary are made.

    Attributes
    ----------
    evaluations
        The evaluators of the problem, which include any pilot's uncertainty.
    search, evaluation
        The design that was found, and its full evaluation.
    costs
        The costs that were minimised, if any.
    pilot_sizes
        From a pilot, the 95% interval for the required size.
    is_ratio_given
        Whether the caller chose the ratio of controls to cases.
    """

    evaluations: Evaluations
    search: SearchResult
    evaluation: Evaluation
    costs: Costs | None
    pilot_sizes: tuple[float, float] | None = None
    is_ratio_given: bool = True

    @property
    def problem(self) -> Problem:
        """The problem that was solved."""
        return self.evaluations.problem


def find_design(
    problem: Problem,
    allocation: Allocation,
    costs: Costs | None,
    announce: Callable[[Evaluations], None],
    progress: Callable[[int], object] | None,
) -> Findings:
    """Find an acceptable design, or raise an error that explains why there is none.

    `announce` is called once the checks that need no search have passed.
    """
    bootstrap = None
    if pilot := problem.given.pilot:
        check_pilot(problem, pilot)
        problem = problem.with_pilot_uncertainty(allocation)
        if not pilot.fits_model:
            bootstrap = PilotBootstrap(problem, allocation)
            check_separation(bootstrap.pilot)
            problem = problem.with_allowance(bootstrap.plateau_allowance())
    check_goal(problem, allocation)
    announce(create_evaluators(problem))
    try:
        if bootstrap:
            minimum, _ = minimum_size(problem, allocation)
            problem = bootstrap.with_gap_factor(problem, minimum, progress)
        evaluations = create_evaluators(problem, progress)
        result = accepted_design(evaluations, allocation, costs)
    except (UnreachableError, UnreliableError) as error:
        if not pilot or problem.target_is_relative:
            raise
        raise type(error)(f"{error} {explain_doubt(problem, allocation)}") from None
    sizes = _pilot_sizes(problem, result, progress) if pilot else None
    if bootstrap:
        result = _with_bootstrap_noise(problem, result)
    return Findings(evaluations, result, evaluations.describe(result.design), costs, sizes)


def _with_bootstrap_noise(problem: Problem, result: SearchResult) -> SearchResult:
    """Widen the interval for the size by the bootstrap's noise, and flag an extreme allowance."""
    assert problem.uncertainty is not None
    allowance, (low, high) = problem.uncertainty.allowance, result.interval
    if result.decided_by not in ("overall_risk", "categories"):
        widening = math.exp(MARGIN * allowance.size_exponent * allowance.factor_error)
        minimum, _ = minimum_size(problem, result.allocation)
        result = replace(
            result, interval=(max(int(low / widening), minimum), math.ceil(high * widening))
        )
    if allowance.factor**allowance.size_exponent > _MAX_RELIABLE_INFLATION:
        caveat = (
            "the pilot is so far from Gaussian that the size depends on a few extreme rows, and "
            "may be several times too large or too small"
        )
        result = replace(result, caveat=caveat)
    return result


def _pilot_sizes(
    problem: Problem, result: SearchResult, progress: Callable[[int], object] | None
) -> tuple[float, float]:
    """A 95% interval for the size that would be needed if the population were known.

    A fixed target becomes easier as the distance grows, so the ends of the distance's interval give
    the ends of the size's. A tolerance is hardest at some intermediate distance, which is searched
    for. The uncertainty of any allowance is added to each half of the interval in quadrature.
    """
    uncertainty, goal, allocation = problem.uncertainty, problem.goal, result.allocation
    assert uncertainty is not None
    allowance, (minimum, _) = uncertainty.allowance, minimum_size(problem, allocation)

    def at_distance(delta: float, tolerance: float) -> Evaluations:
        known = problem.with_known_distance(delta, tolerance / allowance.factor)
        return create_evaluators(replace(known, rough=True), progress)

    def required(delta: float, tolerance: float) -> tuple[float, float]:
        with suppress(UnreachableError, UnreliableError):
            if tolerance > 0:
                known = at_distance(delta, tolerance)
                return smallest_design(known, allocation, near=result.size).interval
        return math.inf, math.inf

    nearest, furthest = uncertainty.interval
    least = most = goal.tolerance or 0
    if not goal.follows_plateau:  # the target's distance from the plateau is uncertain too
        least, most = np.quantile(-goal.shortfall(uncertainty.plateaus()), [0.025, 0.975])
    ends = [result.size, *required(nearest, least), *required(furthest, most)]
    low, high = min(ends), max(ends)
    if goal.follows_plateau:
        # At a distance below the tolerance, even a constant prediction meets the goal.
        start = min(max(nearest, least), furthest)
        is_fast = at_distance(start, least).large_sample_simulator(allocation).is_fast
        steps = min(3 + int(math.log(furthest / start) / _SCAN_STEP), 32 if is_fast else 6)
        scan = {
            delta: at_distance(delta, least) for delta in np.geomspace(start, furthest, steps)[1:-1]
        }
        for _ in range(_MAX_SCANS):
            if math.isinf(high) or not scan:
                break
            design = allocation.at(int(high))
            hardest = max(scan, key=lambda delta: scan[delta].decide(design).shortfall.value)
            if scan[hardest].decide(design).meets():
                break
            high = max(high, required(hardest, least)[1])

    if allowance.size_sd:
        log_ratios = np.log(np.divide([low, high], result.size))
        below, above = np.exp(np.hypot(log_ratios, 1.96 * allowance.size_sd))
        low = math.floor(result.size / below)
        high = high if math.isinf(high) else math.ceil(result.size * above)
    return max(low, minimum), high


def sample_size(findings: Findings) -> SampleSize:
    """Collect the figures of a plan. Its `summary` is left empty."""
    problem, search, evaluation = findings.problem, findings.search, findings.evaluation
    goal, tally, uncertainty = problem.goal, evaluation.tally, problem.uncertainty
    low, high = np.quantile(tally.per_fit[goal.column], [0.05, 0.95]).tolist()
    design, riley, keep_curve = search.design, _riley(problem), evaluation.keep_curve
    achieved = tally.estimate(goal.column)
    if uncertainty:
        noise = math.hypot(achieved.uncertainty, uncertainty.allowance.shift_error)
        achieved = replace(achieved, uncertainty=noise)

    def in_cases(sizes: tuple[float, float]) -> tuple:
        at = search.allocation.at
        return tuple(size if math.isinf(size) else at(int(size)).counts[1] for size in sizes)

    return SampleSize(
        n=design.counts[1],
        interval=in_cases(search.interval),
        error=achieved if goal.metric == "error" else _error_rate(problem, evaluation),
        failed_share=1 - tally.fits / tally.replications,
        counts=design.counts,
        caveat=search.caveat,
        decided_by=search.decided_by,
        pilot_sizes=findings.pilot_sizes,
        allowance=uncertainty.allowance.factor if uncertainty else None,
        pilot_interval=findings.pilot_sizes and in_cases(findings.pilot_sizes),
        goal=goal,
        achieved=achieved,
        spread=(low, high),
        assurance=evaluation.assurance,
        cost=cost_of(design, findings.costs) if findings.costs else None,
        keep=problem.spec.keep if keep_curve is None else best_number(keep_curve),
        keep_curve=keep_curve,
        curve=_curve(findings),
        classes=problem.given,
        classifier=problem.spec.title,
        chance_at_best=uncertainty.max_assurance() if uncertainty else None,
        cohort=bool(design.cohort),
        average=problem.spec.average,
        events_per_parameter=design.cohort and design.cohort * design.total / problem.given.p,
        separable_share=tally["separable"].mean if tally["separable"].count else None,
        riley=riley,
        riley_slope=riley and slope_in_cohort(problem.given, max(riley), problem.seed),
    )


def _riley(problem: Problem) -> RileySizes | None:
    classes = problem.given
    if problem.is_risk_model and classes.delta <= MAX_DELTA:
        with suppress(InputError):  # the criteria are undefined for identical classes
            r2 = r2_from_delta(classes.delta, classes.prevalence)
            return riley_sizes(classes.p, r2, classes.prevalence)
    return None


def _error_rate(problem: Problem, evaluation: Evaluation) -> Estimate:
    """The error rate at the true prevalence, even if the classifier was given other priors."""
    if problem.classes.prevalence == problem.given.prevalence:
        return evaluation.tally.estimate()
    first, second = (evaluation.tally.estimate(f"class_{k}_error") for k in (0, 1))
    parts = [[one.value, one.uncertainty] for one in (first, second)]
    value, uncertainty_bound = problem.given.priors @ parts
    reliable = first.reliable and second.reliable
    return Estimate(float(value), float(uncertainty_bound), first.exact, reliable=reliable)


def _curve(findings: Findings) -> pd.DataFrame:
    """The learning curve around the planned size."""
    evaluations, search, planned = findings.evaluations, findings.search, findings.search.size
    simulator = evaluations.large_sample_simulator(search.allocation)
    sizes = [size for size in search.sizes if size <= 0.8 * planned or size >= 1.25 * planned]
    if points := simulator.curve_points:
        sizes = np.rint(planned * 2 ** np.linspace(-3, 2, points)).astype(int).tolist()
    rows = []
    for size in sorted({size for size in sizes if planned / 8 <= size <= 8 * planned} | {planned}):
        design = search.allocation.at(size)
        if size == planned:
            evaluation = findings.evaluation
        elif simulator.covers(design):
            evaluation = evaluations.describe(design, rough=True)
        else:
            continue
        if evaluation.usable:
            counts = {"n": design.counts[1], "n0": design.counts[0]}
            rows.append(counts | _curve_row(findings.problem, evaluation))
    return pd.DataFrame(rows)


def _curve_row(problem: Problem, evaluation: Evaluation) -> dict[str, float]:
    goal, per_fit = problem.goal, evaluation.tally.per_fit
    row = dict(vars(evaluation.tally.estimate(goal.column)))
    row["q05"], row["q95"] = np.quantile(per_fit[goal.column], [0.05, 0.95])
    if goal.assurance:
        shortfall = np.quantile(goal.shortfall(per_fit[goal.column]), goal.assurance)
        row["assured"] = goal.target + goal.sign * shortfall
    if problem.target_is_relative:
        distances = goal.shortfall(per_fit[CRITERION]) + (goal.tolerance or 0)
        assured = goal.assurance and np.quantile(distances, goal.assurance)
        row["from_plateau"] = np.mean(distances) if assured is None else assured
    return row
