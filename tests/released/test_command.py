"""Every released flag, JSON key and exit status. test_stored_folders.py runs `reproduce`."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.stats import norm

ASSAY = Path(__file__).parent / "edited" / "data" / "assay.xlsx"


def test_help_and_version(gaussrisk):
    commands = {"compare", "error", "init", "reproduce", "samples-needed"}
    assert commands <= set(gaussrisk("-h").stdout.split())
    assert "--output" in gaussrisk("compare", "--help").stdout
    assert gaussrisk("--version").stdout.startswith("gaussrisk ")


def test_exit_statuses(gaussrisk):
    assert "delta" in gaussrisk("error", "--p", 2, "--n", 10, "--delta", 99, status=1).stderr
    assert "--colour" in gaussrisk("error", "--colour", status=2).stderr


def test_error(gaussrisk):
    command = ["error", "--p", 2, "--n", 10, "--delta", 4]
    assert "0.050252" in gaussrisk(*command).stdout
    answer = json.loads(gaussrisk(*command, "--m1", 10, "--m2", 4, "--json").stdout)
    released = {
        **{"p": 2, "n": 10, "delta": 4, "m1": 10, "m2": 4, "average": "pooled", "exact": True},
        "error": pytest.approx(0.123009222, abs=2e-8),
        "uncertainty": pytest.approx(0, abs=1e-8),
        "log_p_zee": pytest.approx(-8.0912563, abs=1e-6),
    }
    assert {key: answer[key] for key in released} == released


def test_samples_needed(gaussrisk):
    command = ["samples-needed", "--p", 2, "--delta", 2, "--target-error", 0.18]
    answer = json.loads(gaussrisk(*command, "--classifier", "lda", "--seed", 1, "--json").stdout)
    released = {
        **{"p": 2, "delta": 2, "classifier": "lda", "target_error": 0.18},
        "n": pytest.approx(10, abs=1),
        "interval": pytest.approx([10, 10], abs=2),
        "error": pytest.approx(0.175, abs=0.005),
        "uncertainty": pytest.approx(0, abs=0.002),
        "bayes_error": pytest.approx(norm.cdf(-1)),
    }
    assert {key: answer[key] for key in released} == released
    assert isinstance(answer["exact"], bool)


def test_samples_needed_says_which_average_rlzee_has(gaussrisk):
    command = ["samples-needed", "--p", 1, "--delta", 8, "--target-error", 0.2]
    answer = json.loads(gaussrisk(*command, "--classifier", "rlzee", "--json").stdout)
    assert answer["average"] == "per-set"


def test_init_overwrites_nothing(gaussrisk, tmp_path):
    config = tmp_path / "config"
    config.mkdir()
    (config / "config.yaml").write_text("seed: 7\n")
    gaussrisk("init", tmp_path)
    assert (config / "config.yaml").read_text() == "seed: 7\n"
    released = Path(__file__).parent / "unedited" / "config"
    names = [file.relative_to(released) for file in released.rglob("*.yaml")]
    assert [
        n for n in [*names, "README.md", "study.schema.json"] if not (config / n).exists()
    ] == []


def test_compare_prints_a_ranking_and_writes_a_study(gaussrisk, missing_results, tmp_path):
    """Too few rows for the Gaussian model, so that no learning curves need simulating."""
    table = pd.DataFrame(np.random.default_rng(0).normal(size=(10, 7)), columns=list("abcdefg"))
    table.assign(status=["healthy", "ill"] * 5).to_csv(tmp_path / "assay.csv", index=False)
    done = gaussrisk("compare", "assay.csv", "--label", "status", "-o", "out", cwd=tmp_path)
    assert {"lda", "nearest-mean", "slp", "svm-linear", "svm-rbf"} <= set(done.stdout.split())
    assert missing_results(tmp_path / "out" / "results", "compare.txt") == ["claims.csv"]  # README


def test_compare_json(gaussrisk):
    table = [ASSAY, "--sheet", "patients", "--label", "status", "--positive", "ill"]
    done = gaussrisk("compare", *table, "--features", "a,b", "--seed", 1, "--json")
    answer = json.loads(done.stdout)
    names = {"lda", "qda", "nearest-mean", "slp", "svm-linear", "svm-rbf"}
    assert answer["classifiers"].keys() >= names
    assert (answer["rows"], answer["features"]) == (60, ["a", "b"])
    assert answer["classes"] == {"not ill": 30, "ill": 30}
    assert answer["cross_validation"].items() >= {"folds": 10, "repeats": 5}.items()
    assert any("recovered" in note for note in answer["notes"])

    lda = answer["classifiers"]["lda"]
    released = {
        "cv_error": pytest.approx(0.177, abs=0.063),
        "cv_uncertainty": pytest.approx(0.063, rel=0.5),
        "model_error": pytest.approx(0.160, abs=0.038),
        "model_uncertainty": pytest.approx(0.038, rel=0.5),
        "optimism": pytest.approx(0.006, abs=0.038),
        "balanced_error": pytest.approx(lda["cv_error"]),
        "class_errors": pytest.approx({"not ill": 0.213, "ill": 0.14}, abs=0.08),
        **{"exact": False, "disagree": False, "near_best": True},
        **{"subsample": 0, "unconverged_fits": 0, "failure": "", "average": ""},
    }
    assert {key: lda[key] for key in released} == released

    ill = answer["normality"]["ill"]
    released = {
        **{"verdict": "consistent with Gaussian", "tested_rows": 30, "feature": "a"},
        "feature_skewness": pytest.approx(-0.511736, abs=1e-6),
        "feature_kurtosis": pytest.approx(-0.437077, abs=1e-6),
    }
    assert {key: ill[key] for key in released} == released
    assert all(0.01 < ill[key] <= 1 for key in ("p_value", "skewness_p", "kurtosis_p", "feature_p"))
