"""The folder that this release finished still runs. ../README.md says how it was made."""

import os
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

STORED = Path(__file__).parent / "finished"


@pytest.fixture(scope="module")
def finished(gaussrisk, tmp_path_factory):
    folder = shutil.copytree(STORED, tmp_path_factory.mktemp("e2f169f") / "finished")
    gaussrisk("reproduce", "-d", folder, "--allow-module", "own", "--", "--cores", 1)
    return folder


def test_it_gets_every_file_and_column(finished, missing_results):
    assert missing_results(finished / "results", "e2f169f-finished.txt") == []


def test_its_records_are_understood_and_the_users_files_kept(finished):
    assert not (finished / "results" / "kept-aside").exists()
    for file in (STORED / "config").rglob("*.*"):
        assert (finished / file.relative_to(STORED)).read_bytes() == file.read_bytes()


@pytest.mark.parametrize(
    ("table", "keys"), [("rules", ["classifier", "p", "n", "delta"]), ("visits", ["classifier"])]
)
def test_it_gets_the_released_errors(finished, table, keys):
    released, now = (
        pd.read_csv(f / f"results/mine/tables/{table}.csv") for f in (STORED, finished)
    )
    both = released.merge(now, on=keys, suffixes=("_released", ""))
    assert len(both) == len(released)
    allowed = 4 * np.hypot(both["uncertainty"], both["uncertainty_released"]) + 1e-9
    assert ((both["error"] - both["error_released"]).abs() <= allowed).all(), both.to_string()


def test_its_copies_of_the_papers_and_examples_are_planned(gaussrisk, tmp_path):
    studies = sorted(STORED.glob("config/*/*.yaml"))
    assert len(studies) == 6
    flags = [word for study in studies for word in ("--study", study)]
    done = gaussrisk("reproduce", "-d", tmp_path, *flags, "--", "--dry-run")
    assert [study.stem for study in studies if study.stem not in done.stdout + done.stderr] == []


def test_full_run_has_every_released_file_and_column(missing_results):
    if "GAUSSRISK_REPORT" not in os.environ:
        pytest.skip("Set GAUSSRISK_REPORT to the report.html of a full run.")
    results = Path(os.environ["GAUSSRISK_REPORT"]).parent
    assert missing_results(results, "e2f169f-papers.txt") == []
