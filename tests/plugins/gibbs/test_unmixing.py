"""The warm-up move that parts topics which go together."""

import numpy as np
import pytest
from scipy import sparse

import topicframe
from tests.benchmarks.together import correlation_errors, fitted
from tests.benchmarks.together_data import World
from topicframe_gibbs.blocked import unmixing
from topicframe_gibbs.blocked.layout import TOKEN

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


def counts_of(law, documents=40_000):
    rng = np.random.default_rng(0)
    shares = World(law).shares(rng, documents)
    return sparse.csr_array(rng.multinomial(rng.integers(12, size=documents), shares)), shares


@pytest.mark.parametrize("law", ["dirichlet", "logistic-normal"])
def test_the_excess_is_that_of_the_shares_however_short_the_texts(law):
    counts, shares = counts_of(law)
    unrelated = np.random.default_rng(1).dirichlet(shares.mean(axis=0), 400_000)
    apart = ~np.eye(5, dtype=bool)
    wanted = np.corrcoef(shares.T) - np.corrcoef(unrelated.T)
    assert unmixing.excess_correlations(counts)[apart] == pytest.approx(wanted[apart], abs=0.05)


@pytest.mark.parametrize(
    ("law", "pinned", "found"), [("kinds", 0, 0.2), ("kinds", 1, 0), ("dirichlet", 0, 0)]
)
def test_a_blend_is_found_only_between_free_topics_that_go_together(law, pinned, found):
    words = np.kron(np.eye(5), np.arange(1, 9) * 100)
    words[0] += 0.2 * words[1]
    parts = unmixing.owed_parts(counts_of(law)[0], sparse.csr_array(words), pinned).toarray()
    assert parts[0, 1] == parts.sum() == pytest.approx(found)


@pytest.mark.parametrize("cells", [np.zeros((0, 3)), np.zeros((4, 3)), np.eye(3), [[5, 0, 0], [2, 0, 0]]])
def test_counts_that_show_no_correlation_move_nothing(cells):
    with np.errstate(all="raise"):
        assert not unmixing.owed_parts(sparse.csr_array(cells), sparse.csr_array(np.ones((3, 4))), 0).nnz


def test_a_topic_hands_back_what_it_owes_and_at_most_all_it_has():
    counts = np.int32([[50_000, 40_000, 20_000], [10_000, 90_000, 60_000]])
    tokens = np.zeros(counts.sum(), TOKEN)
    tokens["word"], tokens["topic"] = (np.repeat(a.ravel(), counts.ravel()) for a in np.indices(counts.shape))
    unmixing.hand_back(tokens, counts, sparse.csr_array([[0, 0.25, 0.125], [0] * 3, [0] * 3]), np.uint64(0))
    after = np.bincount(3 * tokens["word"] + tokens["topic"], minlength=6).reshape(2, 3)
    assert after == pytest.approx(np.array([[37_500, 50_000, 22_500], [0, 97_500, 62_500]]), abs=400)


@pytest.mark.parametrize("options", [{"correlated": True}, {"outcome": "y"}, {"content": "C(part)"}], ids=str)
def test_a_default_fit_of_a_large_corpus_finds_topics_that_go_together(options):
    """Without the move the pair's correlation is 0.17 too low or more, and its topics are a tenth blended."""
    corpus, topics, truth, slopes = World(documents=3000, length=150).simulate(7)
    corpus = corpus.labelled(metadata={"part": [at % 3 for at in range(len(corpus))]})
    fit, order = fitted(corpus, topics, 7, **{"correlated": True} | options)
    first_pair, _, coverage = correlation_errors(fit, order, truth)
    assert abs(first_pair) < 0.06 and coverage >= 0.9
    assert np.abs(fit.topic_word[order] - topics).sum(axis=1).max() / 2 < 0.06
    if "outcome" in options:
        rows = fit.table("outcome").iloc[order]
        assert ((rows.lower < slopes) & (slopes < rows.upper)).all()


@pytest.mark.parametrize("options", [{}, {"outcome": "y"}, {"content": "C(part)"}], ids=str)
def test_threads_and_a_stop_between_two_moves_change_nothing(options, monkeypatch):
    corpus, moves, hand_back = World(documents=400, length=100).simulate(0)[0], [], unmixing.hand_back
    monkeypatch.setattr(unmixing, "hand_back", lambda *given: moves.append(hand_back(*given)))
    corpus = corpus.labelled(metadata={"part": [at % 3 for at in range(len(corpus))]})
    run = {"topics": 5, "correlated": True, "blocks": 32, "draws": 2, "progress": False, **options}
    stopped = topicframe.fit(corpus, "lda", iterations=10, threads=1, **run)
    moves.clear()
    resumed = stopped.resume(14, threads=1, progress=False)
    assert moves
    assert np.array_equal(
        resumed.topic_word, topicframe.fit(corpus, "lda", iterations=24, threads=2, **run).topic_word
    )
