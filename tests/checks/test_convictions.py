"""Wrong samplers fail, right ones pass, and weak evidence decides nothing."""

import numpy as np
import pytest

import topicframe
from tests.checks import faulty
from topicframe import Corpus, InputError
from topicframe.checks import calibration, running
from topicframe.checks.estimates import Side
from topicframe.contracts.registry import registered
from topicframe.testing import (
    Inconclusive,
    check_calibration,
    check_enumeration,
    compare,
    exact_posterior,
    small_corpus,
    tiny_problem,
)
from topicframe_models import DMM, LDA, AuthorTopic

QUICK = {"method": "plain", "chains": 4, "draws": 700, "warmup": 20, "iterations": 720}
QUIET = {"threads": 1, "progress": False}


@pytest.fixture(autouse=True)
def plain_samplers():
    with registered(faulty):
        yield


@pytest.mark.parametrize(("fault", "model"), faulty.FAULTS.items())
def test_the_defaults_convict(fault, model):
    corpus = small_corpus(documents=200, length=40, words=60)
    result = topicframe.crosscheck(corpus, model, topics=3, method="plain", fault=fault, progress=False)
    assert (result.verdict, result.names) == ("fail", ("plain", "exact"))


@pytest.mark.parametrize("fault", [faulty.LONG_FAULTS[0], None])
def test_a_fault_of_long_documents_is_convicted(fault, monkeypatch):
    monkeypatch.setattr(calibration, "MORE_REPLICATES", 20)
    monkeypatch.setattr(running, "_default_references", lambda *_: ["exact"])  # NUTS would pass too, slowly
    corpus = small_corpus(documents=200, length=40, words=200)
    result = topicframe.crosscheck(corpus, topics=2, fault=fault, **QUICK, **QUIET)
    assert result.verdict == ("fail" if fault else "pass")
    assert "On simulated documents of up to 39 tokens" in result.reason


def test_check_enumeration_convicts_the_subtlest_fault():
    with pytest.raises(AssertionError, match=r"^fail"):
        check_enumeration("lda", "plain", fault="alpha off by 20%")


@pytest.mark.parametrize("kind", [LDA, DMM, AuthorTopic])
def test_a_right_sampler_passes_on_20_seeds_of_20(kind):
    model, corpus = tiny_problem(kind(topics=2))
    exact = exact_posterior(model, corpus)
    fits = (topicframe.fit(corpus, model, seed=seed, **QUICK, **QUIET) for seed in range(20))
    assert [compare(fit, exact).verdict for fit in fits] == ["pass"] * 20


def test_calibration_tells_right_from_wrong():
    run = {"replicates": 60, "iterations": 30, "warmup": 20}
    assert max(map(abs, check_calibration("lda", "plain", **run).values())) < 4
    with pytest.raises(AssertionError, match="standard errors"):
        check_calibration("lda", "plain", fault="normaliser dropped", **run)
    with pytest.raises(Inconclusive):
        check_calibration("lda", "plain", replicates=3)


@pytest.mark.parametrize("options", [{"draws": 20}, {"draws": 1}, {"topics": 1, "draws": 200}])
def test_no_power_is_no_pass(options):
    with pytest.raises(Inconclusive):
        check_enumeration("lda", "plain", **options)


def test_a_reference_that_did_not_converge_convicts_nobody():
    result = topicframe.crosscheck(
        small_corpus(), topics=3, fault="normaliser dropped", reference="plain", **QUICK, **QUIET,
        reference_options={"draws": 40, "iterations": 45, "warmup": 5},
    )  # fmt: skip
    assert result.verdict == "inconclusive"
    assert result.reason.startswith("The reference did not converge")


@pytest.mark.parametrize(("alpha", "verdict"), [(1.0, "pass"), ([0.2, 3.0], "inconclusive")])
def test_chains_that_never_switch_labels_are_not_convicted(alpha, verdict):
    """Under an even prior either labelling is the whole posterior. Under an uneven one it is not."""
    texts = ["a " * 30, "a " * 30, "b " * 30, "a b", "c", "c a", "b c"]
    corpus = Corpus.from_tokens(text.split() for text in texts)
    model = DMM(topics=2, alpha=alpha, beta=0.5)
    fit = topicframe.fit(corpus, model, **QUICK | {"chains": 8, "draws": 350, "iterations": 370}, **QUIET)
    first_topic = np.array([[s.tables["topic_word"].counts[0, 0] > 30 for s in c.states] for c in fit.chains])
    assert not np.ptp(first_topic.astype(int), axis=1).any()
    assert compare(fit, exact_posterior(model, corpus)).verdict == verdict


def test_errors_allow_for_autocorrelation():
    from scipy.signal import lfilter

    noise = np.random.default_rng(0).normal(size=(4, 4000, 200))
    values = lfilter([1], [1, -0.8], noise, axis=1)
    side = Side({"still": values, "drifting": values[:1] + np.linspace(0, 3, 4000)[:, None]})
    estimate, (ess, rhat) = side.estimate("still"), side.mixing("still", [0, 1, 2])
    assert ess == pytest.approx(16_000 * 0.2 / 1.8, rel=0.15) and rhat < 1.01
    assert side.mixing("drifting", [0])[1] > 1.03
    assert 0.7 < np.std(estimate.mean / estimate.error) < 1.1


def test_the_evidence_has_its_closed_form():
    """Two tokens share a topic with chance 2/3, and then a word with chance 2/3, else 1/2."""
    corpus = Corpus.from_matrix(np.array([[2, 0]]), ["a", "b"])
    exact = exact_posterior(LDA(topics=2, alpha=1, beta=1), corpus)
    assert np.exp(exact.log_evidence) == pytest.approx(2 / 3 * 1 / 3 + 1 / 3 * 1 / 4)
    assert exact.mean("doc_topic") == pytest.approx(np.full((1, 2), 0.5))


def test_an_approximation_is_described():
    model, corpus = tiny_problem(LDA(topics=2))
    result = topicframe.crosscheck(corpus, model, method="cavi", progress=False)
    assert result.verdict == "approximate"
    assert result.table.set_index("quantity").loc["doc_topic @ topic_word", "spread"] < 1


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"reference": "nutz"}, "Did you mean 'nuts'"),
        ({"reference": "exact", "sample": False}, "assignments"),
        ({"topics": 101}, "limit"),
        ({"draws": 10**7}, "too much"),
        ({"reference_options": {"draws": 5}}, "reference_options"),
    ],
)
def test_bad_requests_are_refused(options, message):
    with pytest.raises(InputError, match=message):
        topicframe.crosscheck(small_corpus(), **{"topics": 2, **options})


def test_different_problems_are_not_compared():
    model, corpus = tiny_problem(LDA(topics=2))
    fit = topicframe.fit(corpus, model, method="plain", alpha=5, iterations=4, **QUIET)
    with pytest.raises(InputError, match="same fixed priors"):
        compare(fit, exact_posterior(model, corpus.take([0])))
