"""The distribution of a rule's score in each class, and the rates that follow from it.

Leading axes hold a stack of rules, and the next one the two classes. `errors` and `auc` return
their values with a bound on the error of the integration. A constant score has the diagonal for
its ROC curve.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import logit, ndtr, ndtri

from gaussrisk.gaussian.chi_square import quantiles, sign_probabilities

_EPS = np.finfo(float).eps
_WRONG_SIGN = (..., [0, 1], [1, 0])  # class 0 errs where the score is positive, class 1 elsewhere


class NormalScores(NamedTuple):
    """A linear rule's score: its mean and standard deviation, of shape (..., 2)."""

    location: np.ndarray
    spread: np.ndarray

    @classmethod
    def of_log_odds(cls, delta: float | np.ndarray, prevalence: float) -> "NormalScores":
        """The true log odds of classes with a common covariance, at each of their distances."""
        distance = np.expand_dims(delta, -1)
        return cls(logit(prevalence) + [-0.5, 0.5] * distance**2, np.ones(2) * distance)

    def errors(self) -> tuple[np.ndarray, np.ndarray]:
        """Each class's error."""
        constant = np.where(self.location > 0, np.inf, -np.inf)
        errors = ndtr([1, -1] * _ratio(self.location, self.spread, constant))
        return errors, 4 * _EPS * errors

    def auc(self) -> tuple[np.ndarray, np.ndarray]:
        """The probability that a point of class 1 outscores one of class 0."""
        area = ndtr(_ratio(self._gap, np.hypot(self.spread[..., 0], self.spread[..., 1]), 0))
        return area, 4 * _EPS * area

    def sensitivity(self, specificity: float) -> np.ndarray:
        """The share of class 1 above the threshold that has `specificity` of class 0 below it."""
        z = ndtri(specificity)
        return ndtr(_ratio(self._gap - z * self.spread[..., 0], self.spread[..., 1], -z))

    @property
    def _gap(self) -> np.ndarray:
        return self.location[..., 1] - self.location[..., 0]


class ChiSquareScores(NamedTuple):
    """A quadratic rule's score, ``sum(squares z^2 + slopes z) + constant`` for standard normal z.

    The shapes are (..., 2, p), (..., 2, p) and (..., 2).
    """

    squares: np.ndarray
    slopes: np.ndarray
    constant: np.ndarray

    def errors(self) -> tuple[np.ndarray, np.ndarray]:
        """Each class's error."""
        signs, bounds = sign_probabilities(*self)
        return signs[_WRONG_SIGN], bounds[_WRONG_SIGN]

    def auc(self) -> tuple[np.ndarray, np.ndarray]:
        """The difference of two independent scores is such a sum too, of 2 p terms."""
        signs, bounds = sign_probabilities(
            np.concatenate([self.squares[..., 1, :], -self.squares[..., 0, :]], axis=-1),
            np.concatenate([self.slopes[..., 1, :], self.slopes[..., 0, :]], axis=-1),
            self.constant[..., 1] - self.constant[..., 0],
        )
        return np.where(self._varies, signs[..., 1], 0.5), np.where(self._varies, bounds[..., 1], 0)

    def sensitivity(self, specificity: float) -> np.ndarray:
        """The share of class 1 above the threshold that has `specificity` of class 0 below it."""
        threshold = quantiles(self.squares[..., 0, :], self.slopes[..., 0, :], specificity)
        level = self.constant[..., 1] - self.constant[..., 0] - threshold
        signs, _ = sign_probabilities(self.squares[..., 1, :], self.slopes[..., 1, :], level)
        return np.where(self._varies, signs[..., 1], 1 - specificity)

    @property
    def _varies(self) -> np.ndarray:
        return np.count_nonzero([self.squares, self.slopes], axis=(0, -2, -1)) > 0


Scores = NormalScores | ChiSquareScores


def _ratio(top: np.ndarray, spread: np.ndarray, if_constant: np.ndarray | float) -> np.ndarray:
    with np.errstate(all="ignore"):
        return np.where(spread == 0, if_constant, top / spread)
