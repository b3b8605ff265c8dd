"""What Section 4.2.2 argues but never runs: one class shrinks, or the other grows."""
