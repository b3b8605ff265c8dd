"""Section 4.3: very unequal priors, with correlated features."""
