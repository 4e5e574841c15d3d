"""Updates that add topics and words, and what they say of the earlier topics."""

import json

import numpy as np
import pytest

import topicframe
from tests.commands import call
from tests.planted import planted, tokens_on, words_of
from topicframe import Corpus, InputError
from topicframe.results.record import top_word_ids

OLD = planted({"war": 40, "tax": 20})
NEW = planted({"war": 10, "bee": 60, "art": 60}, seed=1)


def fit(corpus=OLD, model="lda", **options):
    return topicframe.fit(corpus, model, progress=False, **{"topics": 2, "iterations": 60} | options)


@pytest.mark.parametrize(
    ("model", "options"),
    [
        *((model, {"method": method}) for model in ("lda", "dmm", "at") for method in ("gibbs", "cavi")),
        ("lda", {"method": "cvb0"}),
        ("lda", {"method": "svi", "beta": 0, "alpha": [0.1, 0.2]}),
        ("lda", {"prevalence": "side"}),
        ("dmm", {"prevalence": "side"}),
    ],
)
def test_added_topics_take_the_new_themes(model, options, tmp_path):
    old = fit(model=model, **options).named({"First": 0})
    old.update(NEW, topics=4, progress=False).save(path := tmp_path / "run.nc")
    later = topicframe.load(path)
    themes = [words[0][:3] for words in later.top_words(1)]
    assert themes[:2] == [words[0][:3] for words in old.top_words(1)] and sorted(themes[2:]) == ["art", "bee"]
    table = later.table("drift")
    assert later.names == ["First", None, None, None] and (table["drift"][:2] < 0.25).all()
    assert table["drift"][2:].isna().all() and np.allclose(table["share_before"][:2], old.topic_shares)
    assert later.states[-1].tables["topic_word"].mean().shape == (4, len(later.vocabulary))


def test_a_topic_that_was_taken_over_is_reported():
    old = fit()
    with pytest.warns(UserWarning, match="changed . of the earlier topics"):
        later = old.update(NEW, progress=False)
    table, leading = later.table("drift"), top_word_ids(old, 20)
    for topic, words in enumerate(leading):
        before, after = old.topic_word[topic, words], later.topic_word[topic, words]
        assert table["drift"][topic] == pytest.approx(1 - np.minimum(before, after).sum() / before.sum())
    assert (
        table["words_before"].tolist() == list(map(", ".join, old.top_words(10))) and table["drifted"].any()
    )
    with pytest.raises(InputError, match="records none"):
        old.table("drift")


TEXTS = [" ".join(tokens) for tokens in tokens_on(["war", "tax"] * 15)]
LATER = ["wara once twice thrice", "taxa twice thrice", "taxb thrice"]


@pytest.mark.parametrize(
    ("reading", "options", "added"),
    [
        ({}, {}, ["thrice", "twice"]),
        ({}, {"min_documents": 1}, ["once", "thrice", "twice"]),
        ({"min_documents": 3}, {}, ["thrice"]),
        ({"min_documents": 3, "keep_words": "onc*"}, {}, ["once", "thrice"]),
        ({"max_words": 40}, {}, []),
        ({}, {"max_share": 0.07}, ["twice"]),
    ],
)
def test_the_filters_apply_to_new_words(reading, options, added, tmp_path):
    fit(Corpus.from_texts(TEXTS, stop_words="none", **reading), iterations=4).save(
        path := tmp_path / "run.nc"
    )
    old = topicframe.load(path)
    assert old.update(LATER, progress=False, **options).vocabulary == [*old.vocabulary, *added]


@pytest.mark.filterwarnings("ignore:These keywords")
def test_a_keyword_is_never_too_rare():
    old = fit(Corpus.from_texts(TEXTS, stop_words="none"), keywords={"A": ["wara", "Once"]}, iterations=4)
    assert "once" in old.update(LATER, progress=False).vocabulary


def test_the_command(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    fit(Corpus.from_texts(TEXTS, language="en")).save("run.nc")
    (tmp_path / "new.txt").write_text("\n".join(map(" ".join, tokens_on(["bee"] * 20))) + " kiwi")
    assert call("update", "run.nc", "new.txt", "--out", "new.txt").exit_code == 1
    done = call("update", "run.nc", "new.txt", "--topics", "3", "--out", "later.nc", "--json")
    rows = json.loads(done.stdout)
    assert [row["drift"] is None for row in rows] == [False, False, True] and "kiwi" in done.stderr
    assert set(rows[2]["words"].split(", ")) <= set(words_of("bee"))
    call("update", "run.nc", "new.txt", "--min-documents", "1", "--method", "cavi", "--out", "all.nc")
    assert "kiwi" in topicframe.load("all.nc").vocabulary
