"""A document keeps its identity: its id as typed, and its parts together."""

import fcntl
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import topicframe
from topicframe import Corpus, InputError
from topicframe.analysis.axes import Axis
from topicframe.analysis.prevalence import prevalence
from topicframe.analysis.shrinkage import Shares
from topicframe.corpus.migration import from_format_1

TEXTS = ["ant bee cat dog", "elk fox", "ant bee cat dog elk fox", "cat dog ant bee", "bee elk"]
IDS = [None, None, "x", "x", "y"]
WHOLES = [0, 0, 1, 2, 2, 2, 3, 3, 4]
FORMAT_1 = Path(__file__).parents[1] / "results" / "format-1"


def parts(**options):
    labels = {"ids": IDS, "authors": [["Ann"]] * 4 + [["Bo"]], "metadata": {"kind": ["a"] * 5}}
    return Corpus.from_texts(TEXTS, split_words=2, **labels | options)


def fitted(corpus):
    return topicframe.fit(corpus, "lda", topics=2, iterations=4, progress=False)


def test_blank_and_repeated_ids_merge_nothing():
    corpus = parts()
    assert corpus.wholes.tolist() == WHOLES
    found = prevalence(corpus, Shares(np.eye(2)[[1, 1, 0, 0, 0, 0, 0, 0, 0]]), "kind").topics[0]
    assert found.documents.tolist() == [5]
    np.testing.assert_allclose(found.share, [0.8])


def test_authors_are_counted_and_profiled_by_whole_documents():
    fit = fitted(parts())
    table = fit.table("authors").query("topic == 0")
    assert table["documents"].tolist() == [4, 1]
    means = [fit.doc_topic[np.equal(WHOLES, whole), 0].mean() for whole in range(5)]
    np.testing.assert_allclose(table["share"], [np.mean(means[:4]), means[4]])


def test_a_users_own_column_joins_rows_and_a_blank_stands_alone():
    column = {"source_document": ["b", None, "b", " ", None]}
    assert Corpus.from_texts(TEXTS).wholes.tolist() == [0, 1, 2, 3, 4]
    assert Corpus.from_texts(TEXTS, metadata=column).wholes.tolist() == [0, 1, 0, 2, 3]
    assert parts(metadata=column).wholes.tolist() == [0, 0, 1, 0, 0, 0, 2, 2, 3]
    later = parts().labelled(metadata={"source_document": ["b"] * 3 + [None] * 6})
    assert later.wholes.tolist() == [0, 0, 0, 1, 1, 1, 2, 2, 3]


def test_wholes_survive_take_split_save_and_prepare(tmp_path):
    assert parts().take([3, 5, 6, 8]).wholes.tolist() == [0, 0, 1, 2]
    assert [half.wholes.tolist() for half in parts().split(0.5, by="tokens")] == [WHOLES] * 2
    topicframe.read(TEXTS, id=IDS, split_words=2, store=tmp_path / "corpus")
    fitted(topicframe.read(tmp_path / "corpus")).save(tmp_path / "run.nc")
    corpus = topicframe.load(tmp_path / "run.nc").corpus
    assert (corpus.wholes.tolist(), corpus.rules.split_words) == (WHOLES, 2)


@pytest.mark.parametrize("form", ["texts", "corpus", "read", "stored", "parts"])
def test_update_splits_new_documents_and_transform_does_not(form, tmp_path):
    fit, texts = fitted(parts()), ["ant bee gnu dog", "elk fox"]
    new = {
        "texts": lambda: texts,
        "corpus": lambda: Corpus.from_texts(texts),
        "read": lambda: topicframe.read(texts, fit=fit),
        "stored": lambda: topicframe.read(texts, fit=fit, store=tmp_path / "new"),
        "parts": lambda: Corpus.from_texts(texts, ids=[5, 6], split_words=2),
    }[form]()
    assert len(fit.transform(new)) == len(new)
    corpus = fit.update(new, progress=False).corpus
    assert corpus.wholes.tolist() == [*WHOLES, 5, 5, 6]
    assert corpus.ids[9:] == ["5#1", "5#2", "6#1"]
    assert corpus.tokens()[9:] == [["ant", "bee"], ["gnu", "dog"], ["elk", "fox"]]
    assert corpus.excerpts[10] == "gnu dog"


def test_a_loaded_fit_splits_with_the_tokeniser_given_to_read(tmp_path):
    fitted(parts(tokeniser=str.split)).save(tmp_path / "run.nc")
    fit = topicframe.load(tmp_path / "run.nc")
    new = topicframe.read(["A-b bee cat dog"], fit=fit, tokeniser=str.split)
    assert len(fit.transform(new)) == 1
    assert fit.update(new, progress=False).corpus.tokens()[9:] == [["A-b", "bee"], ["cat", "dog"]]
    with pytest.raises(InputError, match="update splits them"):
        topicframe.read(TEXTS, fit=fit, split_words=3)


def test_a_split_corpus_in_format_1_gets_its_wholes():
    prepared, updated = topicframe.read(FORMAT_1 / "split"), topicframe.load(FORMAT_1 / "split.nc")
    assert prepared.wholes.tolist() == WHOLES
    assert updated.corpus.wholes.tolist() == [*WHOLES, 5, 6]
    assert updated.update(TEXTS[:1], progress=False).corpus.wholes.tolist() == [*WHOLES, 5, 6, 7, 7]


def test_format_1_wholes_in_a_subset_and_under_a_users_column():
    own = parts(metadata={"source_document": ["b", None, "b", None, None]})
    for corpus in (own, parts().take([1, 2, 3, 5, 6, 7]), parts(ids=list("abcde")).take([4, 0, 3, 1])):
        found, known = from_format_1(replace(corpus, whole_numbers=None)).wholes, corpus.wholes
        np.testing.assert_array_equal(found[:, None] == found, known[:, None] == known)


def test_ids_and_labels_come_back_as_typed(tmp_path):
    rows = ["id,paper,price,text", "1.50,2101.00010,2.50,ant bee", "2.25,2101.00023,3.25,cat dog"]
    (tmp_path / "in.csv").write_text("\n".join(rows))
    fit = fitted(topicframe.read(tmp_path / "in.csv", id="ID"))
    table = fit.table("documents", show="paper,price")
    assert table["document"].tolist() == ["1.50", "2.25"]
    assert table["paper"].tolist() == ["2101.00010", "2101.00023"]
    assert table["price"].tolist() == [2.5, 3.25]
    found = Axis.of(fit.corpus, "paper")
    assert (found.values, found.positions) == (["2101.00010", "2101.00023"], [2101.0001, 2101.00023])


def test_a_file_that_cannot_be_locked_opens(tmp_path):
    fitted(parts()).save(tmp_path / "run.nc")
    with (tmp_path / "run.nc").open("rb") as held:
        fcntl.flock(held, fcntl.LOCK_EX)
        assert len(topicframe.load(tmp_path / "run.nc").corpus) == 9


def test_a_folder_of_format_2_opens():
    corpus = topicframe.read(Path(__file__).parent / "format-2")
    assert corpus.tokens() == [["ant", "bee"], ["cat", "dog"], ["elk", "fox"]]
    assert (corpus.ids, corpus.wholes.tolist()) == (["a#1", "a#2", "b#1"], [0, 0, 1])
    assert (corpus.authors[2], corpus.metadata["day"][2]) == (["Bo Roy"], "2020-03-26")
    assert (corpus.texts[2], corpus.recipe) == ("elk fox", None)
