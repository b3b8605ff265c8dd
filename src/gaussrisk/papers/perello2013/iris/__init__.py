"""Section 4.4: virginica against the other irises, and against versicolor alone."""
