"""Where each of a fit's topics is in another fit of the same documents, whatever its size or vocabulary."""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from topicframe.analysis.documents import content
from topicframe.compute import disk
from topicframe.corpus import Corpus
from topicframe.errors import InputError
from topicframe.matching import Comparison, Profiles
from topicframe.results.record import Record, profiles_of
from topicframe.results.wholes import by_whole

# A translation needs only each topic's leading words, which so many tokens and steps of EM settle.
MOST_TOKENS, STEPS = 500_000, 10


class Followed(NamedTuple):
    """What the other fit has in place of one theme: a topic, or all the topics of one name."""

    how: str  # same, changed, split, merged or lost
    topics: list[int]  # of the other fit
    merged_with: list[int]  # the first fit's topics that those also hold
    likeness: float  # of their sum to the theme, from 0 to 1


def themes_in_use(fit: Record) -> list[list[int]]:
    return [topics for topics in fit.themes.topics if not fit.unused[topics].all()]


def follow(fit: Record, other: Record) -> list[Followed]:
    """An entry for each of `themes_in_use(fit)`."""
    themes, used = themes_in_use(fit), np.flatnonzero(~other.unused)
    shares = np.array([fit.topic_shares[topics].sum() for topics in themes])
    words = np.array([fit.topic_shares[topics] @ fit.topic_word[topics] for topics in themes])
    ours = profiles_of(fit, words / shares[:, None], shares)
    theirs = _profiles_in_words_of(fit, other).take(used)
    comparison, followed = Comparison(ours, theirs), []
    for theme in range(len(themes)):
        how, holders, sharers = comparison.counterpart(theme)
        likeness = Comparison(ours.take([theme]), theirs.summed(holders)).likeness.item() if holders else 0
        merged_with = sorted(topic for sharer in sharers for topic in themes[sharer])
        followed.append(Followed(how, sorted(used[holders].tolist()), merged_with, min(likeness, 1.0)))
    return followed


def _profiles_in_words_of(fit: Record, other: Record) -> Profiles:
    same_tokens = other.vocabulary == fit.vocabulary and np.array_equal(other.corpus.words, fit.corpus.words)
    return profiles_of(
        fit, other.topic_word if same_tokens else translated(other, fit.corpus), other.topic_shares
    )


def translated(fit: Record, corpus: Corpus) -> np.ndarray:
    """A fit's topics in the words of another preparation of its documents.

    Stems, phrases and stop words change the spelling but not the documents. So each document's shares of the
    topics are held, and EM finds the words that those topics would need in order to give `corpus`.
    """
    places = whole_places(corpus, fit.corpus)[corpus.wholes]
    rows = np.flatnonzero(places >= 0)
    step = -(-int(corpus.lengths[rows].sum()) // MOST_TOKENS)
    rows = np.sort(np.random.default_rng(0).permutation(rows)[::step])
    tokens = by_whole(fit.corpus, fit.corpus.lengths)[places[rows]] @ np.asarray(content(fit))
    shares = (tokens / np.maximum(tokens.sum(axis=1, keepdims=True), 1e-12)).astype(np.float32)
    counts = sparse.coo_array(corpus.take(rows).to_matrix())
    by_word = np.ones((len(corpus.vocabulary), fit.model.topics), np.float32)
    for _ in range(STEPS):
        runs = disk.pieces(counts.nnz, fit.model.topics)
        fitted = np.concatenate(
            [np.vecdot(shares[counts.row[run]], by_word[counts.col[run]]) for run in runs]
        )
        ratios = sparse.coo_array(
            (counts.data / np.maximum(fitted, 1e-12), (counts.col, counts.row)), counts.shape[::-1]
        )
        by_word *= ratios @ shares
        by_word /= np.maximum(by_word.sum(axis=0), 1e-30)
    return by_word.T


def whole_places(corpus: Corpus, other: Corpus) -> np.ndarray:
    """For each whole document of `corpus`, its number in `other`, or -1. Refuses other documents."""
    ours, theirs = _unsplit_ids(corpus), _unsplit_ids(other)
    if ours == theirs or (len(ours) == len(theirs) and None in (corpus.given_ids, other.given_ids)):
        return np.arange(len(ours))
    numbers = {name: number for number, name in enumerate(theirs)}
    places = np.array([numbers.get(name, -1) for name in ours])
    are_positions = any(ids == list(map(str, range(len(ids)))) for ids in (ours, theirs))
    repeated = len(numbers) < len(theirs) or len(set(ours)) < len(ours)
    are_unnamed = are_positions and None in (corpus.given_ids, other.given_ids)
    if repeated or are_unnamed or np.mean(places >= 0) < 0.5:
        raise InputError(
            f"A preparation must hold the fit's {len(ours):,} documents: all of them in the same order, or at"
            f" least half under the same distinct ids. One has {len(theirs):,}, which cannot be paired."
        )
    return places


def _unsplit_ids(corpus: Corpus) -> list[str]:
    """Splitting gives the parts of the document 7 the ids 7#1, 7#2 and so on."""
    ids, firsts = corpus.ids, corpus.first_parts
    names = [str(ids[row]) for row in firsts]
    return names if corpus.whole_numbers is None else [name.removesuffix("#1") for name in names]
