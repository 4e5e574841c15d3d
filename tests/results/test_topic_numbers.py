"""A topic keeps its number and its name, whatever is done to the fit."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from click.testing import CliRunner

import topicframe
from topicframe import Corpus, Dirichlet, Fit
from topicframe.cli import main
from topicframe.matching import match_topics
from topicframe.results.record import setup_of
from topicframe.results.renumbering import _reordered_state, numbered
from topicframe.running.chain import Chain
from topicframe.state import dense

THEMES, WORDS = 4, 15
NAMES = {"A": 0, "B": 1, "C": 2, "D": 3}
QUIET = {"threads": 1, "progress": False}


@cache
def corpus():
    rng, weights = np.random.default_rng(0), 1 / np.arange(2, WORDS + 2)
    themes = np.where(
        rng.random((80, 20)) < 0.9, np.arange(80)[:, None] % THEMES, rng.integers(THEMES, size=(80, 20))
    )
    words = themes * WORDS + rng.choice(WORDS, themes.shape, p=weights / weights.sum())
    tokens = [[f"word{chr(97 + word // 26)}{chr(97 + word % 26)}" for word in row] for row in words]
    return Corpus.from_tokens(
        tokens, [[f"author {d % 8}"] for d in range(80)], metadata={"side": ["l", "r"] * 40}
    )


def fitted(model="lda", **options):
    return topicframe.fit(
        corpus(), model, **{"topics": THEMES, "iterations": 40, "draws": 4} | QUIET | options
    )


def assert_same_topics(before, after):
    order, overlap = match_topics(before.topic_word, after.topic_word[:, : len(before.vocabulary)])
    assert order.tolist() == list(range(THEMES))
    assert overlap.min() > 0.9
    assert after.names[:THEMES] == before.names


def in_order(fit, order, chain=None):
    chain = chain or fit.chains[fit.best_chain]
    states = [_reordered_state(state, fit.model.dims, np.array(order)) for state in chain.states]
    return replace(chain, states=states)


@pytest.mark.parametrize("model", ["lda", "dmm", "at"])
def test_resuming_several_chains_keeps_numbers_and_names(model, tmp_path):
    fit = fitted(model, chains=3)
    for number in range(3):
        chains = [replace(chain, shown=n == number) for n, chain in enumerate(fit.chains)]
        (first := Fit(setup_of(fit), chains).named(NAMES)).save(tmp_path / "run.nc")
        longer = topicframe.load(tmp_path / "run.nc").resume(40, **QUIET)
        assert longer.best_chain == number
        assert_same_topics(first, longer)


def test_every_checkpoint_of_a_longer_run_keeps_them(tmp_path, monkeypatch):
    first, kept = fitted(chains=3).named(NAMES), []
    monkeypatch.setattr(Fit, "save", lambda fit, _: kept.append(fit))
    longer = first.resume(6, checkpoint=tmp_path / "run.nc", checkpoint_every=0, **QUIET)
    monkeypatch.undo()
    assert sum(fit.interrupted for fit in kept) > 3
    for fit in kept:
        assert_same_topics(first, fit)
    kept[len(kept) // 2].save(tmp_path / "run.nc")
    with pytest.warns(UserWarning, match="interrupted"):
        stopped = topicframe.load(tmp_path / "run.nc")
    np.testing.assert_array_equal(stopped.resume(**QUIET).topic_word, longer.topic_word)


def test_the_chain_that_most_others_agree_with_is_shown_whatever_its_objective(tmp_path):
    fit = fitted(chains=3)

    def odd(state):
        table = state.tables["topic_word"]
        counts = dense(table.counts).copy()
        counts[0] = np.roll(counts[0], 7)
        return replace(state, tables={**state.tables, "topic_word": Dirichlet(counts, table.prior)})

    chains = [replace(chain, shown=False) for chain in fit.chains]
    highest = [row | {"log_joint": 0.0} for row in chains[0].trace]
    chains[0] = replace(chains[0], states=list(map(odd, chains[0].states)), trace=highest)
    assert Fit(setup_of(fit), chains).best_chain != 0
    chains[0].shown = True  # as it is once its topics have been seen
    for documents in (True, False):
        Fit(setup_of(fit), chains).save(tmp_path / "run.nc", documents=documents)
        assert topicframe.load(tmp_path / "run.nc").best_chain == 0


@pytest.mark.parametrize(
    ("model", "options"),
    [("lda", {}), ("dmm", {}), ("at", {}), ("lda", {"prevalence": "side"}), ("lda", {"content": "side"})],
)
def test_topics_that_changed_places_are_put_back_with_all_their_tables(model, options):
    fit = fitted(model, **options).named(NAMES)
    swapped = in_order(fit, [2, 0, 3, 1])
    for name, axes in fit.model.dims.items():
        if name in fit.parameters and "topic" in axes:
            expected = np.take(fit.parameters[name], [2, 0, 3, 1], axes.index("topic"))
            np.testing.assert_allclose(Fit(setup_of(fit), [swapped]).parameters[name], expected, rtol=1e-5)
    again = Fit(*numbered(setup_of(fit), [swapped], fit.chains))
    assert again.names == fit.names
    np.testing.assert_array_equal(again.alpha, fit.alpha)
    for name in fit.parameters:
        np.testing.assert_allclose(again.parameters[name], fit.parameters[name], rtol=1e-5)


def test_a_name_does_not_pass_to_another_topic():
    fit = fitted().named(NAMES)

    def replaced(state):
        table = state.tables["topic_word"]
        counts = dense(table.counts).copy()
        counts[1] = counts[2]
        return replace(state, tables={**state.tables, "topic_word": Dirichlet(counts, table.prior)})

    chain = replace(fit.chains[0], states=list(map(replaced, fit.states)))
    with pytest.warns(UserWarning, match=r"gone.*1 \(B\)"):
        assert Fit(*numbered(setup_of(fit), [chain], fit.chains)).names == ["A", None, "C", "D"]


def test_a_topic_of_leftovers_keeps_its_name():
    fit, rng = fitted().named(NAMES), np.random.default_rng(0)

    def wandering(state):
        table = state.tables["topic_word"]
        counts = dense(table.counts).copy()
        counts[1] = np.where(counts[1] > 2, 0, rng.permutation(counts[1]))
        return replace(state, tables={**state.tables, "topic_word": Dirichlet(counts, table.prior)})

    chain = replace(fit.chains[0], states=list(map(wandering, fit.states)))
    assert Fit(*numbered(setup_of(fit), [chain], fit.chains)).names == fit.names


def test_naming_an_unfinished_run_fixes_its_chain():
    fit = fitted(chains=3)
    other = (fit.best_chain + 1) % 3
    chains = [replace(chain, shown=False) if n == other else Chain() for n, chain in enumerate(fit.chains)]
    stopped = Fit(setup_of(fit), chains)
    assert stopped.resume(**QUIET).best_chain == fit.best_chain
    assert_same_topics(stopped.named(NAMES), stopped.named(NAMES).resume(**QUIET))


@pytest.mark.parametrize("model", ["lda", "dmm", "at"])
def test_an_update_with_several_chains_keeps_them(model):
    first = fitted(model, chains=2).named(NAMES)
    later = first.update([tokens[:15] for tokens in corpus().tokens()][:20], chains=3, **QUIET)
    assert_same_topics(first, later)
    assert_same_topics(first, later.resume(20, **QUIET))


def test_the_commands_keep_them(tmp_path):
    (source := tmp_path / "texts.txt").write_text("\n".join(map(" ".join, corpus().tokens())))
    out = str(tmp_path / "run.nc")
    command = [
        "fit",
        str(source),
        *["--topics", "4", "--chains", "3", "--iterations", "40", "--threads", "1", "--out"],
        out,
    ]

    def call(*words):
        result = CliRunner().invoke(main, words, catch_exceptions=False)
        assert result.exit_code == 0, result.output
        return topicframe.load(out)

    (first := call(*command).named(NAMES)).save(out)
    assert_same_topics(first, call(*command, "--resume"))
    assert_same_topics(first, call("resume", out, "--iterations", "40"))


def test_names_given_while_a_longer_run_lay_stopped_are_kept(tmp_path, monkeypatch):
    first, kept = fitted(chains=2), []
    with monkeypatch.context() as patch:
        patch.setattr(Fit, "save", lambda fit, _: kept.append(fit))
        first.resume(6, checkpoint=tmp_path / "run.nc", checkpoint_every=0, **QUIET)
    kept[3].save(checkpoint := tmp_path / "run.checkpoint.nc")
    first.named(NAMES).save(tmp_path / "run.nc")
    assert CliRunner().invoke(main, ["resume", str(checkpoint)], catch_exceptions=False).exit_code == 0
    assert_same_topics(first.named(NAMES), topicframe.load(tmp_path / "run.nc"))
