"""Section 4.2: a few placed points against a large class."""
