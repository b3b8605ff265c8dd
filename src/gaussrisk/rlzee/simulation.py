"""The expected error of the RLZEE classifier, by simulation."""

from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np

from gaussrisk.errors import InputError
from gaussrisk.estimate import Estimate
from gaussrisk.rlzee.domain import check_domain
from gaussrisk.rlzee.metropolis import Chains, PooledLaw
from gaussrisk.rlzee.per_set import per_set_average
from gaussrisk.rlzee.pooled import pooled_average


@dataclass(frozen=True)
class SimulatedError(Estimate):
    """A simulated RLZEE error, whose `uncertainty` is one standard error.

    Attributes
    ----------
    average
        ``"pooled"`` or ``"per-set"``.
    separable_share, separable_share_uncertainty
        The share of the training sets drawn that a hyperplane separates, and its standard error.
        None for the pooled average.
    draws
        How many N(0, 1) hyperplanes plain rejection expects to draw before one separates the
        median separable set. (The mean over sets is infinite.) Counted for the per-set average at
        p = 2, and otherwise None.
    """

    average: str
    separable_share: float | None = None
    separable_share_uncertainty: float | None = None
    draws: float | None = None

    def __post_init__(self) -> None:
        # At delta = 0 every draw is 1/2, and rounding is the only error left.
        object.__setattr__(self, "uncertainty", max(self.uncertainty, 1e-14 * self.value))


def simulate_rlzee(
    p: int,
    n: int,
    delta: float,
    m1: float = 0,
    m2: float = 0,
    *,
    average: str,
    target_se: float = 1e-3,
    seed: Any = 0,
) -> SimulatedError:
    """Simulate the expected error of the RLZEE classifier at one point.

    Parameters
    ----------
    p, n
        The dimension, and the number of training points per class.
    delta, m1, m2
        The distance between the class means, and their midpoint's coordinates along and across
        the line that joins them (Dičiūnas, 2001, eq. 9).
    average
        ``"pooled"`` draws a training set and a hyperplane together and keeps the pairs with no
        training error, as eq. 19 does. ``"per-set"`` gives each separable set the same weight,
        which is what someone with one training set experiences.
    target_se
        The simulation runs until its standard error is at most this.
    seed
        Anything that `numpy.random.default_rng` takes.

    Returns
    -------
    SimulatedError

    Raises
    ------
    UnreliableError
        If chains started far apart do not mix, almost no set is separable, or `target_se` is
        beyond the budget. Budgets count work, not time.
    """
    point = check_domain(p, n, delta, m1, m2)
    for name, value in zip(("p", "n", "delta", "m1", "m2"), point, strict=True):
        if value.ndim:
            raise InputError(f"{name} must be one number: simulate_rlzee takes a point at a time.")
    if average not in ("pooled", "per-set"):
        raise InputError(f"average must be 'pooled' or 'per-set', not {average!r}.")
    if not (isinstance(target_se, Real) and 0 < target_se < np.inf):
        raise InputError(f"target_se must be a positive number, not {target_se!r}.")
    try:
        rng = np.random.default_rng(seed)
    except (TypeError, ValueError) as error:
        raise InputError(f"seed must be a whole number, 0 or more, not {seed!r}.") from error
    p, n, delta, m1, m2 = int(p), int(n), float(delta), float(m1), float(m2)

    if average == "pooled":
        chains = Chains(PooledLaw(p, n, delta, m1, m2), rng)
        return SimulatedError(*pooled_average(chains, target_se), exact=False, average=average)
    means = np.zeros((2, p))
    means[:, 0] = m1 - delta / 2, m1 + delta / 2
    means[:, 1:2] = m2
    result = per_set_average(n, means, target_se, rng)
    return SimulatedError(**result._asdict(), exact=False, average=average)
