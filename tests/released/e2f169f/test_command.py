"""The flags and JSON keys that this release added to those of ../test_command.py."""

import json
from pathlib import Path

import pandas as pd
import pytest
from click.testing import CliRunner

from gaussrisk.cli import main

VISITS = Path(__file__).parent / "finished" / "config" / "visits.csv"
PLAN_KEYS = {
    *("p", "delta", "classifier", "target_error", "n", "interval", "error", "uncertainty", "exact"),
    *("bayes_error", "counts", "reliable", "metric", "target", "best", "achieved", "spread"),
    *("achieved_uncertainty", "assurance", "cost", "keep", "keep_curve", "delta_interval"),
    *("pilot_interval", "summary"),
}


def answer(command, flags, *more):
    """Run the command in this process, which saves importing the libraries for each."""
    done = CliRunner().invoke(main, [command, *flags.split(), *map(str, more), "--json"])
    assert done.exit_code == 0, done.stderr
    return json.loads(done.stdout)


def test_a_plan_from_an_auc(tmp_path):
    flags = "--p 12 --auc 0.85 --prevalence 0.08 --metric auc --target 0.83 --assurance 0.9"
    plan = answer("samples-needed", flags, "--ratio", 3, "--plot", tmp_path / "plan.png")
    assert plan.keys() >= PLAN_KEYS
    released = {
        **{"n": 92, "counts": [276, 92], "reliable": True, "metric": "auc", "target": 0.83},
        **dict.fromkeys(("target_error", "cost", "keep", "keep_curve", "pilot_interval")),
        "best": pytest.approx(0.85),
        "achieved": pytest.approx(0.837518, abs=1e-4),
        "spread": pytest.approx([0.82723, 0.84491], abs=5e-4),
        "assurance": pytest.approx(0.904, abs=0.003),
    }
    assert {key: plan[key] for key in released} == released
    assert (tmp_path / "plan.png").read_bytes().startswith(b"\x89PNG")


def test_the_cheapest_plan():
    flags = "--p 10 --delta 2 --metric sensitivity --specificity 0.9 --tolerance 0.05 --costs 1,4"
    assert answer("samples-needed", flags)["cost"] == pytest.approx(232, rel=0.02)


@pytest.mark.parametrize("keep", ["7", "best"])
def test_a_plan_that_selects_features(keep):
    flags = "--p 100 --informative 5 --delta 3 --classifier nearest-mean --target 0.15"
    plan = answer("samples-needed", flags, "--keep", keep)
    assert plan["n"] == pytest.approx(11, abs=1)
    assert 5 <= plan["keep"] <= 10
    if keep == "best":
        assert plan["keep_curve"][0].keys() >= {"keep", "value", "uncertainty", "reliable", "best"}


def test_a_plan_from_a_pilot(tmp_path):
    """Its numbers are left free: the release's took too little account of the pilot's noise."""
    first_visits = pd.read_csv(VISITS).drop_duplicates("patient")
    first_visits.to_excel(tmp_path / "pilot.xlsx", sheet_name="first", index=False)
    flags = "--sheet first --label status --positive ill --features a,b --metric auc"
    plan = answer("samples-needed", flags, "--tolerance", 0.02, "--pilot", tmp_path / "pilot.xlsx")
    assert plan.keys() >= PLAN_KEYS
    assert plan["p"] == 2
    assert plan["delta_interval"][0] < plan["delta"] < plan["delta_interval"][1]
    assert len(plan["pilot_interval"]) == 2


def test_compare():
    flags = (
        "--label 4 --positive ill --group patient --prevalence 0.2 --classifiers lda,naive-bayes"
    )
    result = answer("compare", flags, VISITS)
    released = {"rows": 120, "subjects": 60, "group": "patient", "positive": "ill"}
    assert result.items() >= (released | {"prevalence": 0.2}).items()
    assert result["classifiers"].keys() == {"lda", "naive-bayes"}
    assert result["normality"]["ill"]["subjects"] == 30
    released = {
        "cv_error": pytest.approx(0.145, abs=0.044),
        "auc": pytest.approx(0.887, abs=0.048),
        "sensitivity": pytest.approx(0.503, abs=0.095),
        "specificity": pytest.approx(0.943, abs=0.052),
        "auc_uncertainty": pytest.approx(0.048, rel=0.5),
        "sensitivity_uncertainty": pytest.approx(0.095, rel=0.5),
        "specificity_uncertainty": pytest.approx(0.052, rel=0.5),
        "balanced_uncertainty": pytest.approx(0.047, rel=0.5),
        "reliable": True,
    }
    assert {key: result["classifiers"]["lda"][key] for key in released} == released
    assert (
        answer("compare", "--label status --group none --classifiers lda", VISITS)["group"] is None
    )
