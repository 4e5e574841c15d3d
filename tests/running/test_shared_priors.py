import numpy as np
import pytest

import topicframe
from tests.toy_plugin import assert_same_fit
from topicframe import Prior
from topicframe.running.chain import shared_priors
from topicframe_models import LDA, AuthorTopic

CORPUS = LDA(topics=3, alpha=[0.9, 0.3, 0.1]).simulate(30, 20, 15)[0]


def fit(model="lda", corpus=CORPUS, **options):
    return topicframe.fit(corpus, model, topics=3, chains=3, progress=False, **options)


def test_alpha_is_shared_by_rank_and_a_pinned_topics_by_number():
    learnt = [{"alpha": np.array(alpha)} for alpha in ([9.0, 1, 4], [7.0, 5, 2], [0.1, 300, 600])]
    priors = {"alpha": Prior.of("alpha", "asymmetric", 3, start=1), "beta": Prior(np.ones(2))}
    found = [shared_priors(learnt, chain, priors, pinned=1) for chain in range(3)]
    assert [own["alpha"].tolist() for own in found] == [[7, 2, 5], [7, 5, 2], [7, 2, 5]]
    assert list(found[0]) == ["alpha"]


@pytest.mark.parametrize("model", ["lda", "dmm", "at"])
def test_every_draw_of_every_chain_has_the_same_priors(model):
    corpus = AuthorTopic(topics=3).simulate(30, 20, 15)[0]
    found = fit(model, corpus, iterations=120)
    for name in ("alpha", "beta"):
        assert len({tuple(np.sort(s.priors[name])) for chain in found.chains for s in chain.states}) == 1
    assert len({chain.learnt["beta"][0] for chain in found.chains}) > 1


@pytest.mark.parametrize("more", [1, 15, 200])
def test_threads_and_resuming_change_nothing(more, tmp_path):
    fit(iterations=120, threads=1).save(tmp_path / "run.nc")
    resumed = topicframe.load(tmp_path / "run.nc").resume(more, progress=False)
    assert_same_fit(resumed, fit(iterations=120 + more, threads=3), resumed=True)
