import numpy as np
import pytest

import topicframe
from tests.messages import SUBJECTS, majority, messages
from topicframe import Corpus, InputError
from topicframe.results.record import setup_of


def test_names_are_the_texts_own_phrases(fit, planted):
    named, subject_of = fit.auto_named(), majority(fit.doc_topic.argmax(axis=1), planted[1])
    assert named.names == [SUBJECTS[subject_of[topic]][0] for topic in range(6)]
    assert (named.automatic_names, fit.names) == ([True] * 6, [None] * 6)


def test_given_names_stay_and_are_not_marked(by_words, tmp_path):
    first = by_words.auto_named().names[0]
    fit = by_words.named({first: 1}).auto_named().named({"Mine": 2})
    assert fit.automatic_names == [True, False, False, True, True, True]
    assert len(set(fit.names)) == 6
    fit.save(tmp_path / "run.nc")
    more = fit.update(messages(20, seed=5)[0], progress=False)
    for later in (
        topicframe.load(tmp_path / "run.nc"),
        fit.resume(10, progress=False),
        more,
        fit.auto_named(),
    ):
        assert (later.names, later.automatic_names) == (fit.names, fit.automatic_names)


def test_any_function_names_and_equal_answers_are_told_apart(by_words):
    seen = []
    fit = by_words.auto_named(lambda sketch: seen.append(sketch) or '"Complaints".\nThey are about...')
    assert len(set(fit.names)) == 6
    assert all(name.startswith("Complaints") for name in fit.names)
    assert all(s.texts[0] in str(s) and s.words[0] in str(s) and s.phrases for s in seen)
    assert by_words.auto_named(lambda sketch: None).names == by_words.auto_named().names
    for namer in ("a name", lambda sketch: 7):
        with pytest.raises(InputError, match="namer must"):
            by_words.auto_named(namer)


def test_no_name_quotes_what_few_documents_say(tmp_path):
    texts = [*messages(300)[0], *["Zelda Quill, Zelda Quill, Zelda Quill"] * 4]
    corpus = Corpus.from_texts(texts, min_documents=1)
    fit = topicframe.fit(corpus, "dmm", topics=8, threads=1, progress=False)
    assert "zelda" not in str(fit.auto_named().names).lower()
    leaky = fit.auto_named(lambda sketch: f"Zelda {sketch.words[0]}")
    with pytest.warns(UserWarning):
        leaky.save(tmp_path / "shared.nc", documents=False)
    shared = topicframe.load(tmp_path / "shared.nc")
    assert "zelda" not in str([shared.names, setup_of(shared).automatic_names]).lower()
    assert "zelda" not in str(shared.auto_named().names).lower()


def test_tokens_alone_give_pairs_of_words(planted):
    fit = topicframe.fit(
        Corpus.from_tokens(planted[0].tokens()), "dmm", topics=6, progress=False
    ).auto_named()
    assert len(set(fit.names)) == 6
    assert all(" & " in name and "_" not in name for name in fit.names)


def test_the_typical_texts_lie_at_the_centre_of_their_groups_vectors(by_vectors):
    vectors, groups = by_vectors.corpus.vectors, by_vectors.doc_topic.argmax(axis=1)
    for topic, rows in by_vectors.table("typical").groupby("topic")["document"]:
        likeness = vectors @ vectors[groups == topic].mean(axis=0)
        assert likeness[rows].min() > np.median(likeness[groups == topic])


def test_a_saved_fit_is_named_and_shared_without_the_users_tokeniser(tmp_path):
    corpus = Corpus.from_texts(messages(200)[0], tokeniser=lambda text: text.split(", "))
    topicframe.fit(corpus, topics=6, iterations=20, progress=False).save(tmp_path / "run.nc")
    fit = topicframe.load(tmp_path / "run.nc").auto_named()
    fit.save(tmp_path / "shared.nc", documents=False)
    assert topicframe.load(tmp_path / "shared.nc").names == fit.names


def test_a_name_holds_one_of_its_topics_likeliest_words():
    """A rare title is wholly the topic's, and so stands out more than the words that topics share."""
    rng = np.random.default_rng(0)
    common = [f"{a}{b}ing" for a in "bcdf" for b in "aeiou"]
    texts = [", ".join(rng.choice(common, 10)) + ". Vice President." * (d < 60) for d in range(200)]
    fit = topicframe.fit(Corpus.from_texts(texts, language="en"), topics=1, threads=1, progress=False)
    assert set(fit.auto_named().names[0].lower().split()) & set(fit.top_words(10)[0])
