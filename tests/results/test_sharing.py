"""A fit saved without its documents, and what transform says of documents that it cannot judge."""

import warnings

import numpy as np
import pytest
from click.testing import CliRunner

import topicframe
from tests import toy_plugin
from tests.saved_files import contents
from topicframe import Corpus, InputError
from topicframe.cli import main
from topicframe.contracts.registry import registered
from topicframe.results.record import setup_of

THEMES = ["cats chase mice and dogs", "banks raise rates and fees"]
COUNT = 23  # no other axis has this length
NEW = ["dogs chase cats", "secretname fees and rates"]


def corpus(extra=()):
    texts = [f"{THEMES[d % 2]} secretname secret{d}" for d in range(COUNT)] + list(extra)
    return Corpus.from_texts(
        texts,
        [[f"secret author {d % 2}"] for d in range(len(texts))],
        ids=[f"secret id {d}" for d in range(len(texts))],
        metadata={"secret column": [f"secret label {d % 2}" for d in range(len(texts))]},
        extra_stop_words=["secretname"],
        min_documents=2,
    )


def fitted(model="lda", method=None, **options):
    return topicframe.fit(corpus(), model, method=method, topics=2, iterations=20, progress=False, **options)


def shared(fit, tmp_path):
    fit.save(tmp_path / "shared.nc", documents=False)
    assert b"secret" not in contents(tmp_path / "shared.nc")
    return topicframe.load(tmp_path / "shared.nc")


@pytest.mark.parametrize(
    ("model", "method", "options"),
    [
        ("lda", "gibbs", {"chains": 2}), ("lda", "cavi", {}), ("lda", "svi", {}), ("lda", "cvb0", {}),
        ("at", "gibbs", {}), ("at", "cavi", {}), ("dmm", "gibbs", {"groups": "secret column"}),
        ("dmm", "cavi", {"groups": [f"secret {d % 2}" for d in range(COUNT)]}),
    ],
)  # fmt: skip
def test_it_transforms_as_the_full_fit_does_and_holds_nothing_of_a_document(model, method, options, tmp_path):
    fit = fitted(model, method, **options).update(THEMES, progress=False)
    bare = shared(fit, tmp_path)
    assert (len(bare.corpus), len(bare.corpus.words), setup_of(bare).start) == (0, 0, None)
    for chain in bare.chains:
        assert not chain.checkpoints
        for state in chain.states:
            assert {table.shape[0] for name, table in state.tables.items() if name != "topic_word"} <= {0, 1}
    np.testing.assert_array_equal(bare.transform(NEW), fit.transform(NEW))
    np.testing.assert_allclose(bare.topic_shares, fit.topic_shares)
    # Known groups are named by the documents' labels, which are not shared.
    assert bare.table("words").equals(fit.table("words").drop(columns=["name"] * ("groups" in options)))
    assert bare.table()["words"].equals(fit.table()["words"])
    assert bare.evaluate("perplexity", NEW).value == pytest.approx(fit.evaluate("perplexity", NEW).value)
    bare.report(tmp_path / "report.html")
    assert "saved without their documents" in (tmp_path / "report.html").read_text()
    np.testing.assert_array_equal(shared(bare, tmp_path).topic_word, fit.topic_word)


def test_the_search_for_secrets_finds_them_in_a_whole_fit(tmp_path):
    fitted().save(tmp_path / "run.nc")
    assert b"secret label 1" in contents(tmp_path / "run.nc")


def test_a_model_with_no_inference_of_its_own_is_refused(tmp_path):
    with registered(toy_plugin):
        fit = fitted("toy", beta=1)
        with pytest.raises(topicframe.InputError, match="Give the model `transform"):
            shared(fit, tmp_path).transform(NEW)


@pytest.mark.parametrize("model", ["lda", "at", "dmm"])
def test_whatever_needs_documents_refuses(model, tmp_path):
    fit = shared(fitted(model), tmp_path)
    calls = [lambda: fit.doc_topic, lambda: fit.resume(5), lambda: fit.update(NEW), fit.to_arviz]
    calls += [lambda: fit.plot("prevalence", by="year")]
    calls += [lambda name=name: fit.table(name) for name in ("documents", "authors", *fit.model.tables)]
    for call in calls:
        with pytest.raises(InputError, match="saved without them"):
            call()
    with pytest.raises(InputError, match="True or False"):
        fit.save(tmp_path / "other.nc", documents="no")


@pytest.mark.parametrize("method", ["gibbs", "cavi"])
def test_a_group_of_one_document_is_saved_empty(method, tmp_path):
    groups = [d % 2 for d in range(COUNT)] + [2]
    options = {"topics": 3, "groups": groups, "iterations": 4, "progress": False}
    fit = topicframe.fit(corpus(["cats cats fees"]), "dmm", method=method, **options)
    with pytest.warns(UserWarning, match="group 2"):
        bare = shared(fit, tmp_path)
    assert np.ptp(bare.topic_word[2]) == 0 < np.ptp(fit.topic_word[2])
    np.testing.assert_allclose(bare.topic_word[:2], fit.topic_word[:2], rtol=1e-6)


def test_transform_names_documents_with_no_known_word_and_new_authors(tmp_path):
    fit = fitted("at")
    with warnings.catch_warnings(action="error"):
        fit.transform(NEW, [["secret author 0"], []])
        fitted().transform(NEW, [["Zed"], []])
    with pytest.warns(UserWarning, match=r"1 of the 3 documents \(2\)"):
        fit.transform([*NEW, "zebras"])
    with pytest.warns(UserWarning, match=r"1 of the 2 authors \('Zed'\)"):
        fit.transform(NEW, [["secret author 0", "Zed"], ["Zed"]])

    fit.save(tmp_path / "run.nc")
    (tmp_path / "new.csv").write_text("id,who,text\na,Zed,cats chase mice\nb,Zed,zebras graze here\n")
    paths = [str(tmp_path / name) for name in ("run.nc", "new.csv")]
    result = CliRunner().invoke(main, ["transform", *paths, "--id", "id", "--authors", "who"])
    assert "documents ('b')" in result.stderr and "authors ('Zed')" in result.stderr
