"""How many training points a classifier needs to reach a target."""

from __future__ import annotations

import math
import warnings
from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import TYPE_CHECKING, Literal

import numpy as np

from gaussrisk.classifiers.spec import ClassifierSpec
from gaussrisk.errors import GaussriskWarning, InputError, UnreliableError
from gaussrisk.evaluation.curves import Classifier, counts_at
from gaussrisk.evaluation.seeds import whole_seed
from gaussrisk.evaluation.tally import failed_fits, unconverged_fits
from gaussrisk.gaussian.checks import check_numbers
from gaussrisk.gaussian.classes import GaussianClasses, Seed
from gaussrisk.planning.answer import SampleSize, answer_of
from gaussrisk.planning.goals import Goal
from gaussrisk.planning.search import (
    Design,
    UnreachableError,
    cheapest_design,
    smallest_design,
)
from gaussrisk.planning.summary import methods_paragraph
from gaussrisk.planning.trials import Trial, Trials

if TYPE_CHECKING:
    from gaussrisk.gaussian.pilot import Pilot

_LONG_SECONDS = 60
_PILOT_DISTANCES = 7


def samples_needed(
    classes: GaussianClasses,
    classifier: Classifier,
    *,
    metric: Literal["error", "balanced-error", "auc", "sensitivity"] = "error",
    target: float | None = None,
    tolerance: float | None = None,
    specificity: float | None = None,
    assurance: float | None = None,
    ratio: float | None = None,
    costs: tuple[float, float] | None = None,
    target_error: float | None = None,
    seed: Seed = 0,
    progress: Callable[[int], object] | None = None,
    announce: Callable[[float], object] | None = None,
) -> SampleSize:
    """The smallest or cheapest training sample from which a classifier meets a target.

    Every metric is the fitted rule's true one, on new points. Under a common covariance, plans for
    ``"lda"`` and ``"nearest-mean"`` take seconds, and are exact for an expected error. Other
    classifiers are fitted to simulated samples.

    Parameters
    ----------
    classes : GaussianClasses
        The two classes, of which class 1 is the cases. See its `spherical` and `from_pilot`.
    classifier : str, dict or scikit-learn classifier
        A dict has ``name`` or ``estimator``, and options. Here its ``keep`` may be ``"best"``.
    metric : {"error", "balanced-error", "auc", "sensitivity"}, default="error"
        For the balanced error, classifiers that take priors are told equal ones.
    target : float, optional
        The value to reach. Give this or `tolerance`.
    tolerance : float, optional
        How far the metric may fall short of the best that any classifier can do.
    specificity : float, optional
        Where the sensitivity is read off the rule's true ROC curve. A threshold estimated from the
        sample adds noise of its own, which is not counted.
    assurance : float, optional
        The share of studies that must meet the target. By default their mean must.
    ratio : float, default=1
        The points of class 0 for each one of class 1.
    costs : pair of float, optional
        The cost of a point of class 0 and of class 1. The plan then chooses the cheapest ratio.
    target_error : float, optional
        The same as `target`, for the metric ``"error"``.
    seed : int, default=0
        Or anything else that `numpy.random.default_rng` takes.
    progress : callable, optional
        Called with each n as it is tried.
    announce : callable, optional
        Called before a simulation with a rough estimate of its seconds. By default, an estimate of
        more than a minute is a warning.

    Returns
    -------
    SampleSize
        With `n`, `counts`, what they achieve, and a methods paragraph as `summary`.

    Raises
    ------
    InputError
        If the classifier does not reach the target. The message gives the best possible value.
    UnreliableError
        If the simulation cannot tell whether it does.

    Warns
    -----
    GaussriskWarning
        If a guess meets the target, fits failed or did not converge, or `reliable` is false.

    See Also
    --------
    learning_curve : The error and the AUC at sizes of your choice.

    References
    ----------
    docs/planning.md works two examples through, and describes the search.

    Examples
    --------
    >>> import gaussrisk as gr
    >>> gr.samples_needed(gr.GaussianClasses.spherical(1000, delta=3), "lda", target=0.1).n
    2453
    >>> markers = gr.GaussianClasses.spherical(12, auc=0.85, prevalence=0.08)
    >>> plan = gr.samples_needed(markers, "lda", metric="auc", target=0.83, assurance=0.9, ratio=3)
    >>> plan.counts
    (276, 92)
    """
    if not isinstance(classes, GaussianClasses):
        raise InputError(f"classes must be a GaussianClasses, not {type(classes).__name__}.")
    if target_error is not None:
        if target is not None or metric != "error":
            raise InputError("A target error is a target for the metric error. Give just a target.")
        target = target_error
    goal = Goal.of(classes, metric, target, tolerance, specificity, assurance)
    costs, ratio = _check_costs(costs, ratio), 1 if ratio is None else ratio
    choose_keep = isinstance(classifier, Mapping) and classifier.get("keep") == "best"
    if isinstance(classifier, Mapping) and choose_keep:
        classifier = {**classifier, "keep": None}
    spec, stream = ClassifierSpec.parse(classifier), whole_seed(seed)

    try:
        trials = Trials.of(classes, spec, goal, stream, choose_keep, progress)
        _announce_time(trials, ratio, (3 if costs else 1) + 2 * bool(classes.pilot), announce)
        design = cheapest_design(trials, costs) if costs else smallest_design(trials, ratio)
    except UnreachableError as refusal:
        raise InputError(f"{refusal}{_at_pilots_best(classes, goal)}") from None

    trial = trials.describe(design.counts)
    pilot_interval = _pilot_interval(classes, trials, design)
    plan = answer_of(classes, trials, design, trial, costs, pilot_interval)
    for caution in _cautions(classes, trials, design, trial):
        warnings.warn(caution, GaussriskWarning, stacklevel=2)
    return replace(plan, summary=methods_paragraph(plan, classes, trials, trial, costs, seed))


def _check_costs(
    costs: tuple[float, float] | None, ratio: float | None
) -> tuple[float, float] | None:
    if costs is None:
        return None
    if ratio is not None:
        raise InputError("Give a ratio or costs, not both: the costs choose the ratio.")
    pair = check_numbers(costs, "The costs")
    if pair.shape != (2,) or pair.min() <= 0 or pair.max() > 1e6 * pair.min():
        raise InputError(
            "Give two positive costs, of a point of class 0 and of class 1, within a factor of a "
            f"million, not {costs!r}."
        )
    return float(pair[0]), float(pair[1])


def _announce_time(
    trials: Trials, ratio: float, searches: int, announce: Callable[[float], object] | None
) -> None:
    """A search spends about eight full budgets, at a size that is guessed from the features."""
    kept = 20 if trials.choose_keep else trials.spec.keep or math.inf
    counts = counts_at(int(np.clip(5 * min(trials.classes.p, kept), 50, 2000)), ratio)
    if trials.scalar_form or trials.is_exact(counts):
        return
    seconds = 8 * searches * trials.seconds(counts)
    if announce:
        announce(seconds)
    elif seconds > _LONG_SECONDS:
        message = f"Simulating {trials.spec.title} may take about {seconds / 60:,.0f} min."
        warnings.warn(message, GaussriskWarning, stacklevel=3)


def _at_distance(classes: GaussianClasses, pilot: Pilot, delta: float) -> GaussianClasses:
    return GaussianClasses(
        pilot.means_at(delta), classes.covariances, classes.priors, names=classes.names
    )


def _at_pilots_best(classes: GaussianClasses, goal: Goal) -> str:
    if not (pilot := classes.pilot):
        return ""
    best = goal.on(_at_distance(classes, pilot, pilot.delta_interval[1])).best
    return (
        " That is at the pilot's corrected distance. At the top of its 95% interval, the best "
        f"possible {goal.noun} is {best:.3g}."
    )


def _pilot_interval(
    classes: GaussianClasses, trials: Trials, design: Design
) -> tuple[float, float] | None:
    """The range of n over the pilot's interval for the distance, at the design's ratio.

    A fixed target gets easier with the distance, so the ends decide. A tolerance moves the target
    too, and may be hardest in between.
    """
    if not (pilot := classes.pilot):
        return None
    between = trials.goal.tolerance and trials.scalar_form
    sizes: list[float] = [design.counts[1]]
    for delta in np.linspace(*pilot.delta_interval, _PILOT_DISTANCES if between else 2):
        try:
            other = trials.on(_at_distance(classes, pilot, delta))
            sizes.append(smallest_design(other, design.ratio, design.counts[1]).counts[1])
        except (UnreachableError, UnreliableError):
            sizes.append(math.inf)
    return min(sizes), max(sizes)


def _cautions(classes: GaussianClasses, trials: Trials, design: Design, trial: Trial) -> list[str]:
    tally, title, where = trial.tally, trials.spec.title, f" at n = {design.counts[1]}"
    found = [trials.goal.caution(classes.prevalence)]
    if failed := tally.outcomes["failed"]:
        found.append(f"{title}: {failed_fits(failed, tally.replications, where)} {tally.failure}")
    if unconverged := tally.outcomes["unconverged"]:
        found.append(f"{title}: {unconverged_fits(unconverged, tally.replications, where)}")
    if not trials.choose_keep and (own := trials.spec.caution(classes.p, design.counts)):
        found.append(f"{title}: {own}")
    if design.doubt:
        found.append(f"The interval for n is not reliable: {design.doubt}.")
    elif not all(tally.estimate(name).reliable for name in (trials.goal.column, "error")):
        found.append(
            f"A few training sets carry the mean{where}, so its standard error is not reliable."
        )
    return [caution for caution in found if caution]
