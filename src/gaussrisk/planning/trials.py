"""Trying a design against a goal, with just the effort that the verdict needs.

The expected error comes from theory where that gives it. Other figures of a rule with a scalar
representation come from quasi-random draws of it, and all else from the engine's fits.
"""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from gaussrisk.classifiers.spec import ClassifierSpec
from gaussrisk.estimate import Estimate
from gaussrisk.evaluation.curves import evaluate_classes
from gaussrisk.evaluation.engine import with_totals
from gaussrisk.evaluation.seeds import derive_seed
from gaussrisk.evaluation.tally import Tally, theory_tally
from gaussrisk.gaussian.averages import MIN_DRAWS, Average
from gaussrisk.gaussian.classes import GaussianClasses
from gaussrisk.gaussian.linear_theory import RuleName, draw_rules, rule_rates
from gaussrisk.gaussian.quasi_random import QuasiRandom, standard_error
from gaussrisk.gaussian.training_sets import Counts
from gaussrisk.planning.feature_counts import (
    best_number,
    curve_seconds,
    keep_curve,
    keeping,
)
from gaussrisk.planning.goals import Goal

UNLIMITED = 2**50
"""A count at which sample moments are as good as the classes' own."""

_DECISIVE = 5.0  # standard errors from the target, at which a design gets no more fits
_DRAWS = (2**13, 2**16, 2**19)
_SECONDS = 1.0  # by the classifier's own estimate, so that no result depends on the clock
_FEWEST_FITS, _MOST_FITS = 128, 2**15
_MOST_TRIES_PER_FIT = 16
_LEAST_FITTED_SHARE = 1 / 256


@dataclass(frozen=True)
class Trial:
    """What is known of one design.

    Attributes
    ----------
    shortfall
        By how much it misses the goal: in the metric or, with an assurance, in the share of
        studies. It is infinite where too few fits could be made.
    keep_curve
        Where the number of features was chosen, the table that chose it.
    """

    counts: Counts
    tally: Tally
    shortfall: Estimate
    keep_curve: pd.DataFrame | None = None

    @property
    def usable(self) -> bool:
        """Whether enough fits could be made for their mean to count."""
        return math.isfinite(self.shortfall.value)

    def meets(self, margin: float = 0) -> bool:
        """Whether the goal is met, with `margin` standard errors to spare."""
        return self.shortfall.value + margin * self.shortfall.uncertainty <= 0


@dataclass
class Trials:
    """The designs tried for one classifier and goal.

    Attributes
    ----------
    classes
        With the priors that the classifier is told.
    choose_keep
        Whether each design keeps the number of features that is best for it.
    """

    classes: GaussianClasses
    spec: ClassifierSpec
    goal: Goal
    seed: int
    choose_keep: bool = False
    progress: Callable[[int], object] | None = None
    _tried: dict[Counts, Trial] = field(default_factory=dict, init=False)

    @classmethod
    def of(
        cls,
        classes: GaussianClasses,
        spec: ClassifierSpec,
        goal: Goal,
        seed: int,
        choose_keep: bool,
        progress: Callable[[int], object] | None,
    ) -> Trials:
        """No trials yet, on the classes in the form that is quickest for this classifier."""
        trained = goal.as_trained(classes)
        trained = trained if choose_keep else _on_principal_axes(trained, spec)
        return cls(trained, spec, goal, seed, choose_keep, progress)

    def on(self, classes: GaussianClasses) -> Trials:
        """No trials yet, of the same classifier and demand on other classes."""
        goal = self.goal.on(classes)
        return self.of(classes, self.spec, goal, self.seed, self.choose_keep, self.progress)

    @property
    def scalar_form(self) -> RuleName | None:
        """The rule of `linear_theory` that its fits follow once the counts are large, if any."""
        large = (UNLIMITED, UNLIMITED)
        return None if self.choose_keep else self.spec.scalar_form(self.classes, large)

    @property
    def needs_no_points(self) -> bool:
        """Whether a fit costs the same at any large counts."""
        spec = keeping(self.spec, 1) if self.choose_keep else self.spec
        large = (UNLIMITED, UNLIMITED)
        return bool(self.scalar_form) or spec.uses_only_moments(self.classes.p, large)

    def why_unreachable(self, ratio: float) -> str | None:
        """Why unlimited data would not meet the goal either, where that is known at once."""
        classes, spec, goal = self.classes, self.spec, self.goal
        if self.needs_no_points:
            n = round(UNLIMITED / (1 + ratio))
            counts, once = (UNLIMITED - n, n), range(1, 2)  # replication 0 would add the theory
            tally = evaluate_classes(classes, [spec], counts, once, 0, **goal.rates)[spec.title]
            limit, bound = tally[goal.column].mean, "is"
        elif (
            not spec.keeps_all(classes.p) and classes.is_diagonal and classes.has_common_covariance
        ):
            effects = np.diff(classes.means, axis=0)[0] ** 2 / classes.variances[0]
            strongest = classes.marginal(np.argsort(-effects)[: spec.keep])
            limit, bound = goal.on(strongest).best, "is at best"
        else:
            return None
        if goal.shortfall(limit) < 0:
            return None
        return f"even with unlimited data its {goal.noun} {bound} {limit:.6g}"

    def is_exact(self, counts: Counts) -> bool:
        """Whether theory alone decides a design."""
        return self._from_theory(counts) is not None

    def decide(self, counts: Counts) -> Trial:
        """Try a design until it is clearly on one side of the goal, or its budget is spent."""
        if counts not in self._tried:
            if self.progress:
                self.progress(counts[1])
            self._tried[counts] = self._from_theory(counts) or self._until_clear(counts)
        return self._tried[counts]

    def describe(self, counts: Counts, *, rough: bool = False) -> Trial:
        """Try a design for its figures and their spread, which a clear verdict does not need."""
        enough, known = MIN_DRAWS if rough else self.budget(counts), self._tried.get(counts)
        if known and known.tally.fits >= enough:
            return known
        for trial in self._stages(counts):
            if trial.tally.fits >= enough:
                break
        return trial

    def budget(self, counts: Counts) -> int:
        """The fits that a design near the target gets."""
        if self.scalar_form and self.spec.scalar_form(self.classes, counts):
            return _DRAWS[1]
        affordable = _SECONDS / self.spec.seconds(sum(counts), self.classes.p)
        assurance = self.goal.assurance or 0.5
        fewest = max(_FEWEST_FITS, 20 / min(assurance, 1 - assurance))
        return int(max(min(affordable, _MOST_FITS), fewest))

    def seconds(self, counts: Counts) -> float:
        """Roughly, the time that a design near the target takes."""
        fitting = self.budget(counts) * self.spec.seconds(sum(counts), self.classes.p)
        if not self.choose_keep:
            return fitting
        return fitting + self._choosing_fits(counts) * curve_seconds(
            self.classes, self.spec, counts
        )

    def _from_theory(self, counts: Counts) -> Trial | None:
        if self.goal.assurance or self.goal.sign < 0 or self.choose_keep:
            return None
        if (known := self.spec.expected_error(self.classes, counts)) is None:
            return None
        return self._on_average(counts, theory_tally(known))

    def _until_clear(self, counts: Counts) -> Trial:
        for trial in self._stages(counts):
            # Rare training sets, which a short run has not seen, could only make the mean worse.
            passes = trial.meets(_DECISIVE) and trial.shortfall.reliable
            if passes or (trial.usable and not trial.meets(-_DECISIVE)):
                break
        return trial

    def _stages(self, counts: Counts) -> Iterator[Trial]:
        """Ever more precise trials of one design."""
        if not self.choose_keep:
            form = self.spec.scalar_form(self.classes, counts)
            yield from self._draws(form, counts) if form else self._fits(self.spec, counts)
            return
        # The number is chosen on other sets than those that score it, which would flatter it.
        seed = derive_seed(self.seed, "keep")
        for fits in (MIN_DRAWS, self._choosing_fits(counts)):
            curve = keep_curve(self.classes, self.spec, counts, self.goal, fits, seed)
            spec = keeping(self.spec, best_number(curve))
            for trial in self._fits(spec, counts):
                yield replace(trial, keep_curve=curve)
                if fits == MIN_DRAWS:
                    break

    def _choosing_fits(self, counts: Counts) -> int:
        affordable = _SECONDS / 2 / curve_seconds(self.classes, self.spec, counts)
        return int(np.clip(affordable, 2 * MIN_DRAWS, 1000))

    def _draws(self, form: RuleName, counts: Counts) -> Iterator[Trial]:
        classes, goal = self.classes, self.goal
        known = self.spec.expected_error(classes, counts)
        names = [goal.column] if known else [goal.column, "error", "class_0_error", "class_1_error"]
        for size in _DRAWS:
            rng = QuasiRandom(size, self.seed)
            t, c = draw_rules(form, classes.p, counts, classes.delta, classes.prevalence, size, rng)
            rates = with_totals(rule_rates(t, c, classes.delta, goal.specificity), classes.priors)
            values = rates[goal.column]
            averages = {name: Average.of(rates[name]) for name in names}
            estimates = {
                name: replace(average.estimate(), uncertainty=standard_error(rates[name]))
                for name, average in averages.items()
            }
            tally = Tally(
                averages, Counter({"fitted": size}), Counter(), {goal.column: values}, estimates
            )
            # Where hardly a draw misses the target, the runs agree more than they should.
            spread = max(standard_error(np.less_equal(goal.shortfall(values), 0)), 2 / size)
            yield self._judged(counts, tally + theory_tally(known) if known else tally, spread)

    def _fits(self, spec: ClassifierSpec, counts: Counts) -> Iterator[Trial]:
        goal, budget, tally = self.goal, self.budget(counts), Tally()
        size = max(budget // 32, MIN_DRAWS)
        while True:
            block = range(tally.replications, tally.replications + size)
            tallies = evaluate_classes(
                self.classes, [spec], counts, block, self.seed, kept=block.stop, **goal.rates
            )
            tally += tallies[spec.title].keeping(goal.column)
            # A share's standard error is taken at the assurance, so it is never 0.
            share = goal.assurance or 0
            trial = self._judged(counts, tally, math.sqrt(share * (1 - share) / block.stop))
            yield trial
            enough = budget * (1 if trial.shortfall.reliable else 4)
            hopeless = tally.fits + 1 < _LEAST_FITTED_SHARE * block.stop
            if tally.fits >= enough or block.stop >= _MOST_TRIES_PER_FIT * budget or hopeless:
                return
            size = min(
                block.stop, math.ceil((enough - tally.fits) * block.stop / (tally.fits or 1))
            )

    def _on_average(self, counts: Counts, tally: Tally) -> Trial:
        mean = tally.estimate(self.goal.column)
        shortfall = self.goal.shortfall(mean.value)
        # By the rule of three, unseen training sets cannot undo so wide a margin.
        reliable = mean.reliable or shortfall * tally.fits < -3
        return Trial(counts, tally, replace(mean, value=shortfall, reliable=reliable))

    def _judged(self, counts: Counts, tally: Tally, share_error: float) -> Trial:
        goal = self.goal
        if tally.fits < MIN_DRAWS:
            return Trial(counts, tally, Estimate(math.inf, 0.0, exact=False))
        if goal.assurance is None:
            return self._on_average(counts, tally)
        # Scoring each fit by simulation widens the spread between studies, and so moves the share.
        sharp = not tally["noise"].mean > 0.2 * tally["error"].variance
        shortfall = Estimate(
            goal.assurance - goal.share_met(tally), share_error, False, reliable=sharp
        )
        return Trial(counts, tally, shortfall)


def _on_principal_axes(classes: GaussianClasses, spec: ClassifierSpec) -> GaussianClasses:
    """Make a common covariance diagonal, for the nearest mean, which no rotation changes."""
    if classes.is_diagonal or not classes.has_common_covariance or classes.p <= 2:
        return classes
    spherical = GaussianClasses.spherical(classes.p, delta=1)
    if spec.scalar_form(spherical, (UNLIMITED, UNLIMITED)) != "nearest-mean":
        return classes
    variances, axes = np.linalg.eigh(classes.covariances[0])
    if variances[0] < 1e-6 * variances[-1]:  # the small ones would lose their digits
        return classes
    return GaussianClasses(classes.means @ axes, [variances] * 2, classes.priors)
