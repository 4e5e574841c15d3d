"""The probability of tokens in one posterior state, and its average over states."""

from collections.abc import Callable, Sequence

import numpy as np

from topicframe import Corpus, State
from topicframe.jit import compiled
from topicframe.plugin import WordMixture, Workers, ragged
from topicframe.state import Table

# Each state in progress holds a dense topics x words table, so only a few run at once.
STATES_AT_ONCE = 4

# A state, its number and the threads it may use → log probabilities, of each token or each document.
Terms = Callable[[State, int, int], np.ndarray]


class Targets:
    """The tokens to predict, renumbered so that only their own columns of the topics are needed."""

    def __init__(self, corpus: Corpus) -> None:
        present = corpus.word_counts > 0
        self.columns = np.flatnonzero(present)
        self.words = (np.cumsum(present, dtype=np.int32) - 1)[corpus.words]
        self.corpus, self.offsets = corpus, corpus.offsets

    def word_topic(self, topics: Table) -> np.ndarray:
        return np.ascontiguousarray(topics.mean(columns=self.columns).T, np.float64)

    def by_document(self, per_token: np.ndarray) -> np.ndarray:
        return np.bincount(ragged.row_of_each(self.offsets), per_token, len(self.offsets) - 1)

    def log_probabilities(self, mixture: WordMixture, level: str) -> np.ndarray:
        """log p_s(w) of each token at word level, or of each document's tokens together."""
        theta = np.ascontiguousarray(mixture.shares, np.float64)
        with np.errstate(divide="ignore"):
            if mixture.components is None:
                logs = np.log(theta[ragged.row_of_each(self.offsets), self.columns[self.words]])
            elif mixture.slices is not None and level == "document" and mixture.grouped:
                return np.logaddexp.reduce(mixture.of_groups(self.corpus), axis=1)
            elif mixture.slices is not None:
                logs = np.log(mixture.of_tokens(self.corpus))
            elif level == "document" and mixture.grouped:
                word_logs = np.log(self.word_topic(mixture.components))
                return np.logaddexp.reduce(
                    _add_logs(self.words, self.offsets, np.log(theta), word_logs), axis=1
                )
            else:
                logs = np.log(_mix(self.words, self.offsets, theta, self.word_topic(mixture.components)))
        return logs if level == "word" else self.by_document(logs)


def log_mean_over_states(terms: Terms, states: Sequence[State], threads: int | None) -> np.ndarray:
    """log (1/S) Σ_s exp(terms of state s), added in the same order on any number of threads."""
    total = np.array(-np.inf)
    with Workers(threads) as workers:
        at_once = min(workers.threads, STATES_AT_ONCE, len(states))
        for first in range(0, len(states), at_once):
            numbers = range(first, min(first + at_once, len(states)))
            for logs in workers.map(lambda s: terms(states[s], s, workers.threads // at_once), numbers):
                total = np.logaddexp(total, logs)
    return total - np.log(len(states))


@compiled(fastmath={"reassoc", "contract"})
def _mix(words: np.ndarray, offsets: np.ndarray, theta: np.ndarray, word_topic: np.ndarray) -> np.ndarray:
    """p(w) = Σ_k θ_dk φ_kw for each token."""
    probabilities = np.empty(len(words))
    for document in range(len(theta)):
        for token in range(offsets[document], offsets[document + 1]):
            total, word = 0.0, words[token]
            for topic in range(theta.shape[1]):
                total += theta[document, topic] * word_topic[word, topic]
            probabilities[token] = total
    return probabilities


@compiled
def _add_logs(words: np.ndarray, offsets: np.ndarray, joint: np.ndarray, logs: np.ndarray) -> np.ndarray:
    """log θ_dk + Σ_i log φ_k,w_i for each document and topic, added into `joint`."""
    for document in range(len(joint)):
        for token in range(offsets[document], offsets[document + 1]):
            word = words[token]
            for topic in range(joint.shape[1]):
                joint[document, topic] += logs[word, topic]
    return joint
