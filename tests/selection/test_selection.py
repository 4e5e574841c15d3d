import pickle
import signal

import numpy as np
import pytest

import topicframe
from topicframe import InputError, Score
from topicframe.selection import trials
from topicframe.selection.choice import Candidate, Selection
from topicframe_models import DMM, LDA

CORPUS, _ = LDA(topics=4, alpha=0.2, beta=0.05).simulate(160, 60, 120, seed=0)


def select(corpus=CORPUS, model="lda", **options):
    return topicframe.select(corpus, model, progress=False, **{"iterations": 100} | options)


@pytest.mark.parametrize(
    "design", [{}, {"by": "tokens"}, {"folds": 2}, {"folds": 2, "by": "tokens", "unknown": "stand-in"}]
)
def test_finds_the_planted_number(design):
    chosen = select(topics=[8, 2, 3, 4, 6], **design)
    assert chosen.topics == chosen.model.topics == 4
    assert chosen.table()["topics"].tolist() == [2, 3, 4, 6, 8]
    assert chosen.reason.startswith("Use lda with 4 topics")
    assert chosen.recommended.perplexity.held_out


def test_finds_the_planted_model_and_shares_out_options():
    corpus, _ = DMM(topics=3, alpha=5.0, beta=0.5, groups="group").simulate(300, 10, 40, seed=0)
    chosen = select(corpus, ["lda", "dmm"], topics=3, alpha=1.0, groups="group", blocks=1)
    assert chosen.recommended.name == "dmm"
    assert len(chosen.plot().axes[0].containers) == 2  # a line with error bars for each model


def test_threads_change_nothing_and_a_row_is_an_ordinary_fit():
    one, three = (select(topics=[2, 4], seed=3, fraction=0.3, threads=threads) for threads in (1, 3))
    assert one.rows() == three.rows()
    train, test = CORPUS.split(0.3, seed=3)
    fit = topicframe.fit(train, topics=2, iterations=100, seed=3, progress=False)
    assert one.rows()[0]["perplexity"] == fit.evaluate("perplexity", test, seed=3).value
    assert "try more" in one.reason


def test_the_rule():
    def chosen(gain, noise):
        tokens = np.full(100, 10)
        logs = np.full(100, -50.0), -10 * (5 - gain + noise * np.resize([1, -1], 100))
        scores = (Score.of_likelihoods(terms, tokens, held_out=True) for terms in logs)
        rows = [Candidate("lda", LDA(topics=k), s, Score("coherence", 0), 0) for k, s in enumerate(scores, 1)]
        return Selection(rows, "a test set")

    assert chosen(0.05, 0.1).topics == 2
    assert chosen(0.05, 0.5).topics == chosen(0.005, 0.001).topics == 1
    assert "two standard errors" in chosen(0.05, 0.5).reason
    assert "less than 1%" in chosen(0.005, 0.001).reason


def test_trials_can_travel_and_ctrl_c_keeps_the_finished_ones(monkeypatch):
    original = pickle.loads(pickle.dumps(trials.run_trial))

    def then_interrupt(trial, threads):
        outcome = pickle.loads(pickle.dumps(original(pickle.loads(pickle.dumps(trial)), threads)))
        if outcome:
            signal.raise_signal(signal.SIGINT)
        return outcome

    monkeypatch.setattr(trials, "run_trial", then_interrupt)
    # A job started in the background inherits a handler that ignores Ctrl-C.
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        chosen = select(topics=[2, 3, 4], threads=1)
    finally:
        signal.signal(signal.SIGINT, before)
    assert [candidate.topics for candidate in chosen.candidates] == [4]
    assert "2 of the candidates are missing" in chosen.reason


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"topics": []}, "at least 1"),
        ({"topics": "2,3"}, "whole number"),
        ({"topics": range(1, 10**12)}, "limit"),
        ({"topics": [2, 10**6]}, "limit"),
        ({"model": ["lda", "at"]}, "needs authors"),
        ({"model": []}, "at least one model"),
        ({"iteration": 5}, "Did you mean 'iterations'"),
        ({"level": "words"}, "Did you mean 'word'"),
        ({"folds": 2, "fraction": 0.1}, "not both"),
        ({"folds": 500}, "fewer folds"),
        ({"fraction": 2}, "between 0 and 1"),
        ({"corpus": ["some text"]}, "needs a Corpus"),
    ],
)
def test_bad_input_is_refused_before_any_fit(options, message, monkeypatch):
    monkeypatch.setattr(trials, "run_setup", None)
    with pytest.raises(InputError, match=message):
        select(**options)


def test_topics_that_cannot_be_read_are_not_recommended():
    def chosen(*qualities):
        rows = []
        for k, (stable, exclusivity) in enumerate(qualities, 1):
            score = Score.of_likelihoods(np.full(100, k - 50.0), np.full(100, 10), held_out=True)
            rows.append(Candidate("lda", LDA(topics=k), score, Score("coherence", 0), 0, stable, exclusivity))
        return Selection(rows, "a test set")

    unstable = chosen((1, 0.8), (0.7, 0.6), (0.3, 0.5))
    assert (unstable.topics, unstable.lowest.topics) == (2, 3)
    assert "only 30% of its topics are stable" in unstable.reason
    assert chosen((1, 0.8), (0.9, 0.2)).topics == 1
    assert "No candidate is fit to read" in chosen((0.4, 0.8), (0.2, 0.8)).reason
    assert chosen((0.4, 0.8), (0.2, 0.8)).topics == 1
    assert "try more" not in chosen((1, 0.8), (0.55, 0.6)).reason
    assert "try more" in chosen((None, 0.8), (None, 0.6)).reason
