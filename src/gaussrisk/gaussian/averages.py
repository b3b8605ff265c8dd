"""The mean of independent draws, its standard error, and whether that can be trusted."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from gaussrisk.estimate import Estimate

MIN_DRAWS = 20
"""Two standard errors of fewer draws cover less than 94% of the time, even for a Gaussian."""
MAX_SKEWNESS = 0.4
"""Of the mean. By Edgeworth's expansion, it costs a 95% interval about four points of coverage."""
MAX_SPREAD = 0.8
"""Of a draw, over its mean. Past this, a sample shows too little of its skewness to be believed."""


@dataclass(frozen=True)
class Average:
    """Sufficient statistics of some draws. Averages add, and an empty one is the default.

    Attributes
    ----------
    count, mean
        Of the draws.
    squares, cubes
        The sums of those powers of their deviations from the mean.
    """

    count: int = 0
    mean: float = 0.0
    squares: float = 0.0
    cubes: float = 0.0

    @classmethod
    def of(cls, draws: ArrayLike) -> "Average":
        """The average of those draws that are not NaN."""
        values = np.asarray(draws, dtype=float)
        if not len(values := values[~np.isnan(values)]):
            return cls()
        mean = values[0] + (values - values[0]).mean()  # exact, if all are equal
        deviations = values - mean
        squares = deviations * deviations
        return cls(
            len(values), float(mean), float(squares.sum()), float((squares * deviations).sum())
        )

    def __add__(self, other: "Average") -> "Average":
        # The pairwise update of Chan, Golub and LeVeque, which subtracts no large sums.
        if not self.count or not other.count:
            return self if self.count else other
        count, shift = self.count + other.count, other.mean - self.mean
        first, second = self.count / count, other.count / count
        between = count * first * second * shift**2
        tilt = between * (first - second) + 3 * (first * other.squares - second * self.squares)
        return Average(
            count,
            self.mean + second * shift,
            self.squares + other.squares + between,
            self.cubes + other.cubes + shift * tilt,
        )

    @property
    def variance(self) -> float:
        """The unbiased variance of one draw."""
        return self.squares / (self.count - 1) if self.count > 1 else math.nan

    @property
    def reliable(self) -> bool:
        """Whether two standard errors can be expected to cover the true mean about 95% of the time.

        They cannot where a few draws carry the variance, since rarer and larger ones have then not
        been seen. The mean's own skewness shows that: k equal outliers make it 1 / sqrt(k). Draws
        that are all equal say nothing of rare ones either. A probability's spread is judged against
        its distance from the nearer of 0 and 1.
        """
        room = min(self.mean, 1 - self.mean) if 0 <= self.mean <= 1 else math.inf
        limit = MAX_SKEWNESS / (2 if self.variance > (MAX_SPREAD * room) ** 2 else 1)
        return self.count >= MIN_DRAWS and abs(self.cubes) < limit * self.squares**1.5

    def estimate(self) -> Estimate:
        """The mean and its standard error. Of no draws they are NaN, and not reliable."""
        if not self.count:
            return Estimate(math.nan, math.nan, exact=False, reliable=False)
        uncertainty = math.sqrt(self.variance / self.count)
        return Estimate(self.mean, uncertainty, exact=False, reliable=self.reliable)
