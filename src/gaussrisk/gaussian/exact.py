"""The exact error of a linear or quadratic rule on each of two Gaussian classes.

A class is given by its mean and the Cholesky factor L of its covariance, so that x = mean + L z
with z standard normal. `means` has shape (2, p) and `factors` (2, p, p).
"""

import numpy as np
from scipy.special import ndtr

from gaussrisk.gaussian.chi_square import sign_probabilities
from gaussrisk.gaussian.rules import LinearRule, QuadraticRule, Rule, bayes_rule, split_scale

_EPS = np.finfo(float).eps
_WRONG_SIGN = (..., [0, 1], [1, 0])  # class 0 errs where the score is positive, class 1 elsewhere

Form = tuple[np.ndarray, np.ndarray, np.ndarray]  # squares, slopes and constant, by class


def class_errors(rule: Rule, means: np.ndarray, factors: np.ndarray) -> np.ndarray:
    """Each class's error, of shape (..., 2), for a rule or a stack of rules."""
    if isinstance(rule, LinearRule):
        return _normal_errors(*_linear_form(rule, means, factors))
    return sign_probabilities(*_diagonalise(*_quadratic_form(rule, means, factors)))[0][_WRONG_SIGN]


def bounded_class_errors(
    rule: Rule, means: np.ndarray, factors: np.ndarray, *, rule_error: float = 0.0
) -> tuple[np.ndarray, np.ndarray]:
    """Each class's error under one rule, and a bound on its numerical error.

    Rounding moves the score by at most some D(z). The true error therefore lies between the errors
    of the scores minus D and plus D, and both are computed. So the bound widens just as far as the
    problem is ill-conditioned. `rule_error` is the relative error of the rule's own coefficients.
    """
    # Sums of p products lose `rounding` of their absolute terms (Higham and Mary, 2019), and
    # factorising a covariance stretches z by `stretch`.
    rounding = _EPS * (4 + np.sqrt(means.shape[1]))
    stretch = rounding + rule_error + 2 * _EPS * _condition(factors @ factors.mT)
    level_slack = rule_error * (abs(rule.intercept) + abs(rule.weights @ (means[1] - means[0])))
    shifts = np.array([0, -1, 1])[:, None]

    if isinstance(rule, LinearRule):
        location, spread = _linear_form(rule, means, factors)
        absolute = LinearRule(np.abs(rule.weights), np.abs(rule.intercept))
        gross_location, gross_spread = _linear_form(absolute, np.abs(means), np.abs(factors))
        cancellation = np.divide(gross_spread, spread, out=np.zeros(2), where=spread > 0)
        slack = level_slack + rounding * gross_location
        slack += (stretch + rounding * cancellation) * np.abs(location)
        errors = _normal_errors(location + shifts * slack, spread)
        bounds = 4 * _EPS * errors
    else:
        squares, slopes, constant = _diagonalise(*_quadratic_form(rule, means, factors))
        coefficients = np.abs(rule.matrix), np.abs(rule.weights), np.abs(rule.intercept)
        absolute_rule = QuadraticRule(*coefficients, np.zeros_like(rule.centre))
        gross = _quadratic_form(absolute_rule, np.abs(means - rule.centre), np.abs(factors))
        square_slack = rounding * gross[0].sum(axis=2).max(axis=1)
        square_slack += 2 * stretch * np.abs(squares).max(axis=1)
        slope_slack = rounding * np.hypot.reduce(gross[1], axis=1)
        slope_slack += stretch * np.hypot.reduce(slopes, axis=1, initial=0)
        constant_slack = level_slack + rounding * gross[2] + rule_error * np.abs(constant)
        signs, sign_bounds = sign_probabilities(  # using |z| <= (|z|^2 + 1) / 2
            squares + (shifts * (square_slack + slope_slack / 2))[..., None],
            np.broadcast_to(slopes, (3, *slopes.shape)),
            constant + shifts * (constant_slack + slope_slack / 2),
        )
        errors, bounds = signs[_WRONG_SIGN], sign_bounds[_WRONG_SIGN]
    return errors[0], (np.abs(errors - errors[0]) + bounds).max(axis=0)


def bayes_class_errors(
    means: np.ndarray, factors: np.ndarray, covariances: np.ndarray, priors: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Each class's error under the Bayes rule, and a bound on its numerical error."""
    means = means - means[0]
    rule_error = 4 * _EPS * _condition(covariances).max()
    rule = bayes_rule(means, covariances, priors)
    return bounded_class_errors(rule, means, factors, rule_error=rule_error)


def _condition(covariances: np.ndarray) -> np.ndarray:
    eigenvalues = np.linalg.eigvalsh(split_scale(covariances)[1])
    return eigenvalues[:, -1] / eigenvalues[:, 0]


def _linear_form(
    rule: LinearRule, means: np.ndarray, factors: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The score's mean and standard deviation in each class."""
    size = np.abs(rule.weights).max(axis=-1, keepdims=True)  # taken out, lest squares overflow
    direction = rule.weights / np.where(size > 0, size, 1)
    spread = np.stack([np.linalg.norm(direction @ factor, axis=-1) for factor in factors], axis=-1)
    return rule.weights @ means.T + np.expand_dims(rule.intercept, -1), size * spread


def _normal_errors(location: np.ndarray, spread: np.ndarray) -> np.ndarray:
    constant = np.where(location > 0, np.inf, -np.inf)
    with np.errstate(over="ignore"):
        return ndtr([1, -1] * np.divide(location, spread, out=constant, where=spread != 0))


def _quadratic_form(rule: QuadraticRule, means: np.ndarray, factors: np.ndarray) -> Form:
    """The score in each class as z . matrix z + slopes . z + constant."""
    offsets = means - rule.centre[..., None, :]
    pull, weights = offsets @ rule.matrix, rule.weights[..., None, :]
    return (
        factors.mT @ rule.matrix[..., None, :, :] @ factors,
        ((2 * pull + weights)[..., None, :] @ factors)[..., 0, :],
        np.vecdot(pull + weights, offsets) + np.expand_dims(rule.intercept, -1),
    )


def _diagonalise(matrix: np.ndarray, slopes: np.ndarray, constant: np.ndarray) -> Form:
    squares, axes = np.linalg.eigh(matrix)
    return squares, (slopes[..., None, :] @ axes)[..., 0, :], constant
