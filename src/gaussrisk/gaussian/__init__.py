"""Two Gaussian classes, their geometry, and the exact error of a rule from its coefficients."""
