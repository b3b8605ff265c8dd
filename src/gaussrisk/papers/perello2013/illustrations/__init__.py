"""Figs. 1 to 8, which explain the normal distribution, the perceptron and the SVM."""
