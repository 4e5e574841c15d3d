"""Warm-up moves that shift many documents at once.

Moving one document at a time, a chain can neither part two stories that share a group nor join two
halves of one. So warm-up cuts groups in two at random, lets a few sweeps sort the halves, and joins any
two groups that are likelier as one. These moves are greedy, so no kept sweep uses them.
"""

from collections.abc import Callable, Mapping

import numpy as np
from scipy import sparse
from scipy.special import entr, gammaln

SMALLEST_SPLIT = 4  # documents, so that each half can expect two
NEIGHBOURS = 3  # a group is tried with this many of the most similar ones; its other half is among them
# In an update, a new group is a piece of an old one if it has more than this part of that one's documents,
# and old documents are at least half as common in it as in the corpus.
PIECE_OF_OLD = 0.1
ROWS = 512  # groups compared with all the others at a time, which bounds the memory


def split(
    groups: np.ndarray, free: np.ndarray, topics: int, pinned: int, rng: np.random.Generator
) -> np.ndarray:
    """Move a random half of a group's `free` documents to each empty group past the `pinned` ones.

    Large groups tend to go first.
    """
    movable = np.bincount(groups[free], minlength=topics)
    empty = pinned + np.flatnonzero(np.bincount(groups, minlength=topics)[pinned:] == 0)
    large = np.flatnonzero(movable >= SMALLEST_SPLIT)
    chosen = large[np.argsort(rng.exponential(1 / movable[large]), kind="stable")][: len(empty)]
    twin = np.arange(topics)
    twin[chosen] = empty[: len(chosen)]
    moved, groups = free[rng.random(len(free)) < 0.5], groups.copy()
    groups[moved] = twin[groups[moved]]
    return groups


def merge(
    topic_word: sparse.csr_array,
    members: np.ndarray,
    anchored: np.ndarray,
    priors: Mapping[str, np.ndarray],
    other_gains: Callable[[np.ndarray, np.ndarray], np.ndarray | float] = lambda first, second: 0.0,
    doc_topic: Callable[[], sparse.csr_array] | None = None,
) -> np.ndarray:
    """The group that each group should join, itself included. An `anchored` group never moves.

    `other_gains` gives what joining pairs of groups adds to the evidence of all but the words. `doc_topic`
    works out each document's probabilities of the groups.
    """
    alpha, beta = priors["alpha"], priors["beta"]

    def log_joint(counts: sparse.csr_array, documents: np.ndarray, groups: np.ndarray) -> np.ndarray:
        """Each group's term of the log joint. An empty group's is 0."""
        cells = counts.astype(np.float64)
        cells.data = gammaln(cells.data + beta[cells.indices]) - gammaln(beta)[cells.indices]
        words = cells.sum(axis=1) - gammaln(counts.sum(axis=1) + beta.sum()) + gammaln(beta.sum())
        return words + gammaln(documents + alpha[groups]) - gammaln(alpha[groups])

    first, second = _similar_pairs(topic_word)
    standing = np.where(anchored, np.inf, members)
    leaving, staying = np.where(standing[first] < standing[second], [first, second], [second, first])
    destination = np.arange(len(members))
    apart = log_joint(topic_word, members, destination)
    together = log_joint(topic_word[first] + topic_word[second], members[first] + members[second], staying)
    gains = np.where(
        anchored[leaving], 0, together - apart[first] - apart[second] + other_gains(first, second)
    )
    if doc_topic is not None and (hopeful := gains > 0).any():
        gains[hopeful] -= doubt(doc_topic(), first[hopeful], second[hopeful])
    # A gain holds only while both groups are as they were.
    changed = np.zeros(len(members), bool)
    for pair in np.argsort(-gains, kind="stable")[: np.count_nonzero(gains > 0)]:
        if not changed[leaving[pair]] and not changed[staying[pair]]:
            destination[leaving[pair]] = staying[pair]
            changed[[leaving[pair], staying[pair]]] = True
    return destination


def doubt(doc_topic: sparse.csr_array, first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """The entropy of the documents' choice within each pair of groups.

    One state is only one of the many ways to share documents between two groups, but the only way to join
    them. Without this, groups whose documents are hard to tell apart would always look likelier as one.
    """

    def entropies(rows: sparse.csr_array) -> np.ndarray:
        return sparse.csr_array((entr(rows.data), rows.indices, rows.indptr), rows.shape).sum(axis=1)

    rows = doc_topic.T.tocsr()
    apart = entropies(rows)
    return apart[first] + apart[second] - entropies(rows[first] + rows[second])


def renumbered(groups: np.ndarray, earlier: np.ndarray, anchored: np.ndarray) -> np.ndarray:
    """Give a group back its earlier number, which a split and a merge may have handed to its other half."""
    numbers = np.arange(len(anchored))
    shared = sparse.csr_array((np.ones(len(groups)), (groups, earlier)), shape=(len(numbers),) * 2)
    source, heir = np.ravel(shared.argmax(axis=1)), np.ravel(shared.argmax(axis=0))
    matched = (heir[source] == numbers) & (shared.sum(axis=1) > 0) & ~anchored & ~anchored[source]
    displaced = ~matched & np.isin(numbers, source[matched])
    vacated = np.setdiff1d(numbers[matched], source[matched])
    numbers[matched], numbers[displaced] = source[matched], vacated
    return numbers[groups]


def rejoined(groups: np.ndarray, earlier: np.ndarray, anchored: np.ndarray) -> np.ndarray:
    """Put a piece of an old group back, or its name would be left on the rest.

    `earlier` has each document's group before the update, and -1 for a new document.
    """
    is_old, topics = earlier >= 0, len(anchored)
    sizes, homes = np.bincount(earlier[is_old], minlength=topics), np.arange(topics)
    for group in np.intersect1d(groups[is_old], homes[(sizes == 0) & ~anchored]):
        members = groups == group
        taken = np.bincount(earlier[members & is_old], minlength=topics)
        source = taken.argmax()
        if taken[source] > PIECE_OF_OLD * sizes[source] and is_old[members].mean() >= is_old.mean() / 2:
            homes[group] = source
    return homes[groups]


def _similar_pairs(topic_word: sparse.csr_array) -> np.ndarray:
    """Two rows of group numbers: each pair once, chosen by the overlap Σ_w √(φ_jw φ_kw)."""
    sizes = topic_word.sum(axis=1)
    live = np.flatnonzero(sizes)
    roots = sparse.csr_array(sparse.diags_array(1 / sizes[live]) @ topic_word[live]).sqrt()
    overlaps = ((roots[start : start + ROWS] @ roots.T).toarray() for start in range(0, len(live), ROWS))
    nearest = np.vstack([np.argsort(-rows, axis=1, kind="stable")[:, : NEIGHBOURS + 1] for rows in overlaps])
    pairs = np.sort([np.repeat(live, nearest.shape[1]), live[nearest.ravel()]], axis=0)
    return np.unique(pairs[:, pairs[0] != pairs[1]], axis=1)
