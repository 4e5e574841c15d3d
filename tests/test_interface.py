"""What an editor shows of the calls: every option, with its type, default and meaning."""

import inspect
import re
from typing import get_overloads

import pytest

import topicframe
from tools.interface import ROOT, files
from topicframe.base.signatures import parameters
from topicframe.tables import TABLES
from topicframe.views.plots import PLOTS

FUNCTIONS = [name for name in topicframe.__all__ if inspect.isfunction(getattr(topicframe, name))]
METHODS = [
    name
    for name, member in inspect.getmembers(topicframe.Fit, inspect.isfunction)
    if not name.startswith("_") and member.__qualname__.startswith(("Fit", "Record"))
]


def test_the_signatures_are_those_that_the_options_declare():
    stale = [path.name for path, text in files().items() if path.read_text("utf-8") != text]
    assert stale == [], "run `make interface`"


def test_fit_shows_the_options_of_models_methods_and_the_run():
    shown = inspect.signature(topicframe.fit).parameters
    assert {"topics", "alpha", "keywords", "prevalence", "blocks", "chains", "threads"} <= set(shown)
    assert (shown["topics"].default, shown["chains"].default) == ("auto", 1)


@pytest.mark.parametrize(("method", "names"), [("table", TABLES), ("plot", PLOTS)])
def test_each_table_and_plot_has_an_overload(method, names):
    spelt = [one.__annotations__["name"] for one in get_overloads(getattr(topicframe.Fit, method))]
    assert {f"Literal[{name!r}]" for name in names} <= set(spelt)


def test_every_parameter_has_a_meaning():
    calls = [
        *(getattr(topicframe, name) for name in FUNCTIONS if name not in ("option", "register")),
        *(getattr(topicframe.Fit, name) for name in METHODS),
        *get_overloads(topicframe.Fit.table),
        *get_overloads(topicframe.Fit.plot),
        *(getattr(topicframe.Corpus, name) for name in ("from_texts", "from_tokens", "from_matrix", "split")),
    ]
    silent = [
        f"{call.__name__}({call.__annotations__.get('name', '')} {one.name})"
        for call in calls
        for one in parameters(call)
        if not one.meaning and one.name not in ("self", "name")
    ]
    assert silent == []


def test_only_the_options_given_are_handed_on():
    corpus = topicframe.Corpus.from_tokens([["a", "b"], ["c"]])
    fit = topicframe.fit(corpus, "dmm", topics=2, alpha=..., iterations=4, progress=False)
    assert fit.model.alpha == "symmetric"
    assert "groups" in fit.tables
    assert "attribution" not in fit.tables
    assert set(PLOTS) <= set(fit.plots)


def test_no_public_signature_has_any():
    calls = [
        *(getattr(topicframe, name) for name in FUNCTIONS if name not in ("option", "register")),
        *(getattr(topicframe.Fit, name) for name in METHODS),
        *get_overloads(topicframe.Fit.table),
        *get_overloads(topicframe.Fit.plot),
    ]
    assert [
        call.__name__
        for call in calls
        if re.search(r"(?<!dtype\[typing\.)\bAny\b", str(inspect.signature(call)))
    ] == []


def test_a_fit_offers_only_what_the_manual_shows(tmp_path):
    fit = topicframe.fit(topicframe.Corpus.from_tokens([["a", "b"], ["c"]]), topics=2, iterations=4)
    fit.report(path=tmp_path / "report.html")  # which fills its caches
    manual = "".join(page.read_text("utf-8") for page in (ROOT / "docs").glob("*.md"))
    public = [name for name in dir(fit) if not name.startswith("_")]
    assert [name for name in public if not re.search(rf"(?:fit\.|`){name}\b", manual)] == []
