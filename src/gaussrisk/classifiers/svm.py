"""Soft-margin support vector machines, solved by libsvm on as few of the points as will do."""

import warnings
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Literal, Self

import numpy as np
import sklearn
from numpy.typing import ArrayLike
from pydantic import Field
from sklearn.base import BaseEstimator
from sklearn.exceptions import ConvergenceWarning
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from gaussrisk.classifiers.extraction import rule_of
from gaussrisk.classifiers.pipeline import ClassifierPipeline
from gaussrisk.classifiers.spec import ClassifierSpec, Context, Fitted
from gaussrisk.gaussian.discriminants import span_coordinates
from gaussrisk.gaussian.rules import LinearRule, Rule

MAX_ITERATIONS = 1_000_000

_TOLERANCE = 1e-4
_FEW_POINTS, _MANY_FEATURES = 700, 20  # a working set pays only between these
_FIRST_GUESS = 48  # points of each class, for each way of guessing
_KERNEL_VALUES_AT_ONCE = 2**16


class _SVM(ClassifierSpec):
    standardizes_tables = True

    C: float = Field(default=1.0, gt=0)
    """The cost of violating the margin."""

    def make_estimator(self, context: Context, seed: int) -> BaseEstimator:
        return self._machine()

    def work(self, points: int, p: int) -> float:
        return 1e-3 + 7e-9 * points**2 * (1 + p / 15)

    def fit_points(
        self, points: np.ndarray, y: np.ndarray, seeds: np.ndarray, priors: ArrayLike | None = None
    ) -> Fitted | None:
        rows, p = points.shape[1:]
        is_wide = p > max(rows, _MANY_FEATURES) and self._kernel()["kernel"] != "poly"
        if p > _MANY_FEATURES and not is_wide:
            return None
        solve = self._solve_wide if is_wide else self._solve
        with warnings.catch_warnings(), sklearn.config_context(skip_parameter_validation=True):
            warnings.simplefilter("ignore", ConvergenceWarning)
            models, supports, faults = zip(*(solve(X, y) for X in points), strict=True)
        return replace(Fitted.with_faults(list(models), faults), extras={"support": supports})

    @staticmethod
    def find_fault(model: BaseEstimator, X: np.ndarray) -> str | None:
        machine = model[-1] if isinstance(model, Pipeline) else model
        if isinstance(machine, SVC) and not hasattr(machine, "feature_names_in_"):
            return _missed_margin(machine, machine.decision_function)
        return None

    def _kernel(self) -> dict[str, str | float]:
        raise NotImplementedError

    def _machine(self) -> SVC:
        return SVC(C=self.C, tol=_TOLERANCE, max_iter=MAX_ITERATIONS, **self._kernel())

    def _solve(
        self, X: np.ndarray, y: np.ndarray
    ) -> tuple["Rule | RadialRule", np.ndarray, str | None]:
        """The rule, the indices of its support vectors, and its fault if it has one.

        A point beyond the margin plays no part in the solution. So the machine is fitted to a
        working set, which grows until no other point is within the margin.
        """
        machine, everything = self._machine(), np.arange(len(y))
        centre = np.zeros(X.shape[1]) if machine.kernel == "poly" else X.mean(axis=0)
        X, signs = X - centre, 2 * y - 1  # libsvm keeps its kernel in single precision
        working = _first_guess(X, y) if len(y) > _FEW_POINTS else everything
        while True:
            machine.fit(X[working], y[working])
            rule, support = rule_of(machine) or RadialRule.of(machine), working[machine.support_]
            if len(working) == len(y):
                break
            margins = signs * rule(X)
            margins[working] = np.inf
            if not len(within := np.flatnonzero(margins < 1 - _TOLERANCE)):
                break
            violators = (np.abs(machine.dual_coef_) > 0.999 * self.C).sum()
            if 4 * violators < len(working) or 8 * len(within) < len(y):
                # Taken evenly from worst to best, they do not all crowd into one gap.
                worst_first = within[np.argsort(margins[within])]
                working = np.union1d(working, worst_first[:: 1 + len(within) // len(working)])
            elif machine.kernel == "linear":
                rule, support = _fit_overlapping(machine, X, y)
                break
            else:
                working = everything
        return rule.after_scaling(centre, np.ones_like(centre)), support, _fault(machine, rule)

    def _solve_wide(
        self, X: np.ndarray, y: np.ndarray
    ) -> tuple["Rule | RadialRule", np.ndarray, str | None]:
        """The same for more features than points, in coordinates of the points' span."""
        machine, centre = self._machine(), X.mean(axis=0)
        X, gamma = X - centre, 1 / len(centre) if machine.gamma == "auto" else machine.gamma
        machine.set_params(gamma=gamma).fit(span_coordinates(X)[0], y)
        vectors, multipliers = X[machine.support_], machine.dual_coef_[0]
        rule: Rule | RadialRule
        if machine.kernel == "linear":
            rule = LinearRule(
                multipliers @ vectors, machine.intercept_[0] - multipliers @ vectors @ centre
            )
        else:
            scale = np.full(len(centre), gamma**-0.5)
            rule = RadialRule(vectors / scale, multipliers, machine.intercept_[0], centre, scale)
        return rule, machine.support_, _fault(machine, machine.decision_function)


class LinearSVM(_SVM):
    """The SVM with the kernel x . y."""

    full_name = "linear SVM"
    color = "#cc78bc"
    max_table_rows = 4_000

    name: Literal["svm-linear"] = "svm-linear"

    def make_estimator(self, context: Context, seed: int) -> BaseEstimator:
        if self.standardizes(context):
            return self._machine()
        # Centring leaves this rule as it is, and saves libsvm's single-precision kernel.
        return ClassifierPipeline.of(StandardScaler(with_std=False), self._machine())

    def _kernel(self) -> dict[str, str | float]:
        return {"kernel": "linear"}


class QuadraticSVM(_SVM):
    """The SVM with the kernel (x . y + 1)^2."""

    full_name = "quadratic SVM"
    color = "#de8f05"
    max_table_rows = 1_500

    name: Literal["svm-quadratic"] = "svm-quadratic"

    def work(self, points: int, p: int) -> float:
        return super().work(points, p) + 1e-3 + 5e-7 * p**2

    def _kernel(self) -> dict[str, str | float]:
        return {"kernel": "poly", "degree": 2, "gamma": 1.0, "coef0": 1.0}


class RadialSVM(_SVM):
    """The SVM with the kernel exp(-gamma |x - y|^2)."""

    full_name = "RBF SVM"
    color = "#6a3d9a"
    max_table_rows = 5_000

    name: Literal["svm-rbf"] = "svm-rbf"
    gamma: float | None = Field(default=None, gt=0)
    """The gamma of the kernel. By default, 1 / p."""

    def work(self, points: int, p: int) -> float:
        return super().work(points, p) + 1e-3 + 2e-4 * p + 1e-5 * points * (1 + p / 20)

    def _kernel(self) -> dict[str, str | float]:
        return {"kernel": "rbf", "gamma": self.gamma or "auto"}


@dataclass(frozen=True, eq=False)
class RadialRule:
    """The score ``intercept + sum(multipliers exp(-|(x - offset) / scale - vectors|^2))``.

    It is evaluated by matrix products, about ten times faster than libsvm does it.
    """

    vectors: np.ndarray
    multipliers: np.ndarray
    intercept: float
    offset: np.ndarray
    scale: np.ndarray

    @classmethod
    def of(cls, machine: SVC) -> Self:
        """The rule of a fitted machine, whose gamma is a number or "auto"."""
        p = machine.n_features_in_
        scale = np.full(p, (1 / p if machine.gamma == "auto" else machine.gamma) ** -0.5)
        vectors, multipliers = machine.support_vectors_ / scale, machine.dual_coef_[0]
        return cls(vectors, multipliers, machine.intercept_[0], np.zeros(p), scale)

    def __call__(self, X: ArrayLike) -> np.ndarray:
        """Signed scores of the rows of `X`."""
        u = (np.transpose(X).copy() - self.offset[:, None]) / self.scale[:, None]
        points = np.vstack([u, (u * u).sum(axis=0), np.ones(u.shape[1])])
        norms = np.vecdot(self.vectors, self.vectors)
        vectors = np.column_stack([2 * self.vectors, -np.ones(len(norms)), -norms])
        scores, step = np.empty(u.shape[1]), max(16, _KERNEL_VALUES_AT_ONCE // len(norms))
        for start in range(0, len(scores), step):
            kernel = vectors @ points[:, start : start + step]
            np.exp(np.maximum(kernel, -700, out=kernel), out=kernel)  # underflow is slow
            scores[start : start + step] = self.multipliers @ kernel
        return scores + self.intercept

    def after_scaling(self, offset: np.ndarray, scale: np.ndarray) -> Self:
        """The rule on x that applies this one to ``(x - offset) / scale``."""
        return replace(self, offset=offset + scale * self.offset, scale=scale * self.scale)


def _first_guess(X: np.ndarray, y: np.ndarray) -> np.ndarray:
    """The likely support vectors: each class's points nearest the other, and on its outskirts."""
    chosen, groups = [], [np.flatnonzero(y == k) for k in (0, 1)]
    features = [X[rows].T.copy() for rows in groups]
    means = [own.mean(axis=1) for own in features]
    for k, (rows, own) in enumerate(zip(groups, features, strict=True)):
        own -= means[k][:, None]
        remoteness = (own * (np.linalg.pinv(own @ own.T, hermitian=True) @ own)).sum(axis=0)
        for merit, count in (((means[1 - k] - means[k]) @ own, 1), (remoteness, 4)):
            last = min(count * _FIRST_GUESS, len(rows))
            chosen.append(rows[np.argpartition(merit, -last)[-last:]])
        chosen.append(rows[:_FIRST_GUESS])
    return np.unique(np.concatenate(chosen))


def _fit_overlapping(machine: SVC, X: np.ndarray, y: np.ndarray) -> tuple[Rule, np.ndarray]:
    """Fit a linear machine that many points violate. Return its rule and its support vectors.

    The hinge loss is linear in the points within the margin, so those of a class that lie well
    within it count as their mean, with their number for a weight. A point that turns out to be on
    the other side of the margin than assumed joins those that are fitted one by one.
    """
    signs, stride = 2 * y - 1, len(y) // _FIRST_GUESS // 8

    def fit(points: np.ndarray, labels: np.ndarray, weights: np.ndarray) -> tuple[Rule, np.ndarray]:
        rule = rule_of(machine.fit(points, labels, sample_weight=weights))
        assert rule
        return rule, signs * rule(X) - 1

    some = np.concatenate([np.flatnonzero(y == k)[::stride] for k in (0, 1)])
    _, slack = fit(X[some], y[some], np.full(len(some), float(stride)))
    near, deep = np.abs(slack) <= np.quantile(np.abs(slack), 0.15), slack < 0
    near[some[[0, -1]]] = True  # one of each class
    while True:
        groups = [rows for k in (0, 1) if len(rows := np.flatnonzero(deep & ~near & (y == k)))]
        rule, slack = fit(
            np.vstack([X[near], *(X[rows].mean(axis=0) for rows in groups)]),
            np.hstack([y[near], *(y[rows[0]] for rows in groups)]),
            np.hstack([np.ones(near.sum()), *map(len, groups)]),
        )
        if not (moved := ~near & (np.where(deep, slack, -slack) > _TOLERANCE)).any():
            own = np.flatnonzero(near)[machine.support_[machine.support_ < near.sum()]]
            return rule, np.sort(np.concatenate([own, *groups]))
        near |= moved


def _fault(machine: SVC, score: Callable[[np.ndarray], np.ndarray]) -> str | None:
    if machine.fit_status_:
        return f"The SVM stopped after {MAX_ITERATIONS:,} iterations. Set standardize."
    return _missed_margin(machine, score)


def _missed_margin(machine: SVC, score: Callable[[np.ndarray], np.ndarray]) -> str | None:
    """At the optimum, a support vector whose multiplier is below its cap is on the margin."""
    if machine.kernel not in ("linear", "poly"):
        return None
    multipliers = machine.dual_coef_[0]
    free = np.flatnonzero(np.abs(multipliers) < 0.999 * machine.C * machine.class_weight_.min())
    if len(free := free[:100]):
        margins = score(np.asarray(machine.support_vectors_)[free]) * np.sign(multipliers[free])
        if np.abs(margins - 1).max() > 0.05 + machine.tol:
            return (
                "The SVM missed its optimum, since its kernel's values are too large. "
                "Set standardize."
            )
    return None
