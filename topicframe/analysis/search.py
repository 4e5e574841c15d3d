"""How well each document and topic answers a query: by meaning where there are vectors, and else by words."""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from topicframe.analysis.words import TINY, overall
from topicframe.base.types import Vectors
from topicframe.compute.ragged import largest
from topicframe.corpus import Corpus
from topicframe.errors import InputError
from topicframe.results.familiarity import familiarity_of
from topicframe.results.incoming import prepare
from topicframe.results.merging import finest, homes_of
from topicframe.results.neighbours import unit_rows
from topicframe.results.record import Record, once_per_fit

SATURATION, LENGTH_WEIGHT = 1.2, 0.75  # BM25's usual k1 and b
FEEDBACK = 5  # best matches by words, whose vectors stand for a query that cannot be embedded


class Scores(NamedTuple):
    """Higher is better, and -inf is no match at all."""

    documents: np.ndarray
    topics: np.ndarray


def scores(fit: Record, query: str, embeddings: Vectors | None = None) -> Scores:
    if not (isinstance(query, str) and query.strip()):
        raise InputError(f"The query must be some text, such as 'late delivery', not {query!r:.40}.")
    fine = finest(fit)
    asked = prepare(fine, [query])
    if embeddings is not None or fine.model.embeds_texts():
        given = np.atleast_2d(embeddings) if isinstance(embeddings, np.ndarray | list) else embeddings
        return _by_meaning(fit, np.asarray(fine.model.embedded(asked, given).vectors))
    found = _by_words(fit, asked.reindex(fit.vocabulary))
    if fit.corpus.vectors is None or not np.isfinite(found.documents).any():
        return found
    best = largest(found.documents, FEEDBACK)
    return _by_meaning(fit, unit_rows(fit.corpus.vectors[best[np.isfinite(found.documents[best])]]))


def best_rows(values: np.ndarray, documents: np.ndarray, n: int) -> np.ndarray:
    """The n rows that score most, with only the best row of each of the `documents`."""
    order = np.argsort(-values, kind="stable")[: np.count_nonzero(np.isfinite(values))]
    return order[np.sort(np.unique(documents[order], return_index=True)[1])[:n]]


def _by_meaning(fit: Record, vectors: np.ndarray) -> Scores:
    """Cosines with the mean of these vectors. A merged topic scores as its best member."""
    query, centres = unit_rows(vectors.mean(axis=0, keepdims=True))[0], familiarity_of(finest(fit)).centres
    topics = np.full(fit.model.topics, -np.inf)
    np.maximum.at(topics, homes_of(fit), np.where(centres.any(axis=1), centres @ query, -np.inf))
    if fit.corpus.vectors is None:
        return Scores(np.zeros(0), topics)
    return Scores((fit.corpus.vectors @ query / _vector_lengths(fit)).clip(-1, 1), topics)


@once_per_fit
def _vector_lengths(fit: Record) -> np.ndarray:
    vectors = np.asarray(fit.corpus.vectors)
    return np.maximum(np.sqrt(np.einsum("dp,dp->d", vectors, vectors, dtype=np.float64)), TINY)


def _by_words(fit: Record, query: Corpus) -> Scores:
    """A topic scores its share of the query's words. A document scores BM25, plus up to 1 for its topics."""
    words = np.unique(query.words)
    if not len(words):
        return Scores(np.full(len(fit.corpus), -np.inf), np.full(fit.model.topics, -np.inf))
    usual = np.maximum(overall(fit)[words], TINY)
    rarity = -np.log(usual) + 1e-9  # above 0 even for a vocabulary of one word
    topics = fit.topic_shares * (fit.topic_word[:, words] / usual @ rarity) / rarity.sum()
    if not len(fit.corpus):
        return Scores(np.zeros(0), topics)
    counts, lengths = _counts_by_word(fit)[:, words].toarray(), fit.corpus.lengths
    holders = np.count_nonzero(counts, axis=0)
    idf = np.log1p((len(lengths) - holders + 0.5) / (holders + 0.5))
    damping = SATURATION * (1 - LENGTH_WEIGHT + LENGTH_WEIGHT * lengths / lengths.mean())
    matches = (counts * (SATURATION + 1) / (counts + damping[:, None])) @ idf
    return Scores(np.where(lengths > 0, matches + fit.doc_topic @ topics, -np.inf), topics)


@once_per_fit
def _counts_by_word(fit: Record) -> sparse.csc_array:
    return fit.corpus.to_matrix().tocsc()
