"""Checks on the parameters of Gaussian classes. Nothing is ever repaired quietly."""

from collections.abc import Sequence
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from gaussrisk.errors import InputError

# A correlation matrix with a smaller eigenvalue than this counts as singular. Judging the
# correlations, not the covariances, makes the verdict the same in any units.
SINGULAR = 1e-12
_ROUNDING = 1e-9


def check_numbers(given: ArrayLike, what: str) -> np.ndarray:
    """Return a new array of finite floats, or raise `InputError` about `what`."""
    try:
        if np.iscomplexobj(given):
            raise TypeError
        array = np.array(given, dtype=float)
    except (TypeError, ValueError):
        raise InputError(f"{what} must be real numbers, in rows of equal length.") from None
    if not np.isfinite(array).all():
        raise InputError(f"{what} must be finite, without NaN or missing values.")
    return array


def check_count(given: Any, what: str, *, minimum: int = 1, maximum: int = 10**9) -> int:
    """Return a whole number in the given range, or raise `InputError` about `what`."""
    is_number = isinstance(given, Real) and not isinstance(given, bool)
    if not (is_number and minimum <= given <= maximum and given == int(given)):
        raise InputError(
            f"{what} must be a whole number from {minimum} to {maximum:,}, not {given!r}."
        )
    return int(given)


def check_classes(means: Any, covariances: Any, names: Sequence[str]) -> tuple[np.ndarray, ...]:
    """Return two classes' means and covariances, of shapes (2, p) and (2, p, p)."""
    vectors = [
        np.atleast_1d(check_numbers(mean, f"The mean of class {name!r}"))
        for mean, name in zip(_pair(means, "means"), names, strict=True)
    ]
    if vectors[0].shape != vectors[1].shape or vectors[0].ndim != 1 or not vectors[0].size:
        raise InputError(
            f"The mean of class {names[0]!r} has shape {vectors[0].shape} and that of class "
            f"{names[1]!r} has shape {vectors[1].shape}. Give each one number for each feature."
        )
    p, matrices = len(vectors[0]), []
    for matrix, name in zip(_pair(covariances, "covariances"), names, strict=True):
        matrices.append(check_covariance(matrix, name))
        if (width := len(matrices[-1])) != p:
            raise InputError(
                f"The covariance of class {name!r} is {width} x {width}, but the means have {p} "
                f"features. Give a {p} x {p} matrix for each class."
            )
    return np.array(vectors), np.array(matrices)


def _pair(given: Any, what: str) -> list[Any]:
    items = (
        list(np.asarray(given) if hasattr(given, "shape") else given) if np.iterable(given) else []
    )
    if len(items) != 2:
        raise InputError(f"Give {what} as a list of two, one for each class.")
    return items


def check_covariance(matrix: ArrayLike, name: str) -> np.ndarray:
    """Return a covariance as a symmetric positive definite array.

    Parameters
    ----------
    matrix
        A square matrix, or one variance.
    name
        The class that it belongs to, for the message.

    Raises
    ------
    InputError
        If it is not square, finite, symmetric and positive definite.
    """
    what = f"The covariance of class {name!r}"
    covariance = check_numbers(matrix, what)
    if covariance.size == 1:
        covariance = covariance.reshape(1, 1)
    if covariance.ndim != 2 or not 0 < covariance.shape[0] == covariance.shape[1]:
        raise InputError(
            f"{what} has shape {covariance.shape}. Give a square matrix, a row for each feature."
        )

    variances = np.diag(covariance)
    if variances.min() <= 0:
        raise InputError(
            f"{what} is not positive definite: feature {variances.argmin() + 1} has variance "
            f"{variances.min():g}. Give a positive variance, or leave the feature out."
        )
    correlation = covariance / np.outer(np.sqrt(variances), np.sqrt(variances))
    asymmetry = np.abs(correlation - correlation.T)
    if asymmetry.max() > _ROUNDING:
        i, j = np.unravel_index(asymmetry.argmax(), asymmetry.shape)
        raise InputError(
            f"{what} is not symmetric: entry ({i + 1}, {j + 1}) is {covariance[i, j]:.12g} and "
            f"entry ({j + 1}, {i + 1}) is {covariance[j, i]:.12g}. Make them equal."
        )

    eigenvalues, eigenvectors = np.linalg.eigh(correlation)
    if eigenvalues[0] < -SINGULAR:
        raise InputError(
            f"{what} is not positive definite: it has the negative eigenvalue "
            f"{np.linalg.eigvalsh(covariance)[0]:.6g}. Its off-diagonal entries are too large "
            "for its variances; correct them."
        )
    if eigenvalues[0] < SINGULAR:
        involved = np.flatnonzero(np.abs(eigenvectors[:, 0]) > 1e-6) + 1
        raise InputError(
            f"{what} is singular, not positive definite: features "
            f"{', '.join(map(str, involved))} are collinear. Leave one of them out."
        )
    return (covariance + covariance.T) / 2


def check_priors(priors: ArrayLike) -> np.ndarray:
    """Return two positive priors that sum to 1, as an array, or raise `InputError`."""
    pair = check_numbers(priors, "The priors")
    if pair.shape != (2,):
        raise InputError(f"Give two priors, one for each class, not {pair.tolist()}.")
    shown = f"The priors {pair[0]:.12g} and {pair[1]:.12g}"
    if pair.min() <= 0:
        raise InputError(f"{shown} must both be positive, and sum to 1.")
    if abs(pair.sum() - 1) > _ROUNDING:
        raise InputError(f"{shown} sum to {pair.sum():.12g}. They must sum to 1.")
    return pair
