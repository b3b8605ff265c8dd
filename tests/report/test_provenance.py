import json
import shutil
import subprocess
from importlib import metadata

import numpy as np
import pytest

from gaussrisk.report.provenance import checkout_commit, collect, installed_commit

needs_git = pytest.mark.skipif(not shutil.which("git"), reason="git is not on the PATH")


@pytest.fixture
def repository(tmp_path, monkeypatch):
    for variable in ("GIT_DIR", "GIT_INDEX_FILE", "GIT_WORK_TREE"):
        monkeypatch.delenv(variable, raising=False)
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(tmp_path / "no-config"))

    def commit(project):
        (tmp_path / "pyproject.toml").write_text(f'[project]\nname = "{project}"\n')
        git = ["git", "-C", tmp_path, "-c", "user.name=test", "-c", "user.email=test@example.org"]
        for command in ("init -q", "add .", "commit -qm start"):
            subprocess.run([*git, *command.split()], check=True)
        return subprocess.check_output([*git, "rev-parse", "HEAD"], text=True).strip()

    return commit


def test_the_record_sums_each_stage_and_survives_json():
    timings = [
        {"stage": "figures", "job": "a", "seconds": 4, "cpu_seconds": 3, "peak_mb": 200},
        {"stage": "exact", "job": "a", "seconds": 1.5, "cpu_seconds": 1, "peak_mb": 90},
        {"stage": "exact", "job": "b", "seconds": 2, "cpu_seconds": 2, "peak_mb": 70},
    ]
    config = {"seed": 7, "studies": {}}
    record = json.loads(json.dumps(collect(config, 7, timings)))
    assert list(record) == ["config", "seed", "versions", "commit", "machine", "stages", "created"]
    assert (record["config"], record["seed"]) == (config, 7)
    assert list(record["stages"]) == ["exact", "figures"]
    assert record["stages"]["exact"] == {"jobs": 2, "seconds": 3.5, "cpu_seconds": 3, "peak_mb": 90}
    assert record["versions"]["numpy"] == np.__version__
    assert "pytest" not in record["versions"]


@needs_git
def test_a_checkout_gives_its_commit_and_whether_it_was_edited(tmp_path, repository, monkeypatch):
    head = repository("gaussrisk")
    monkeypatch.setenv("GIT_INDEX_FILE", str(tmp_path / "of-a-hook"))
    assert checkout_commit(tmp_path / "src/gaussrisk") == {"hash": head, "dirty": False}
    (tmp_path / "new.py").touch()
    assert checkout_commit(tmp_path / "src/gaussrisk") == {"hash": head, "dirty": True}


@needs_git
@pytest.mark.parametrize(
    ("project", "package"),
    [
        ("thesis", "src/gaussrisk"),
        ("thesis", "vendor/gaussrisk/src/gaussrisk"),
        ("gaussrisk", ".venv/lib/python3/site-packages/gaussrisk"),
        ("gaussrisk", "target/gaussrisk"),
    ],
)
def test_a_repository_that_merely_holds_a_copy_is_ignored(tmp_path, repository, project, package):
    repository(project)
    assert checkout_commit(tmp_path / package) is None


def test_an_install_from_git_gives_the_commit_that_it_recorded(tmp_path, monkeypatch):
    monkeypatch.setattr(metadata, "distribution", lambda _: metadata.PathDistribution(tmp_path))
    assert installed_commit() is None
    (tmp_path / "direct_url.json").write_text('{"vcs_info": {"vcs": "git", "commit_id": "c0ffee"}}')
    assert installed_commit() == {"hash": "c0ffee", "dirty": False}
