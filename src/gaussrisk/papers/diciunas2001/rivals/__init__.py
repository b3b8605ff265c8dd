"""Learning curves of RLZEE beside those of Fisher's rule and of a perceptron."""
