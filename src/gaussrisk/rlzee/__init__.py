"""The random linear classifier with zero training error (RLZEE) of Dičiūnas (2001)."""
