"""Evaluation of a design by fitting the classifier to simulated training sets."""

import math
import time
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from gaussrisk.classifiers.spec import ClassifierSpec
from gaussrisk.estimate import MIN_DRAWS, RunningMean
from gaussrisk.gaussian.distributions import GaussianPair
from gaussrisk.planning.by_risk_draws import unpenalized_size
from gaussrisk.planning.evaluators import (
    CRITERION,
    MAX_FAILURE_RATE,
    Evaluation,
    SimulationEvaluator,
    exact_tally,
)
from gaussrisk.planning.goals import Goal
from gaussrisk.simulation.blocks import count_processes, derive_seed, parallel_map
from gaussrisk.simulation.curves import EvaluationOptions, evaluate_design
from gaussrisk.simulation.designs import Allocation, Design
from gaussrisk.simulation.tally import Tally

WORK_PER_DESIGN = 1.0
"""The simulation budget for one design, in the units of `ClassifierSpec.work`."""

_MIN_FITS, _MIN_TUNED_FITS, _MAX_FITS = 128, 256, 2**15
_WORK_PER_CHUNK = 0.5
_MAX_ATTEMPTS_PER_FIT = 16
_MIN_SUCCESS_RATE = 1 / 256
_ROUGH_WORK_FRACTION = 1 / 8


@dataclass(frozen=True)
class FitEvaluator(SimulationEvaluator):
    """Evaluates any design by fits, in blocks of doubling size, up to a budget of work."""

    method = "with simulated fits"

    def covers(self, design: Design) -> bool:
        return True

    def budget(self, design: Design) -> int:
        problem = self.problem
        work = WORK_PER_DESIGN * (_ROUGH_WORK_FRACTION if problem.rough else 1)
        affordable = work / problem.spec.work(design.total, problem.classes.p)
        assurance = problem.goal.assurance or 0.5
        minimum = max(self._min_fits, 20 / min(assurance, 1 - assurance))
        return int(max(min(affordable, _MAX_FITS), minimum))

    @property
    def resolution(self) -> float:
        """The few fits of a tuned classifier cannot resolve small differences."""
        if self.problem.spec.is_tuned():
            return 0.15 if self.problem.rough else 0.05
        return 0.05 if self.problem.rough else 0.01

    def initial_size(self, allocation: Allocation) -> int:
        """A penalised model needs at most about the size of plain logistic regression."""
        is_penalized = self.problem.spec.name in ("logistic", "lasso")
        return unpenalized_size(self.problem, allocation) if is_penalized else 1

    @property
    def peak_margin(self) -> float:
        """The search looks further beyond a peak of the learning curve if fits are cheap."""
        problem = self.problem
        spec, p = problem.spec, problem.classes.p
        work = spec.work(4 * p, p)
        if work < 1e-3 and not problem.needs_samples and not problem.choose_keep:
            return 32
        return 1 if spec.may_peak(p) or (p <= 100 and work < 0.1) else 0

    def seconds(self, design: Design) -> float:
        """Slow fits are timed, because their cost depends on the data and on the estimator."""
        problem, budget = self.problem, self.budget(design)
        each = problem.spec.seconds(design.total, problem.classes.p)
        if _WORK_PER_CHUNK > each > WORK_PER_DESIGN / _MIN_FITS:
            durations = []
            for replication in range(3):
                start = time.perf_counter()
                block = range(replication, replication + 1)
                _fit(problem.spec, design, problem.goal, problem.seed, (problem.classes, block))
                durations.append(time.perf_counter() - start)
            # With few fits the crossing is noisy, so a search evaluates twice as many designs.
            each = 2 * float(np.median(durations))
        return budget * each / self._processes(design)

    def stages(self, design: Design) -> Iterator[Evaluation]:
        return self._stages_of(self.problem.spec, design)

    def _stages_of(self, spec: ClassifierSpec, design: Design) -> Iterator[Evaluation]:
        budget, tally = self.budget(design), exact_tally(self.problem, design)
        size, assurance = max(budget // 32, MIN_DRAWS), self.problem.goal.assurance or 0

        def proportion_error(_: np.ndarray) -> float:
            # It is evaluated at the required assurance, so that it is never 0.
            return math.sqrt(assurance * (1 - assurance) / tally.replications)

        while True:
            block = range(tally.replications, tally.replications + size)
            tally += self._block(spec, design, block)
            evaluation = self._evaluation(tally, proportion_error)
            # By the rule of three, fewer studies cannot show that failures are rare enough.
            is_premature = tally.replications < 3 / MAX_FAILURE_RATE and self._may_fail(design)
            if not (is_premature and evaluation.meets()):
                yield evaluation
            required = budget * (1 if evaluation.shortfall.reliable else 4)
            mostly_fails = tally.fits + 1 < _MIN_SUCCESS_RATE * block.stop
            if (
                tally.fits >= required
                or block.stop >= _MAX_ATTEMPTS_PER_FIT * budget
                or mostly_fails
            ):
                return
            size = min(
                block.stop, math.ceil((required - tally.fits) * block.stop / (tally.fits or 1))
            )

    @property
    def _min_fits(self) -> int:
        return (
            _MIN_TUNED_FITS
            if self.problem.spec.is_tuned() and not self.problem.rough
            else _MIN_FITS
        )

    def _may_fail(self, design: Design) -> bool:
        """Whether a study can be separable, lack a class or have an unusable slope."""
        spec, goal = self.problem.spec, self.problem.goal
        separates = spec.is_plain_logistic(self.problem.classes.p) or spec.name == "rlzee"
        return separates or bool(design.cohort) or goal.scorer.is_two_sided

    def _processes(self, design: Design) -> int:
        """A search evaluates about eight designs in full."""
        each = self.problem.spec.seconds(design.total, self.problem.classes.p)
        is_slow = each > WORK_PER_DESIGN / _MIN_FITS
        return count_processes(
            self.problem.n_jobs, 8 * self.budget(design) * each if is_slow else 0
        )

    def _block(self, spec: ClassifierSpec, design: Design, block: range) -> Tally:
        """Fit a block of replications. For a pilot, they are stratified by the distance."""
        problem, goal, pilot = self.problem, self.problem.goal, self.problem.uncertainty
        # The chunks depend on the work and never on the processes, so neither do the results.
        step = math.ceil(_WORK_PER_CHUNK / spec.work(design.total, problem.classes.p))
        strata = pilot.stratify(block) if pilot else [(None, block)]
        chunks = [
            (one, part[i : i + step]) for one, part in strata for i in range(0, len(part), step)
        ]
        tasks = [(one.classes if one else problem.classes, part) for one, part in chunks]
        fit = partial(_fit, spec, design, goal, problem.seed)
        tallies = parallel_map(fit, tasks, self._processes(design))

        total, rng = Tally(), np.random.default_rng(derive_seed(problem.seed, "pilot", block.start))
        for tally, (stratum, _) in zip(tallies, chunks, strict=True):
            values = criterion = tally.per_fit.get(goal.column, np.empty(0))
            if pilot and stratum:  # each fit gets a distance of its own, within its stratum
                distances = pilot.distances(stratum.quantile_levels(rng.random(len(values))))
                values, criterion = pilot.predict(values, stratum.delta, distances, rng)
            columns = {goal.column: values, CRITERION: criterion}
            averages = {name: RunningMean.of(column) for name, column in columns.items()}
            columns["separable"] = tally.per_fit.get("separable", np.zeros(len(values)))
            total += replace(tally, averages={**tally.averages, **averages}, per_fit=columns)
        return total


def _fit(
    spec: ClassifierSpec, design: Design, goal: Goal, seed: int, task: tuple[GaussianPair, range]
) -> Tally:
    """Fit some replications on some classes, storing the goal's metric for each fit."""
    classes, block = task
    options = EvaluationOptions([goal.scorer], per_fit=block.stop, with_theory=False)
    return evaluate_design(classes, [spec], design, block, seed, options)[spec.title]
