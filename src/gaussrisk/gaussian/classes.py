"""Two known Gaussian classes, on which a classifier's error needs no test set."""

from __future__ import annotations

import warnings
from collections.abc import Callable, Sequence
from copy import deepcopy
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import ndtri

from gaussrisk.errors import GaussriskWarning, InputError
from gaussrisk.estimate import ErrorRate, Estimate
from gaussrisk.gaussian.checks import (
    check_classes,
    check_count,
    check_numbers,
    check_priors,
    check_share,
)
from gaussrisk.gaussian.cox_snell import delta_of_r2
from gaussrisk.gaussian.exact import bayes_scores, bracketed_scores, enclose, scores_of
from gaussrisk.gaussian.rules import (
    LinearRule,
    QuadraticRule,
    Rule,
    bayes_rule,
    diagonal_matrices,
    is_finite,
)
from gaussrisk.gaussian.score_distributions import Scores
from gaussrisk.gaussian.simulation import ErrorSimulator

if TYPE_CHECKING:
    from gaussrisk.gaussian.pilot import Pilot

MAX_MATRIX_FEATURES = 5_000
"""The most features for which diagonal classes will write out their p x p matrices."""

_BALANCED = np.array([0.5, 0.5])
_DOUBTFUL = 1e-4  # a bound that would show in an error quoted to four places
_MAX_AUC_POINTS = 2**20  # all their scores are held and sorted

Seed = int | Sequence[int] | np.random.SeedSequence | np.random.Generator | None


class GaussianClasses:
    """Two Gaussian classes, labelled 0 and 1, in any dimension.

    Parameters
    ----------
    means : array-like of shape (2, p) or (2,)
        Two vectors of length p, or two numbers.
    covariances : float or pair of array-like
        For each class a symmetric positive definite p x p matrix, a variance for each feature, or
        one variance for all of them. A single number is the variance in both classes.
    priors : array-like of shape (2,), optional
        Two positive numbers that sum to 1. Equal by default.
    names : pair of str, optional
        What messages call the classes.

    Attributes
    ----------
    means, variances : ndarray of shape (2, p)
    priors : ndarray of shape (2,)
    is_diagonal : bool
        Whether the features are independent in both classes. Such classes hold no p x p matrix.
    delta_interval : pair of float or None
        For classes made by `from_pilot`, the 95% interval for `delta`.

    See Also
    --------
    GaussianClasses.spherical : The usual case, from a distance or an AUC.

    Examples
    --------
    >>> heights = GaussianClasses(means=[175, 162], covariances=49)
    >>> round(heights.bayes_error(), 6)
    0.176556
    >>> assay = GaussianClasses([[0, 0], [2, 1]], [1, [[2, 0.5], [0.5, 1]]], priors=[0.9, 0.1])
    >>> assay.variances
    array([[1., 1.],
           [2., 1.]])
    """

    pilot: Pilot | None = None
    delta_interval: tuple[float, float] | None = None

    def __init__(
        self,
        means: ArrayLike | Sequence[ArrayLike],
        covariances: ArrayLike | Sequence[ArrayLike],
        priors: ArrayLike | None = None,
        *,
        names: Sequence[str] | None = None,
    ) -> None:
        self.names = ("0", "1") if names is None else tuple(map(str, names))
        if len(self.names) != 2 or self.names[0] == self.names[1]:
            raise InputError(f"Give two different class names, not {names!r}.")
        # Diagonal covariances and factors are held as their diagonals, of shape (2, p).
        self.means, self._covariances, self._factors = check_classes(means, covariances, self.names)
        self.priors = check_priors(_BALANCED if priors is None else priors)
        for array in (self.means, self._covariances, self.priors, self._factors):
            array.flags.writeable = False  # results are cached
        self.is_diagonal = self._covariances.ndim == 2
        self.variances = (
            self._covariances if self.is_diagonal else self._covariances.diagonal(axis1=1, axis2=2)
        )

    @classmethod
    def spherical(
        cls,
        p: int,
        *,
        delta: float | None = None,
        auc: float | None = None,
        r2: float | None = None,
        prevalence: float = 0.5,
        informative: int | None = None,
    ) -> GaussianClasses:
        """Classes of identity covariance, with the origin halfway between their means.

        Parameters
        ----------
        p : int
            The number of features.
        delta : float, optional
            The distance between the means. Give this, `auc` or `r2`.
        auc : float, optional
            The best AUC that any classifier can have, which is ``Phi(delta / sqrt(2))``.
        r2 : float, optional
            The Cox-Snell R² of the true risks, in a cohort of this `prevalence`.
        prevalence : float, default 0.5
            The prior of class 1.
        informative : int, optional
            How many features, the first ones, share the distance equally. By default all do.

        Returns
        -------
        GaussianClasses

        Examples
        --------
        >>> GaussianClasses.spherical(5, delta=2, informative=4).means[1]
        array([0.5, 0.5, 0.5, 0.5, 0. ])
        >>> round(GaussianClasses.spherical(50_000, auc=0.85).delta, 4)
        1.4657
        >>> round(GaussianClasses.spherical(10, r2=0.25, prevalence=0.2).delta, 2)
        1.46
        """
        p = check_count(p, "p", maximum=10**7)
        count = p if informative is None else check_count(informative, "informative", maximum=p)
        prevalence = check_share(prevalence, "The prevalence")
        if sum(given is not None for given in (delta, auc, r2)) != 1:
            raise InputError(
                "Give one of delta and auc, or r2, to say how far apart the classes are."
            )
        if auc is not None:
            area = check_numbers(auc, "auc")
            if area.ndim or not 0.5 <= area < 1:
                raise InputError(f"auc must be one number, from 0.5 to below 1, not {auc!r}.")
            delta = np.sqrt(2) * ndtri(area)
        elif r2 is not None:
            delta = delta_of_r2(r2, prevalence)
        assert delta is not None
        distance = check_numbers(delta, "delta")
        if distance.ndim or distance < 0:
            raise InputError(f"delta must be one number, 0 or more, not {delta!r}.")
        means = np.zeros((2, p))
        means[:, :count] = np.array([[-0.5], [0.5]]) * distance / np.sqrt(count)
        return cls(means, 1.0, [1 - prevalence, prevalence])

    @classmethod
    def from_pilot(
        cls, X: ArrayLike, y: ArrayLike, *, prevalence: float | None = None
    ) -> GaussianClasses:
        """The classes behind a pilot sample, without the optimism of its sample moments.

        Both get the pooled covariance, less the structure that chance explains. Their means are
        drawn together until the squared distance is an unbiased estimate of the true one, or 0.
        `samples_needed` carries the distance's uncertainty into its answer.

        Parameters
        ----------
        X : array-like of shape (rows, p)
            Independent rows, at least p + 4 of them. Categories and missing values are read as
            `compare` reads them, and p then counts each category's parameters.
        y : array-like of shape (rows,)
            Two labels. Class 1 is the cases, which are chosen as `compare` chooses them: 1 of 0
            and 1, True, the later of an ordered pandas category, or not the one called "control".
        prevalence : float, optional
            The prior of class 1. The default, its share of the pilot, is wrong for a case-control
            sample.

        Returns
        -------
        GaussianClasses
            With the corrected `delta`, and its exact 95% interval as `delta_interval`.

        Warns
        -----
        GaussriskWarning
            If the pilot cannot exclude a distance of 0, has few rows for its features, or has
            heavy tails, constant or collinear features, or two different covariances.

        References
        ----------
        .. [1] B. Reiser (2001). Confidence intervals for the Mahalanobis distance. Communications
           in Statistics - Simulation and Computation 30, 37-45.

        Examples
        --------
        >>> X, y = GaussianClasses.spherical(12, delta=1.5).sample(40, seed=1)
        >>> low, high = GaussianClasses.from_pilot(X, y, prevalence=0.08).delta_interval
        >>> low < 1.5 < high
        True
        """
        from gaussrisk.gaussian.pilot import assess_pilot, is_plain, split_labels  # slow to import

        if not is_plain(X):
            from gaussrisk.userdata.pilot import frame_pilot

            table = frame_pilot(X, y)
            for note in table.notes:
                warnings.warn(note, GaussriskWarning, stacklevel=2)
            return table.classes(prevalence)
        is_case, names = split_labels(y)
        pilot = assess_pilot(X, is_case, list(map(str, getattr(X, "columns", []))))
        share = is_case.mean() if prevalence is None else check_share(prevalence, "The prevalence")
        covariances = [pilot.covariance] * 2
        classes = cls(pilot.means_at(pilot.delta), covariances, [1 - share, share], names=names)
        classes.pilot, classes.delta_interval = pilot, pilot.delta_interval
        for caution in pilot.cautions:
            warnings.warn(caution, GaussriskWarning, stacklevel=2)
        return classes

    @property
    def p(self) -> int:
        """The number of features."""
        return self.means.shape[1]

    @property
    def compact_covariances(self) -> np.ndarray:
        """The covariances or, if both are diagonal, just their diagonals."""
        return self._covariances

    @property
    def prevalence(self) -> float:
        """The prior of class 1."""
        return float(self.priors[1])

    @cached_property
    def covariances(self) -> np.ndarray:
        """The covariance matrices, of shape (2, p, p). Diagonal ones are refused past p = 5,000."""
        return self._as_matrices(self._covariances)

    @cached_property
    def factors(self) -> np.ndarray:
        """The lower Cholesky factors of `covariances`, with the same shape and limit."""
        return self._as_matrices(self._factors)

    @cached_property
    def has_common_covariance(self) -> bool:
        """Whether the two covariances are equal."""
        return np.array_equal(*self._covariances)

    @cached_property
    def is_spherical(self) -> bool:
        """Whether both covariances are the same multiple of the identity."""
        return self.is_diagonal and bool(np.ptp(self.variances) == 0)

    @cached_property
    def delta(self) -> float:
        """The Mahalanobis distance between the means, under the mean of the two covariances."""
        gap, covariance = self.means[1] - self.means[0], self._covariances.mean(axis=0)
        if self.is_diagonal:
            return float(np.linalg.norm(gap / np.sqrt(covariance)))
        return float(np.linalg.norm(np.linalg.solve(np.linalg.cholesky(covariance), gap)))

    def __repr__(self) -> str:
        return f"GaussianClasses(p={self.p}, priors={self.priors.tolist()}, names={self.names})"

    def marginal(self, features: ArrayLike | None) -> GaussianClasses:
        """The same classes, seen through some of their features.

        Parameters
        ----------
        features : array-like of int or bool, or None
            The indices of the features, counted from 0, or a mask. None keeps them all.

        Returns
        -------
        GaussianClasses

        Examples
        --------
        >>> round(GaussianClasses.spherical(100, delta=4).marginal(range(25)).delta, 6)
        2.0
        """
        if features is None:
            return self
        try:
            kept = np.atleast_1d(np.arange(self.p)[np.asarray(features)])
        except (IndexError, ValueError):
            kept = np.arange(0)
        if kept.ndim != 1 or not 0 < len(kept) == len(np.unique(kept)):
            raise InputError(f"Give the features as different indices from 0 to {self.p - 1:,}.")
        covariances = self._covariances[:, kept]
        if not self.is_diagonal:
            covariances = covariances[..., kept]
        elif len(kept) == 2:  # two pairs of variances might be taken for one matrix
            covariances = diagonal_matrices(covariances)
        return GaussianClasses(self.means[:, kept], covariances, self.priors, names=self.names)

    def sample(self, counts: ArrayLike, *, seed: Seed = 0) -> tuple[np.ndarray, np.ndarray]:
        """Draw a training set.

        Parameters
        ----------
        counts : int or pair of int
            The number of points of each class, or one number for both.
        seed : int, default 0
            Or anything else that `numpy.random.default_rng` takes.

        Returns
        -------
        X : ndarray of shape (points, p)
            The points as rows, those of class 0 first.
        y : ndarray of shape (points,)
            Their classes.

        Examples
        --------
        >>> X, y = GaussianClasses.spherical(4, delta=2).sample([3, 2])
        >>> X.shape, y
        ((5, 4), array([0, 0, 0, 1, 1]))
        """
        given = np.asarray(counts, dtype=object)
        if given.shape not in ((), (2,)):
            raise InputError(f"Give two counts, one for each class, not {counts!r}.")
        pair = [check_count(n, "Each count", minimum=0) for n in np.broadcast_to(given, 2)]
        X = np.random.default_rng(seed).standard_normal((sum(pair), self.p))
        for z, mean, factor in zip(np.split(X, pair[:1]), self.means, self._factors, strict=True):
            z[:] = mean + (z * factor if self.is_diagonal else z @ factor.T)
        return X, np.repeat([0, 1], pair)

    def bayes_rule(self) -> Rule:
        """The rule of least error, whose score is the log posterior odds of class 1.

        Returns
        -------
        LinearRule or QuadraticRule
            Linear under a common covariance. Call it on rows to get their scores.

        Examples
        --------
        >>> GaussianClasses([0, 2], 1).bayes_rule()([[0], [1], [3]])
        array([-2.,  0.,  4.])
        """
        return bayes_rule(self.means, self._covariances, self.priors)

    def bayes_error(self) -> ErrorRate:
        """The least error that any classifier can have, exactly.

        Returns
        -------
        ErrorRate
            Its `auc` is the greatest that any classifier can have.

        Examples
        --------
        >>> best = GaussianClasses.spherical(10, delta=2).bayes_error()
        >>> round(best, 4), round(best.auc, 4)
        (0.1587, 0.9214)
        """
        return self._exact(*self._bayes_errors, partial(_exact_auc, self._bayes_scores))

    def true_error(self, fitted: Any, *, seed: Seed = 0, points: int = 2**17) -> ErrorRate:
        """The error of a fitted classifier on new points from these classes.

        It is exact for the linear and quadratic classifiers that docs/true-error.md lists, and
        simulated, with a standard error, for any other.

        Parameters
        ----------
        fitted : estimator, LinearRule or QuadraticRule
            A fitted scikit-learn classifier, or a rule. Its labels are 0 and 1 or the classes'
            names; of any other two, the lower is taken for class 0.
        seed : int, default 0
            For the simulation. Or anything else that `numpy.random.default_rng` takes.
        points : int, default 131072
            How many points the simulation classifies, rounded up to a power of two.

        Returns
        -------
        ErrorRate
            Its `auc` ranks points by `decision_function`, or failing that by `predict_proba`, or
            by `predict`.

        Warns
        -----
        GaussriskWarning
            If a few points carry a simulated error. Its `reliable` is then false.

        Examples
        --------
        >>> from sklearn.linear_model import LogisticRegression
        >>> classes = GaussianClasses.spherical(5, delta=2)
        >>> error = classes.true_error(LogisticRegression().fit(*classes.sample(20)))
        >>> error.exact, round(error, 2), round(error.auc, 2)
        (True, 0.2, 0.89)
        """
        points = check_count(points, "points", minimum=128, maximum=2**28)
        labels, features, rule = self._read(fitted)
        classes = self.marginal(features)
        if type(rule) not in (LinearRule, QuadraticRule):
            return classes._simulate(rule, labels, points, np.random.default_rng(seed))

        if rule.weights.ndim != 1:
            raise InputError("true_error takes one rule. Give a stack of them to `rates`.")
        classes._check_width(len(rule.weights))
        if not is_finite(rule):
            raise InputError("The classifier's coefficients are not finite. Fit it again.")
        order = [0, 1] if getattr(fitted, "classes_", labels)[0] == labels[0] else [1, 0]
        scores = bracketed_scores(rule, classes.means[order], classes._factors[order])
        errors, bounds = enclose(*scores.errors())
        return self._exact(errors[order], bounds[order], partial(_exact_auc, scores))

    def rates(
        self, rules: Rule, *, auc: bool = False, specificity: float | None = None
    ) -> dict[str, np.ndarray]:
        """The exact error rates of a stack of rules, without bounds.

        Parameters
        ----------
        rules : LinearRule or QuadraticRule
            Its coefficients may have leading axes, which the results then have.
        auc : bool, default False
            Whether to add the area under each rule's true ROC curve.
        specificity : float, optional
            Where on that curve to read the sensitivity.

        Returns
        -------
        dict of ndarray
            "class_0_error" and "class_1_error", and where asked for, "auc" and "sensitivity".

        Examples
        --------
        >>> rules = LinearRule(weights=np.array([[1.0], [0.0]]), intercept=np.array([-1.0, 0.0]))
        >>> GaussianClasses([0, 2], 1).rates(rules, auc=True)["auc"].round(4)
        array([0.9214, 0.5   ])
        """
        scores = self.scores(rules)
        errors, _ = scores.errors()
        rates = {"class_0_error": errors[..., 0], "class_1_error": errors[..., 1]}
        if auc:
            rates["auc"], _ = scores.auc()
        if specificity is not None:
            rates["sensitivity"] = scores.sensitivity(check_share(specificity, "The specificity"))
        return rates

    def scores(self, rules: Rule | None = None) -> Scores:
        """The distribution in each class of the scores of a stack of rules, or the Bayes rule's."""
        if rules is None:
            bracket = self._bayes_scores  # as computed, and at the ends of its rounding error
            return type(bracket)(*(part[0] for part in bracket))
        self._check_width(rules.weights.shape[-1])
        return scores_of(rules, self.means, self._factors)

    def simulated_rates(
        self,
        score: Callable[[np.ndarray], np.ndarray],
        *,
        points: int,
        seed: Seed,
        auc: bool = False,
        specificity: float | None = None,
    ) -> dict[str, float]:
        """The error rates of any scoring function, by a short simulation, to be averaged over fits.

        Parameters
        ----------
        score : callable
            From rows to signed scores, which are positive for class 1.
        points : int
            How many points it scores, rounded up to a power of two.
        seed : int
            Or anything else that `numpy.random.default_rng` takes.
        auc, specificity
            As for `rates`.

        Returns
        -------
        dict of float
            The keys of `rates`, and "noise": the variance that simulation adds to the total error.

        Examples
        --------
        >>> rates = GaussianClasses([0, 2], 1).simulated_rates(
        ...     lambda X: X[:, 0] - 1, points=4096, seed=0
        ... )
        >>> round(rates["class_0_error"], 2)
        0.16
        """
        points = check_count(points, "points", minimum=128, maximum=_MAX_AUC_POINTS)
        if specificity is not None:
            check_share(specificity, "The specificity")
        return self._simulator.rates(score, points, np.random.default_rng(seed), auc, specificity)

    def _as_matrices(self, held: np.ndarray) -> np.ndarray:
        if not self.is_diagonal:
            return held
        if self.p > MAX_MATRIX_FEATURES:
            raise InputError(
                f"This needs p x p matrices, which are made for up to {MAX_MATRIX_FEATURES:,} "
                f"features, and the classes have {self.p:,}. Use fewer features, or `variances`."
            )
        matrices = diagonal_matrices(held)
        matrices.flags.writeable = False
        return matrices

    @cached_property
    def _bayes_scores(self) -> Scores:
        return bayes_scores(self.means, self._factors, self._covariances, self.priors)

    @cached_property
    def _bayes_errors(self) -> tuple[np.ndarray, np.ndarray]:
        return enclose(*self._bayes_scores.errors())

    @cached_property
    def _simulator(self) -> ErrorSimulator:
        return ErrorSimulator(self.means, self._factors, self.priors)

    def _exact(
        self, errors: np.ndarray, bounds: np.ndarray, auc: Callable[[], Estimate]
    ) -> ErrorRate:
        if bounds.max() > _DOUBTFUL:
            warnings.warn(
                f"Rounding may have changed a class's error by up to {min(bounds.max(), 1):.1g}. "
                "Centre the features, and leave out any that are nearly collinear.",
                GaussriskWarning,
                stacklevel=3,
            )
        parts = [Estimate(float(mix @ errors), float(mix @ bounds), True) for mix in self._mixtures]
        return _error_rate(parts, auc)

    def _simulate(
        self, fitted: Any, labels: Sequence[object], points: int, rng: np.random.Generator
    ) -> ErrorRate:
        from gaussrisk.classifiers.scores import predictions, scores

        errors = self._simulator.run(
            partial(predictions, fitted, labels=labels), self._bayes_errors[0], points, rng
        )
        parts = [errors.mixed(shares) for shares in self._mixtures]
        if not parts[0].reliable:
            warnings.warn(
                "A few of the simulated points carry this error, so it may be far larger than its "
                "standard error suggests. Raise `points`.",
                GaussriskWarning,
                stacklevel=3,
            )

        ranking = partial(scores, labels=labels, signed=False)
        simulate_auc = partial(
            self._simulator.auc,
            points=min(points, _MAX_AUC_POINTS),
            rng=np.random.default_rng(rng.integers(2**63)),
        )
        try:
            frozen = deepcopy(fitted)  # it may have been fitted again when its AUC is read
        except Exception:  # it holds a lock, say, so its AUC cannot wait
            return _error_rate(parts, simulate_auc(partial(ranking, fitted)))
        return _error_rate(parts, partial(simulate_auc, partial(ranking, frozen)))

    @property
    def _mixtures(self) -> np.ndarray:
        """The classes' shares in the total error, in each class's own, and in the balanced one."""
        return np.array([self.priors, [1, 0], [0, 1], _BALANCED])

    def _read(self, fitted: Any) -> tuple[Sequence[object], np.ndarray | None, Any]:
        """A classifier's labels for class 0 and class 1, and its `selection_of`."""
        if type(fitted) in (LinearRule, QuadraticRule):
            return (0, 1), None, fitted
        # These import scikit-learn, which takes longer than anything else here.
        from gaussrisk.classifiers.extraction import selection_of
        from gaussrisk.classifiers.scores import labels_of

        if isinstance(fitted, type) or not hasattr(fitted, "predict"):
            raise InputError(f"true_error needs a fitted classifier, not {fitted!r}.")
        self._check_width(getattr(fitted, "n_features_in_", self.p))
        return labels_of(fitted, self.names), *selection_of(fitted)

    def _check_width(self, width: int) -> None:
        if width != self.p:
            raise InputError(
                f"The classifier takes {width} features, but the classes have {self.p}. Refit it."
            )


def _exact_auc(scores: Scores) -> Estimate:
    area, bound = enclose(*scores.auc())
    return Estimate(float(area), float(bound), True)


def _error_rate(parts: list[Estimate], auc: Estimate | Callable[[], Estimate]) -> ErrorRate:
    total, first, second, balanced = parts
    return ErrorRate(**vars(total), per_class=(first, second), balanced=balanced, auc=auc)
