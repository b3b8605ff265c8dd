"""The shape of the error surface: its ridge, its local extrema and its distant parts."""
