"""Real-valued parameters are compared, watched, labelled and shown like any other."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.stats import dirichlet, norm

import topicframe
from tests.checks import outside
from topicframe.contracts.registry import registered
from topicframe.results.record import setup_of
from topicframe.testing import check_calibration, compare, exact_posterior, small_corpus, tiny_problem

QUIET = {"threads": 1, "progress": False}


@pytest.fixture(autouse=True)
def plugin():
    with registered(outside):
        yield


def fitted(**options):
    return topicframe.fit(small_corpus(), "levels", **{"topics": 2, "iterations": 200, **QUIET, **options})


def test_diagnose_sees_a_parameter_run_away():
    def failed(fault):
        return {one.name for one in fitted(fault=fault, draws=50).diagnose().quantities if not one.settled}

    assert {"levels_mean", "levels_size"} & failed(None) == set()
    assert {"levels_mean", "levels_size"} <= failed("runs away")


@pytest.mark.parametrize("draws", [20, 200])
def test_a_parameters_table_has_labels_and_intervals_that_cover(draws):
    fit = fitted(topics=30, draws=draws, iterations=400)
    own, every = fit.table("levels"), fit.table("parameters")
    assert list(own) == ["side", "topic", "estimate", "lower", "upper"]
    assert every[["parameter", "cell", "topic"]].iloc[31].tolist() == ["levels", "right", 1]
    assert np.mean(norm.cdf(own.upper) - norm.cdf(own.lower)) == pytest.approx(0.95, abs=0.02)


def test_arviz_labels_a_models_own_axes():
    levels = fitted().to_arviz().posterior["levels"]
    assert levels.dims[2:] == ("side", "topic") and list(levels["side"].values) == ["left", "right"]


def test_false_values_are_convicted_and_what_is_left_out_is_named():
    with pytest.raises(AssertionError, match="levels"):
        check_calibration("levels", fault="scaled", replicates=20, iterations=10, warmup=5)
    run = {"chains": 4, "draws": 500, "iterations": 520, "warmup": 20, **QUIET}
    model, corpus = tiny_problem(outside.Levels(topics=2))
    right, other, wrong = (
        topicframe.fit(corpus, model, seed=seed, fault=fault, **run)
        for seed, fault in enumerate([None, None, "scaled"])
    )
    assert compare(other, right).verdict != "fail" and not compare(other, right).not_compared
    assert compare(wrong, right).reason.startswith("levels")
    assert compare(wrong, exact_posterior(model, corpus)).reason.endswith("Not compared: levels.")


@pytest.mark.parametrize("model", ["lda", "dmm", "written"])
def test_the_prior_groups(model):
    corpus, alpha = small_corpus(), [0.5, 1.5]
    fit = topicframe.fit(corpus, model, topics=2, alpha=alpha, beta=2, iterations=200, draws=100, **QUIET)
    data = fit.to_arviz(prior=True, prior_predictive=True, log_prior=True, match=False)
    shares = "weights" if model == "dmm" else "doc_topic"
    assert float(data.prior[shares].sel(topic=0).mean()) == pytest.approx(0.25, abs=0.08)
    assert data.prior_predictive["words"].shape == (1, 100, len(corpus.words))
    for name, prior in ((shares, alpha), ("topic_word", [2] * 10)):
        expected = dirichlet.logpdf(data.posterior[name].values[0, 3].T, prior).sum()
        assert float(data.log_prior[name][0, 3]) == pytest.approx(expected)


def test_a_variational_log_likelihood_is_kept_from_leave_one_out():
    fit = topicframe.fit(small_corpus(), topics=2, method="cavi", **QUIET)
    with pytest.warns(UserWarning, match="Leave-one-out does not hold"):
        data = fit.to_arviz(log_likelihood=True)
    assert not hasattr(data, "log_likelihood") and hasattr(data, "in_sample_log_likelihood")


def test_arviz_gets_every_step_of_nuts_and_a_graphs_own_prior():
    corpus = small_corpus(documents=4).labelled(metadata={"x": [0, 1, 2, 3]})
    run = {"topics": 2, "method": "nuts", "iterations": 50, "warmup": 10, "target_accept": 0.2, **QUIET}
    fit = topicframe.fit(corpus, "covariate", **run)
    data, steps = fit.to_arviz(prior=True, prior_predictive=True, log_prior=True), fit.trace["diverging"][10:]
    np.testing.assert_array_equal(data.sample_stats["energy"][0], fit.trace["energy"][10:])
    assert int(data.sample_stats["diverging"].sum()) == steps.sum() > 0
    chain = replace(fit.chains[0], states=fit.states[9::10])
    assert (
        int(topicframe.Fit(setup_of(fit), [chain]).to_arviz().sample_stats["divergences"].sum())
        == steps.sum()
    )
    assert 2 < float(data.prior["slopes"].std()) < 4
    expected = norm.logpdf(data.posterior["slopes"][0], 0, 3).sum(axis=1)
    np.testing.assert_allclose(data.log_prior["slopes"][0], expected)
