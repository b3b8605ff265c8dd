"""What one visitor may ask of the app. docs/app.md states each of these."""

UPLOAD_MB = 20
FEATURES = 50_000
PERMUTATIONS = 1_000
POINTS = 10_000
"""Of one class in the plane."""

SECONDS = 600
"""For one answer."""
MEMORY_GB = 4

QUICK_SECONDS = 3
"""After this a job is *long*: it gives way to the quick ones, and takes one of `LONG_JOBS`."""
QUICK_JOBS = 4
LONG_JOBS = 8
"""At once, over all visitors."""
