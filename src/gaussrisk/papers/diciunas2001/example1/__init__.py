"""Example 1 and Figs. 4-6: one training set in several places, repeated for many sets."""
