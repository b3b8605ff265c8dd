"""Each public name is documented in scikit-learn's manner, and its examples run."""

import doctest
import inspect
import re

import pytest

import gaussrisk as gr

FUNCTIONS = [name for name in gr.__all__ if inspect.isfunction(getattr(gr, name))]


@pytest.mark.parametrize("name", gr.__all__)
def test_examples_run(name):
    public = getattr(gr, name)
    runner = doctest.DocTestRunner(optionflags=doctest.NORMALIZE_WHITESPACE | doctest.ELLIPSIS)
    for test in doctest.DocTestFinder().find(public, name):
        runner.run(test)
    assert runner.tries
    assert not runner.failures


@pytest.mark.parametrize("name", FUNCTIONS)
def test_a_function_documents_its_arguments_and_its_result(name):
    function = getattr(gr, name)
    text, signature = inspect.getdoc(function), inspect.signature(function)
    sections = set(re.findall(r"^(\w+)\n-+$", text, re.MULTILINE))
    assert {"Parameters", "Returns", "Examples"} <= sections
    assert "References" in sections or name == "table_columns"  # which has no method to cite
    typed = " ".join(re.findall(r"^([\w, ]+) : |^\*\*", text, re.MULTILINE)).replace(",", " ")
    named = [one.name for one in signature.parameters.values() if one.kind != one.VAR_KEYWORD]
    assert set(named) <= set(typed.split())
    assert not re.search(r"\bAny\b|_SupportsArray|_Nested", str(signature))
