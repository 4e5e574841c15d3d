"""Collapsed Gibbs sampling for Labeled LDA. A token costs as much as its document has topics."""

from typing import Any

import numpy as np
from scipy.sparse import csr_array

from topicframe import Dirichlet, Job, Kernel, Point
from topicframe.jit import compiled
from topicframe.state import Table, dirichlet
from topicframe_extras.labeled import log_marginal

Array = np.ndarray


@compiled
def sweep(
    words: Array, offsets: Array, allowed: Array, assigned: Array, topic_word: Array, doc_topic: Array,
    alpha: Array, beta: Array, uniforms: Array,
) -> None:  # fmt: skip
    """p(z = k | rest) ∝ (n_dk + α_k) (n_kw + β_w) / (n_k + Σβ), over the document's own topics."""
    sizes, running = topic_word.sum(axis=1) + beta.sum(), np.empty(len(alpha))
    for document in range(len(allowed)):
        own, shares = np.flatnonzero(allowed[document]), doc_topic[document]
        for token in range(offsets[document], offsets[document + 1]):
            word = words[token]
            _count(topic_word, shares, sizes, assigned[token], word, -1)
            total = 0.0
            for place, k in enumerate(own):
                total += (shares[k] + alpha[k]) * (topic_word[k, word] + beta[word]) / sizes[k]
                running[place] = total
            place = 0
            while running[place] < uniforms[token] * total:
                place += 1
            assigned[token] = own[place]
            _count(topic_word, shares, sizes, own[place], word, 1)


@compiled(inline="always")
def _count(topic_word: Array, shares: Array, sizes: Array, topic: int, word: int, change: int) -> None:
    topic_word[topic, word] += change
    shares[topic] += change
    sizes[topic] += change


class LabeledSampler(Kernel):
    trace_every = 10

    def __init__(self, job: Job) -> None:
        super().__init__(job)
        model, corpus = job.model, job.corpus
        self.allowed = model.allowed(corpus)
        if job.saved is None:
            self.assigned = model.topics_at(corpus, job.rng.integers(model.choices(corpus)))
        else:
            self.assigned = job.saved["assigned"].astype(np.int64)
        self.topic_word, self.doc_topic = model.counts(corpus, self.assigned)
        self.seed: Any = 0

    def step(self, rng: np.random.Generator) -> None:
        corpus = self.job.corpus
        sweep(
            corpus.words, corpus.offsets, self.allowed, self.assigned, self.topic_word, self.doc_topic,
            self.priors["alpha"], self.priors["beta"], rng.random(len(corpus.words)),
        )  # fmt: skip
        self.seed = rng.integers(2**63)

    def draw(self) -> dict[str, Table]:
        """A Dirichlet table has one prior for all rows. Here each document has its own, so θ is drawn."""
        shapes = self.doc_topic + self.priors["alpha"] * self.allowed
        return {
            "topic_word": Dirichlet(self.topic_word.copy(), self.priors["beta"], "beta"),
            "doc_topic": Point(csr_array(dirichlet(np.random.default_rng(self.seed), shapes))),
        }

    def objective(self) -> float:
        alpha = self.priors["alpha"] * self.allowed
        return log_marginal(self.topic_word, self.priors["beta"]) + log_marginal(self.doc_topic, alpha)

    def checkpoint(self) -> dict[str, Array]:
        return {"assigned": self.assigned.astype(np.uint16)}
