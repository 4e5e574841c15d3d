"""Two views of the whole fit: the tree that joins its topics, and a map of its documents."""

import numpy as np

from topicframe.analysis.document_map import document_map
from topicframe.analysis.documents import content
from topicframe.analysis.tree import joined_words, tree_of
from topicframe.views.report.privacy import Reported

FEWEST_TOPICS, MOST_TOPICS = 4, 1_000  # in use, for a tree that is worth showing and quick to find
NODE_WORDS = 8  # about a line of the page
# The relevance λ of a node's words. By probability alone, all broad nodes would have the commonest words.
NODE_RELEVANCE = 0.6
FEWEST_MAPPED = 50  # documents; fewer make no pattern


def joins(fit: Reported) -> list[list[object]]:
    """Each join's two nodes, whether they are copies, and its words. Join j makes the node `topics + j`."""
    if not FEWEST_TOPICS <= np.count_nonzero(~fit.unused) <= MOST_TOPICS:
        return []
    words = joined_words(fit, NODE_WORDS, fit.topic_shares * ~fit.withheld, NODE_RELEVANCE)
    return [
        [join.first, join.second, join.is_copy, top] for join, top in zip(tree_of(fit), words, strict=True)
    ]


def mapped_documents(fit: Reported, most: int) -> list[list[int]]:
    """Triples of x and y, from 0 to 1,000, and the largest topic. An anonymous report has no such points."""
    if fit.is_anonymous or min(most, int(np.count_nonzero(fit.corpus.lengths))) < FEWEST_MAPPED:
        return []
    rows, points = document_map(fit, most)
    triples = np.column_stack([np.rint(500 * (points + 1)), content(fit)[rows].argmax(axis=1)]).astype(int)
    # In order of place, since the corpus's order would say which document each point is.
    return sorted(triples.tolist())
