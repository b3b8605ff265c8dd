"""Figs. 1 and 3: the rotation that defines the offsets, and the law of a random line."""
