"""How well a classifier trained on a finite sample of two Gaussian classes will do.

``n`` is always the number of training points per class, and every number comes back as an
`Estimate`. Names load on first use, so importing the package costs almost nothing.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from gaussrisk.compare.classes import GaussianClasses
    from gaussrisk.compare.curves import learning_curve
    from gaussrisk.compare.planning import samples_needed
    from gaussrisk.estimate import Estimate
    from gaussrisk.gaussian.geometry import geometry
    from gaussrisk.rlzee.estimator import RLZEEClassifier
    from gaussrisk.rlzee.integral import rlzee_error
    from gaussrisk.rlzee.simulation import simulate_rlzee

__all__ = [
    "Estimate",
    "GaussianClasses",
    "RLZEEClassifier",
    "geometry",
    "learning_curve",
    "rlzee_error",
    "samples_needed",
    "simulate_rlzee",
]

_MODULES = {
    "Estimate": "estimate",
    "GaussianClasses": "compare.classes",
    "RLZEEClassifier": "rlzee.estimator",
    "geometry": "gaussian.geometry",
    "learning_curve": "compare.curves",
    "rlzee_error": "rlzee.integral",
    "samples_needed": "compare.planning",
    "simulate_rlzee": "rlzee.simulation",
}


def __getattr__(name: str) -> Any:
    if name == "__version__":
        return import_module("importlib.metadata").version(__name__)
    if name in _MODULES:
        return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
