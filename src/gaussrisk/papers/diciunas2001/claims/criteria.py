"""The thresholds that several criteria share."""

STANDARD_ERRORS = 5
"""Simulated values differ if they are further apart than this, and agree if not."""

LEVEL = 1e-4
"""Of every statistical test: strict, so that a true claim does not fail with the seed."""

LAST_DIGIT = 1e-4
"""The paper prints errors to four decimals."""

CENTRED = "m1 == 0 and m2 == 0"
