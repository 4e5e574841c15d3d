"""A mixture's counts, held as a list for each word of the groups that have it."""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from topicframe.jit import compiled
from topicframe.plugin import ragged
from topicframe.simd import (
    LANES,
    at_most,
    inlined,
    load,
    lowest_bit,
    splat,
    where_equal,
)


class Documents(NamedTuple):
    """Document d has `repeats[i]` of `words[i]`, for i from offsets[d] to offsets[d + 1]."""

    words: np.ndarray
    repeats: np.ndarray
    offsets: np.ndarray
    lengths: np.ndarray


class Counts(NamedTuple):
    """Word w has `tokens[i]` in `groups[i]`, for i from starts[w] to ends[w]. Later places hold 0.

    A word with room for every group has a full list: all the groups in order, even those without it.
    What a model's parts add to β is held among the tokens, which are then floats.
    A vector's worth of spare places follows the last list, for `place_of` to read.
    """

    groups: np.ndarray
    tokens: np.ndarray
    starts: np.ndarray
    ends: np.ndarray
    members: np.ndarray  # m_k
    sizes: np.ndarray  # n_k


@inlined
def has_full_list(counts: Counts, word: int) -> bool:
    return counts.starts[word + 1] - counts.starts[word] == len(counts.members)


@inlined
def place_of(counts: Counts, word: int, group: int) -> np.int64:
    """Where a group is on a word's list, or the list's end if it is not there."""
    place, end = np.int64(counts.starts[word]), np.int64(counts.ends[word])
    if has_full_list(counts, word):
        return place + group
    while True:  # a vector at a time, since the end of a loop over places would be mispredicted
        found = at_most(splat(1), where_equal(load(counts.groups, place), splat(group), splat(1)))
        if found or place + LANES >= end:
            return min(place + np.int64(lowest_bit(found)), end)
        place += LANES


@compiled(_nrt=False)
def move(documents: Documents, document: int, counts: Counts, group: int, sign: int) -> None:
    """Add a document to a group, or with a sign of −1 take it out."""
    counts.members[group] += sign
    counts.sizes[group] += sign * documents.lengths[document]
    for i in range(documents.offsets[document], documents.offsets[document + 1]):
        word = documents.words[i]
        place, end = place_of(counts, word, group), np.int64(counts.ends[word])
        if place == end:
            counts.groups[place] = group
            counts.ends[word] += 1
        counts.tokens[place] += sign * documents.repeats[i]
        if not counts.tokens[place] and not has_full_list(counts, word):
            end -= 1
            counts.groups[place], counts.tokens[place] = counts.groups[end], counts.tokens[end]
            counts.tokens[end], counts.ends[word] = 0, end


@compiled(_nrt=False)
def count_all(documents: Documents, assigned: np.ndarray, counts: Counts) -> None:
    for document in range(len(assigned)):
        move(documents, document, counts, np.int64(assigned[document]), np.int64(1))


def no_counts(starts: np.ndarray, topics: int) -> Counts:
    is_full, groups = np.diff(starts) == topics, np.zeros(starts[-1] + LANES, np.uint16)
    groups[starts[:-1][is_full, None] + np.arange(topics)] = np.arange(topics)
    ends = np.where(is_full, starts[1:], starts[:-1])
    return Counts(groups, np.zeros(len(groups), np.int32), starts, ends, *np.zeros((2, topics), np.int64))


def with_boosts(empty: Counts, boosts: sparse.csc_array) -> Counts:
    listed, tokens = np.diff(boosts.indptr), empty.tokens.astype(np.float64)
    is_full, words = empty.ends > empty.starts[:-1], ragged.row_of_each(boosts.indptr)
    ranks = np.where(is_full[words], boosts.indices, np.arange(boosts.nnz) - boosts.indptr[words])
    empty.groups[empty.starts[words] + ranks], tokens[empty.starts[words] + ranks] = (
        boosts.indices,
        boosts.data,
    )
    ends = empty.ends + (listed * ~is_full).astype(np.uint32)
    return empty._replace(tokens=tokens, ends=ends, sizes=boosts.sum(axis=1))
