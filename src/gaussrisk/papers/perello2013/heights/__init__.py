"""Section 4.1: adult heights, one feature with equal variances and priors."""
