"""What a fit says about its keywords, as tables."""

import numpy as np
import pandas as pd

from topicframe import Dirichlet, Fit
from topicframe.errors import whole_number
from topicframe.plugin import disk, ragged
from topicframe.state import dense
from topicframe_models.composed import Composed
from topicframe_models.parts.keywords import Keywords

SHOWN_WORDS = 20  # of those that a keyword matched, so that a short prefix does not flood its cell
LEAST_EXCLUSIVE = 0.3  # a suggested word that is mostly other topics' would draw their documents in


def keywords(fit: Fit) -> pd.DataFrame:
    """How often each keyword occurs, in how many whole documents, and the words that it matched."""
    part = Keywords(Composed.of(fit), fit.corpus)
    words, counts = part.matcher.all_words, fit.corpus.word_counts
    found = (of_topic[counts[of_topic] > 0] for of_topic in np.split(words.indices, words.indptr[1:-1]))
    commonest = (of_topic[np.argsort(-counts[of_topic], kind="stable")[:SHOWN_WORDS]] for of_topic in found)
    return pd.DataFrame(
        {
            "topic": part.lists.indices.astype(np.int64),
            "keyword": part.keywords,
            "tokens": part.hits.sum(axis=0).astype(np.int64),
            "documents": part.documents_with(part.hits),
            "words": [", ".join(fit.vocabulary[word] for word in of_topic) for of_topic in commonest],
        }
    )


def keyword_topics(fit: Fit) -> pd.DataFrame:
    """How well each keyword topic kept to its keywords: the share of its tokens in documents with none."""
    part, corpus = Keywords(Composed.of(fit), fit.corpus), fit.corpus
    hits, count = (part.hits @ part.lists).tocsc(), len(part.given)
    tokens, outside = _tokens_by_document(fit, count), np.zeros(count)
    for topic in range(count):
        with_keyword = np.isin(corpus.wholes, corpus.wholes[hits[:, [topic]].nonzero()[0]])
        outside[topic] = tokens[~with_keyword, topic].sum()
    totals = tokens.sum(axis=0)
    return pd.DataFrame(
        {
            "topic": np.arange(count),
            "share": fit.topic_shares[:count],
            "documents": part.documents_with(hits),
            "without_keyword": outside / np.where(fit.unused[:count] | (totals == 0), np.nan, totals),
            "words": [", ".join(words) for words in fit.top_words(10)[:count]],
        }
    )


def _tokens_by_document(fit: Fit, count: int) -> np.ndarray:
    """Documents x the first topics. `doc_topic` would add the prior's tokens, which no document holds."""
    corpus, shares = fit.corpus, fit.doc_topic
    if fit.model.one_topic_per_document:
        return np.asarray(shares[:, :count] * corpus.lengths[:, None])
    tables = (state.tables.get("doc_topic") for state in fit.states)
    if counts := [table.counts[:, :count] for table in tables if isinstance(table, Dirichlet)]:
        return dense(sum(counts[1:], counts[0].astype(np.float64))) / len(counts)
    if (allowed := Composed.of(fit).compose(corpus).allowed) is not None:
        shares = shares * allowed.rows()
    tokens, by_word = np.zeros((len(corpus), count)), np.ascontiguousarray(fit.topic_word.T)
    documents = corpus.token_documents
    for run in disk.pieces(len(corpus.words), fit.model.topics):
        chances = shares[documents[run]] * by_word[corpus.words[run]]
        np.add.at(tokens, documents[run], chances[:, :count] / chances.sum(axis=1, keepdims=True))
    return tokens


def suggestions(fit: Fit, n: int = 10) -> pd.DataFrame:
    """Further keywords: words that are both frequent in a keyword topic and rare outside it.

    Parameters
    ----------
    n
        The most words to suggest for each topic.
    """
    part, n = Keywords(Composed.of(fit), fit.corpus), whole_number("n", n)
    overall, listed = fit.topic_shares @ fit.topic_word, part.matcher.all_words.sum(axis=0) > 0
    spread = ragged.rows_holding(fit.corpus.words, fit.corpus.offsets, len(fit.vocabulary))
    rows = []
    for topic in np.flatnonzero(~fit.unused[: len(part.given)]):
        probability = fit.topic_word[topic]
        exclusivity = fit.topic_shares[topic] * probability / overall
        # A word of one document could find no other.
        merit = probability * exclusivity * (~listed & (spread > 1) & (exclusivity >= LEAST_EXCLUSIVE))
        for rank, word in enumerate(ragged.largest(merit, n), 1):
            if merit[word]:
                rows.append((topic, rank, fit.vocabulary[word], probability[word], exclusivity[word]))
    frame = pd.DataFrame(rows, columns=["topic", "rank", "word", "probability", "exclusivity"])
    return frame.astype({"topic": np.int64})
