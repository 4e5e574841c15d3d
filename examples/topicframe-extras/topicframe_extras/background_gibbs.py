"""Gibbs sampling for the background-word model: the words' tables are drawn, and θ is summed out."""

import zlib
from collections.abc import Mapping

import numpy as np
from topicframe import Corpus, Dirichlet, Job, Kernel
from topicframe.jit import compiled
from topicframe.plugin import Values

Array = np.ndarray
WARMUP, SWEEPS = 20, 100  # for a new document


def word_weights(parameters: Values) -> Array:
    """Words x (topics and the background): the chance of taking that source, and then that word."""
    topical, common = parameters["switch"][0]
    return np.column_stack([topical * parameters["topic_word"].T, common * parameters["background"].T])


@compiled
def sweep(
    words: Array, offsets: Array, assigned: Array, weights: Array, alpha: Array, uniforms: Array
) -> Array:
    """p(z = k) ∝ weights_wk (n_dk + α_k) / (n_d + Σα), or the last weight alone. Returns each E[θ_d | z]."""
    topics = len(alpha)
    shares, running = np.empty((len(offsets) - 1, topics)), np.empty(topics + 1)
    for document in range(len(shares)):
        first, last = offsets[document], offsets[document + 1]
        counts = np.append(alpha, 0.0)
        for token in range(first, last):
            counts[assigned[token]] += 1
        for token in range(first, last):
            counts[assigned[token]] -= 1
            total, size = 0.0, counts[:topics].sum()
            for k in range(topics + 1):
                total += weights[words[token], k] * (counts[k] / size if k < topics else 1.0)
                running[k] = total
            assigned[token] = min(np.searchsorted(running, uniforms[token] * total), topics)
            counts[assigned[token]] += 1
        shares[document] = counts[:topics] / counts[:topics].sum()
    return shares


class BackgroundSampler(Kernel):
    trace_every = 10

    def __init__(self, job: Job) -> None:
        super().__init__(job)
        fresh = job.rng.integers(job.model.choices(job.corpus))
        self.assigned = fresh if job.saved is None else job.saved["assigned"].astype(np.int64)

    def step(self, rng: np.random.Generator) -> None:
        corpus, tables = self.job.corpus, self.draw()
        weights = word_weights({name: tables[name].sample(rng) for name in tables if name != "doc_topic"})
        uniforms = rng.random(len(corpus.words))
        sweep(corpus.words, corpus.offsets, self.assigned, weights, self.priors["alpha"], uniforms)

    def draw(self) -> Mapping[str, Dirichlet]:
        return self.job.model.conditional(self.job.corpus, self.assigned, self.priors)

    def objective(self) -> float:
        return self.job.model.log_joint(self.job.corpus, self.assigned, self.priors)

    def checkpoint(self) -> dict[str, Array]:
        return {"assigned": self.assigned.copy()}


def fold_in(parameters: Values, priors: Values, corpus: Corpus, seed: int) -> Array:
    """E[θ_d | words]. A document's random numbers come from its words, so its batch plays no part."""
    weights, rows = word_weights(parameters), np.empty((len(corpus), len(priors["alpha"])))
    for row, first, last in zip(rows, corpus.offsets, corpus.offsets[1:], strict=False):
        words = np.sort(corpus.words[first:last])
        uniforms = np.random.default_rng([seed, zlib.crc32(words.tobytes())]).random(
            (WARMUP + SWEEPS, len(words))
        )
        row[:] = _mean_shares(words, weights, priors["alpha"], uniforms)
    return rows


@compiled
def _mean_shares(words: Array, weights: Array, alpha: Array, uniforms: Array) -> Array:
    assigned, total = np.full(len(words), len(alpha)), np.zeros(len(alpha))
    for step in range(len(uniforms)):
        shares = sweep(words, np.array([0, len(words)]), assigned, weights, alpha, uniforms[step])
        total += shares[0] * (step >= WARMUP)
    return total / SWEEPS
