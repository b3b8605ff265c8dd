"""The search for the smallest design that meets a goal, and for the cheapest.

A learning curve need not fall: LDA's peaks where the points number p + 2. So n is doubled until it
is past any peak and the goal has stayed met, and the last crossing is then bisected.
"""

from __future__ import annotations

import math
from dataclasses import dataclass

from gaussrisk.errors import InputError, UnreliableError
from gaussrisk.evaluation.curves import counts_at, follows_priors
from gaussrisk.evaluation.engine import MAX_SAMPLE_NUMBERS
from gaussrisk.gaussian.training_sets import Counts
from gaussrisk.planning.trials import Trial, Trials

_INTERVAL = 2.5  # standard errors; above 1.96 because the search looks at several n
_LARGEST_COUNT, _LARGEST_FITTED_N = 2**29, 2**13
_MOST_SINGULAR_FEATURES = 200  # up to which LDA is simulated with fewer points than features
_NEIGHBOURS = 8
_ROUNDING = 1e-10


class UnreachableError(InputError):
    """No design meets the goal."""


@dataclass(frozen=True)
class Design:
    """A search's answer.

    Attributes
    ----------
    interval
        The least and the greatest count of class 1 that the simulation's noise allows.
    doubt
        Why that interval cannot be trusted, if so.
    sizes
        The counts of class 1 that were tried on the way, at this `ratio`.
    """

    counts: Counts
    ratio: float
    interval: tuple[int, int]
    doubt: str | None
    sizes: tuple[int, ...]


def smallest_design(trials: Trials, ratio: float, near: int = 1) -> Design:
    """The least n from which the goal stays met, with `ratio` points of class 0 for each.

    A guess `near` the answer saves time.
    """
    goal = trials.goal
    if goal.shortfall(goal.best) >= -_ROUNDING * goal.best:
        raise UnreachableError(
            f"No classifier reaches {goal.wanted}: {goal.best_possible}. Choose a looser target."
        )
    if reason := trials.why_unreachable(ratio):
        raise _unreachable(trials, ratio, reason)
    curve = _Curve(trials, ratio)
    curve.climb(max(near // 2, curve.first_regular_n()))
    for margin in (0, -_INTERVAL, _INTERVAL):
        curve.bisect(margin)
    n, clear = curve.bisect(0), curve.bracket(_INTERVAL)[1]
    high = clear or max(curve.tried)

    doubt = None
    if not clear:
        doubt = "no size that could be simulated clearly meets the target"
    elif curve.floor and n == curve.floor + 1:
        doubt = "smaller samples, whose covariance is singular, were not tried"
    elif not (curve.tried[n].shortfall.reliable and curve.tried[high].shortfall.reliable):
        doubt = "a few training sets carry the mean"
        if trials.goal.assurance:
            doubt = "each fit is scored by a simulation, whose noise blurs the spread between fits"
    interval = curve.bracket(-_INTERVAL)[0] + 1, high
    return Design(counts_at(n, ratio), ratio, interval, doubt, tuple(sorted(curve.tried)))


def cheapest_design(trials: Trials, costs: tuple[float, float]) -> Design:
    """The counts of least cost that meet the goal.

    Starting from the square-root rule, it finds the best division of the cost so far between the
    classes, and then the smallest design in that ratio. The cost is flat near its minimum.
    """
    design = smallest_design(trials, math.sqrt(costs[1] / costs[0]))
    for _ in range(3 if trials.scalar_form else 1):
        ratio = _best_ratio(trials, costs, design)
        if ratio == design.ratio:
            break
        other = smallest_design(trials, ratio, near=design.counts[1])
        if cost_of(other.counts, costs) >= cost_of(design.counts, costs):
            break
        design = other
    if not trials.scalar_form:
        return design

    counts = _cheapest_neighbour(trials, costs, design.counts)
    shift, (low, high) = counts[1] - design.counts[1], design.interval
    interval = max(low + shift, 1), high + shift
    return Design(counts, counts[0] / counts[1], interval, design.doubt, design.sizes)


def cost_of(counts: Counts, costs: tuple[float, float]) -> float:
    """What the points of both classes cost together."""
    return counts[0] * costs[0] + counts[1] * costs[1]


class _Curve:
    """The sizes that have been tried at one ratio."""

    def __init__(self, trials: Trials, ratio: float) -> None:
        self.trials, self.ratio = trials, ratio
        self.tried: dict[int, Trial] = {}
        spec, p = trials.spec, trials.classes.p
        self.p = min(p, spec.keep or p)
        self.floor = self.first_regular_n() - 1 if self.p > _MOST_SINGULAR_FEATURES else 0
        self.largest = int(_LARGEST_COUNT / max(ratio, 1))
        if not trials.needs_no_points:
            held = MAX_SAMPLE_NUMBERS / spec.width(p) / (1 + ratio) - 1
            self.largest = int(min(max(_LARGEST_FITTED_N, 4 * self.p + 4), held))

    def first_regular_n(self) -> int:
        """The size from which a rule with a scalar representation follows it, or else 1."""
        if self.trials.scalar_form != "lda":
            return 1
        n = max(math.floor((self.p + 2) / (1 + self.ratio)) - 1, 1)
        while sum(counts_at(n, self.ratio)) < self.p + 2:
            n += 1
        return n

    def at(self, n: int) -> Trial:
        self.tried[n] = self.trials.decide(counts_at(n, self.ratio))
        return self.tried[n]

    def climb(self, n: int) -> None:
        """Double n until the goal has stayed clearly met, well past any peak."""
        met, settled, reason = 0, self._settled_n(), ""
        while met < 2 or n // 2 < settled:
            if n > self.largest:
                reason = f"it has not got there by n = {n // 2:,}"
                break
            trial, before = self.at(n), self.tried.get(n // 2)
            if before and before.usable and not trial.usable:
                # As for rlzee, whose large training sets are not separable.
                reason = f"almost all fits fail by n = {n:,}. {trial.tally.failure.rstrip('.')}"
                if not met:
                    self._approach_failure(n // 2, n)
                break
            met = met + 1 if trial.meets(_INTERVAL) else 0
            if not self.trials.needs_no_points and n >= max(256, 16 * self.p):
                self._refuse_plateau(n)
            n *= 2
        self._end_where_met(reason)

        lda_peak, qda_peak = (self.p + 2) / (1 + self.ratio), (self.p + 1) / min(self.ratio, 1)
        for peak in (math.ceil(qda_peak), math.ceil(lda_peak), math.ceil(lda_peak) - 1):
            if self.bracket(-_INTERVAL)[0] < peak < max(self.tried):
                self.at(peak)

    def bracket(self, margin: float) -> tuple[int, int | None]:
        """The last n tried that misses by `margin` standard errors, and the next, if any."""
        misses = (n for n, trial in self.tried.items() if not trial.meets(margin))
        last = max(misses, default=self.floor)
        return last, min((n for n in self.tried if n > last), default=None)

    def bisect(self, margin: float) -> int:
        """Narrow that bracket as far as the figures can resolve, and return its upper end."""
        while True:
            low, high = self.bracket(margin)
            if high is None:
                return low
            resolution = 2e-4 if self.trials.scalar_form else 0.01
            if high - low <= (1 if self.tried[high].shortfall.exact else max(1, resolution * low)):
                return high
            self.at((low + high) // 2)

    def _settled_n(self) -> float:
        """A size past which the curve is taken to have no peak: further, where fits are cheap."""
        spec, p = self.trials.spec, self.trials.classes.p
        if self.trials.scalar_form:
            return 0
        peaks = 2 * (self.p + 1) / min(self.ratio, 1)
        seconds = spec.seconds(4 * self.p, p)
        if self.trials.needs_no_points and seconds < 1e-3 and not self.trials.choose_keep:
            return 32 * peaks
        inverts = not spec.name or spec.caution(p, (2, 2))
        return peaks if inverts or (self.p <= 100 and seconds < 0.1) else 0

    def _approach_failure(self, usable: int, failing: int) -> None:
        """Look between the last size that could be fitted and the first that could not."""
        for _ in range(3):
            n = (usable + failing) // 2
            if self.at(n).meets(_INTERVAL):
                return
            usable, failing = (n, failing) if self.at(n).usable else (usable, n)

    def _end_where_met(self, reason: str) -> None:
        """Drop the undecided sizes past the last that meets the goal, or refuse if none does."""
        usable = {n: trial for n, trial in self.tried.items() if trial.usable}
        last_miss = max((n for n in usable if not usable[n].meets(-_INTERVAL)), default=0)
        rest = [n for n in usable if n > last_miss]
        if not rest:
            if not usable and self.tried:
                reason = f"almost all fits fail. {self.at(max(self.tried)).tally.failure}"
            raise _unreachable(self.trials, self.ratio, reason.rstrip("."))
        clear, met = ([n for n in rest if usable[n].meets(margin)] for margin in (_INTERVAL, 0))
        if not met:
            raise UnreliableError(
                f"The simulation cannot tell whether {self.trials.spec.title} reaches "
                f"{self.trials.goal.wanted}: it comes close, but {reason}. Choose a looser target."
            )
        self.tried = {n: trial for n, trial in self.tried.items() if n <= max(clear or met)}

    def _refuse_plateau(self, n: int) -> None:
        """A curve that falls like 1 / sqrt(n) has one more such fall left after two doublings."""
        goal, now = self.trials.goal, self.tried[n]
        if not now.usable:
            reason = f"almost all fits fail. {now.tally.failure.rstrip('.')}"
            raise _unreachable(self.trials, self.ratio, reason)
        if n // 4 not in self.tried or (goal.assurance or 0.5) < 0.5:
            return
        first, last = (self.tried[size].tally.estimate(goal.column) for size in (n // 4, n))
        gain = max(goal.sign * (first.value - last.value), 0)
        gain += math.hypot(first.uncertainty, last.uncertainty)
        if goal.shortfall(last.value) > 3 * (gain + last.uncertainty):
            reason = f"its {goal.noun} levels off, at {last.value:.3g} by n = {n:,}"
            raise _unreachable(self.trials, self.ratio, reason)


def _unreachable(trials: Trials, ratio: float, reason: str) -> UnreachableError:
    goal, spec, prevalence = trials.goal, trials.spec, trials.classes.prevalence
    remedy = "Choose a looser target or another classifier."
    if goal.metric == "error" and not spec.takes_priors and not follows_priors(ratio, prevalence):
        remedy += " This one is not told the prevalence."
    best = goal.best_possible.replace("the", "The", 1)
    return UnreachableError(
        f"{spec.title} does not reach {goal.wanted}: {reason}. {best}. {remedy}"
    )


def _spending(cost: float, costs: tuple[float, float], dear_count: int) -> Counts | None:
    """The counts with so many points of the dearer class, and the rest of `cost` on the other."""
    cheap_count = math.floor((cost - dear_count * max(costs)) / min(costs))
    if min(cheap_count, dear_count) < 1:
        return None
    return (cheap_count, dear_count) if costs[0] <= costs[1] else (dear_count, cheap_count)


def _best_ratio(trials: Trials, costs: tuple[float, float], design: Design) -> float:
    """The ratio that does best at the design's cost, by a pattern search with shrinking steps."""
    cost = cost_of(design.counts, costs)

    def shortfall(ratio: float) -> float:
        n = cost / (ratio * costs[0] + costs[1])
        counts = _spending(cost, costs, round(n if costs[0] <= costs[1] else ratio * n))
        return trials.decide(counts).shortfall.value if counts else math.inf

    best, step = design.ratio, 2.0
    while step > (1.05 if trials.scalar_form else 1.5):
        better = min(best, best * step, best / step, key=shortfall)
        best, step = better, math.sqrt(step) if better == best else step
    return best


def _cheapest_neighbour(trials: Trials, costs: tuple[float, float], best: Counts) -> Counts:
    """Rounding to a ratio wastes a little. Try the counts nearby that cost just less."""
    centre = best[costs[0] <= costs[1]]
    stride = max(1, centre // 1000)
    for offset in sorted(range(-_NEIGHBOURS, _NEIGHBOURS + 1), key=abs):
        while True:
            less = cost_of(best, costs) - min(costs) * (stride - 1 + 1e-6)
            counts = _spending(less, costs, centre + stride * offset)
            regular = counts and trials.spec.scalar_form(trials.classes, counts)
            if not counts or not regular or not trials.decide(counts).meets():
                break
            best = counts
    return best
