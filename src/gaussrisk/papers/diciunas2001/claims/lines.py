"""Eq. 20 and 21: the law of a line with N(0, 1) weights."""

from gaussrisk.papers.claim import Experiments, Finding, Printed, claim, joint, verdict
from gaussrisk.papers.diciunas2001.claims.criteria import LEVEL
from gaussrisk.papers.display import up

_CRITERION = f"Simulated lines pass a Kolmogorov-Smirnov test at level {LEVEL:g}."
_KOLMOGOROV_SD = 0.26  # of the statistic, times the square root of the sample's size


def _fit(results: Experiments, quantity: str) -> Finding:
    test = results["plane"].table().set_index("quantity").loc[quantity]
    return Finding(
        f"Over {test['lines']:,.0f} lines, the distribution functions differ by at most "
        f"{up(test['largest_gap'], 4):.4f} (p-value {test['p_value']:.2g}).",
        verdict(holds=test["p_value"] > LEVEL),
        test["largest_gap"],
        _KOLMOGOROV_SD / test["lines"] ** 0.5,
    )


@claim(
    "line-distance",
    where="Eq. 20, Fig. 3",
    claim="Random lines thin out with their distance r from the origin.",
    printed="density (1 + r²)^(−3/2)",
    criterion=_CRITERION,
    uses=("plane",),
    role="check",
)
def line_distance(results: Experiments, printed: Printed) -> Finding:
    return _fit(results, "distance")


@claim(
    "line-angle",
    where="Eq. 21, Fig. 3",
    claim="The direction of a random line is uniform.",
    printed="density 1/π",
    criterion=_CRITERION,
    uses=("plane",),
    role="check",
)
def line_angle(results: Experiments, printed: Printed) -> Finding:
    return _fit(results, "angle")


random_lines = joint(
    "random-lines",
    [line_distance, line_angle],
    where="Eq. 20-21, Fig. 3",
    claim="Random lines thin out with their distance from the origin, and favour no direction.",
    printed="the densities (1 + r²)^(−3/2) and 1/π",
    measured=lambda gaps: (
        f"Both simulated distribution functions are within {up(max(gaps), 4):.4f} of the paper's."
    ),
)

CLAIMS = (random_lines, line_distance, line_angle)
