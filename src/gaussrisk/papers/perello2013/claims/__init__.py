"""The paper's checkable statements, a module for each of its sections, gathered in its order."""

from gaussrisk.papers.claim import Claim
from gaussrisk.papers.perello2013.claims import (
    conclusions,
    correlated,
    heights,
    iris,
    methods,
    priors,
)

CLAIMS = [
    value
    for section in (methods, heights, priors, correlated, iris, conclusions)
    for value in vars(section).values()
    if isinstance(value, Claim)
]
