"""Imported by the server that forks the jobs, so that none of them pays for a first use."""

import gc

import gaussrisk
from gaussrisk.app import display, site  # noqa: F401
from gaussrisk.plotting.theme import subplots

for _name in dir(gaussrisk):
    getattr(gaussrisk, _name)
display.picture(lambda: subplots(subplot_kw={"xlabel": "$n$"})[0], "Loads the fonts.")
gc.freeze()  # or each job's collector would touch, and so copy, every page
