"""Frequency filters, and the notes that say what was dropped."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from topicframe.compute import ragged
from topicframe.corpus.text.options import TextOptions
from topicframe.errors import InputError

# From this many documents, the default min_documents. A small corpus has few words in 5 of them.
_RARE = ((1000, 5), (200, 3), (20, 2))
_LEAST_KEPT = 0.75  # the default gives way rather than keep a smaller share of the tokens
# A word in half of the documents, with a hundredth of the tokens, tends to lead many topics.
_EVERYWHERE_DOCUMENTS, _EVERYWHERE_TOKENS = 0.5, 0.01
_EXAMPLES = 5  # words in a note


class Filtered(NamedTuple):
    kept: np.ndarray  # a mask of the vocabulary
    widespread: frozenset[str]  # the words above `max_share`
    min_documents: int  # as applied
    was_capped: bool  # by `max_words`
    notes: list[str]


def dropped_note(
    reason: str, dropped: np.ndarray, vocabulary: Sequence[str], counts: np.ndarray
) -> list[str]:
    """A line with the commonest of the dropped words, or none if nothing was dropped."""
    which = np.flatnonzero(dropped & (counts > 0))
    if not len(which):
        return []
    examples = _commonest(which, vocabulary, counts, _EXAMPLES)
    more = ", ..." if len(which) > _EXAMPLES else ""
    return [f"Dropped {reason}: {len(which):,} words, {counts[which].sum():,} tokens ({examples}{more})"]


def _commonest(words: np.ndarray, vocabulary: Sequence[str], counts: np.ndarray, most: int) -> str:
    return ", ".join(f"{vocabulary[word]:.30}" for word in words[ragged.largest(counts[words], most)])


def most_min_documents(documents: int) -> int:
    """The highest value that the default can take."""
    return next((least for size, least in _RARE if documents >= size), 1)


def default_min_documents(documents: int, spread: np.ndarray, counts: np.ndarray) -> int:
    for size, least in _RARE:
        if documents >= size and counts[spread >= least].sum() >= _LEAST_KEPT * counts.sum():
            return least
    return 1


def frequent_words(
    words: np.ndarray,
    offsets: np.ndarray,
    vocabulary: Sequence[str],
    kept: np.ndarray,
    protected: np.ndarray,
    options: TextOptions,
) -> Filtered:
    """The mask `kept` narrowed by the frequency filters."""
    documents = len(offsets) - 1
    counts = ragged.tally(words, len(vocabulary)) * kept
    spread = ragged.rows_holding(words, offsets, len(vocabulary))
    least = options.min_documents or default_min_documents(documents, spread, counts)
    is_widespread = (spread / max(documents, 1) > options.max_share) & ~protected
    widespread = frozenset(vocabulary[word] for word in np.flatnonzero(kept & is_widespread).tolist())
    notes: list[str] = []
    for name, value, reason, passes in (
        ("min_documents", least, "rare", (spread >= least) | protected),
        ("max_share", options.max_share, "widespread", ~is_widespread),
    ):
        notes += dropped_note(f"as {reason} ({name}={value})", kept & ~passes, vocabulary, counts)
        kept = kept & passes
        if not counts[kept].any():
            raise InputError(
                f"No word is left after {name}={value} on {documents:,} documents. Relax {name}=."
            )
    was_capped = options.max_words is not None and int(kept.sum()) > options.max_words
    if was_capped:
        tallies = counts.tolist()
        ranked = sorted(np.flatnonzero(kept).tolist(), key=lambda word: (-tallies[word], vocabulary[word]))
        beyond = np.zeros_like(kept)
        beyond[ranked[options.max_words :]] = True
        beyond &= ~protected
        notes += dropped_note(f"beyond max_words={options.max_words}", beyond, vocabulary, counts)
        kept = kept & ~beyond
    if documents >= _RARE[-1][0]:
        notes += _everywhere_note(vocabulary, counts * kept * ~protected, spread / documents)
    return Filtered(kept, widespread, least, was_capped, notes)


def _everywhere_note(vocabulary: Sequence[str], counts: np.ndarray, shares: np.ndarray) -> list[str]:
    """A line with the commonest of the words that are all over the corpus, if any are."""
    found = np.flatnonzero((shares > _EVERYWHERE_DOCUMENTS) & (counts > _EVERYWHERE_TOKENS * counts.sum()))
    if not len(found):
        return []
    listed = _commonest(found, vocabulary, counts, 2 * _EXAMPLES)
    return [f"In most documents, and so likely to lead many topics (extra_stop_words= drops them): {listed}"]
