"""The estimates of a fit's error that a study can make from its own rows, as one measure.

Each weights the two classes' error rates by the priors, as the true error does. The rows of a
simulated class are exchangeable, so a stack of sets can share its folds and still be independent.
Bootstrap samples differ in how many rows they repeat, so each set draws its own.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from gaussrisk.errors import InputError
from gaussrisk.evaluation.engine import Fits
from gaussrisk.evaluation.refitting import Refits, times_drawn, verdicts_of
from gaussrisk.evaluation.resampling import bootstrap_rows, held_out_rows, stratified_folds
from gaussrisk.evaluation.tally import Tally
from gaussrisk.gaussian.training_sets import Counts
from gaussrisk.text import fold, suggest

METHODS = {
    "resubstitution": 2,
    "leave-one-out": 2,
    "5-fold": 3,
    "10-fold": 5,
    "holdout": 2,
    "bootstrap-632": 5,
    "bootstrap-632+": 5,
}
"""Each method, and the fewest points of a class that it needs."""

BOOTSTRAP_SAMPLES = 50
HOLDOUT_SHARE = 1 / 3

_FOLDS = {"5-fold": 5, "10-fold": 10}


def check_methods(given: str | Sequence[str] | None, counts: Counts) -> tuple[str, ...]:
    """The methods that are named, or by default all that the counts allow."""
    if given is None:
        given = [name for name, fewest in METHODS.items() if fewest <= max(min(counts), 2)]
    listed = given if np.iterable(given) and not isinstance(given, str) else [given]
    names = tuple(dict.fromkeys(fold(str(name)) for name in listed))
    if not names:
        raise InputError(f"Give at least one method. Choose from {', '.join(METHODS)}.")
    for name in names:
        if name not in METHODS:
            raise InputError(f"Unknown method {name!r}. {suggest(name, list(METHODS))}")
        if min(counts) < METHODS[name]:
            raise InputError(
                f"{name} needs {METHODS[name]} points of each class, and one has {min(counts)}. "
                "Raise n."
            )
    return names


@dataclass
class Estimators:
    """A measure with a column for each of `methods`, which is NaN where a fold cannot be fitted.

    Attributes
    ----------
    select_once
        Whether the kept features are chosen on all the rows, and not again for each refit.
    refits
        The outcomes of all the refits so far.
    """

    methods: Sequence[str]
    select_once: bool = False
    refits: Tally = field(default_factory=Tally)

    def __call__(self, fits: Fits) -> dict[str, np.ndarray]:
        y, priors = fits.sets.labels, np.asarray(fits.context.priors)
        refits, rows = Refits(fits, select_once=self.select_once), np.arange(len(y))
        made = replace(fits.fitted, outcomes=["fitted"] * len(fits.made))
        own = verdicts_of(made, fits.points)

        def stream(method: str) -> np.random.Generator:
            return np.random.default_rng([int(fits.seeds[0]), list(METHODS).index(method)])

        def error(said: np.ndarray, truth: np.ndarray = y) -> np.ndarray:
            return np.abs(said - truth) @ (priors / np.bincount(truth))[truth]

        found = {"resubstitution": error(own)}
        if "leave-one-out" in self.methods:
            found["leave-one-out"] = error(refits.left_out(stream("leave-one-out")))
        for method in [name for name in _FOLDS if name in self.methods]:
            rng, said = stream(method), np.empty(own.shape)
            # As subjects, the rows are dealt even to more folds than a class has rows.
            [folds] = stratified_folds(y, _FOLDS[method], _seed(rng), groups=rows)
            for test in folds == np.arange(_FOLDS[method])[:, None]:
                said[:, test] = refits.verdicts(rows[~test], test, rng)
            found[method] = error(said)
        if "holdout" in self.methods:
            test = held_out_rows(y, HOLDOUT_SHARE, _seed(rng := stream("holdout")))
            found["holdout"] = error(refits.verdicts(rows[~test], test, rng), y[test])
        if any(method.startswith("bootstrap") for method in self.methods):
            left_out = _out_of_bag_errors(refits, y, len(own), stream("bootstrap-632")) @ priors
            said_1 = own @ (priors / np.bincount(y))[y]
            no_information = priors[0] * said_1 + priors[1] * (1 - said_1)
            found |= bootstrap_estimates(found["resubstitution"], left_out, no_information)

        self.refits += Tally(outcomes=refits.outcomes, remarks=refits.remarks)
        return {method: found[method] for method in self.methods}


def count_refits(methods: Sequence[str], left_out: int) -> int:
    """The refits that these methods make of one set, if leave-one-out makes `left_out`."""
    each = {**_FOLDS, "holdout": 1, "leave-one-out": left_out}
    bootstraps = any(method.startswith("bootstrap") for method in methods)
    return sum(each.get(method, 0) for method in methods) + BOOTSTRAP_SAMPLES * bootstraps


def bootstrap_estimates(
    resubstitution: np.ndarray, left_out: np.ndarray, no_information: np.ndarray
) -> dict[str, np.ndarray]:
    """The .632 estimate (Efron 1983), and the .632+ estimate (Efron and Tibshirani 1997)."""
    plain = 0.368 * resubstitution + 0.632 * left_out
    excess = np.minimum(left_out, no_information) - resubstitution
    room = no_information - resubstitution
    overfitting = np.divide(excess, room, out=np.zeros_like(room), where=excess > 0)
    added = excess * 0.368 * 0.632 * overfitting / (1 - 0.368 * overfitting)
    return {"bootstrap-632": plain, "bootstrap-632+": plain + added}


def _out_of_bag_errors(
    refits: Refits, y: np.ndarray, size: int, rng: np.random.Generator
) -> np.ndarray:
    """Each class's mean, over its rows, of a row's error in the bootstrap samples that lack it."""
    wrong, tests = np.zeros((2, size, len(y)))
    for _ in range(BOOTSTRAP_SAMPLES):
        drawn = bootstrap_rows(y, size, _seed(rng))
        said = refits.verdicts(drawn, slice(None), rng)
        tested = (times_drawn(drawn, len(y)) == 0) & ~np.isnan(said)
        wrong += tested & (said != y)
        tests += tested
    in_class = np.eye(2)[y]
    with np.errstate(invalid="ignore"):  # NaN, if no sample could be fitted
        return (wrong / np.maximum(tests, 1)) @ in_class / ((tests > 0) @ in_class)


def _seed(rng: np.random.Generator) -> int:
    return int(rng.integers(2**32))
