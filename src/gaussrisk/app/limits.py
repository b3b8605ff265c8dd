"""What one visitor may ask of the app. docs/app.md states each of these."""

from gaussrisk.errors import InputError

UPLOAD_MB = 20
FEATURES = 50_000
PERMUTATIONS = 1_000
REPLICATIONS = 10_000
POINTS = 10_000
"""Of one class in the plane."""

SECONDS = 600
"""For one answer."""
MEMORY_GB = 4

QUICK_SECONDS = 2
"""After this a job is *long*: it gives way to the quick ones, and takes one of `LONG_JOBS`."""
QUICK_JOBS = 8
LONG_JOBS = 16
"""At once, over all visitors."""


def check_seconds(expected: float, remedy: str) -> None:
    """Refuse work that is expected to run past the limit, before it starts."""
    if expected > SECONDS:
        raise InputError(
            f"This would take about {expected / 60:,.0f} minutes, and the app allows "
            f"{SECONDS / 60:g}. {remedy}"
        )
