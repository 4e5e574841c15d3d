"""The words that describe a topic, and how sure their probabilities are."""

from collections import Counter
from collections.abc import Iterator, Sequence

import numpy as np

from topicframe.compute.ragged import largest
from topicframe.errors import InputError, real_number, whole_number
from topicframe.results.record import Record, listed_words, top_word_ids

TINY = 1e-300  # stands in for a probability of 0 under a logarithm
USUAL_FREX = 0.5  # the weight of exclusivity with which stm labels topics
TOP_WORDS = 10  # as many as people read of a topic
# A word of real content may lead a few related topics, as "war" does.
LEAST_TOPICS, LEAST_SHARE = 3, 1 / 3
_MOST_SHOWN = 10  # in one message


def overall(fit: Record) -> np.ndarray:
    """Each word's probability in the whole corpus, under the model."""
    return fit.topic_shares @ fit.topic_word


def ranked_words(fit: Record, n: int, relevance: float = 1.0, frex: float | None = None) -> np.ndarray:
    """Topics x n word positions, by relevance, or by FREX where its weight is given."""
    if frex is None or frex is False:
        return relevant_words(fit, n, [relevance])[:, 0]
    n, listed = whole_number("The number of words", n), np.flatnonzero(listed_words(fit))
    scores = frex_scores(fit, frex_weight(frex, relevance))
    return np.array([listed[largest(row[listed], n)] for row in scores])


def frex_weight(frex: float, relevance: float = 1.0) -> float:
    if relevance != 1:
        raise InputError("relevance and frex are two ways to rank words. Give one of them.")
    return USUAL_FREX if frex is True else real_number("frex", frex, 0, 1)


def frex_scores(fit: Record, weight: float) -> Iterator[np.ndarray]:
    """For each topic, every word's FREX (Bischof and Airoldi 2012; Roberts, Stewart and Tingley 2019)."""
    # An unused topic's few tokens would claim their words, so only the others compete for a word.
    totals = fit.topic_word.sum(axis=0, where=~fit.unused[:, None])
    for row, is_unused in zip(fit.topic_word, fit.unused, strict=True):
        yield frex_of(row, totals + row * is_unused, weight)


def frex_of(row: np.ndarray, totals: np.ndarray, weight: float) -> np.ndarray:
    """The weighted harmonic mean of each word's rank in exclusivity, row / totals, and its rank in `row`."""
    return np.asarray(1 / (weight / _ranks(row / np.maximum(totals, TINY)) + (1 - weight) / _ranks(row)))


def _ranks(values: np.ndarray) -> np.ndarray:
    """Up to 1, with ties at their mean. Importing scipy.stats for this would take longer than the work."""
    _, places, ties = np.unique(values, return_inverse=True, return_counts=True)
    return np.asarray((ties.cumsum() - (ties - 1) / 2)[places] / len(values))


def relevant_words(fit: Record, n: int, lambdas: Sequence[float]) -> np.ndarray:
    """Topics x lambdas x n word positions, by log p(w | k) − (1 − λ) log p(w) for each λ.

    This is the relevance of Sievert and Shirley (2014): probability at λ = 1, lift at λ = 0.
    """
    n = whole_number("The number of words", n)
    lambdas = [real_number("relevance", value, 0, 1) for value in lambdas]
    common = np.log(np.maximum(overall(fit), TINY))
    # A word that never occurs has only its prior, which would give it the highest lift in a small topic.
    common[fit.corpus.word_counts == 0 if len(fit.corpus) else common < np.log(2 * TINY)] = 0
    allowed = np.flatnonzero(listed_words(fit))
    if not len(allowed):
        return np.zeros((fit.model.topics, len(lambdas), 0), np.intp)
    common, ranked = common[allowed], []
    for row in fit.topic_word:
        logs = np.log(np.maximum(row[allowed], TINY))
        lifts = logs - common
        # A word that n others beat on both counts cannot lead at any λ.
        rivals = largest(logs + lifts, n)
        able = np.flatnonzero((logs >= logs[rivals].min()) | (lifts >= lifts[rivals].min()))
        ranked.append([able[largest(logs[able] - (1 - value) * common[able], n)] for value in lambdas])
    return allowed[np.array(ranked)]


def leading_words(fit: Record) -> dict[str, int]:
    """The words among the top ten of a third of the topics in use, and of at least three.
    Parameters
    ----------
    fit
        A fit.

    Returns
    -------
    dict
        Each word, with the number of topics that it leads. The most widespread come first.
    """
    used = np.flatnonzero(~fit.unused)
    # Where a topic has under ten words of its own, the prior alone fills its list.
    leaders = [
        word
        for topic, words in zip(used, top_word_ids(fit, TOP_WORDS)[used], strict=True)
        for word in words[fit.topic_word[topic, words] > 1 / len(fit.vocabulary)].tolist()
    ]
    least = max(LEAST_TOPICS, LEAST_SHARE * len(used))
    return {fit.vocabulary[word]: count for word, count in Counter(leaders).most_common() if count >= least}


def leading_words_note(fit: Record) -> str | None:
    """Advice that lists the words of `leading_words` and says how to drop them, or None if there are none."""
    leading = list(leading_words(fit).items())[:_MOST_SHOWN]
    if not leading:
        return None
    listed = ", ".join(f"{word} ({count})" for word, count in leading)
    return (
        f"Some words lead many of the {np.count_nonzero(~fit.unused)} topics at once: {listed}. "
        "If they mean nothing for your question, read the texts again with "
        f"extra_stop_words={','.join(word for word, _ in leading)!r}."
    )
