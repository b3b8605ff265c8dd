"""Logistic regression, plain or ridge. Its solver is that of the converged perceptron."""

from dataclasses import replace
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike
from pydantic import Field
from sklearn.base import BaseEstimator

from gaussrisk.classifiers.perceptron import fit_converged, newton_work, only_rule
from gaussrisk.classifiers.spec import ClassifierSpec, Context, Fitted
from gaussrisk.gaussian.checks import check_priors
from gaussrisk.gaussian.rule_classifier import LogOddsClassifier
from gaussrisk.gaussian.rules import LinearRule


class LogisticSpec(ClassifierSpec):
    """Logistic regression by maximum likelihood, or with a ridge penalty."""

    full_name = "logistic regression"
    color = "#004d40"
    takes_priors = True
    estimates_log_odds = True
    standardizes_tables = True

    name: Literal["logistic"] = "logistic"
    penalty: float = Field(default=0.0, ge=0)
    """Add this times half the squared weights to the summed loss. It is scikit-learn's 1 / C."""

    def make_estimator(self, context: Context, seed: int) -> BaseEstimator:
        return Logistic(penalty=self.penalty, priors=context.priors)

    def work(self, points: int, p: int) -> float:
        return newton_work(points, p)

    def is_plain_logistic(self, p: int) -> bool:
        return not self.penalty and self.keeps_all(p)

    def fit_points(
        self, points: np.ndarray, y: np.ndarray, seeds: np.ndarray, priors: ArrayLike | None = None
    ) -> Fitted:
        fitted = fit_converged(points, y, self.penalty, self.name)
        if priors is None:
            return fitted
        # Sampling by class changes the true log odds by a constant, and this takes it out again.
        first, second = check_priors(priors)
        shift = np.log(second / first) - np.log(y.sum() / (len(y) - y.sum()))
        rules = fitted.models
        assert isinstance(rules, LinearRule)
        return replace(fitted, models=LinearRule(rules.weights, rules.intercept + shift))


class Logistic(LogOddsClassifier):
    """Logistic regression, fitted to convergence by Newton's method.

    Separable data has no optimum. A vanishing penalty then decides the boundary, with a warning.

    Parameters
    ----------
    penalty : float, default=0
        This times half the squared weights, the intercept apart, is added to the summed loss.
    priors : array-like of shape (2,), optional
        The classes' shares of the population, to which the intercept is corrected, as after a
        case-control study. By default it is left as fitted.
    """

    def __init__(self, *, penalty: float = 0.0, priors: ArrayLike | None = None) -> None:
        self.penalty = penalty
        self.priors = priors

    def _find_rule(self, X: np.ndarray, is_second: np.ndarray) -> LinearRule:
        spec = ClassifierSpec.parse({"name": "logistic", "penalty": self.penalty})
        assert isinstance(spec, LogisticSpec)
        return only_rule(spec.fit_points(X[None], is_second, np.zeros(1), self.priors))
