import json
from dataclasses import replace

import numpy as np
import pytest
from click.testing import CliRunner
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import topicframe
from topicframe import Corpus, Dirichlet, Fit, InputError, State, plugins
from topicframe.analysis import arviz_draws, predictive
from topicframe.analysis.convergence import assess
from topicframe.base.quiet import quiet_import
from topicframe.cli import main
from topicframe.matching import match_topics
from topicframe.plugin import WordMixture
from topicframe.results.record import setup_of
from topicframe.running.chain import Chain
from topicframe.state import dense


def planted(name="lda", **options):
    model = plugins().find("model", name)(topics=3, alpha=0.3, beta=0.1)
    corpus, _ = model.simulate(30, 40, 30, seed=3)
    return topicframe.fit(corpus, model, progress=False, **options)


@pytest.fixture(scope="module")
def fit():
    return planted(chains=3, iterations=2000, draws=40)


def with_states(fit, number, change):
    chains = list(fit.chains)
    chains[number] = replace(chains[number], states=[change(state) for state in chains[number].states])
    return Fit(setup_of(fit), chains)


def permuted(state, order):
    words, documents = state.tables["topic_word"], state.tables["doc_topic"]
    tables = {
        "topic_word": Dirichlet(dense(words.counts)[order], words.prior),
        "doc_topic": Dirichlet(dense(documents.counts)[:, order], documents.prior[order]),
    }
    return State(tables, state.priors, state.iteration)


@given(st.integers(1, 12), st.integers(0, 1000))
def test_matching_undoes_any_permutation(topics, seed):
    rng = np.random.default_rng(seed)
    table, shuffle = rng.dirichlet(np.ones(20), topics), rng.permutation(topics)
    order, overlap = match_topics(table, table[shuffle])
    np.testing.assert_array_equal(shuffle[order], np.arange(topics))
    np.testing.assert_allclose(overlap, 1)


def test_draws_are_matched_to_the_fits_numbers(fit):
    rng = np.random.default_rng(0)
    mixed = with_states(fit, (fit.best_chain + 1) % 3, lambda state: permuted(state, rng.permutation(3)))
    draws = mixed.to_arviz().posterior
    assert draws["topic_word"].dims == ("chain", "draw", "topic", "word")
    assert draws["doc_topic"].dims == ("chain", "draw", "document", "topic")
    assert list(draws["word"].values) == fit.vocabulary
    assert np.abs(draws["topic_word"].mean("draw") - fit.topic_word).max() < 0.04
    assert np.abs(draws["doc_topic"].mean("draw") - fit.doc_topic).mean() < 0.03
    unmatched = mixed.to_arviz(match=False).posterior
    assert np.abs(unmatched["topic_word"].mean("draw") - fit.topic_word).max() > 0.1


@pytest.mark.parametrize("method", ["gibbs", "cavi"])
def test_selected_draws_follow_the_closed_form(method):
    corpus = Corpus.from_matrix([[6, 2, 1]], list("abc"))
    result = topicframe.fit(corpus, topics=1, alpha=1, beta=0.5, method=method, draws=400, progress=False)
    draws = result.to_arviz(words=["b"]).posterior["topic_word"]
    assert draws.shape == (1, 400, 1, 1)
    assert stats.kstest(draws.values.ravel(), stats.beta(2.5, 8).cdf).pvalue > 0.001


@pytest.mark.parametrize("name", ["lda", "dmm", "at"])
def test_log_likelihood_belongs_to_the_same_draw(name):
    result = planted(name, iterations=40)
    data = result.to_arviz(log_likelihood=True, posterior_predictive=True, documents=[4, 2])
    draw = {key: value.values[0, 7] for key, value in data.posterior.data_vars.items()}
    words = data.observed_data["words"].values.reshape(2, 40)
    np.testing.assert_array_equal(words.ravel(), result.corpus.take([4, 2]).words)
    if name == "dmm":
        expected = np.log(draw["weights"][0] @ draw["topic_word"][:, words].prod(axis=2))
    else:
        expected = np.log(np.take_along_axis(draw["doc_topic"] @ draw["topic_word"], words, 1)).ravel()
    np.testing.assert_allclose(data.log_likelihood["words"].values[0, 7], expected)
    assert data.posterior_predictive["words"].shape == (1, 40, 80)


def test_replicates_follow_the_mixture():
    corpus = Corpus.from_matrix([[20_000, 0, 0], [20_000, 0, 0]], list("abc"))
    shares, topics = np.array([[0.3, 0.7], [1, 0]]), np.array([[0.5, 0.5, 0], [0.1, 0.2, 0.7]])
    rng = np.random.default_rng(0)
    for one_topic, rows in ((False, shares @ topics), (True, topics)):
        for words in predictive.replicate(
            corpus, WordMixture(shares, topicframe.Point(topics), one_topic), rng
        ).reshape(2, -1):
            assert np.abs(np.bincount(words, minlength=3) / 20_000 - rows).max(axis=1).min() < 0.015


@pytest.mark.filterwarnings("ignore")
def test_arviz_takes_it_as_it_comes(fit):
    import matplotlib.pyplot as plt

    with quiet_import():
        import arviz as az
    plt.switch_backend("Agg")
    data = fit.to_arviz(words=fit.top_words(1)[0], documents=1)
    assert len(az.summary(data)) == 6
    assert az.rhat(data)["topic_word"].max() < 1.1
    assert az.ess(data)["topic_word"].min() > 30
    assert data.sweep_stats["log_joint"].shape == (3, len(fit.trace["iteration"]))
    for plot in (az.plot_trace, az.plot_forest):
        plot(data, var_names=["topic_word"])
        assert plt.gcf().axes
        plt.close("all")
    default = planted().to_arviz(log_likelihood=True, documents=1)
    in_sample = np.log(np.exp(default.log_likelihood["words"]).mean("draw")).sum()
    loo = az.loo(default)
    assert in_sample - 10 < (loo.elpd if hasattr(loo, "elpd") else loo.elpd_loo) < in_sample


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"words": ["nope"]}, "no word 'nope'"),
        ({"documents": [30]}, "position"),
        ({"words": []}, "No words"),
        ({"word": 3}, "Did you mean 'words'"),
        ({"variables": "phi"}, "no variable"),
        ({"documents": 1.5}, "list"),
    ],
)
def test_bad_choices_are_explained(fit, options, message):
    with pytest.raises(InputError, match=message):
        fit.to_arviz(**options)


def test_too_much_is_refused_and_a_part_is_not(fit, monkeypatch):
    monkeypatch.setattr(arviz_draws, "MOST_NUMBERS", 10_000)
    with pytest.raises(InputError, match="Choose a part"):
        fit.to_arviz()
    assert fit.to_arviz(words=2, documents=3).posterior["doc_topic"].shape == (3, 40, 3, 3)


def test_an_interrupted_fit_gives_what_it_has(fit):
    first, second, _ = fit.chains
    stop = second.states[29].iteration
    cut = Chain(stop, second.states[:30], [row for row in second.trace if row["iteration"] <= stop])
    stopped = Fit(setup_of(fit), [first, cut, Chain()])
    with pytest.warns(UserWarning, match="interrupted"):
        assert stopped.to_arviz().posterior["topic_word"].shape[:2] == (2, 30)
    assert stopped.diagnose().status == "interrupted"


def test_a_good_run_has_settled_and_gives_its_error(fit):
    assert all(topic.stable and topic.chains == 3 for topic in fit.diagnose().topics)
    default = planted().diagnose()
    assert (default.status, default.converged) == ("settled", False)
    assert (default.longer_run.changes, default.other_seed.changes) == (False, False)
    assert default.summary.startswith("You can report")
    assert default.monte_carlo_error == planted().table("stability")["monte_carlo_error"].max() > 0


@pytest.mark.slow
def test_convergence_is_claimed_only_within_the_limits_of_arviz():
    long = planted(chains=2, iterations=30_000, draws=500)
    diagnosis = long.diagnose()
    assert diagnosis.converged
    assert diagnosis.rhat <= 1.01
    assert diagnosis.ess >= 200
    assert "the run met the usual limits" in long.methods()
    alone = Fit(replace(setup_of(long), settings=replace(long.settings, chains=1)), long.chains[:1])
    assert not alone.diagnose().converged
    assert "did not meet" in alone.methods()
    assert "Monte Carlo error" in alone.methods()


def test_the_monte_carlo_error_is_the_spread_of_a_share_over_seeds():
    fits = [planted(iterations=400, seed=seed) for seed in range(12)]
    orders = [match_topics(fits[0].topic_word, one.topic_word)[0] for one in fits]
    tables = [one.table("stability").iloc[order] for one, order in zip(fits, orders, strict=True)]
    spread = np.std([table["share"] for table in tables], axis=0, ddof=1)
    stated = np.sqrt(np.mean([table["monte_carlo_error"] ** 2 for table in tables], axis=0))
    assert np.all(stated > 0.6 * spread)  # an estimate from 12 seeds is good to about 20%


@pytest.mark.parametrize("chain", range(3))
def test_permuting_one_chains_labels_changes_no_diagnostic(fit, chain):
    before = fit.diagnose()
    after = with_states(fit, chain, lambda state: permuted(state, np.array([2, 0, 1]))).diagnose()
    assert (after.quantities, str(after)) == (before.quantities, str(before))
    overlaps = [{tuple(t.words): round(t.overlap, 9) for t in one.topics} for one in (before, after)]
    assert overlaps[0] == overlaps[1]


@pytest.mark.parametrize("options", [{}, {"chains": 4}, {"warmup": 0}])
def test_five_sweeps_are_flagged(options):
    diagnosis = planted(iterations=5, **options).diagnose()
    assert (diagnosis.converged, diagnosis.status) == (False, "too short")
    assert "resume" in str(diagnosis)


def test_chains_with_different_topics_are_reported_and_not_averaged(fit):
    def scramble(state):
        table = state.tables["topic_word"]
        counts = dense(table.counts).copy()
        counts[0] = np.roll(counts[0], 7)
        return replace(state, tables={**state.tables, "topic_word": Dirichlet(counts, table.prior)})

    apart = with_states(fit, (fit.best_chain + 1) % 3, scramble)
    diagnosis = apart.diagnose()
    assert diagnosis.status == "chains disagree"
    assert sorted(topic.chains for topic in diagnosis.topics) == [2, 3, 3]
    assert "different topics" in str(diagnosis)
    np.testing.assert_array_equal(apart.topic_word, fit.topic_word)
    with pytest.warns(UserWarning, match="differ on 1 of 3"):
        apart.to_arviz()


def test_twenty_draws_tell_drift_from_noise():
    noise = np.random.default_rng(0).normal(size=(100, 1, 20))
    assert sum(assess("x", values).settled for values in noise) >= 97
    assert not any(assess("x", values).passed for values in noise)
    assert sum(assess("x", values + np.arange(20)).settled for values in noise) == 0
    stuck = assess("x", np.array([[0.0] * 20, [1.0] * 20]))
    assert (stuck.rhat, stuck.passed, stuck.settled) == (np.inf, False, True)


def test_divergences_fail_a_run(fit):
    chains = [replace(chain, trace=[row | {"diverging": 1.0} for row in chain.trace]) for chain in fit.chains]
    diagnosis = Fit(setup_of(fit), chains).diagnose()
    assert not diagnosis.converged
    assert "target_accept" in diagnosis.advice[0]


def test_fits_without_draws_get_no_rhat():
    variational = planted(method="cavi", chains=2).diagnose()
    assert (variational.rhat, variational.quantities) == (None, [])
    assert variational.topics[0].overlap is not None
    assert planted(method="cavi", iterations=1).diagnose().converged is False
    assert topicframe.from_topics([[1, 2]], ["a", "b"]).diagnose().converged is None


def test_one_topic_and_one_word():
    result = topicframe.fit(Corpus.from_tokens([["a"], []]), topics=1, iterations=40, progress=False)
    assert json.loads(json.dumps(result.diagnose().to_dict(), allow_nan=False))["status"] == "settled"


def test_the_command(fit, tmp_path):
    fit.save(path := str(tmp_path / "run.nc"))
    assert CliRunner().invoke(main, ["diagnose", path]).stdout.strip() == str(fit.diagnose(path=path))
    assert (
        json.loads(CliRunner().invoke(main, ["diagnose", path, "--json"]).stdout)
        == fit.diagnose(path=path).to_dict()
    )
