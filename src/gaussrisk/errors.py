"""Faults and cautions meant for the user, which the command line prints without a traceback."""


class InputError(ValueError):
    """An argument, study or table is wrong. The message names the cause and the remedy."""


class UnreliableError(RuntimeError):
    """The input is valid, but no number that we could stand behind was reached."""


class GaussriskWarning(UserWarning):
    """There is an answer, and something that its user should know."""
