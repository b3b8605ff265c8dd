"""Where ``config/``, ``report/`` and ``workflow/`` are, in a wheel and in a checkout alike."""

from pathlib import Path


def resource(*parts: str) -> Path:
    """Return the path of a file or folder that ships with gaussrisk."""
    package = Path(__file__).resolve().parent
    bundled = package / "bundled"
    return (bundled if bundled.is_dir() else package.parents[1]).joinpath(*parts)


SNAKEFILE = str(resource("workflow", "Snakefile"))
"""Our rules, for ``include:`` or ``module``. Users' Snakefiles import this name from here."""
