"""Fits that a release saved open whole, and give what that release gave."""

import json

import numpy as np
import pandas as pd
import pytest
import xarray

import topicframe
from tests.results.format_2 import FOLDER, NEW_TEXTS, transformed
from tests.toy_plugin import assert_same_fit

RELEASED = json.loads((FOLDER / "values.json").read_text())
WHOLE = [name for name in RELEASED if name != "shared"]
# Tables that need an argument.
ARGUMENTS = {
    "similar_authors": {"author": "Ann"},
    "attribution": {"documents": NEW_TEXTS},
    "word_path": {"words": ["boats"]},
}


def opened(name):
    return topicframe.load(FOLDER / f"{name}.nc")


@pytest.mark.parametrize("name", RELEASED)
def test_it_gives_the_released_estimates(name):
    fit, released = opened(name), RELEASED[name]
    with xarray.open_dataset(FOLDER / f"{name}.nc") as written:
        assert written.attrs["topicframe_format"] == 2
        assert fit.vocabulary == written["word"].values.tolist()
        for table in {"topic_word", "doc_topic", "author_topic", "alpha", "beta"} & set(written):
            np.testing.assert_allclose(getattr(fit, table), written[table], rtol=1e-6)
    for member in ("names", "best_chain", "iterations"):
        assert getattr(fit, member) == released[member]
    assert fit.top_words(3) == released["top_words"]
    np.testing.assert_allclose(fit.topic_shares, released["topic_shares"], atol=1e-6)
    # Transforming draws at random, and a later release may draw differently.
    np.testing.assert_allclose(transformed(fit), released["transform"], atol=0.06)


@pytest.mark.parametrize("name", WHOLE)
def test_it_resumes_with_its_topics_and_saves_again(name, tmp_path):
    fit = opened(name)
    longer = fit.resume(4, threads=1, progress=False)
    assert (longer.iterations, longer.names) == (fit.iterations + 4, fit.names)
    np.testing.assert_allclose(longer.topic_word, fit.topic_word, atol=0.06)
    fit.save(tmp_path / "again.nc")
    again = topicframe.load(tmp_path / "again.nc")
    assert_same_fit(again, fit)
    assert (again.names, again.corpus.metadata) == (fit.names, fit.corpus.metadata)


@pytest.mark.parametrize("name", RELEASED)
def test_it_gives_its_tables_and_its_paragraph(name):
    fit, names = opened(name), ["topics", "words", "stability", "trace"]
    if name in WHOLE:
        names += ["documents", "typical", *["drift"] * (name == "updated")]
        names += set(RELEASED[name]["tables"]) - {"evidence"}  # which needs every document's group
        assert len(fit.table("effects", of="party")) >= len(fit.themes.names)
    for table in names:
        assert isinstance(frame := fit.table(table, **ARGUMENTS.get(table, {})), pd.DataFrame)
        assert len(frame) or table == "suggestions"
    assert f"{fit.model.topics} " in fit.methods()


def test_the_paragraph_names_the_versions_that_did_the_work(tmp_path):
    with xarray.open_dataset(FOLDER / "lda.nc") as written:
        old = written.attrs["topicframe_version"]
    assert old != topicframe.__version__
    fit, quiet = opened("lda"), {"threads": 1, "progress": False}

    def saved(one, **options):
        one.save(tmp_path / "again.nc", **options)
        return topicframe.load(tmp_path / "again.nc")

    merged, more = fit.merged(1), {"more": list(range(len(fit.corpus)))}
    unchanged = [
        fit.named({"A": 0}),
        fit.with_metadata(more, "none"),
        saved(fit, documents=False),
        saved(merged),
    ]
    for one in (fit, *unchanged):
        assert f"in topicframe {old} with" in one.methods()
    continued = [
        fit.resume(2, **quiet),
        merged.resume(2, **quiet),
        fit.update(NEW_TEXTS, iterations=4, **quiet),
    ]
    for one in continued:
        assert f"in topicframe {old} and then {topicframe.__version__} with" in saved(one).methods()
