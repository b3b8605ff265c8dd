"""Every checkable statement of Dičiūnas (2001)."""

from gaussrisk.papers.diciunas2001.statements import example, formula, lines, rivals, surface

CLAIMS = (*formula.CLAIMS, *surface.CLAIMS, *lines.CLAIMS, *example.CLAIMS, *rivals.CLAIMS)
