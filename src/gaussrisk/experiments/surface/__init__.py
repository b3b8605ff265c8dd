"""The exact pooled RLZEE error on a grid."""
