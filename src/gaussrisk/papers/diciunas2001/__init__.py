"""Dičiūnas (2001): its own kinds of experiment, which are unstable, and its claims."""
