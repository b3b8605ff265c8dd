"""The paper's checkable statements, a module for each subject."""

from gaussrisk.papers.diciunas2001.claims import example, formula, lines, rivals, surface

CLAIMS = (*formula.CLAIMS, *surface.CLAIMS, *lines.CLAIMS, *example.CLAIMS, *rivals.CLAIMS)
