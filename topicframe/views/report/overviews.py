"""Two views of the whole fit: the tree that joins its topics, and a map of its documents."""

from typing import Any

import numpy as np

from topicframe.analysis.document_map import document_map
from topicframe.analysis.documents import content
from topicframe.analysis.tree import tree_of
from topicframe.analysis.words import TINY, overall
from topicframe.compute.ragged import largest
from topicframe.results.record import listed_words
from topicframe.views.report.privacy import Reported

FEWEST_TOPICS, MOST_TOPICS = 4, 1_000  # in use, for a tree that is worth showing and quick to find
NODE_WORDS = 8
# The relevance λ of a node's words. By probability alone, all broad nodes would have the commonest words.
NODE_RELEVANCE = 0.6
FEWEST_MAPPED = 50  # documents; fewer make no pattern


def joins(fit: Reported) -> list[list[Any]]:
    """Each join's two nodes, whether they are copies, and its words. Join j makes the node `topics + j`."""
    if not FEWEST_TOPICS <= np.count_nonzero(~fit.unused) <= MOST_TOPICS:
        return []
    listed, sizes = np.flatnonzero(listed_words(fit)), fit.topic_shares * ~fit.withheld
    discount = np.maximum(overall(fit)[listed], TINY) ** (NODE_RELEVANCE - 1)
    masses: dict[int, np.ndarray] = {}

    def mass(node: int) -> np.ndarray:
        return masses.pop(node) if node in masses else sizes[node] * fit.topic_word[node, listed]

    rows = []
    for node, join in enumerate(tree_of(fit), fit.model.topics):
        masses[node] = mass(join.first) + mass(join.second)
        best = listed[largest(masses[node] * discount, NODE_WORDS)]
        rows.append([join.first, join.second, join.is_copy, [fit.vocabulary[word] for word in best]])
    return rows


def mapped_documents(fit: Reported, most: int) -> list[list[int]]:
    """Triples of x and y, from 0 to 1,000, and the largest topic. An anonymous report has no such points."""
    if fit.is_anonymous or min(most, int(np.count_nonzero(fit.corpus.lengths))) < FEWEST_MAPPED:
        return []
    rows, points = document_map(fit, most)
    triples = np.column_stack([np.rint(500 * (points + 1)), content(fit)[rows].argmax(axis=1)]).astype(int)
    # In order of place, since the corpus's order would say which document each point is.
    return sorted(triples.tolist())
