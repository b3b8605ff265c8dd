"""`./run` on a stand-in project, with a Python whose installs fail or succeed as the test says."""

import os
import shutil
import subprocess
import sys

import pytest

PYTHON = """#!/bin/sh
case "$1 $2" in
"-m venv") mkdir -p "$4/bin" && cp "$0" "$4/bin/python" && cp "$0" "$4/bin/uv" ;;
"-m pip") ;;
"pip install") echo install >> "$RECORD"; [ -z "$OFFLINE" ] ;;
*) exec %s "$@" ;;
esac
"""


@pytest.fixture
def run(repository, tmp_path):
    project, programs = tmp_path / "a project", tmp_path / "bin"
    project.mkdir()
    programs.mkdir()
    for name in ("run", "requirements.lock", "pyproject.toml"):
        shutil.copy(repository / name, project)
    (programs / "python3").write_text(PYTHON % sys.executable)
    (programs / "python3").chmod(0o755)
    record = tmp_path / "installs"

    def run(*arguments, offline=""):
        variables = {"PATH": f"{programs}:{os.defpath}", "RECORD": record, "OFFLINE": offline}
        done = subprocess.run([project / "run", *arguments], env=variables, capture_output=True)
        done.installs = len(record.read_text().split())
        return done

    run.project = project
    return run


def test_a_failed_install_is_retried_and_a_finished_one_is_not(run):
    failed = run("python", "-c", "print(1)", offline="yes")
    assert (failed.returncode, failed.stdout, failed.installs) == (1, b"", 1)
    assert b"are missing" in failed.stderr

    for _ in range(2):
        done = run("python", "-c", "print(1)")
        assert (done.returncode, done.stdout, done.installs) == (0, b"1\n", 2)

    (run.project / "requirements.lock").write_text("numpy==1")
    assert run("python", "-c", "pass").installs == 3


def test_an_unknown_tool_is_named(run):
    refused = run("pytset")
    assert refused.returncode == 1
    assert b"no tool 'pytset'" in refused.stderr
