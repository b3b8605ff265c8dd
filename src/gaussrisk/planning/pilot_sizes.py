"""The size that a pilot calls for, and the range of sizes that it leaves open."""

import math
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from gaussrisk.errors import UnreliableError
from gaussrisk.planning.judging import Trials
from gaussrisk.planning.pilots import PilotUncertainty
from gaussrisk.planning.search import Found, UnreachableError, smallest_design, trials_of

_SURE = 0.975  # the chance at best from which a target for the mean is not in doubt
_SCANS = 3


def leaves_in_doubt(pilot: PilotUncertainty) -> bool:
    """Whether the pilot cannot assure the goal at any size, or at none that is worth finding."""
    assurance = pilot.problem.goal.assurance
    return pilot.chance_at_best() < (assurance + (1 - assurance) / 10 if assurance else _SURE)


def size_interval(
    pilot: PilotUncertainty, found: Found, progress: Callable[[int], object] | None
) -> tuple[float, float]:
    """A 95% interval for the size that would be needed if the classes were known.

    A fixed target gets easier with the distance, so the ends of its interval decide. A tolerance is
    hardest at some distance in between. Any allowance on the size is added to each arm in
    quadrature.
    """

    def trials_at(delta: float) -> Trials:
        return trials_of(replace(pilot.at(delta), rough=True), progress)

    def needed(trials: Trials) -> tuple[float, float]:
        try:
            return smallest_design(trials, found.allocation, found.size).interval
        except (UnreachableError, UnreliableError):
            return math.inf, math.inf

    (nearest, furthest), goal = pilot.interval, pilot.problem.goal
    ends = [found.size, *needed(trials_at(nearest)), *needed(trials_at(furthest))]
    least, most = min(ends), max(ends)
    if goal.tolerance and goal.follows_plateau:
        # Nearer than the tolerance itself, even a guess meets it.
        start = min(max(nearest, goal.tolerance), furthest)
        steps = 32 if trials_at(furthest).for_large(found.allocation).is_quick else 6
        scan = [trials_at(delta) for delta in np.geomspace(start, furthest, steps)[1:-1]]
        for _ in range(_SCANS):
            if math.isinf(most):
                break
            design = found.allocation.at(int(most))
            hardest = max(scan, key=lambda trials: trials.decide(design).shortfall.value)
            if hardest.decide(design).meets():
                break
            most = max(most, needed(hardest)[1])

    if not pilot.allowance:
        return least, most
    below, above = np.exp(
        np.hypot(np.log(np.divide([least, most], found.size)), 1.96 * pilot.allowance)
    )
    most = most if math.isinf(most) else math.ceil(found.size * above)
    return max(math.floor(found.size / below), 1), most
