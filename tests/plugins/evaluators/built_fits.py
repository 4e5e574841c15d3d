"""Fits made by hand from random tables, so that scores can be checked without any sampler."""

import numpy as np

from topicframe import Corpus, Dirichlet, Fit, State
from topicframe.results.create import configure
from topicframe.running.chain import Chain
from topicframe.running.setup import Setup

WORDS = list("abcde")
TRAIN = Corpus.from_tokens([list("aabce"), list("bcdd"), list("eea")], [["x"], ["x", "y"], ["z"]])


def built(model, states=3, topics=2, chains=1, train=TRAIN, seed=0, **options):
    rng = np.random.default_rng(seed)
    priors = {"alpha": np.linspace(0.3, 0.9, topics), "beta": np.full(len(train.vocabulary), 0.2)}
    rows = {"lda": ("doc_topic", len(train)), "at": ("author_topic", 3), "dmm": ("weights", 1)}[model]

    def state(number):
        tables = {
            "topic_word": Dirichlet(rng.integers(6, size=(topics, len(train.vocabulary))), priors["beta"]),
            rows[0]: Dirichlet(rng.integers(4, 10, size=(rows[1], topics)), priors["alpha"]),
        }
        return State(tables, priors, number)

    trace = [{"iteration": 0, "log_joint": 0.0}]
    setup = Setup(train, *configure(model, topics=topics, **options))
    return Fit(setup, [Chain(1000, [state(n) for n in range(states)], trace) for _ in range(chains)])


def all_states(fit):
    return [state for chain in fit.chains for state in chain.states]
