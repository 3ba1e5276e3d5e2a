"""The manual's own examples run, and the API reference is complete."""

import inspect
import re
from pathlib import Path

import pytest
from matplotlib import pyplot

import biclusterpy as bc

DOCS = Path(__file__).parents[1] / "docs"
MODULES = [name for name in bc.__all__ if name != "settings"]


@pytest.mark.parametrize("page", ["index.md", "adding-a-method.md"])
def test_page_runs_and_finds_biclusters(page):
    names = {}
    for code in re.findall(r"```python\n(.*?)```", (DOCS / page).read_text("utf-8"), re.DOTALL):
        exec(code, names)
    pyplot.close("all")
    assert bc.get.summary(names["adata"])["n_genes"].min() > 0


@pytest.mark.parametrize("module", MODULES)
def test_functions_have_an_example_and_describe_every_argument(module):
    for name in getattr(bc, module).__all__:
        function = getattr(getattr(bc, module), name)
        text = inspect.getdoc(function)
        assert f"bc.{module}.{name}(" in text.partition("Examples\n---")[2], name
        described = {
            word for line in re.findall(r"^\**(\w[\w, ]*)\n    ", text, re.MULTILINE) for word in line.split(", ")
        }
        assert described >= set(inspect.signature(function).parameters), name
