"""Effects and prevalence over several chains."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest

import topicframe
from topicframe import Corpus, Fit
from topicframe.analysis.chains import pooled_shares
from topicframe.analysis.shrinkage import unshrunk
from topicframe.results.record import setup_of

SIDE = np.arange(240) % 2
TABLES = [("effects", {"of": "side"}), ("prevalence", {"by": "side"}), ("trend", {"by": "year"})]


@cache
def fitted(**options):
    rng = np.random.default_rng(0)
    themes = [rng.choice(3, 20, p=rng.dirichlet([0.1 + 0.4 * side, 0.3, 0.3])) for side in SIDE]
    tokens = [[f"{theme}-{rng.integers(12)}" for theme in row] for row in themes]
    corpus = Corpus.from_tokens(tokens, metadata={"side": SIDE, "year": np.arange(240) % 15})
    return topicframe.fit(corpus, topics=3, beta=0.1, iterations=80, progress=False, **options)


def with_other_chain_changed(fit, name, change):
    def changed(state):
        table = state.tables[name]
        return replace(state, tables={**state.tables, name: replace(table, counts=change(table.counts))})

    chains, other = list(fit.chains), 1 - fit.best_chain
    chains[other] = replace(chains[other], states=list(map(changed, chains[other].states)))
    return Fit(setup_of(fit), chains)


def test_matched_topics_are_averaged_whatever_their_numbers():
    fit = fitted(chains=3)
    best, matched = unshrunk(fit).values, []
    for chain in fit.chains:
        own = unshrunk(fit, chain.states).values
        matched.append(own[:, np.corrcoef(best.T, own.T)[:3, 3:].argmax(axis=1)])
    assert any(order.tolist() != [0, 1, 2] for _, order, _ in fit.stability.other_chains())
    np.testing.assert_allclose(pooled_shares(fit).values, np.mean(matched, axis=0), atol=1e-9)
    themes = np.array([[1.0, 0], [0, 1], [1, 0]])
    np.testing.assert_allclose(
        pooled_shares(fit, themes).values, pooled_shares(fit).values @ themes, atol=1e-9
    )
    for name, options in TABLES:
        assert not fit.table(name, **options)["depends_on_run"].any()


def test_a_chain_that_finds_another_effect_is_reported():
    fit = with_other_chain_changed(
        fitted(chains=2), "doc_topic", lambda counts: counts[np.roll(range(240), 1)]
    )
    assert fit.stability.stable.all()
    for name, options in TABLES[:2]:
        assert fit.table(name, **options)["depends_on_run"].any()


def test_a_topic_that_a_chain_lacks_is_marked_and_rows_still_sum_to_one():
    def spoilt(counts):
        counts = counts.toarray()
        counts[0] = counts[0].sum() / counts.shape[1] + counts[1] // 3
        return counts

    fit = with_other_chain_changed(fitted(chains=2), "topic_word", spoilt)
    assert fit.stability.unstable.sum() == 1
    assert fit.table("effects", of="side")["depends_on_run"].tolist() == fit.stability.unstable.tolist()
    np.testing.assert_allclose(pooled_shares(fit).values.sum(axis=1), 1)


def test_a_topic_that_only_the_shown_chain_has_is_not_pooled(monkeypatch):
    fit = fitted(chains=3)
    fit = Fit(setup_of(fit), fit.chains)
    lacking = [(number, order, np.arange(3) > 0) for number, order, _ in fit.stability.other_chains()]
    monkeypatch.setattr(fit.stability, "other_chains", lambda: lacking)
    pooled, shown = pooled_shares(fit), unshrunk(fit)
    np.testing.assert_array_equal(pooled.values[:, 0], shown.values[:, 0])
    np.testing.assert_allclose(np.array(pooled.drift)[:, 0], np.array(shown.drift)[:, 0])
    np.testing.assert_allclose(pooled.values.sum(axis=1), 1)
    assert not np.allclose(pooled.values[:, 1], shown.values[:, 1])


@pytest.mark.parametrize(("name", "options"), TABLES)
def test_one_chain_marks_its_unstable_topics_or_says_nothing(name, options):
    fit = fitted()
    lacking = [
        found._replace(probabilities=found.probabilities * (found.words == found.words[:, :1]))
        for found in fit.chains[0].searches
    ]
    assert not fit.table(name, **options)["depends_on_run"].any()
    assert (
        Fit(setup_of(fit), [replace(fit.chains[0], searches=lacking)])
        .table(name, **options)["depends_on_run"]
        .all()
    )
    assert fitted(start="random").table(name, **options)["depends_on_run"].isna().all()
