"""The parts of checking that depend on which PyMC and ArviZ are installed."""

import numpy as np
import pytest

import topicframe
from topicframe.checks import running
from topicframe.checks.problem import with_few_columns
from topicframe.testing import check_enumeration, check_nuts, compare, small_corpus
from topicframe_models import DMM, LDA
from topicframe_models.parts import regression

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


def with_columns():
    """Forty places make more columns than a sample has documents."""
    columns = {"place": [f"p{d % 40}" for d in range(200)], "year": [1990 + d % 7 for d in range(200)]}
    return small_corpus(documents=200, length=20, words=30).labelled(metadata=columns)


def test_a_sample_keeps_the_whole_corpuss_encodings_and_few_columns():
    corpus = with_columns()
    model, _ = with_few_columns(LDA(topics=2, prevalence="year"), corpus)
    assert model.encodings == LDA(topics=2, prevalence="year").adapted(corpus).encodings
    model, fewer = with_few_columns(LDA(topics=2, prevalence="place + year"), corpus)
    assert len(model.coordinates(fewer.take([0]))["covariate"]) == 4


def test_coefficients_match_nuts(monkeypatch):
    monkeypatch.setattr(running, "SAMPLE", {"documents": 6, "length": 5, "words": 4})
    reference = {"draws": 500, "warmup": 100, "chains": 2, "target_accept": 0.85}
    run = {"draws": 700, "warmup": 50, "iterations": 1450, "chains": 2, "progress": False}
    result = topicframe.crosscheck(
        with_columns(),
        "lda",
        topics=2,
        prevalence="year",
        reference="nuts",
        reference_options=reference,
        **run,
    )
    assert not result.not_compared and "coefficients @ topic_word" in result.table.quantity.tolist()
    # So short a reference may lack the power for a pass, but it has enough to convict the fault below.
    assert (result.table.z < result.table.limit).all() and result.table.reference_ess.min() > 100
    monkeypatch.setattr(regression, "RATE", 1.5)
    wrong = compare(topicframe.fit(result.fit.corpus, result.fit.model, **run), result.source).table
    assert (wrong.z > wrong.limit)[wrong.quantity.str.startswith("coefficient")].any()


@pytest.mark.parametrize("model", [LDA, DMM])
def test_advi_finds_an_effect(model):
    x, topics = np.tile([-1.0, 1.0], 40), np.kron(np.eye(2), np.full(4, 0.25))
    slopes = np.array([[0, 0], [1.0, -1.0]])[model is DMM :]
    built = model(topics=2, alpha=5 if model is DMM else 1, prevalence="x")
    corpus, _ = built.simulate(80, 20, metadata={"x": x}, topic_word=topics, coefficients=slopes)
    fit = topicframe.fit(corpus, built, beta=0.1, method="advi", iterations=300, progress=False)
    found = fit.table("coefficients").query("covariate == 'x'").estimate.to_numpy()
    first = fit.topic_word[:, 0].argmax()
    assert found[first] - found[1 - first] == pytest.approx(2, abs=0.9)
