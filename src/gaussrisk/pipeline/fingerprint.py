"""Content hashes of the code and files that a step uses. Snakemake does not follow imports."""

import ast
import hashlib
from collections.abc import Iterable
from functools import cache
from importlib.metadata import version
from pathlib import Path

_PACKAGE = Path(__file__).resolve().parents[1]


def code_digest(*modules: str) -> str:
    """Hash the given gaussrisk modules and every gaussrisk module that they import."""
    seen: set[Path] = set()
    waiting = [file for module in modules if (file := _source(module))]
    while waiting:
        if (file := waiting.pop()) not in seen:
            seen.add(file)
            waiting.extend(_imports(file))
    return files_digest(sorted(seen))


def files_digest(files: Iterable[Path]) -> str:
    """Hash the contents of `files`, in order."""
    return hashlib.sha256(b"".join(map(_file_digest, files))).hexdigest()


@cache
def library_version(name: str) -> str:
    return version(name)


@cache
def _file_digest(file: Path) -> bytes:
    with file.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").digest()


@cache
def _source(module: str) -> Path | None:
    top, *parts = module.split(".")
    if top != _PACKAGE.name or not parts:
        return None
    path = _PACKAGE.joinpath(*parts)
    return next((f for f in (path.with_suffix(".py"), path / "__init__.py") if f.is_file()), None)


@cache
def _imports(file: Path) -> list[Path]:
    """Find the imports of a module, those inside functions too. The project's are all absolute."""
    names = []
    for node in ast.walk(ast.parse(file.read_bytes(), file)):
        if isinstance(node, ast.Import):
            names += [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom) and node.module:
            names += [node.module, *(f"{node.module}.{alias.name}" for alias in node.names)]
    return [source for name in names if (source := _source(name))]
