"""What each document and author is about, and which are the most typical of a topic."""

import numpy as np
from scipy import sparse

from topicframe.analysis.words import TINY, overall
from topicframe.compute import disk
from topicframe.compute.ragged import largest
from topicframe.corpus import Corpus
from topicframe.errors import InputError, whole_number
from topicframe.results.neighbours import unit_rows
from topicframe.results.record import Record
from topicframe.results.withheld import crowd_of

SPARE = 20  # candidates for each typical document, in case many are copies


def content(fit: Record) -> np.ndarray:
    """Documents x topics: `doc_topic`, unless the model derives that from the authors.

    The author-topic model gives one row to all documents with the same authors, which would hide any
    change over time. There the row is the share of the document's own tokens in each topic.
    """
    if fit.author_topic is None or fit.model.one_topic_per_document:
        return fit.doc_topic
    from topicframe.analysis.held_topics import shares_of_tokens  # it loads Numba

    by_word = np.ascontiguousarray(fit.topic_word.T)
    return shares_of_tokens(
        fit.corpus.words, fit.corpus.offsets, np.ascontiguousarray(fit.doc_topic), by_word
    )


def group_sizes(fit: Record) -> np.ndarray:
    """The number of documents with tokens whose likeliest topic, or that of some part, is each topic."""
    rows = np.flatnonzero(fit.corpus.lengths)
    return crowd_of(fit).sizes(rows, fit.doc_topic.argmax(axis=1)[rows], fit.model.topics)


def typical_documents(fit: Record, shares: np.ndarray, n: int) -> list[np.ndarray]:
    """For each topic, up to n documents with the largest share of it. Empty ones and copies are left out."""
    n = whole_number("The number of documents", n, 0)
    filled = fit.corpus.lengths > 0
    if not fit.model.one_topic_per_document:
        return [_distinct(fit.corpus, best, n) for best in leaders(shares, filled, SPARE * n)]
    # Most members of a group have a probability of 1, so the tie goes to the one that fits it best.
    groups = shares.argmax(axis=1)
    chances = shares[np.arange(len(shares)), groups].round(2)  # so that 0.999 ties with 1
    closeness = (
        _word_fit(fit, groups) if fit.corpus.vectors is None else _vector_fit(fit.corpus.vectors, groups)
    )
    order = np.lexsort((-closeness, -chances, groups))
    order = order[filled[order]]
    starts = np.searchsorted(groups[order], np.arange(fit.model.topics + 1))
    return [_distinct(fit.corpus, members, n) for members in np.split(order, starts[1:-1])]


def _distinct(corpus: Corpus, documents: np.ndarray, n: int) -> np.ndarray:
    """The first n of these documents whose tokens differ."""
    kept: dict[bytes, int] = {}
    for document in documents:
        if len(kept) == n:
            break
        tokens = corpus.words[corpus.offsets[document] : corpus.offsets[document + 1]]
        kept.setdefault(tokens.tobytes(), document)
    return np.array(list(kept.values()), np.intp)


def leaders(shares: np.ndarray, allowed: np.ndarray, n: int) -> list[np.ndarray]:
    """The n allowed rows with the largest value in each column."""
    rows = np.flatnonzero(allowed)
    best = [rows[:0]] * shares.shape[1]
    for run in disk.pieces(len(rows), shares.shape[1]):  # reading a whole column would waste the cache
        found = (rows[run][largest(column, n)] for column in shares[rows[run]].T.copy())
        rivals = (np.append(earlier, later) for earlier, later in zip(best, found, strict=True))
        best = [among[largest(shares[among, column], n)] for column, among in enumerate(rivals)]
    return best


def _word_fit(fit: Record, groups: np.ndarray) -> np.ndarray:
    """Log lift per token of each document in its group, shrunk so that one lucky word does not win."""
    words, lengths = fit.corpus.words, fit.corpus.lengths
    owners = fit.corpus.token_documents
    lifts = np.maximum(fit.topic_word[groups[owners], words], TINY) / np.maximum(overall(fit), TINY)[words]
    return np.bincount(owners, np.log(lifts), len(lengths)) / (lengths + lengths.mean())


def _vector_fit(vectors: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """The cosine of each document's vector with the mean of its group's."""
    members = sparse.csr_array((np.ones(len(groups), np.float32), (groups, np.arange(len(groups)))))
    centres = unit_rows(members @ vectors)
    runs = disk.pieces(*vectors.shape)
    return np.concatenate([(unit_rows(vectors[run]) * centres[groups[run]]).sum(axis=1) for run in runs])


def author_profiles(fit: Record) -> tuple[np.ndarray, np.ndarray]:
    """Authors x topics, and each author's number of whole documents with tokens.

    A model without authors gives the mean over an author's documents, or the topics' sizes if there are none.
    """
    corpus = fit.corpus
    if corpus.author_offsets is None:
        raise InputError("This corpus has no authors. Read it with authors= and fit again.")
    weights = np.repeat(corpus.lengths > 0, np.diff(corpus.author_offsets)).astype(float)
    shape = len(corpus), len(corpus.author_names)
    wrote = sparse.csr_array((weights, corpus.author_ids, corpus.author_offsets), shape=shape).T
    wrote, shares = _rejoined(corpus, wrote, fit.doc_topic)
    counts = wrote.sum(axis=1).astype(int)
    if fit.author_topic is not None:
        return fit.author_topic, counts
    profiles = wrote @ shares / np.maximum(counts, 1)[:, None]
    profiles[counts == 0] = fit.topic_shares
    return profiles, counts


def _rejoined(
    corpus: Corpus, members: sparse.csr_array, shares: np.ndarray
) -> tuple[sparse.csr_array, np.ndarray]:
    """From sets x rows and the rows' shares, sets x whole documents and theirs. Parts weigh by length."""
    if corpus.whole_count == len(corpus):
        return members, shares
    sets, parts = members.nonzero()
    keys, units = np.unique(sets.astype(np.int64) * len(corpus) + corpus.wholes[parts], return_inverse=True)
    weights = corpus.lengths[parts] / np.bincount(units, corpus.lengths[parts])[units]
    joining = sparse.csr_array((weights, (units, parts)), shape=(len(keys), len(corpus)))
    entries = np.ones(len(keys)), (keys // len(corpus), np.arange(len(keys)))
    return sparse.csr_array(entries, shape=(members.shape[0], len(keys))), joining @ shares
