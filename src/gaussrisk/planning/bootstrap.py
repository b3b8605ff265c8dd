"""Measurement of the `Allowance` for a pilot that departs from the Gaussian model.

With skewed or heavy-tailed features, a fitted classifier varies more than the model predicts, and
its plateau is not the model's. The bootstrap measures both effects, by treating the pilot as a
population. A small population has artefacts of its own, so the results are compared with those of
Gaussian *replicas* of the pilot, which have exactly its size, means and pooled covariance.

A pilot shows only a part of its population's departure from the model. The constants that say how
much were estimated on real tables, and checked on others with benchmarks/real_plans.py.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.special import expit, ndtri

from gaussrisk.gaussian.training_sets import BATCH_ELEMENTS, Counts
from gaussrisk.planning.evaluators import CRITERION
from gaussrisk.planning.pilot_population import PilotPopulation
from gaussrisk.planning.pilots import Allowance
from gaussrisk.planning.problem import Problem
from gaussrisk.planning.search import create_evaluators, smallest_design
from gaussrisk.simulation.blocks import derive_seed
from gaussrisk.simulation.designs import Allocation, Design

_REPLICAS = 16
_MIN_RESAMPLES, _MAX_RESAMPLES = 64, 512
_WORK = 0.25  # for the resamples of one size, in the units of `ClassifierSpec.work`
_MAX_ROUNDS, _SETTLED = 5, 1.15  # the factor is measured again while it grows by more than this

_HALF_WEIGHT_ROWS = 600
"""A pilot of m rows has the weight m / (m + 600), which tends to 1 as its noise vanishes."""
_TAIL_EXPONENT, _MAX_TAIL_MARGIN = 0.5, 2.0
"""A small pilot lacks its population's rarest outliers, so a measured ratio r is multiplied by
r ** ((1 - weight) / 2), or by 2 if that is less."""


class _Scaling(NamedTuple):
    """The attributes of an `Allowance` that depend on the metric alone.

    A gap falls like 1 / n if the plateau is the metric's optimum, and otherwise like 1 / sqrt(n),
    which gives exponents of 1 and 2. A metric with a threshold has gaps of both kinds.
    """

    factor_sd: float
    size_exponent: float


_SCALINGS = {
    "auc": _Scaling(0.4, 1.0),
    "brier": _Scaling(0.3, 1.0),
    **dict.fromkeys(("error", "balanced-error", "sensitivity"), _Scaling(0.3, 1.5)),
    "calibration-slope": _Scaling(0.3, 2.0),
    "mape": _Scaling(0.2, 2.0),
}


class _Gaps(NamedTuple):
    """The gaps from the plateau in resamples of one population.

    Attributes
    ----------
    squares
        Mean square gaps, of shape (metrics, 2). The first column is measured on the rows that were
        resampled, and the second on held-out rows.
    noise
        The Monte Carlo variance of the logarithm of each mean square.
    variance
        The variance of the goal's metric between resamples.
    """

    squares: np.ndarray
    noise: np.ndarray
    variance: float


class PilotBootstrap:
    """Compares resamples of a problem's pilot with those of its Gaussian replicas."""

    def __init__(self, problem: Problem, allocation: Allocation) -> None:
        self.problem, self.allocation = problem, allocation
        rng = np.random.default_rng(derive_seed(problem.seed, "bootstrap"))
        self.pilot = PilotPopulation.of(problem, allocation, rng)
        self.replicas = [self.pilot.replica() for _ in range(_REPLICAS)]
        self.weight = len(self.pilot.rows) / (len(self.pilot.rows) + _HALF_WEIGHT_ROWS)

    def plateau_allowance(self) -> Allowance:
        """Measure the bias and the additional uncertainty of the model's plateau.

        The plateau lies about halfway between a fit's apparent performance and its true one, so it
        is estimated by the apparent performance on the pilot, minus half of its optimism.
        """
        goal, uncertainty = self.problem.goal, self.problem.uncertainty
        assert uncertainty is not None
        allowance = Allowance(**_SCALINGS[goal.metric]._asdict())
        # Logistic regression tends to a slope of 1, and the MAPE to 0, for any distribution.
        if goal.scorer.ideal is not None and not (
            goal.scorer.is_two_sided and self.problem.spec.name == "lda"
        ):
            return allowance

        def estimate(one: PilotPopulation, resamples: int) -> tuple[float, float, np.ndarray]:
            apparent = one.metric(goal.metric, one.plateau).item()
            on_resample, optimism = one.optimism(goal.metric, resamples)
            if goal.scorer.is_two_sided:  # an apparent slope is not optimistic about the plateau
                return apparent, apparent, on_resample
            return apparent, apparent - optimism.mean() / 2, optimism

        resamples = self._resamples(self.pilot.counts)
        _, plateau, errors = estimate(self.pilot, resamples)
        replicas = [estimate(one, resamples // _REPLICAS) for one in self.replicas]
        apparent, plateaus, _ = zip(*replicas, strict=True)
        variance = max(errors.var() - uncertainty.plateaus().var(), 0) + np.var(apparent, ddof=1)
        error = math.sqrt(np.var(plateaus, ddof=1) / _REPLICAS + errors.var() / resamples)
        shift = float(plateau - np.mean(plateaus))
        return replace(allowance, shift=shift, sd=math.sqrt(variance), shift_error=error)

    def with_gap_factor(
        self, problem: Problem, at_least: int, progress: Callable[[int], object] | None
    ) -> Problem:
        """Measure the factor on the gap from the plateau, and add it to the problem's allowance.

        The factor depends on the size of the study, and the size on the factor, so the two are
        found in turn until the factor stops growing.
        """
        assert problem.uncertainty is not None
        allowance, size = problem.uncertainty.allowance, 0
        for _ in range(_MAX_ROUNDS):
            rough = create_evaluators(replace(problem, rough=True), progress)
            size = smallest_design(rough, self.allocation, near=size, at_least=at_least).size
            factor, error = self.gap_factor(size)
            previous = allowance.factor
            allowance = replace(allowance, factor=max(factor, previous), factor_error=error)
            problem = problem.with_allowance(allowance)
            if factor < _SETTLED * previous:
                break
        return problem

    def gap_factor(self, size: int) -> tuple[float, float]:
        """Return the factor at one size, and the Monte Carlo standard error of its logarithm."""
        largest = BATCH_ELEMENTS / self.pilot.rows.shape[1] / self.allocation.samples_per_size
        design = self.allocation.at(min(size, max(int(largest), 1)))
        counts = max(design.counts[0], 2), max(design.counts[1], 2)
        resamples, model = self._resamples(counts), self._model_gaps(design)
        own = self._gaps(self.pilot, counts, resamples)
        replicas = np.array(
            [self._gaps(one, counts, resamples // _REPLICAS).squares for one in self.replicas]
        )
        references = replicas.mean(axis=0)
        # Replicas of nearly separable classes are almost always classified perfectly.
        references[0] = np.maximum(references[0], np.mean(model**2) / 4)
        references[references == 0] = np.inf
        # Each metric's ratio is the geometric mean of its two ratios of root mean square gaps.
        ratios = np.prod(own.squares / references, axis=1) ** 0.25
        k = ratios.argmax()
        replicas_noise = np.sum(replicas[:, k] / references[k], axis=1).var(ddof=1) / _REPLICAS
        ratio_error = math.sqrt(replicas_noise + own.noise[k].sum()) / 4
        variance_error = math.sqrt(own.noise[0, 0])

        def log_factor(ratio_shift: float, variance_shift: float) -> float:
            ratio = self._with_tail_margin(ratios[k] * math.exp(ratio_shift))
            variance = own.variance * math.exp(variance_shift)
            return math.log(self._with_excess_variance(ratio, model, variance))

        changes = (
            log_factor(ratio_error, 0) - log_factor(-ratio_error, 0),
            log_factor(0, variance_error) - log_factor(0, -variance_error),
        )
        return math.exp(log_factor(0, 0)), math.hypot(*changes) / 2

    def _with_tail_margin(self, ratio: float) -> float:
        """Raise a measured ratio for the outliers that the pilot lacks, and to at least 1."""
        ratio = max(float(ratio), 1)
        return ratio * min(ratio ** (_TAIL_EXPONENT * (1 - self.weight)), _MAX_TAIL_MARGIN)

    def _with_excess_variance(self, ratio: float, model: np.ndarray, variance: float) -> float:
        """Raise a factor for the variation between studies that the scaled `model` gaps lack.

        Under the model the plateau is the metric's optimum, so every study falls short of it. On
        other data, studies scatter on both sides of it. That changes the quantile which an
        assurance refers to, but not the mean. A pilot's own noise inflates its `variance` in the
        same way, so the excess counts in proportion to the pilot's weight.
        """
        z = ndtri(self.problem.goal.assurance or 0.5)
        if z <= 0 or not model.var():
            return ratio
        mean, scaled = max(model.mean(), 0), ratio**2 * model.var()
        sd = math.sqrt(scaled + self.weight * max(variance - scaled, 0))
        return float((ratio * mean + z * sd) / (mean + z * model.std()))

    def _model_gaps(self, design: Design) -> np.ndarray:
        """The gaps of studies under the Gaussian model, or 0 for the slope and the MAPE."""
        problem, goal = self.problem, self.problem.goal
        if goal.scorer.ideal is not None:
            return np.zeros(1)
        # With any tolerance, the criterion is the gap plus a constant.
        relative = replace(problem, goal=replace(goal, tolerance=1.0), rough=True)
        relative = relative.with_pilot_uncertainty(self.allocation)
        assert relative.uncertainty is not None
        criterion = create_evaluators(relative).describe(design).tally.per_fit[CRITERION]
        return goal.sign * (criterion - relative.uncertainty.estimated_plateau)

    def _gaps(self, population: PilotPopulation, counts: Counts, resamples: int) -> _Gaps:
        """Measure the gaps of resamples on all rows, and on rows that are held out of them.

        A resample fits the few outliers of its population, whereas a real study must predict for
        outliers that it has not seen. Held-out rows show that effect, but add noise.
        """
        metric = self.problem.goal.metric
        studies = population.studies(counts, resamples)
        held_out = population.held_out_studies(counts, resamples // 2)

        def gaps(name: str, fits: np.ndarray, plateau: np.ndarray) -> np.ndarray:
            return population.metric(name, fits) - population.metric(name, plateau)

        def held_out_squares(name: str) -> np.ndarray:
            plateau = population.held_out_plateau
            if self.problem.goal.scorer.ideal is None:
                return gaps(name, held_out, plateau) ** 2
            # The slope and the MAPE follow the errors of the predictions, which need no labels.
            if name == "mape":
                return np.abs(population.mean(_divergence(plateau, held_out)))
            return population.mean(np.abs(held_out - plateau)) ** 2

        # A sensitivity depends on few rows, so the AUC gives a second, more precise ratio.
        names = [metric, "auc"] if metric == "sensitivity" else [metric]
        in_sample = {name: gaps(name, studies, population.plateau) for name in names}
        squares = [[in_sample[name] ** 2, held_out_squares(name)] for name in names]
        return _Gaps(
            squares=np.array([[one.mean() for one in pair] for pair in squares]),
            noise=np.array([[_relative_variance(one) for one in pair] for pair in squares]),
            variance=float(in_sample[metric].var()),
        )

    def _resamples(self, counts: Counts) -> int:
        return int(np.clip(_WORK / self.pilot.work(counts), _MIN_RESAMPLES, _MAX_RESAMPLES))


def _divergence(true: np.ndarray, fitted: np.ndarray) -> np.ndarray:
    """The Kullback-Leibler divergence between two risks, which are given as log odds."""
    return np.logaddexp(0, fitted) - np.logaddexp(0, true) - expit(true) * (fitted - true)


def _relative_variance(values: np.ndarray) -> float:
    """The variance of the mean of nonnegative values, divided by the square of that mean."""
    return float(values.var() / len(values) / values.mean() ** 2) if values.any() else 0.0
