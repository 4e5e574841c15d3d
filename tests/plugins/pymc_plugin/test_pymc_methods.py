import itertools
import os
import subprocess
import sys

import numpy as np
import pytest
from scipy import stats
from scipy.special import digamma, gammaln, softmax

import topicframe
from tests.plugins.pymc_plugin.pymc_models import LogisticNormal, Unigram, built_in
from topicframe import Corpus, InputError
from topicframe.matching import match_topics
from topicframe.results.record import setup_of
from topicframe.state import dense

TINY = Corpus.from_tokens([list("aab"), list("bc"), ["c"]], [["x"], ["x", "y"], ["y"]])


def fit(corpus, model="lda", **options):
    return topicframe.fit(corpus, model, progress=False, **options)


def cosines(truth, found):
    found = found[match_topics(truth, found)[0]]
    return (truth * found).sum(axis=1) / np.linalg.norm(truth, axis=1) / np.linalg.norm(found, axis=1)


@pytest.mark.parametrize(
    ("name", "table", "alpha"),
    [("lda", "doc_topic", [0.05, 0.6]), ("dmm", "weights", [0.7, 2]), ("at", "author_topic", [0.7, 2])],
)
def test_nuts_matches_enumeration(name, table, alpha):
    model = built_in(name, topics=2, alpha=alpha, beta=[0.3, 0.6, 1.0])
    priors = {key: prior.value for key, prior in model.priors(TINY).items()}
    every = [np.array(z) for z in itertools.product(*map(range, model.choices(TINY)))]
    weights = softmax([model.log_joint(TINY, z, priors) for z in every])
    tables = [model.conditional(TINY, z, priors) for z in every]
    result = fit(TINY, model, method="nuts", iterations=1800, warmup=300, draws=1500)
    for key in ("topic_word", table):
        shapes = np.array([dense(one[key].counts) + one[key].prior for one in tables])
        totals = shapes.sum(axis=2, keepdims=True)
        values = np.array([state.tables[key].values for state in result.states])
        # Logs see the tails, where a wrong Jacobian shows and means hardly move.
        for draws, means in ((values, shapes / totals), (np.log(values), digamma(shapes) - digamma(totals))):
            exact = np.tensordot(weights, means, 1)
            error = stats.sem(draws.reshape(25, -1, *exact.shape).mean(axis=1))
            assert np.all(error < 0.15 * draws.std(axis=0))
            assert np.all(np.abs(draws.mean(axis=0) - exact) < 4.5 * error)


def test_advi_is_exact_where_the_posterior_is_in_its_family():
    corpus = Corpus.from_matrix([[30, 5, 0, 1]], list("abcd"))
    result = fit(corpus, Unigram(topics=1), draws=2000)
    table = result.states[0].tables["topic_word"]
    np.testing.assert_allclose(table.counts + table.prior, [[31, 6, 1, 2]], rtol=1e-6)
    levels = [state.tables["level"].values.item() for state in result.states]
    assert np.mean(levels) == pytest.approx(1.5, abs=0.01)
    assert np.std(levels) == pytest.approx(0.5, rel=0.08)
    evidence = (
        gammaln(37) + gammaln(4) - gammaln(40) + stats.multivariate_normal.logpdf([2] * 3, cov=np.eye(3) + 1)
    )
    assert result.trace["elbo"][-1] == pytest.approx(evidence, abs=0.01)


def test_advi_favours_no_position_in_a_flat_dirichlet():
    corpus = Corpus.from_matrix(np.ones((1, 30), int), [f"w{n}" for n in range(30)])
    np.testing.assert_allclose(fit(corpus, Unigram(topics=1, observed=False)).topic_word, 1 / 30, rtol=1e-6)


@pytest.mark.parametrize(
    ("name", "alpha", "options"),
    [("lda", 0.1, {}), ("lda", 0.1, {"batches": 3}), ("dmm", 5, {}), ("at", 0.1, {})],
)
def test_advi_recovers_planted_topics_and_priors(name, alpha, options):
    # With few authors, some topic is never seen apart from the others, and no method can recover it.
    authors = {"authors": 60} if name == "at" else {}
    corpus, truth = built_in(name, topics=6, alpha=alpha, beta=0.3).simulate(100, 100, 100, 0, **authors)
    result = fit(corpus, name, topics=6, method="advi", **options)
    assert result.converged
    assert cosines(truth["topic_word"], result.topic_word).min() > 0.95
    assert 0.15 < result.beta[0] < 0.45
    np.testing.assert_allclose(result.topic_shares, corpus.lengths @ result.doc_topic / len(corpus.words))


def test_reversing_the_vocabulary_changes_no_topic():
    corpus, _ = built_in("lda", topics=3, alpha=0.2, beta=0.3).simulate(60, 80, 30, seed=0)
    forward = fit(corpus, topics=3, method="advi").topic_word
    backward = fit(corpus.reindex(corpus.vocabulary[::-1]), topics=3, method="advi").topic_word[:, ::-1]
    assert np.abs(forward - backward[match_topics(forward, backward)[0]]).max() < 0.005


def test_a_model_with_only_pymc_model_gets_an_ordinary_fit():
    corpus, truth = built_in("lda", topics=3, alpha=0.2, beta=0.1).simulate(40, 80, 30, seed=0)
    model = LogisticNormal(topics=3)
    result = fit(corpus, model)
    assert result.method.name == "advi"
    assert cosines(truth["topic_word"], result.topic_word).min() > 0.95
    assert result.to_arviz().posterior["doc_topic"].std("draw").min() > 0
    assert np.abs(result.transform(corpus) - result.doc_topic).mean() < 0.05
    sampled = fit(corpus, model, method="nuts", iterations=20)
    assert cosines(truth["topic_word"], sampled.topic_word).min() > 0.95


@pytest.mark.parametrize(("method", "iterations"), [("advi", 90), ("nuts", 20)])
def test_threads_saving_and_resuming_change_nothing(method, iterations, tmp_path):
    options = {"topics": 2, "method": method, "chains": 2, "tolerance": 0}
    whole = fit(TINY, "at", iterations=2 * iterations, threads=1, **options)
    fit(TINY, "at", iterations=iterations, threads=2, **options).save(tmp_path / "run.nc")
    resumed = topicframe.load(tmp_path / "run.nc").resume(iterations, progress=False)
    ours, theirs = ([c.states[-1].tables["topic_word"].mean() for c in f.chains] for f in (whole, resumed))
    np.testing.assert_array_equal(ours, theirs)
    assert not np.array_equal(*ours)
    assert whole.alpha[0] != setup_of(whole).priors["alpha"].value[0]


@pytest.mark.parametrize("method", ["advi", "nuts"])
@pytest.mark.parametrize(
    ("tokens", "options"),
    [
        ([["a"] * 1_000_000 + ["b"], []], {"topics": 2, "alpha": 1e-5, "beta": 1e-5}),
        ([["a"]], {"topics": 1}),
        ([["a", "b"]], {"topics": 5, "model": "dmm"}),
    ],
    ids=["extreme", "one of each", "spare topics"],
)
def test_edges_give_finite_rows(method, tokens, options):
    result = fit(
        Corpus.from_tokens(tokens), method=method, iterations=6 if method == "nuts" else 150, **options
    )
    for table in (result.topic_word, result.doc_topic):
        np.testing.assert_allclose(table.sum(axis=1), 1)


def test_refusals_give_advice():
    wide = Corpus.from_tokens([[f"w{n}" for n in range(6000)]])
    with pytest.raises(InputError, match=r"too large for NUTS.*advi"):
        fit(wide, topics=10, method="nuts")
    with pytest.raises(InputError, match="between 0 and 1"):
        fit(TINY, topics=2, method="nuts", target_accept=1)
    with pytest.raises(InputError, match="batches"):
        fit(TINY, topics=2, method="advi", batches=0)


def test_nothing_reaches_the_screen_even_without_a_c_compiler(tmp_path):
    script = (
        "import topicframe as t; c = t.Corpus.from_tokens([list('aab'), list('bc')], [['x'], ['y']])\n"
        "for m in 'advi', 'nuts':\n"
        "    f = t.fit(c, 'at', topics=2, method=m, iterations=40, progress=False)\n"
        "    f.diagnose(); f.to_arviz()"
    )
    # ArviZ keeps the date of its daily notice in the cache folder.
    fresh = {"PATH": str(tmp_path), "XDG_CACHE_HOME": str(tmp_path), "MPLCONFIGDIR": _matplotlib_cache()}
    done = subprocess.run(
        [sys.executable, "-c", script], env=os.environ | fresh, capture_output=True, text=True
    )
    assert (done.returncode, done.stdout, done.stderr) == (0, "", "")


def _matplotlib_cache():
    import matplotlib

    return matplotlib.get_cachedir()
