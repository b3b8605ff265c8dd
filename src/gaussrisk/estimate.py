"""The one form in which gaussrisk returns a number."""

from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Estimate:
    """A number, or an array of numbers, and how far to trust it.

    Attributes
    ----------
    value
        A float, or an array where the arguments were arrays.
    uncertainty
        A bound on the numerical error if `exact`, otherwise one standard error.
    exact
        True for a formula or a quadrature, false for a simulation.
    """

    value: Any
    uncertainty: Any
    exact: bool

    def __float__(self) -> float:
        return float(self.value)
