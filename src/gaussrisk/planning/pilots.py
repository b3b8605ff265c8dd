"""Propagation of a pilot sample's uncertainty into a plan.

Each simulated study has its own classes, whose Mahalanobis distance is drawn from the pilot's
confidence distribution. Quantiles over the studies then form a prediction range, and the proportion
of studies that meet the goal is an assurance in the sense of O'Hagan, Stevens and Campbell (2005).

A classifier's *plateau* is the value of the metric that it would reach with unlimited data.
Its *gap* is the distance of one study's value from the plateau. A pilot that does not fit the
Gaussian model gets an `Allowance` for both, which `bootstrap` measures.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.interpolate import PchipInterpolator
from scipy.special import ndtri

from gaussrisk.gaussian.distributions import GaussianPair
from gaussrisk.gaussian.pilot import Pilot
from gaussrisk.planning.goals import Goal
from gaussrisk.simulation.metrics import Population

_STRATA = 20


@dataclass(frozen=True)
class Allowance:
    """Corrections to the Gaussian model's predictions. The default makes no correction.

    Attributes
    ----------
    shift, sd
        The mean and the standard deviation of a normal term that is added to the plateau.
    factor, factor_sd
        Each study's gap from the plateau is multiplied by a log-normal variable. These are its
        median, which is at least 1, and the standard deviation of its logarithm.
    size_exponent
        The required size grows like this power of the factor.
    shift_error, factor_error
        The Monte Carlo standard errors of the shift, and of the logarithm of the factor.
    """

    shift: float = 0.0
    sd: float = 0.0
    factor: float = 1.0
    factor_sd: float = 0.0
    size_exponent: float = 1.0
    shift_error: float = 0.0
    factor_error: float = 0.0

    @property
    def size_sd(self) -> float:
        """The standard deviation that the allowance adds to the logarithm of the required size.

        A large factor rests on a few extreme rows, so it varies greatly between pilots. The form
        and the limit follow the scatter of planned sizes about the true ones on real tables.
        """
        sd = math.hypot(self.factor_sd, self.factor_error, 0.7 * math.log(self.factor))
        return min(self.size_exponent * sd, 1.5)

    @property
    def factor_interval(self) -> tuple[float, float]:
        """The central 95% interval of the studies' factors."""
        width = math.exp(1.96 * self.factor_sd)
        return self.factor / width, self.factor * width


class Stratum(NamedTuple):
    """One of several equally probable ranges of the distance, with the classes at its median."""

    number: int
    delta: float
    classes: GaussianPair

    def quantile_levels(self, within: np.ndarray) -> np.ndarray:
        """Convert quantile levels within this stratum to levels of the whole distribution."""
        return (self.number + within) / _STRATA


@dataclass(frozen=True)
class PilotUncertainty:
    """The distribution of the classes given a pilot, and its effect on a goal's metric.

    Attributes
    ----------
    pilot, goal
        The pilot sample, and the goal of the plan.
    prevalence
        Prior probability of class 1.
    classes_at
        Returns the classes on which the classifier is trained, given their distance.
    plateau_at
        Returns the classifier's plateau, given the distance. It is None if the plateau is the best
        possible value at every distance.
    allowance
        The corrections for the pilot's departure from the model.
    """

    pilot: Pilot
    goal: Goal
    prevalence: float
    classes_at: Callable[[float], GaussianPair]
    plateau_at: Callable[[float], float] | None
    allowance: Allowance = field(default_factory=Allowance)

    def distances(self, levels: np.ndarray) -> np.ndarray:
        """Quantiles of the distance between the classes."""
        return self.pilot.distances(levels)

    @property
    def interval(self) -> tuple[float, float]:
        """The central 95% interval of the distance."""
        low, high = self.distances(np.array([0.025, 0.975])).tolist()
        return low, high

    def plateau(self, delta: float | np.ndarray) -> np.ndarray:
        """The classifier's plateau under the Gaussian model, at each distance."""
        best = self._best(delta)
        if self._plateau_offset is None:
            return best
        return best + self._plateau_offset(np.clip(delta, *self._plateau_offset.x[[0, -1]]))

    @property
    def estimated_plateau(self) -> float:
        """The plateau at the pilot's estimate, including the allowance."""
        plateau = self.plateau(self.pilot.delta) + self.allowance.shift
        return float(np.clip(plateau, *self.goal.scorer.limits))

    def plateaus(self) -> np.ndarray:
        """Equally probable values of the plateau, including the allowance."""
        levels = (np.arange(2000) + 0.5) / 2000
        z = np.random.default_rng(0).permutation(ndtri(levels))
        return self.plateau(self.distances(levels)) + self.allowance.shift + self.allowance.sd * z

    def max_assurance(self) -> float:
        """The probability that the goal would be met with unlimited data."""
        if self.goal.follows_plateau:
            return 1.0
        return float(np.mean(np.less(self.goal.shortfall(self.plateaus()), 0)))

    def predict(
        self,
        values: np.ndarray,
        fitted_at: float | np.ndarray,
        delta: float | np.ndarray,
        rng: np.random.Generator,
    ) -> tuple[np.ndarray, np.ndarray]:
        """Predict the metric of real studies from that of simulated Gaussian studies.

        Parameters
        ----------
        values
            The metric of each simulated study.
        fitted_at, delta
            The distance at which each study was simulated, and the nearby one to predict for.
        rng
            The generator from which each study draws its allowance.

        Returns
        -------
        predicted, criterion
            The predicted metric, and the values to compare with the goal's target.
        """
        goal, allowance, plateau = self.goal, self.allowance, self.plateau(fitted_at)
        z, z_factor = rng.standard_normal((2, len(values)))
        factors = allowance.factor * np.exp(allowance.factor_sd * z_factor)
        limit = np.maximum(np.abs(values - plateau), self._max_scaled_gap)
        gap = np.clip(factors * (values - plateau), -limit, limit)
        # The calibration slope's plateau is discontinuous at a distance of 0.
        if fitted_at is not delta and fitted_at > 0:
            plateau = self.plateau(delta)
        predicted = np.clip(plateau + allowance.shift + allowance.sd * z + gap, *goal.scorer.limits)
        return predicted, self.estimated_plateau + gap if goal.follows_plateau else predicted

    def stratify(self, block: range) -> Iterator[tuple[Stratum, range]]:
        """Divide a block of replications evenly among the strata, rotating any remainder."""
        start = block.start
        counts = np.bincount(np.mod(block, _STRATA), minlength=_STRATA).tolist()
        for stratum, count in zip(self._strata, counts, strict=True):
            if count:
                yield stratum, range(start, start + count)
            start += count

    @cached_property
    def _max_scaled_gap(self) -> float:
        """The largest gap that the allowance's factor may produce.

        The factor is measured at the planned size, where gaps are small, and would take a much
        smaller study out of the metric's range. The limit is half of that range, or the gap of a
        constant prediction if that is larger, so a study that reaches it still misses the goal.
        """
        scorer = self.goal.scorer
        baseline = scorer.baseline(Population(self.prevalence, self.pilot.delta))
        return max(np.ptp(scorer.limits).item() / 2, abs(baseline - self.estimated_plateau))

    @cached_property
    def _strata(self) -> list[Stratum]:
        medians = self.distances((np.arange(_STRATA) + 0.5) / _STRATA).tolist()
        return [Stratum(k, delta, self.classes_at(delta)) for k, delta in enumerate(medians)]

    @cached_property
    def _plateau_offset(self) -> PchipInterpolator | None:
        """The plateau minus the best value, with a node at every distance that is simulated."""
        if self.plateau_at is None:
            return None
        medians, extremes = [one.delta for one in self._strata], self.distances(np.array([0, 1]))
        nodes = np.unique([*medians, *self.interval, self.pilot.delta, *extremes])
        return PchipInterpolator(nodes, list(map(self.plateau_at, nodes)) - self._best(nodes))

    def _best(self, delta: float | np.ndarray) -> np.ndarray:
        return self.goal.scorer.best_at(Population(self.prevalence, delta))
