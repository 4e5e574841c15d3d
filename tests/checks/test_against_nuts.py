"""The parts of checking that depend on which PyMC and ArviZ are installed."""

import pytest

from topicframe.testing import check_enumeration, check_nuts, small_corpus

SHORT = {"draws": 700, "warmup": 150}


@pytest.mark.parametrize("model", ["lda", "dmm", "at"])
def test_gibbs_matches_nuts(model):
    corpus = small_corpus(documents=6, length=5, words=4)
    reference = {"draws": 450, "warmup": 100, "target_accept": 0.8}
    result = check_nuts(
        model, "gibbs", corpus, topics=2, alpha=1, beta=1, reference_options=reference, **SHORT
    )
    assert result.passed


@pytest.mark.filterwarnings("error::UserWarning")
def test_a_result_has_a_plot_and_both_posteriors(tmp_path):
    result = check_enumeration("dmm", "gibbs", **SHORT)
    figure = result.plot()
    figure.savefig(tmp_path / "overlay.png")
    assert len(next(axes for axes in figure.axes if "concentration" in axes.get_title()).lines) >= 2
    for data in result.to_arviz(variables="topic_word", match=False):
        assert data.posterior["topic_word"].dims == ("chain", "draw", "topic", "word")
