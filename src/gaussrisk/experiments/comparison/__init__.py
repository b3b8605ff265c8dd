"""Classifiers compared on two Gaussian classes, or on a table of data."""
