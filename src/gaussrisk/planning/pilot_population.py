"""A pilot that is treated as a population, from which training sets are drawn with replacement."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.special import expit, logit
from scipy.stats import rankdata

from gaussrisk.classifiers.extraction import scores
from gaussrisk.classifiers.fitting import fit_sets
from gaussrisk.classifiers.registry import parse_classifier
from gaussrisk.classifiers.spec import ClassifierSpec, Context
from gaussrisk.gaussian.training_sets import BATCH_ELEMENTS, Counts, TrainingSets
from gaussrisk.planning.problem import Problem
from gaussrisk.rlzee.billiard import is_separable
from gaussrisk.simulation.designs import Allocation

FITTED_FROM_MOMENTS = ("lda", "qda", "nearest-mean", "naive-bayes")
"""The classifiers that depend on their training set only through its means and covariances."""

_FOLDS = 4
_MAX_ROWS_PER_CLASS = 2000
_PENALTY_PER_SAMPLE, _MIN_SHRINKAGE = 1e-4, 1e-6
_MIN_REPEATS = 4  # of a row in a weighted fit, so that whole numbers give its weight to within 12%


@dataclass(frozen=True, eq=False)
class PilotPopulation:
    """The rows of a pilot or of a Gaussian replica, on which a problem's classifier is fitted.

    A fit is represented by its *scores*, which are its log odds for every row. Arrays of scores
    have one row for each fit.

    Attributes
    ----------
    problem, allocation
        The plan's problem, and the ratio in which its study samples the classes.
    rows, counts
        The centred features, with the controls first, and the number of rows in each class.
    rng
        The generator of all resamples and replicas.
    """

    problem: Problem
    allocation: Allocation
    rows: np.ndarray
    counts: Counts
    rng: np.random.Generator

    @classmethod
    def of(
        cls, problem: Problem, allocation: Allocation, rng: np.random.Generator
    ) -> PilotPopulation:
        """Create the population of a problem's pilot."""
        pilot = problem.given.pilot
        assert pilot is not None
        X = pilot.X[:, np.ptp(pilot.X, axis=0) > 0]
        X = X - X.mean(axis=0)
        # Sorting makes the result independent of the order of the pilot's rows.
        order = np.argsort(np.linalg.norm(X / X.std(axis=0), axis=1))
        controls, cases = (
            rng.permutation(X[order][pilot.is_case[order] == k])[:_MAX_ROWS_PER_CLASS]
            for k in (0, 1)
        )
        rows, counts = np.vstack([controls, cases]), (len(controls), len(cases))
        return cls(problem, allocation, rows, counts, rng)

    def replica(self) -> PilotPopulation:
        """Draw Gaussian rows with exactly the same class means and pooled covariance."""

        def residuals(rows: np.ndarray) -> np.ndarray:
            return np.vstack([part - part.mean(axis=0) for part in np.split(rows, self.counts[:1])])

        own = residuals(self.rows)
        # This root of the scatter matrix follows any reordering or rescaling of the features.
        left = np.linalg.svd(
            own / (self.rows.std(axis=0) + np.finfo(float).tiny), full_matrices=False
        )[0]
        root = (left * np.where(left[0] < 0, -1, 1)).T @ own
        frame = np.linalg.qr(residuals(self.rng.standard_normal((len(own), len(root)))))[0]
        return replace(self, rows=self.rows - own + frame @ root)

    def is_separable(self) -> bool:
        """Whether a hyperplane classifies every row correctly."""
        return bool(is_separable(self.rows[None], np.repeat([0, 1], self.counts)).item())

    @cached_property
    def plateau(self) -> np.ndarray:
        """The scores of a fit to an unlimited study of these rows."""
        return self._fit_unlimited(self._row_numbers)

    def studies(self, counts: Counts, resamples: int) -> np.ndarray:
        """Return the scores of fits to training sets with these class counts."""
        return self._fit(self._resample(counts, resamples, self._row_numbers))

    @cached_property
    def held_out_plateau(self) -> np.ndarray:
        """As `plateau`, but each fold is scored by a fit to the other folds."""
        return self._pool([self._fit_unlimited(training) for training in self._training_rows])

    def held_out_studies(self, counts: Counts, resamples: int) -> np.ndarray:
        """As `studies`, but each fold is scored by fits to resamples of the other folds."""
        chosen = [self._resample(counts, resamples, training) for training in self._training_rows]
        return self._pool(np.split(self._fit(np.vstack(chosen)), len(chosen)))

    def optimism(self, metric: str, resamples: int) -> tuple[np.ndarray, np.ndarray]:
        """Return the metric of fits on their own resamples, and that minus their true metric."""
        chosen = self._resample(self.counts, resamples, self._row_numbers)
        log_odds = self._fit(chosen)
        apparent = self.metric(metric, np.take_along_axis(log_odds, chosen, axis=1))
        return apparent, apparent - self.metric(metric, log_odds)

    def metric(self, name: str, log_odds: np.ndarray) -> np.ndarray:
        """Compute a metric for each fit, weighting the classes by the prevalence."""
        (n0, n1), y = self.counts, np.repeat([0, 1], self.counts)
        match name:
            case "error":
                return self.mean((log_odds > 0) != y)
            case "balanced-error":
                return ((log_odds > 0) != y) @ self._weights(0.5)
            case "auc":
                return (rankdata(log_odds, axis=1)[:, n0:].mean(axis=1) - (n1 + 1) / 2) / n0
            case "sensitivity":
                specificity = self.problem.goal.specificity or 0
                thresholds = np.quantile(log_odds[:, :n0], specificity, axis=1)
                return (log_odds[:, n0:] > thresholds[:, None]).mean(axis=1)
            case "brier":
                return self.mean((expit(log_odds) - y) ** 2)
            case "mape":  # the plateau stands for the true risks
                return self.mean(np.abs(expit(log_odds) - expit(self.plateau)))
        # Outcomes slightly inside (0, 1) keep the slope finite if the scores separate the classes.
        outcomes = np.where(y, 1 - 0.1 / n1, 0.1 / n0)
        return _calibration_slopes(log_odds, outcomes, self._weights(self.problem.given.prevalence))

    def mean(self, values: np.ndarray) -> np.ndarray:
        """Average values over the rows, weighting the classes by the prevalence."""
        return values @ self._weights(self.problem.given.prevalence)

    def work(self, counts: Counts) -> float:
        """The work of drawing and fitting one training set, as in `ClassifierSpec.work`."""
        n_samples, p = sum(counts), self.rows.shape[1]
        return self._classifier(n_samples).work(n_samples, p) + 2e-8 * n_samples * p

    def _classifier(self, n_samples: int) -> ClassifierSpec:
        """The classifier to resample.

        A flexible or tuned classifier would exploit the repeated rows of a resample, and maximum
        likelihood may not exist on them. Lightly penalised logistic regression stands in for those.
        """
        spec = self.problem.spec
        if spec.name in ("lda", "qda") and not dict(spec)["shrinkage"]:
            # Fits to a stack of sets assume full rank, which the pilot and its resamples may lack.
            spec = spec.model_copy(update={"shrinkage": _MIN_SHRINKAGE})
        lacks_rows = spec.name == "qda" and min(self.counts) <= 3 * self.rows.shape[1]
        if spec.name in FITTED_FROM_MOMENTS and not lacks_rows:
            return spec
        options = {"penalty": _PENALTY_PER_SAMPLE * n_samples, "standardize": True}
        return parse_classifier({"name": "logistic", "keep": spec.keep, **options})

    def _fit(self, chosen: np.ndarray) -> np.ndarray:
        """Fit to each set of `chosen` row numbers. A failed fit gives a constant score."""
        problem, rows = self.problem, self.rows
        spec, labels = self._classifier(chosen.shape[1]), (chosen[0] >= self.counts[0]).astype(int)
        # A classifier that takes no priors learns them from the study's class sizes.
        prior = (
            problem.classes.prevalence
            if problem.spec.takes_priors
            else self.allocation.case_fraction
        )
        context = Context(priors=[1 - prior, prior])
        log_odds = np.full((len(chosen), len(rows)), logit(problem.classes.prevalence))
        step = max(BATCH_ELEMENTS // (chosen.shape[1] * rows.shape[1]), 1)
        for start in range(0, len(chosen), step):
            sets = TrainingSets(rows[chosen[start : start + step]], labels)
            with np.errstate(all="ignore"):  # a feature may be constant in a resample
                fitted = fit_sets(spec, sets, context, np.zeros(sets.size, dtype=int))
                succeeded = start + np.flatnonzero(np.not_equal(fitted.outcomes, "failed"))
                for index, model in zip(succeeded, fitted.as_list(), strict=True):
                    if np.isfinite(values := scores(model, rows)).all():
                        log_odds[index] = values
        return log_odds

    def _fit_unlimited(self, among: np.ndarray) -> np.ndarray:
        """Fit to the rows `among`, which are repeated to give the study's ratio of the classes.

        For classes that do not fit the model, the limit of a fit depends on that ratio.
        """
        classes, fraction = self._by_class(among), self.allocation.case_fraction
        weights = np.divide([1 - fraction, fraction], [len(rows) for rows in classes])
        affordable = max(4 * BATCH_ELEMENTS / self.rows.size, 1)
        scale = min(_MIN_REPEATS / weights.min(), affordable / weights.max())
        repeats = [max(round(scale * weight), 1) for weight in weights]
        tiled = [
            np.tile(rows, k // math.gcd(*repeats)) for rows, k in zip(classes, repeats, strict=True)
        ]
        return self._fit(np.concatenate(tiled)[None])

    def _resample(self, counts: Counts, resamples: int, among: np.ndarray) -> np.ndarray:
        """Draw training sets from the row numbers `among`, with the controls first."""
        parts = zip(self._by_class(among), counts, strict=True)
        return np.hstack([self.rng.choice(rows, (resamples, n)) for rows, n in parts])

    def _by_class(self, among: np.ndarray) -> list[np.ndarray]:
        return np.split(among, [np.searchsorted(among, self.counts[0])])

    def _pool(self, by_fold: list[np.ndarray]) -> np.ndarray:
        """Take each row's scores from the fits that held out its fold."""
        return np.choose(self._folds, by_fold)

    def _weights(self, prevalence: float) -> np.ndarray:
        """Weights of the rows that sum to 1, and to `prevalence` among the cases."""
        return np.repeat(np.divide([1 - prevalence, prevalence], self.counts), self.counts)

    @property
    def _row_numbers(self) -> np.ndarray:
        return np.arange(len(self.rows))

    @property
    def _folds(self) -> np.ndarray:
        return self._row_numbers % min(_FOLDS, *self.counts)

    @property
    def _training_rows(self) -> list[np.ndarray]:
        return [np.flatnonzero(self._folds != fold) for fold in np.unique(self._folds)]


def _calibration_slopes(log_odds: np.ndarray, y: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Fit a weighted logistic regression of `y` on each row of `log_odds`, by Newton's method."""
    design = np.stack([log_odds, np.ones_like(log_odds)], axis=1)
    coefficients = np.zeros((len(design), 2, 1))
    for _ in range(15):
        risks = expit(coefficients.mT @ design)
        hessian = (design * weights * risks * (1 - risks)) @ design.mT
        coefficients += np.linalg.pinv(hessian) @ (design @ (weights * (y - risks)).mT)
    return coefficients[:, 0, 0]
