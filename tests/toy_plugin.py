"""A third party's model and methods, so that tests of the core need no built-in plugin."""

from dataclasses import dataclass

import numpy as np

from topicframe import Corpus, Dirichlet, Estimator, Kernel, Method, Model, Prior, hookimpl, option


@dataclass(frozen=True, kw_only=True, eq=False)
class Toy(Model):
    """Tokens that hop between topics."""

    name = "toy"
    beta: object = option("symmetric", help="Prior over words.")

    def priors(self, corpus):
        return {"beta": Prior.of("beta", self.beta, len(corpus.vocabulary), start=0.5)}


class Hopper(Kernel):
    """Each state depends on the last one, the stream and the prior, so any slip in resuming shows."""

    trace_every = 3
    on_step = staticmethod(lambda kernel: None)

    def __init__(self, job):
        super().__init__(job)
        self.steps = job.iteration
        fresh = job.rng.integers(job.model.topics, size=len(job.corpus.words))
        self.topics = job.saved["topics"].copy() if job.saved else fresh

    def step(self, rng):
        self.steps += 1
        hops = rng.poisson(self.priors["beta"][self.job.corpus.words])
        self.topics = (self.topics + hops) % self.job.model.topics
        self.on_step(self)

    def draw(self):
        corpus, topics = self.job.corpus, self.job.model.topics
        words, documents = np.zeros((topics, len(corpus.vocabulary))), np.zeros((len(corpus), topics))
        np.add.at(words, (self.topics, corpus.words), 1)
        np.add.at(documents, (np.repeat(np.arange(len(corpus)), corpus.lengths), self.topics), 1)
        return {
            "topic_word": Dirichlet(words, self.priors["beta"], "beta"),
            "doc_topic": Dirichlet(documents, np.ones(topics)),
        }

    def objective(self):
        return float(self.topics.sum())

    def learns_priors_after(self, iteration):
        return iteration % 4 == 0

    def checkpoint(self):
        return {"topics": self.topics.copy()}


class Forgetful(Hopper):
    def checkpoint(self):
        return None


class Climber(Hopper):
    trace_every = 1

    def objective(self):
        return -1 - 0.5**self.steps


@hookimpl
def topicframe_models():
    return [Toy]


@hookimpl
def topicframe_methods():
    return [
        Method(name="hop", summary="", models=("toy",), kernel=Hopper, default=True),
        Method(name="forget", summary="", models=("toy",), kernel=Forgetful),
        Method(name="climb", summary="", models=("toy",), kernel=Climber, kind="optimiser"),
    ]


@hookimpl
def topicframe_estimators():
    return [Estimator(name="nudge", summary="", function=lambda counts, prior, _: prior + counts.max() / 20)]


def corpus():
    tokens = np.random.default_rng(0).choice(list("abcdefg"), (12, 15)).tolist()
    return Corpus.from_tokens([*tokens, []])


def assert_same_fit(first, second, resumed=False):
    """With `resumed`, the two may show different chains, since a resumed fit keeps its own."""
    assert len(first.chains) == len(second.chains)
    for one, other in zip(first.chains, second.chains, strict=True):
        assert one.trace == other.trace
        assert [state.iteration for state in one.states] == [state.iteration for state in other.states]
        for state, twin in zip(one.states, other.states, strict=True):
            for name in state.tables:
                np.testing.assert_array_equal(state.tables[name].mean(), twin.tables[name].mean())
    if resumed and first.best_chain != second.best_chain:
        return
    for name in ("topic_word", "doc_topic", "author_topic", "alpha", "beta"):
        np.testing.assert_array_equal(getattr(first, name), getattr(second, name))
