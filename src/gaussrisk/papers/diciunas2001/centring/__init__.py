"""The dimensions and sample sizes at which centred data has the least error."""
