"""The RLZEE error simulated on a grid, beside its exact value."""
