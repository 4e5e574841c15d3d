"""The marks of stability, on planted topics, on noise, and on runs made by hand."""

import json
from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from click.testing import CliRunner

import topicframe
from topicframe import Corpus, Dirichlet, Fit
from topicframe.analysis.shares import share_margins, wander
from topicframe.cli import main
from topicframe.corpus.association import words_go_together
from topicframe.matching import Outline
from topicframe.results.record import setup_of
from topicframe.state import dense

THEMES, WORDS = 4, 30


@cache
def corpus(shuffled=False):
    """Each document is mostly one theme, and each theme has words and authors of its own."""
    rng, weights = np.random.default_rng(0), 1 / np.arange(2, WORDS + 2)
    themes = np.where(rng.random((160, 25)) < 0.95, np.arange(160)[:, None] % THEMES, 0)
    words = themes * WORDS + rng.choice(WORDS, themes.shape, p=weights / weights.sum())
    words = rng.permutation(words.ravel()).reshape(words.shape) if shuffled else words
    authors = [[f"author {d % 20}"] for d in range(len(words))]
    return Corpus.from_tokens([[f"w{word}" for word in row] for row in words], authors)


@cache
def fitted(model="lda", shuffled=False, **options):
    options = {"topics": THEMES, "iterations": 80} | options
    return topicframe.fit(corpus(shuffled), model, progress=False, **options)


def with_searches(fit, *tables):
    return Fit(setup_of(fit), [replace(fit.chains[0], searches=[Outline.of(table) for table in tables])])


def counts(fit):
    return fit.topic_word * fit.topic_shares[:, None]


@pytest.mark.parametrize(("model", "method"), [("lda", None), ("lda", "cvb0"), ("dmm", None), ("at", None)])
def test_planted_topics_are_stable_and_those_of_noise_are_not(model, method):
    assert fitted(model, method=method).stability.marks == ["stable"] * THEMES
    noise = fitted(model, True, method=method).stability
    assert noise.known
    assert not noise.stable.any()


@pytest.mark.parametrize(("documents", "length", "words"), [(300, 5, 400), (40, 200, 30), (400, 10, 4)])
def test_chance_seldom_passes_for_words_that_go_together(documents, length, words):
    rng, chances = np.random.default_rng(0), 1 / np.arange(1, words + 1)
    for _ in range(15):
        counts = rng.multinomial(rng.poisson(length, documents), chances / chances.sum())
        assert not words_go_together(Corpus.from_matrix(counts, list(map(str, range(words)))))
    counts[::2] = counts[::2, ::-1]
    assert words_go_together(Corpus.from_matrix(counts, list(map(str, range(words)))))


@pytest.mark.parametrize("options", [{"start": "random"}, {"searches": 1}, {"method": "cavi"}])
def test_without_an_independent_run_nothing_is_claimed(options):
    fit = fitted(**options)
    assert set(fit.table("stability")["stability"]) == {"not known"}
    diagnosis = fit.diagnose()
    assert diagnosis.other_seed.changes is diagnosis.topics[0].stable is None
    assert ("resume" if diagnosis.longer_run.changes else "chains=4") in diagnosis.next_step
    assert "can report" not in diagnosis.summary
    assert "not assessed" in fit.methods()


def test_other_chains_are_evidence_unless_they_had_one_start():
    assert fitted(method="cavi", chains=2).stability.marks == ["stable"] * THEMES
    assert not fitted().update([["w0", "w1"]], chains=2, progress=False).stability.known


@pytest.mark.parametrize("model", ["lda", "dmm", "at"])
def test_the_evidence_is_kept_by_saving_sharing_and_resuming(model, tmp_path):
    fit = fitted(model)
    fit.save(tmp_path / "whole.nc")
    fit.save(tmp_path / "bare.nc", documents=False)
    whole, bare = (topicframe.load(tmp_path / name) for name in ("whole.nc", "bare.nc"))
    for other in (whole, bare, whole.resume(20, progress=False)):
        np.testing.assert_equal(other.chains[0].searches, fit.chains[0].searches)
        assert other.table("stability")["stability"].tolist() == fit.stability.marks


def test_a_search_keeps_no_words_of_a_group_of_one_document():
    tokens = [*corpus().tokens(), [f"private{word}" for word in range(20)] * 3]
    fit = topicframe.fit(Corpus.from_tokens(tokens), "dmm", topics=8, iterations=10, progress=False)
    kept = np.concatenate([found.words[found.probabilities > 0] for found in fit.chains[0].searches])
    assert len(kept)
    assert not any(fit.vocabulary[word].startswith("private") for word in kept)


def test_topics_that_other_runs_divide_differently_are_stable_together():
    fit = fitted()
    table, (first, second) = counts(fit), np.argsort(fit.topic_shares)[:2].tolist()
    both, half = table[first] + table[second], np.zeros(len(fit.vocabulary), bool)
    half[np.argsort(-table[first])[:WORDS:2]] = half[np.argsort(-table[second])[:WORDS:2]] = True
    table[first], table[second] = both * half, both * ~half
    other = with_searches(fit, table, table, table)
    assert np.flatnonzero(other.stability.unstable).tolist() == sorted([first, second])
    assert other.stability.together == [tuple(sorted([first, second]))]
    assert other.table("stability")["together_with"][first] == str(second)
    assert other.diagnose().other_seed.changes
    assert "taken together" in str(other.diagnose())


def test_what_other_runs_made_of_a_topic():
    fit = fitted()
    merged, parted, lost = (counts(fit) for _ in range(3))
    small, large = np.argsort(fit.topic_shares)[:2].tolist()
    merged[large], merged[small] = merged[large] + 0.7 * merged[small], 0
    odd = np.isin(np.arange(len(fit.vocabulary)), np.argsort(-parted[small])[::2])
    parted[large], parted[small] = parted[small] * odd, parted[small] * ~odd
    lost[small] = 0
    stability = with_searches(fit, merged, parted, lost, counts(fit)).stability
    found = [(variant.how, len(variant.words), variant.others) for variant in stability.variants(small)]
    assert found == [("merged", 1, [large]), ("split", 2, []), ("lost", 0, [])]
    assert (stability.found[small], stability.marks[small]) == (1, "unstable")
    hidden = np.arange(len(fit.vocabulary)) != (top := stability.variants(small)[0].words[0][0])
    assert f"({fit.vocabulary[top]} " in stability.instead(small, fit.vocabulary)[0]
    assert f"({fit.vocabulary[top]} " not in stability.instead(small, fit.vocabulary, hidden)[0]


def test_a_shares_margin_is_that_of_a_mean_over_documents():
    fit = fitted("dmm")
    error = fit.doc_topic.std(axis=0) / np.sqrt(len(fit.corpus))
    np.testing.assert_allclose(share_margins(fit).margin, 1.96 * error, rtol=0.02)


def test_the_allowance_for_a_longer_run_is_that_of_a_random_walk():
    """A run keeps draws from its second half, and a resumed one spreads them over all that follows."""
    steps = np.random.default_rng(0).normal(size=(20 * 19, 4000))
    walks = steps.cumsum(axis=0)
    moved = walks.mean(axis=0) - walks[:20].mean(axis=0)
    assert wander(walks[:20]).mean() == pytest.approx(moved.var(), rel=0.1)  # four standard errors
    assert wander(steps[:20]).mean() < 0.5
    assert not wander(np.ones((20, 3))).any()


def test_shares_that_drift_call_for_a_longer_run():
    fit = fitted(iterations=200)

    def grown(step, state):
        table = state.tables["topic_word"]
        scaled = dense(table.counts) * np.array([1 + step / 10, 1, 1, 1])[:, None]
        return replace(state, tables={**state.tables, "topic_word": Dirichlet(scaled, table.prior)})

    assert fit.diagnose().longer_run.changes is False
    states = [grown(*pair) for pair in enumerate(fit.states)]
    drifting = Fit(setup_of(fit), [replace(fit.chains[0], states=states)])
    margins = share_margins(drifting)
    assert margins.margin[0] > 2 * margins.noise[0]
    diagnosis = drifting.diagnose(path="my run.nc")
    assert (diagnosis.status, diagnosis.longer_run.changes) == ("not converged", True)
    assert diagnosis.other_seed.changes is False
    verdict, step, command = str(diagnosis).split("\n\n")[0].splitlines()
    assert (verdict.split(":")[0], step.split(",")[0]) == ("Do not report this fit yet", "Next: Run longer")
    assert command == "    topicframe resume 'my run.nc' --iterations 1000"


def test_the_commands(tmp_path):
    fit = fitted()
    fit.save(path := str(tmp_path / "run.nc"))

    def call(*words):
        return CliRunner().invoke(main, words, catch_exceptions=False).stdout

    assert [row["stability"] for row in json.loads(call("topics", path, "--json"))] == fit.stability.marks
    assert call("topics", path).count(" stable ") == fit._repr_html_().count(">stable<") == THEMES
    assert "shared_words" in call("table", path, "stability")
    assert call("methods", path).strip() == fit.methods()


def test_a_search_declares_its_quorum_and_every_copy_keeps_it(tmp_path):
    fit = topicframe.fit(corpus(), topics=THEMES, searches=8, iterations=20, progress=False)

    def declaring(quorum):
        searches = [outline._replace(quorum=quorum) for outline in fit.chains[0].searches]
        return Fit(setup_of(fit), [replace(fit.chains[0], searches=searches)])

    assert declaring(1 / 3).stability.needed == (3, 0)
    strict = declaring(0.55)
    strict.save(tmp_path / "full.nc")
    strict.save(tmp_path / "shared.nc", documents=False)
    saved = [topicframe.load(tmp_path / name) for name in ("full.nc", "shared.nc")]
    copies = [strict, *saved, strict.merged(2), strict.resume(4, progress=False)]
    assert [copy.stability.needed for copy in copies] == [(5, 0)] * 5
