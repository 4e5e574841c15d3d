"""How often a topic's top words occur together in a reference corpus."""

import numpy as np

from topicframe import Corpus, Fit, InputError, Score
from topicframe.errors import whole_number
from topicframe.jit import compiled
from topicframe.plugin import limits, ragged, top_word_ids
from topicframe_evaluators import TOP_WORDS, CoherenceOptions
from topicframe_evaluators.top_words import holds_tokens, over_topics

# Added to a joint probability before its logarithm (Röder, Both and Hinneburg 2015).
EPSILON = 1e-12
# Below this many tokens, running text could be in sorted order by chance.
EVIDENTLY_SORTED = 100


def coherence(fit: Fit, corpus: Corpus | None, options: CoherenceOptions) -> Score:
    """The mean over pairs of top words of NPMI (Bouma 2009) or UMass (Mimno et al. 2011)."""
    reference = fit.corpus if corpus is None else corpus
    if not len(reference.words):
        raise InputError("Coherence needs a reference corpus with some tokens. Give one.")
    if options.window is not None and _is_bag_of_words(reference, options.window):
        raise InputError(
            "This corpus holds counts without word order, so a window means nothing. Leave it out."
        )
    top = top_word_ids(fit, options.top or TOP_WORDS)
    whole_number("For coherence, the number of top words", top.shape[1], 2)
    if reference.vocabulary != fit.vocabulary:
        top = ragged.positions((fit.vocabulary[word] for word in top.flat), reference.vocabulary).reshape(
            top.shape
        )
    window = min(options.window or limits.MAX_TOKENS, limits.MAX_TOKENS)
    together, windows = _count(reference.words, reference.offsets, window, *_listings(top, reference), top)

    alone = np.diagonal(together, axis1=1, axis2=2) / windows
    if not alone.any():
        raise InputError("No top word occurs in the reference corpus. Give one in the topics' language.")
    later, earlier = np.tril_indices(top.shape[1], -1)
    joint = (together[:, later, earlier] + together[:, earlier, later]) / windows
    measure = _npmi if options.measure == "npmi" else _umass
    with np.errstate(divide="ignore", invalid="ignore"):
        per_topic = measure(joint, alone[:, later], alone[:, earlier]).mean(axis=1)

    absent = np.count_nonzero(alone[holds_tokens(fit)] == 0)
    notes = [f"{absent:,} top words are not in the reference: their pairs get the lowest value."] * bool(
        absent
    )
    scope = "whole documents" if options.window is None else f"windows of {options.window}"
    return over_topics(
        fit, "coherence", per_topic, f"{options.measure}, top {top.shape[1]} words, {scope}", *notes
    )


def _npmi(joint: np.ndarray, first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """log(p(a, b) / p(a) p(b)) / −log p(a, b). Words that are always together score 1."""
    values = np.log((joint + EPSILON) / (first * second)) / -np.log(joint + EPSILON)
    return np.select([first * second == 0, joint == 1], [-1.0, 1.0], values)


def _umass(joint: np.ndarray, later: np.ndarray, earlier: np.ndarray) -> np.ndarray:
    """log p(a | b), where b ranks above a."""
    return np.where(later * earlier == 0, np.log(EPSILON), np.log((joint + EPSILON) / earlier))


def _is_bag_of_words(corpus: Corpus, window: int) -> bool:
    if len(corpus.words) < EVIDENTLY_SORTED or corpus.lengths.max() <= window:
        return False
    falls = corpus.words[1:] < corpus.words[:-1]
    falls[corpus.offsets[(corpus.offsets > 0) & (corpus.offsets < len(corpus.words))] - 1] = False
    return not falls.any()


def _listings(top: np.ndarray, corpus: Corpus) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For each word, the topics that list it and its rank in each, as ragged rows."""
    topics, ranks = np.nonzero(top >= 0)
    words = top[topics, ranks]
    order = np.argsort(words)
    return (
        ragged.offsets_of(np.bincount(words, minlength=len(corpus.vocabulary))),
        topics[order],
        ranks[order],
    )


@compiled
def _count(
    words: np.ndarray,
    offsets: np.ndarray,
    window: int,
    starts: np.ndarray,
    topics: np.ndarray,
    ranks: np.ndarray,
    top: np.ndarray,
) -> tuple[np.ndarray, int]:
    """Windows that hold each top word (the diagonal) and each pair (cells ab + ba), and all windows.

    A token lies in a run of windows. The part of the run that is new for its word is counted once,
    against the latest run of each other word of the topic. A short document is one window.
    """
    together = np.zeros((top.shape[0], top.shape[1], top.shape[1]), np.int64)
    # For each word, the number of the window after the last that is known to hold it.
    word_reach, reach = np.zeros(len(starts) - 1, np.int64), np.zeros(top.shape, np.int64)
    windows, places = 0, np.empty(0, np.int32)
    for document in range(len(offsets) - 1):
        length = offsets[document + 1] - offsets[document]
        document_windows = max(length - window + 1, 1)
        # Top words are picked out without a branch, which the processor could not predict.
        text, found = words[offsets[document] : offsets[document + 1]], 0
        if length > len(places):
            places = np.empty(2 * length, np.int32)
        for place in range(length):
            places[found] = place
            found += starts[text[place]] < starts[text[place] + 1]
        for place in places[:found]:
            word = text[place]
            first = max(windows + max(place - window + 1, 0), word_reach[word])
            word_reach[word] = end = windows + min(place + 1, document_windows)
            if first >= end:
                continue
            for listing in range(starts[word], starts[word + 1]):
                topic, rank = topics[listing], ranks[listing]
                reach[topic, rank] = end
                for other in range(top.shape[1]):
                    together[topic, rank, other] += max(reach[topic, other] - first, 0)
        windows += document_windows
    return together, windows
