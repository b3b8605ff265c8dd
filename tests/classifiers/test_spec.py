import sys

import pydantic
import pytest

from gaussrisk.classifiers.spec import ClassifierSpec, records
from gaussrisk.errors import InputError


def test_a_bare_name_is_a_specification():
    assert [ClassifierSpec.model_validate(name).title for name in records()] == [*records()]
    assert {"lda", "qda", "nearest-mean", "slp", "mlp", "svm-rbf", "rlzee"} < set(records())
    assert len({record.color for record in records().values()}) == len(records())


def test_text_from_yaml_is_coerced_and_survives_a_round_trip():
    spec = ClassifierSpec.parse({"name": "svm-rbf", "C": "1e3", "standardize": "no", "label": 7})
    assert (spec.C, spec.standardize, spec.title) == (1000, False, "7")
    assert ClassifierSpec.model_validate_json(spec.model_dump_json()) == spec
    with pytest.raises(pydantic.ValidationError, match="frozen"):
        spec.C = 1


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ("nearest_mean", "Did you mean 'nearest-mean'"),
        ("LDA", "Did you mean 'lda'"),
        ({"name": "qda", "shrinkge": 0.1}, "Did you mean 'shrinkage'"),
        ({"name": "svm-rbf", "c": 1}, "Did you mean 'C'"),
        ({"name": "lda", "gamma": 1}, "lda has no option 'gamma'"),
        ({"name": "slp", "rate": 0.1}, "Set 'epochs' too"),
        ({"name": "slp", "start_sd": 1}, "'start_sd' only for gradient descent"),
        ({"name": "slp", "epochs": 2.5}, "epochs is 2.5"),
        ({"name": "lda", "shrinkage": 2}, "shrinkage is 2"),
        ({"name": "svm-linear", "C": "nan"}, "finite"),
        ({"name": "svm-linear", "C": float("inf")}, "finite"),
        ({"name": "svm-linear", "C": True}, "must be a number"),
        ({"C": 1}, "key 'name'"),
        ({"name": "lda", "keep": 0}, "keep is 0"),
        ({"estimator": "lda"}, "not an import path"),
        ({"estimator": "sklearn.svm.SVC", "name": "lda"}, "either 'name' or 'estimator'"),
        ({"name": ["lda"]}, "Unknown classifier"),
    ],
)
def test_mistakes_are_named(given, message):
    with pytest.raises(InputError, match=message):
        ClassifierSpec.parse(given)


def test_the_json_schema_offers_names_and_described_options():
    names, *mappings = pydantic.TypeAdapter(ClassifierSpec).json_schema()["anyOf"]
    assert names["enum"] == list(records())
    assert len(mappings) == len(records()) + 1
    for mapping in mappings:
        options = {key: option for key, option in mapping["properties"].items() if key != "name"}
        assert all(option["description"] for option in options.values())


def test_a_stored_result_may_spell_out_the_options_of_other_classifiers():
    stored = {"name": "lda", "label": None, "shrinkage": None, "C": None, "epochs": None}
    assert ClassifierSpec.parse(stored) == ClassifierSpec.parse({"name": "lda", "shrinkage": 0})


def test_an_import_path_is_parsed_without_importing_it(tmp_path, monkeypatch):
    (tmp_path / "my_rules.py").write_text("from sklearn.svm import SVC as Mine\n")
    monkeypatch.syspath_prepend(tmp_path)
    spec = ClassifierSpec.parse({"estimator": "my_rules.Mine", "C": 3, "keep": 2})
    assert (spec.title, spec.module, spec.is_scikit_learn) == ("Mine", "my_rules", False)
    assert ClassifierSpec.model_validate_json(spec.model_dump_json()) == spec
    assert "my_rules" not in sys.modules
    assert spec.load().C == 3


@pytest.mark.parametrize(
    ("given", "public", "message"),
    [
        ({"estimator": "sklearn.svm.SVR"}, True, "is not a classifier"),
        ({"estimator": "sklearn.pipeline.Pipeline"}, True, "is not a classifier"),
        ({"estimator": "sklearn.datasets.load_iris"}, True, "is not a classifier"),
        ({"estimator": "sklearn.svm.SCV"}, True, "Cannot import"),
        ({"estimator": "sklearn.svm.SVC", "cost": 1}, True, "does not take these options"),
        ({"estimator": "sklearn.svm._classes.np.ndarray"}, False, "Cannot import"),
    ],
)
def test_only_classifiers_are_loaded(given, public, message):
    spec = ClassifierSpec.parse(given)
    assert spec.is_scikit_learn == public
    with pytest.raises(InputError, match=message):
        spec.load()
