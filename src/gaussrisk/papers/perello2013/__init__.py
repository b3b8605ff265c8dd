"""Perelló Nieto and Garcia Gonzalo (2013), "Binary classification of Gaussian data"."""
