from dataclasses import dataclass

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from scipy.special import digamma, polygamma

import topicframe
from tests.plugins.pymc_plugin.pymc_models import LogisticNormal, built_in
from topicframe import Corpus, InputError, Model, Prior
from topicframe_pymc import build, observe_words
from topicframe_pymc.backend import compiling, pm
from topicframe_pymc.density import Density
from topicframe_pymc.nuts import stretch, unstretch
from topicframe_pymc.variational import log_gammas

CORPUS = Corpus.from_tokens([list("aab"), [], list("bcdd"), list("da")], [["x"], ["y"], ["x", "y"], []])
MODELS = [
    built_in("lda", topics=2, alpha=[0.3, 1.2], beta=0.7),
    built_in("dmm", topics=3, alpha=0.5, beta=0.2),
    built_in("dmm", topics=2, alpha=0.5, beta=0.2, groups=["p", None, None, "q"]),
    built_in("at", topics=2, alpha=0.4, beta=0.7),
    LogisticNormal(topics=2),
]


@pytest.mark.parametrize("model", MODELS, ids=lambda model: model.name)
def test_the_density_is_pymcs_own_and_the_gradient_is_its_slope(model):
    priors = {name: prior.value for name, prior in model.priors(CORPUS).items()}
    with compiling():
        density = Density(model, CORPUS)
    rng, size = np.random.default_rng(0), density.rows.size
    theta, logs, _ = density.rows.softmax(rng.normal(size=size))
    free = rng.normal(size=len(density.start))
    height, counts, slope = density(theta, logs, free)

    tables = {f"{block.name}_simplex__": block.of(logs) for block in density.simplexes}
    point = {name: (table - table.mean(-1, keepdims=True))[..., :-1] for name, table in tables.items()}
    with compiling(), np.errstate(divide="ignore"):
        graph = model.pymc_model(CORPUS, priors)
        point |= {graph.rvs_to_values[graph[b.name]].name: b.of(free) for b in density.others}
        expected = graph.compile_logp()(point)
    prior, normaliser = density.pseudo_counts(priors)
    # PyMC's coordinates differ from log-ratios by a determinant equal to the row's length.
    assert height + prior @ logs + normaliser + np.log(density.rows.lengths).sum() == pytest.approx(expected)

    nudge = 1e-6 * rng.normal(size=size + len(free))
    up, down = (
        density(np.exp(logs + step[:size]), logs + step[:size], free + step[size:])[0]
        for step in (nudge, -nudge)
    )
    assert (up - down) / 2 == pytest.approx(np.concatenate([counts, slope]) @ nudge, rel=1e-5)

    parts = [density(theta, logs, free, batch, 3) for batch in range(3)]
    assert np.mean([part[0] for part in parts]) == pytest.approx(height)
    np.testing.assert_allclose(np.mean([part[1] for part in parts], axis=0), counts, atol=1e-9)


@given(st.floats(-1e12, 50))
def test_stretching_can_be_undone(log):
    assert stretch(unstretch(np.array([log])))[0][0] == pytest.approx(log, rel=1e-9, abs=1e-9)


@pytest.mark.parametrize("shape", [1e-5, 0.1, 1.0, 30.0])
def test_log_gamma_draws_and_their_derivative(shape):
    logs, drift = log_gammas(np.full(100_000, shape), np.random.default_rng(0))
    assert abs(logs.mean() - digamma(shape)) < 4 * stats.sem(logs)
    assert drift.mean() == pytest.approx(polygamma(1, shape), rel=0.02)


def test_the_model_of_a_fit_can_be_extended():
    fit = topicframe.fit(CORPUS, topics=2, method="advi", iterations=1, progress=False)
    with build(fit) as graph, compiling():
        before = graph.compile_logp()(graph.initial_point())
        pm.Normal("rating", graph["doc_topic"][0, 0], 1, observed=0.5)
        assert graph.compile_logp()(graph.initial_point()) == pytest.approx(before + stats.norm.logpdf(0))
    assert list(graph.coords["word"]) == CORPUS.vocabulary


@dataclass(frozen=True, kw_only=True, eq=False)
class Faulty(Model):
    name = "faulty"
    fault: str

    def priors(self, corpus):
        return {"eta": Prior(np.ones(2), "symmetric")} if self.fault == "unused prior" else {}

    def pymc_model(self, corpus, priors):
        with pm.Model() as model:
            words = 3 if self.fault == "shape" else 4
            topics = pm.Dirichlet("phi" if self.fault == "name" else "topic_word", np.ones((2, words)))
            observe_words(corpus, pm.Dirichlet("doc_topic", np.ones((4, 2))), topics)
            if self.fault == "discrete":
                pm.Bernoulli("switch", 0.5)
            if self.fault == "infinite":
                pm.Potential("wall", pm.math.constant(-np.inf))
        return model


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        ("name", "'topic_word'"),
        ("shape", r"\(K, 4\)"),
        ("discrete", "Sum it out"),
        ("infinite", "not finite"),
    ],
)
def test_a_faulty_model_is_explained(fault, message):
    with pytest.raises(InputError, match=message):
        topicframe.fit(CORPUS, Faulty(topics=2, fault=fault), iterations=1, progress=False)


def test_a_prior_that_cannot_be_learnt_is_reported():
    with pytest.warns(UserWarning, match="eta is not learnt"):
        topicframe.fit(CORPUS, Faulty(topics=2, fault="unused prior"), iterations=1, progress=False)
