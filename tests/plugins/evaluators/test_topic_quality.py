from itertools import combinations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import topicframe
from topicframe import Corpus, InputError
from topicframe_models import DMM, LDA

CORPUS, TRUTH = LDA(topics=4, alpha=0.1, beta=0.1).simulate(80, 30, 60, seed=0)
FIT = topicframe.from_topics(TRUTH["topic_word"], CORPUS.vocabulary)


def by_gensim(texts, measure, window):
    from gensim.corpora import Dictionary
    from gensim.models import CoherenceModel

    return CoherenceModel(
        topics=FIT.top_words(6), texts=texts, dictionary=Dictionary(texts), coherence=measure,
        window_size=window, topn=6, processes=1,
    ).get_coherence_per_topic()  # fmt: skip


@pytest.mark.parametrize(("ours", "theirs"), [("npmi", "c_npmi"), ("umass", "u_mass")])
def test_whole_documents_agree_with_gensim(ours, theirs):
    texts = [*CORPUS.tokens(), []]
    score = FIT.evaluate("coherence", texts, measure=ours, top=6)
    expected = by_gensim(texts, theirs, 1000)
    np.testing.assert_allclose(score.per_topic, expected, rtol=1e-9)
    assert score.value == pytest.approx(np.mean(expected))
    assert score.stderr == pytest.approx(np.std(expected, ddof=1) / 2)


def test_windows_agree_with_gensim():
    # gensim forgets a word when one of its copies leaves the window, so these texts repeat none.
    rng = np.random.default_rng(0)
    texts = [rng.permutation(sorted(set(words))).tolist() for words in CORPUS.tokens()]
    score = FIT.evaluate("coherence", texts, window=5, top=6)
    np.testing.assert_allclose(score.per_topic, by_gensim(texts, "c_npmi", 5), rtol=1e-9)


@given(st.lists(st.lists(st.sampled_from("abcdxy"), max_size=15), max_size=5), st.integers(2, 8))
def test_windows_agree_with_listing_them(texts, window):
    texts = [*texts, list("abcd"), ["x"]]
    windows = [set(t[at : at + window]) for t in texts for at in range(max(len(t) - window + 1, 1))]

    def npmi(a, b):
        first, second, joint = (np.mean([words <= w for w in windows]) for words in ({a}, {b}, {a, b}))
        return np.log((joint + 1e-12) / (first * second)) / -np.log(joint + 1e-12)

    fit = topicframe.from_topics([[4, 3, 2, 1], [1, 2, 3, 4]], list("abcd"))
    expected = [np.mean([npmi(*pair) for pair in combinations(top, 2)]) for top in ("abc", "dcb")]
    np.testing.assert_allclose(
        fit.evaluate("coherence", texts, window=window, top=3).per_topic, expected, atol=1e-9
    )


def test_a_top_word_missing_from_the_reference_is_finite_and_no_reward():
    fit = topicframe.from_topics([[2, 1, 0], [2, 0, 1]], list("abc"))
    for measure, together, lowest in (("npmi", 1, -1), ("umass", 0, np.log(1e-12))):
        score = fit.evaluate("coherence", [["a", "b"], ["b", "a"]], top=2, measure=measure)
        np.testing.assert_allclose(score.per_topic, [together, lowest], atol=1e-9)
        assert "1 top words are not in the reference" in score.notes[0]


def test_references_that_cannot_serve():
    with pytest.raises(InputError, match="No top word"):
        FIT.evaluate("coherence", [["other"]])
    with pytest.raises(InputError, match="needs a reference"):
        FIT.evaluate("coherence")
    with pytest.raises(InputError, match="without word order"):
        FIT.evaluate("coherence", Corpus.from_matrix(CORPUS.to_matrix(), CORPUS.vocabulary), window=10)
    with pytest.raises(InputError, match="at least 2"):
        FIT.evaluate("coherence", CORPUS, top=1)


def test_diversity_and_exclusivity():
    fit = topicframe.from_topics([[0.5, 0.3, 0.2, 0], [0.1, 0.5, 0, 0.4]], list("abcd"))
    assert fit.evaluate("diversity", top=2).value == pytest.approx(3 / 4)
    expected = [(0.5 / 0.6 + 0.3 / 0.8) / 2, (0.5 / 0.8 + 1) / 2]
    np.testing.assert_allclose(fit.evaluate("exclusivity", top=2).per_topic, expected)


@pytest.mark.parametrize("name", ["coherence", "diversity", "exclusivity"])
def test_empty_topics_keep_their_place_and_stay_out_of_the_mean(name):
    corpus, _ = DMM(topics=2, beta=0.1).simulate(12, 40, 30, seed=0)
    fit = topicframe.fit(corpus, "dmm", topics=20, alpha=0.1, beta=0.1, iterations=40, progress=False)
    score = fit.evaluate(name, top=5)
    assert len(score.per_topic) == 20
    assert np.isfinite(score.per_topic).all()
    assert score.value == pytest.approx(score.per_topic[fit.topic_shares > 0.01].mean())
    assert "empty topics" in score.notes[-1]
