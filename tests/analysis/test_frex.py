import json

import numpy as np
import pytest
from scipy.stats import hmean, rankdata

import topicframe
from tests.commands import call
from topicframe import InputError

ROWS = np.random.default_rng(0).dirichlet(np.full(40, 0.5), 4)
WORDS = [f"w{n}" for n in range(40)]


@pytest.mark.parametrize("weight", [0, 0.5, 0.7, 1])
def test_frex_is_the_weighted_harmonic_mean_of_two_ranks(weight):
    ranks = rankdata([ROWS / ROWS.sum(axis=0), ROWS], axis=2) / 40
    expected = hmean(ranks, axis=0, weights=np.reshape([weight, 1 - weight], (2, 1, 1)))
    table = topicframe.from_topics(ROWS, WORDS).table("words", n=5, frex=weight)
    np.testing.assert_allclose(table["frex"], -np.sort(-expected)[:, :5].ravel())
    np.testing.assert_allclose(table["frex"], expected[table["topic"], table["word"].map(WORDS.index)])


def test_every_view_gives_the_same_frex_words(tmp_path):
    fit = topicframe.from_topics(ROWS, WORDS)
    words = fit.table("topics", n=3, frex=0.5)["words"].str.split(", ").tolist()
    assert words != fit.top_words(3)
    labels = fit.plot("words", topics=2, n=3, frex=0.5).axes[0].get_yticklabels()
    assert [label.get_text() for label in labels] == words[2]
    fit.save(path := str(tmp_path / "run.nc"))
    printed = json.loads(call("topics", path, "--words", "3", "--frex", "--json").stdout)
    assert [row["words"] for row in printed] == words


@pytest.mark.parametrize("options", [{"frex": 2}, {"frex": "yes"}, {"frex": 0.5, "relevance": 0.6}])
def test_a_wrong_weight_is_refused(options):
    with pytest.raises(InputError, match="frex"):
        topicframe.from_topics(ROWS, WORDS).table("words", **options)
