"""The words that describe a topic, and how sure their probabilities are."""

from collections.abc import Sequence
from numbers import Real

import numpy as np

from topicframe.analysis.intervals import TAIL, beta_quantile
from topicframe.compute.ragged import largest
from topicframe.errors import InputError, whole_number
from topicframe.results.record import Record
from topicframe.state import Dirichlet

TINY = 1e-300  # stands in for a probability of 0 under a logarithm


def overall(fit: Record) -> np.ndarray:
    """Each word's probability in the whole corpus, under the model."""
    return fit.topic_shares @ fit.topic_word


def relevant_words(
    fit: Record, n: int, weights: Sequence[float], among: np.ndarray | None = None
) -> np.ndarray:
    """Topics x weights x n word positions, by log p(w | k) − (1 − λ) log p(w) for each weight λ.

    This is the relevance of Sievert and Shirley (2014): probability at λ = 1, lift at λ = 0.
    `among` is a mask of the words to choose from.
    """
    n = whole_number("The number of words", n)
    for weight in weights:
        if not (isinstance(weight, Real) and 0 <= float(weight) <= 1):
            raise InputError(f"relevance must be a number from 0 to 1, not {weight!r}.")
    common = np.log(np.maximum(overall(fit), TINY))
    # A word that never occurs has only its prior, which would give it the highest lift in a small topic.
    common[fit.corpus.word_counts == 0 if len(fit.corpus) else common < np.log(2 * TINY)] = 0
    allowed = np.arange(len(common)) if among is None else np.flatnonzero(among)
    if not len(allowed):
        return np.zeros((fit.model.topics, len(weights), 0), np.intp)
    common, ranked = common[allowed], []
    for row in fit.topic_word:
        logs = np.log(np.maximum(row[allowed], TINY))
        lifts = logs - common
        # A word that n others beat on both counts cannot lead at any weight.
        rivals = largest(logs + lifts, n)
        able = np.flatnonzero((logs >= logs[rivals].min()) | (lifts >= lifts[rivals].min()))
        ranked.append([able[largest(logs[able] - (1 - weight) * common[able], n)] for weight in weights])
    return allowed[np.array(ranked)]


def word_intervals(fit: Record, topics: np.ndarray, words: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """95% posterior intervals of `topic_word[topics, words]`, or NaN for a fit that is one point.

    The variance is that of the kept states' means plus the mean variance within a state.
    """
    tables = [state.tables["topic_word"] for state in fit.states]
    if len(tables) == 1 and not isinstance(tables[0], Dirichlet):
        return np.full(len(words), np.nan), np.full(len(words), np.nan)
    mean, variance = fit.topic_word[topics, words], np.zeros(len(words))
    for table in tables:
        if isinstance(table, Dirichlet):
            total = table.totals()[topics]
            value = (table.counts[topics, words] + table.row_prior.cells(topics, words)) / total
            variance += value * (1 - value) / (total + 1)
        else:
            value = table.values[topics, words]
        variance += (value - mean) ** 2
    variance /= len(tables)
    lower, upper = (beta_quantile(mean, variance, level) for level in (TAIL, 1 - TAIL))
    return np.minimum(lower, mean), np.maximum(upper, mean)
