"""Tables for finding one's way in a fit: the tree of its topics, the map of its documents, and search."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from topicframe.analysis.document_map import document_map
from topicframe.analysis.documents import content
from topicframe.analysis.search import best_rows, scores
from topicframe.analysis.tree import joined_words, tree_of
from topicframe.base.types import Vectors
from topicframe.errors import one_of, whole_number
from topicframe.results.record import Record, need_documents


def tree_table(fit: Record, n: int = 6) -> pd.DataFrame:
    """The topics joined two at a time, from fine to broad: a row for each join.

    Topic k is node k, and each join makes a new `node` from the nodes `first` and `second`. `topics` is the
    number that are left after it, which is what `merged` takes. `copy` marks a join of one topic with itself.

    Parameters
    ----------
    n
        How many words to give for each joined topic.
    """
    count, rows = fit.model.topics, []
    words = joined_words(fit, whole_number("The number of words", n), fit.topic_shares)
    for step, (join, top) in enumerate(zip(tree_of(fit), words, strict=True)):
        where, share = (
            (count - step - 1, count + step, join.first, join.second),
            fit.topic_shares[join.members].sum(),
        )
        rows.append((*where, join.similarity, join.is_copy, share, join.members, ", ".join(top)))
    columns = ["topics", "node", "first", "second", "similarity", "copy", "share", "members", "words"]
    return pd.DataFrame(rows, columns=columns)


def map_table(fit: Record, most: int = 3000) -> pd.DataFrame:
    """Each document's place on a map where like documents lie together, and its largest topic.

    Parameters
    ----------
    most
        A larger corpus is shown by a random sample of this many documents.
    """
    rows, places = document_map(fit, most)
    return _documents(fit, rows).assign(x=places[:, 0], y=places[:, 1])


def search(
    fit: Record, query: str, n: int = 10, among: str = "documents", embeddings: Vectors | None = None
) -> pd.DataFrame:
    """The table of `Fit.search`."""
    n = whole_number("The number of results", n)
    if one_of("thing to search among", among, ("documents", "topics")) == "documents":
        need_documents(fit, "A search among documents")
    found = scores(fit, query, embeddings)
    if among == "topics":
        topics = best_rows(np.where(fit.unused, -np.inf, found.topics), np.arange(fit.model.topics), n)
        words = fit.top_words()
        frame = pd.DataFrame({"topic": topics, "name": _names(fit, topics), "score": found.topics[topics]})
        return frame.assign(words=[", ".join(words[topic]) for topic in topics])
    rows = best_rows(found.documents, fit.corpus.wholes, n)
    frame = _documents(fit, rows)
    frame = frame.assign(name=_names(fit, frame["topic"]), score=found.documents[rows])
    excerpts = fit.corpus.excerpts
    return frame if excerpts is None else frame.assign(excerpt=[excerpts[row] for row in rows])


def _documents(fit: Record, rows: np.ndarray) -> pd.DataFrame:
    ids = fit.corpus.ids
    return pd.DataFrame({"document": [ids[row] for row in rows], "topic": content(fit)[rows].argmax(axis=1)})


def _names(fit: Record, topics: Sequence[int] | np.ndarray) -> list[str | None]:
    return [fit.names[topic] for topic in topics]
