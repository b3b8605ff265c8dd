"""Evaluators, which decide whether a design meets the goal.

A design is decided by the first evaluator that covers it. In order of preference, evaluators use a
formula for the expected error, draws from the distribution of the fitted rule, or fits of the
classifier to simulated samples.

A study *fails* if its classifier cannot be fitted, if maximum likelihood has no solution because
the classes are separable, or if its calibration slope is outside `Goal.usable_range`. Such a
study never meets the target. In a mean it scores no better than a constant prediction, and a goal
for the mean is met only if at most `MAX_FAILURE_RATE` of the studies fail.
"""

from __future__ import annotations

import math
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import ClassVar, NamedTuple

import numpy as np
import pandas as pd
from scipy.special import ndtr

from gaussrisk.estimate import MIN_DRAWS, Estimate, RunningMean
from gaussrisk.gaussian.linear_theory import RuleName, draw_rules
from gaussrisk.gaussian.monte_carlo import QuasiRandom, standard_error
from gaussrisk.gaussian.scores import NormalScores
from gaussrisk.planning.problem import UNLIMITED, Problem
from gaussrisk.simulation.designs import Allocation, Design
from gaussrisk.simulation.metrics import Population, rates_of
from gaussrisk.simulation.tally import Tally, theory_tally

CRITERION = "criterion"
"""The column of a tally that is compared with the target.

It equals the metric, except in a plan from a pilot for a tolerance. There each study has its own
plateau, so its value is shifted to the plateau at the pilot's estimate.
"""

MAX_FAILURE_RATE = 0.05
MAX_MEAN_SLOPE = 1.25
"""A lower limit on the calibration slope is not met by shrinking the risks further than this."""

_DECISIVE = 5.0  # standard errors from the target at which the simulation of a design stops
_DRAWS = (2**13, 2**16, 2**19)
_VARIABLES = 7  # random variables that `draw_rules` uses for each rule
_ERRORS = ("error", "class_0_error", "class_1_error")


@dataclass(frozen=True)
class Evaluation:
    """The evaluation of one design.

    Attributes
    ----------
    tally
        The results of the simulated studies, and any exact expected errors.
    shortfall
        The amount by which the design misses the goal: in the metric's mean, in the proportion of
        failed studies or, with an assurance, in the proportion that meet the target. It is
        infinite if too few fits succeeded.
    assurance
        Proportion of studies that meet the target. A failed study does not meet it.
    method
        How the design was evaluated, as a phrase that can follow "computed".
    failure_rate
        Proportion of studies that fail.
    condition
        The condition that `shortfall` refers to, named as in `SampleSize.decided_by`.
    keep_curve
        The metric against the number of selected features, if that number was optimised.
    """

    tally: Tally
    shortfall: Estimate
    assurance: float
    method: str
    failure_rate: float = 0.0
    condition: str = "goal"
    keep_curve: pd.DataFrame | None = None

    @property
    def usable(self) -> bool:
        """Whether enough fits succeeded to estimate the metric."""
        return math.isfinite(self.shortfall.value)

    def meets(self, margin: float = 0) -> bool:
        """Whether the goal is met by at least `margin` standard errors, which may be negative."""
        return self.shortfall.value + margin * self.shortfall.uncertainty <= 0


@dataclass(frozen=True)
class Evaluator(ABC):
    """A method of evaluating designs against a problem's goal."""

    problem: Problem

    method: ClassVar[str]

    @abstractmethod
    def covers(self, design: Design) -> bool:
        """Whether this method applies to the design."""

    @abstractmethod
    def stages(self, design: Design) -> Iterator[Evaluation]:
        """Yield increasingly precise evaluations of the design, until the budget is spent."""

    def seconds(self, design: Design) -> float | None:
        """Approximate time to evaluate a design near the target, or None if it is negligible."""
        return None

    def _mean_shortfall(self, mean: Estimate, fits: int) -> Estimate:
        """Compare a mean of the metric over `fits` fits with the target."""
        goal = self.problem.goal
        shortfall = goal.shortfall(mean.value)
        # By the rule of three, unobserved training sets cannot reverse so wide a margin.
        reliable = mean.reliable or shortfall * fits < -3 * np.ptp(goal.scorer.limits)
        return replace(mean, value=shortfall, reliable=reliable)


class SimulationEvaluator(Evaluator):
    """An evaluator that simulates studies, and so gives the metric's distribution over them."""

    is_fast: ClassVar[bool] = False
    """Whether a design of any size is cheap to evaluate, so that a search can try many."""
    curve_points: ClassVar[int] = 0
    """Number of sizes on a plan's curve. If 0, the curve shows the sizes that the search tried."""

    @abstractmethod
    def budget(self, design: Design) -> int:
        """Number of studies to simulate for a design near the target. It never depends on time."""

    @property
    def resolution(self) -> float:
        """The smallest relative difference in size that the simulation can resolve."""
        return 0.01

    def min_samples(self, allocation: Allocation) -> int:
        """The total sample size from which this evaluator covers every design."""
        return 0

    def initial_size(self, allocation: Allocation) -> int:
        """An approximation to the required size, or 1 if there is none."""
        return 1

    @property
    def peak_margin(self) -> float:
        """How far to search past a possible peak of the learning curve, as a multiple of its n."""
        return 0

    def _evaluation(
        self, tally: Tally, standard_error: Callable[[np.ndarray], float]
    ) -> Evaluation:
        """Compare simulated studies with the goal.

        `standard_error` takes a Boolean array of the studies that meet the target, and returns the
        standard error of their proportion.
        """
        goal = self.problem.goal
        if tally.fits < MIN_DRAWS:
            return Evaluation(
                tally, Estimate(math.inf, 0.0, exact=False), 0.0, self.method, 1.0, "failures"
            )
        criterion, studies = tally.per_fit[CRITERION], tally.replications
        is_degenerate = np.zeros(tally.fits, dtype=bool)
        for column in {"separable", "one_class"} & tally.per_fit.keys():
            is_degenerate |= tally.per_fit[column] > 0
        if usable := goal.usable_range:
            is_degenerate |= (criterion < usable[0]) | (criterion > usable[1])
        met = np.less_equal(goal.shortfall(criterion), 0) & ~is_degenerate
        assurance = float(met.sum() / studies)
        failure_rate = float(studies - tally.fits + is_degenerate.sum()) / studies

        if goal.assurance:
            # Scoring each fit by simulation inflates the variance between studies, which biases the
            # proportion that meet the target.
            reliable = not tally["noise"].mean > 0.2 * tally["error"].variance
            shortfall = Estimate(
                goal.assurance - assurance, standard_error(met), exact=False, reliable=reliable
            )
        else:
            shortfall = self._mean_shortfall(self._mean(tally, is_degenerate), tally.fits)

        conditions = {"goal": shortfall}
        if failure_rate and not goal.assurance:
            noise = math.sqrt(MAX_FAILURE_RATE * (1 - MAX_FAILURE_RATE) / studies)
            conditions["failures"] = Estimate(failure_rate - MAX_FAILURE_RATE, noise, exact=False)
        if usable and not goal.band:
            mean = RunningMean.of(np.clip(criterion, *usable)).estimate()
            conditions["shrinkage"] = replace(
                mean, value=mean.value - MAX_MEAN_SLOPE, reliable=True
            )
        # The condition that is worst in units of its standard error decides.
        name, shortfall = max(
            conditions.items(), key=lambda item: item[1].value / max(item[1].uncertainty, 1e-300)
        )
        return Evaluation(tally, shortfall, assurance, self.method, failure_rate, name)

    def _mean(self, tally: Tally, is_degenerate: np.ndarray) -> Estimate:
        """The mean criterion, with no failed study scoring better than a constant prediction."""
        mean, unfitted = tally.estimate(CRITERION), tally.replications - tally.fits
        if not unfitted and not is_degenerate.any():
            return mean
        goal, criterion = self.problem.goal, tally.per_fit[CRITERION]
        baseline = goal.scorer.baseline(Population.of(self.problem.given))
        values = np.where(
            is_degenerate & (goal.sign * (criterion - baseline) < 0), baseline, criterion
        )
        scored = RunningMean.of(np.append(values, np.full(unfitted, baseline))).estimate()
        # Keep the variance reduction, such as that of quasi-random draws, of the original mean.
        independent = tally[CRITERION].estimate()
        return replace(
            scored,
            value=scored.value + mean.value - independent.value,
            uncertainty=scored.uncertainty * mean.uncertainty / (independent.uncertainty or 1),
        )


@dataclass
class Evaluations:
    """Evaluates the designs of one problem with the preferred evaluator, and caches the results."""

    problem: Problem
    evaluators: Sequence[Evaluator]
    progress: Callable[[int], object] | None = None
    _cache: dict[Design, Evaluation] = field(default_factory=dict, init=False)

    def evaluator(self, design: Design) -> Evaluator:
        """The first evaluator that covers a design."""
        return next(one for one in self.evaluators if one.covers(design))

    def simulator(self, design: Design) -> SimulationEvaluator:
        """The first evaluator that covers a design and simulates studies."""
        return next(
            one
            for one in self.evaluators
            if isinstance(one, SimulationEvaluator) and one.covers(design)
        )

    def large_sample_simulator(self, allocation: Allocation) -> SimulationEvaluator:
        """The simulator of large designs, whose cost and precision govern a search."""
        return self.simulator(UNLIMITED._replace(cohort=allocation.cohort))

    def decide(self, design: Design) -> Evaluation:
        """Evaluate a design until it clearly meets or misses the goal, or the budget is spent."""
        if design not in self._cache:
            if self.progress:
                self.progress(design.counts[1])
            for evaluation in self.evaluator(design).stages(design):
                # Rare training sets that a short run has missed could only worsen the mean, so a
                # miss needs no reliable standard error.
                passes = evaluation.meets(_DECISIVE) and evaluation.shortfall.reliable
                if passes or (evaluation.usable and not evaluation.meets(-_DECISIVE)):
                    break
            self._cache[design] = evaluation
        return self._cache[design]

    def describe(self, design: Design, *, rough: bool = False) -> Evaluation:
        """Simulate enough studies of a design to report the distribution of the metric."""
        simulator, cached = self.simulator(design), self._cache.get(design)
        enough = MIN_DRAWS if rough else simulator.budget(design)
        if cached and cached.tally.fits >= enough:
            return cached
        for evaluation in simulator.stages(design):
            if evaluation.tally.fits >= enough:
                break
        return evaluation


@dataclass(frozen=True)
class FormulaEvaluator(Evaluator):
    """Evaluates the expected error or balanced error of LDA or the nearest mean exactly."""

    method = "exactly"

    _cache: dict[Design, Tally] = field(default_factory=dict, init=False)

    def covers(self, design: Design) -> bool:
        goal = self.problem.goal
        if goal.assurance or not goal.scorer.is_mixture_of_errors:
            return False
        if design not in self._cache:
            self._cache[design] = exact_tally(self.problem, design)
        return bool(self._cache[design].theory)

    def stages(self, design: Design) -> Iterator[Evaluation]:
        tally = self._cache[design]
        shortfall = self._mean_shortfall(tally.estimate(CRITERION), fits=0)
        yield Evaluation(tally, shortfall, math.nan, self.method)


def exact_tally(problem: Problem, design: Design) -> Tally:
    """A tally of the design's exact expected errors, which is empty if there is no formula."""
    if design.cohort or problem.choose_keep or problem.uncertainty:
        return Tally()
    if problem.rough and problem.spec.scalar_form(problem.classes, design.counts):
        return Tally()  # a short simulation is faster
    if (errors := problem.spec.expected_error(problem.classes, design.counts)) is None:
        return Tally()
    exact = dict(theory_tally(errors).theory)
    if problem.goal.column in exact:
        exact[CRITERION] = exact[problem.goal.column]
    return Tally(theory=exact)


class RuleDraws(NamedTuple):
    """Score distributions of many fitted rules, with the distance between each rule's classes."""

    scores: NormalScores
    delta: float | np.ndarray
    method: str
    separable: np.ndarray | None = None


@dataclass(frozen=True)
class RuleDrawEvaluator(SimulationEvaluator):
    """Quasi-random draws of the rule that LDA or the nearest mean fits.

    The performance of such a rule depends on a few scalar random variables, so the cost of a draw
    does not depend on the number of features or samples.
    """

    method = "with draws from the fitted rule's exact distribution"
    is_fast, curve_points = True, 21

    def covers(self, design: Design) -> bool:
        return not design.cohort and bool(self._form(design))

    def budget(self, design: Design) -> int:
        return self._stage_sizes[:2][-1]

    @property
    def resolution(self) -> float:
        return {1: 0.01, 2: 2e-3, 3: 2e-4}[len(self._stage_sizes)]

    def min_samples(self, allocation: Allocation) -> int:
        return self.problem.classes.p + 2 if self._form(UNLIMITED) == "lda" else 0

    def stages(self, design: Design) -> Iterator[Evaluation]:
        problem, exact = self.problem, exact_tally(self.problem, design)
        goal, pilot = problem.goal, problem.uncertainty
        for size in self._stage_sizes:
            scores, delta, method, separable = self._draw(design, size)
            rates = rates_of(scores, Population(problem.classes.prevalence, delta), [goal.scorer])
            values = criterion = rates[goal.column]
            if pilot:
                rng = np.random.default_rng(problem.seed)
                values, criterion = pilot.predict(values, delta, delta, rng)
            others = {name: rates[name] for name in _ERRORS if name not in exact.theory}
            per_fit = {goal.column: values, CRITERION: criterion}
            if separable is not None:
                per_fit["separable"] = separable
            if design.cohort:  # a cohort with only one class is drawn as a constant rule
                per_fit["one_class"] = (scores.sd == 0).all(axis=-1)
            tally = _quasi_random_tally(per_fit, others)
            yield replace(self._evaluation(tally + exact, _proportion_error), method=method)

    def _draw(self, design: Design, size: int) -> RuleDraws:
        classes, pilot, form = self.problem.classes, self.problem.uncertainty, self._form(design)
        assert form is not None
        rng = QuasiRandom(size, self.problem.seed, _VARIABLES + bool(pilot))
        delta = pilot.distances(ndtr(rng.standard_normal(size))) if pilot else classes.delta
        scores = draw_rules(form, classes.p, design.counts, delta, classes.prevalence, size, rng)
        return RuleDraws(scores, delta, self.method)

    @property
    def _stage_sizes(self) -> tuple[int, ...]:
        """Draws in each stage. The last stage is needlessly precise for a plan from a pilot."""
        return _DRAWS[: 1 if self.problem.rough else 2 if self.problem.uncertainty else 3]

    def _form(self, design: Design) -> RuleName | None:
        return self.problem.spec.scalar_form(self.problem.classes, design.counts)


def _quasi_random_tally(per_fit: dict[str, np.ndarray], others: dict[str, np.ndarray]) -> Tally:
    """Tally quasi-random draws, with standard errors from their independent randomisations."""
    averages, estimates = {}, {}
    for name, draws in (others | per_fit).items():
        averages[name] = RunningMean.of(draws)
        estimates[name] = replace(averages[name].estimate(), uncertainty=standard_error(draws))
    return Tally(
        averages, Counter({"fitted": len(per_fit[CRITERION])}), Counter(), per_fit, estimates
    )


def _proportion_error(met: np.ndarray) -> float:
    # If almost no draw misses the target, the randomisations understate the standard error.
    return max(standard_error(met), 2 / len(met))
