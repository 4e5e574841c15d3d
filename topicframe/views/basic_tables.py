"""The tables of topics, words, documents and authors that every fit has."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from topicframe.analysis import naming
from topicframe.analysis.documents import author_profiles, content, group_sizes, typical_documents
from topicframe.analysis.intervals import word_intervals
from topicframe.analysis.shares import share_margins
from topicframe.analysis.stability import stability_of
from topicframe.analysis.words import frex_scores, frex_weight, ranked_words
from topicframe.errors import real_number
from topicframe.results.record import Record
from topicframe.views.meanings import documented


@documented(n="topic_words")
def topics_table(fit: Record, n: int = 10, relevance: float = 1.0, frex: float | None = None) -> pd.DataFrame:
    """Each topic's share of the tokens and its top words."""
    columns: dict[str, object] = {"topic": np.arange(fit.model.topics)}
    columns["share"] = fit.topic_shares
    if fit.model.one_topic_per_document and len(fit.corpus):
        columns["documents"] = group_sizes(fit)
    columns["unused"] = fit.unused
    best = ranked_words(fit, n, relevance, frex)
    columns["words"] = [", ".join(fit.vocabulary[word] for word in row) for row in best]
    return pd.DataFrame(columns)


@documented(n="topic_words")
def words_table(fit: Record, n: int = 10, relevance: float = 1.0, frex: float | None = None) -> pd.DataFrame:
    """The top words of each topic, with their probabilities and 95% intervals."""
    best = ranked_words(fit, n, relevance, frex)
    topics, ranks = (index.ravel() for index in np.indices(best.shape))
    words = best.ravel()
    lower, upper = word_intervals(fit, topics, words)
    spelt = [fit.vocabulary[word] for word in words]
    columns = {"topic": topics, "rank": ranks + 1, "word": spelt}
    frame = pd.DataFrame(columns).assign(probability=fit.topic_word[topics, words], lower=lower, upper=upper)
    if frex is None or frex is False:
        return frame
    scores = frex_scores(fit, frex_weight(frex))
    return frame.assign(
        frex=np.concatenate([row[positions] for row, positions in zip(scores, best, strict=True)])
    )


def documents_table(fit: Record, show: str | Sequence[str] = ()) -> pd.DataFrame:
    """A row for each document, with its largest topic and a column for each topic's share.

    Parameters
    ----------
    show
        Metadata columns to add.
    """
    shares, lengths = fit.doc_topic, fit.corpus.lengths
    likeliest = pd.Series(shares.argmax(axis=1), dtype="Int64").where(fit.corpus.has_content)
    about = pd.DataFrame({"document": _column(fit.corpus.ids), "tokens": lengths, "topic": likeliest})
    wide = pd.DataFrame(shares, columns=[f"topic_{topic}" for topic in range(fit.model.topics)], copy=True)
    return _with_metadata(pd.concat([about, wide], axis=1), fit, show, np.arange(len(shares)))


def doc_topic_table(fit: Record, minimum: float = 0.0, show: str | Sequence[str] = ()) -> pd.DataFrame:
    """A row for each document and topic, with its share.

    Parameters
    ----------
    minimum
        Leave out shares below this.
    show
        Metadata columns to add.
    """
    rows, topics = _at_least(fit.doc_topic, minimum)
    columns = {
        "document": _column(fit.corpus.ids).take(rows),
        "topic": topics,
        "share": fit.doc_topic[rows, topics],
    }
    return _with_metadata(pd.DataFrame(columns), fit, show, rows)


def typical_table(
    fit: Record, n: int = 5, excerpts: bool = True, show: str | Sequence[str] = ()
) -> pd.DataFrame:
    """The documents that best stand for each topic.

    Parameters
    ----------
    n
        How many documents to give for each topic.
    excerpts
        Quote the start of each.
    show
        Metadata columns to add.
    """
    shares = content(fit)
    best = typical_documents(fit, shares, n)
    rows, topics = np.concatenate(best), np.repeat(np.arange(len(best)), list(map(len, best)))
    ranks = np.concatenate([np.arange(len(chosen)) + 1 for chosen in best])
    columns = {"topic": topics, "rank": ranks, "document": _column(fit.corpus.ids).take(rows)}
    frame = pd.DataFrame(columns).assign(share=shares[rows, topics])
    if excerpts and fit.corpus.excerpts is not None:
        frame["excerpt"] = [fit.corpus.excerpts[row] for row in rows]
    return _with_metadata(frame, fit, show, rows)


def authors_table(fit: Record, minimum: float = 0.0) -> pd.DataFrame:
    """Each author's share of each topic.

    Parameters
    ----------
    minimum
        Leave out shares below this.
    """
    profiles, counts = author_profiles(fit)
    rows, topics = _at_least(profiles, minimum)
    names = pd.Index(fit.corpus.author_names).take(rows)
    columns = {"author": names, "documents": counts[rows], "topic": topics}
    return pd.DataFrame(columns).assign(share=profiles[rows, topics])


def trace_table(fit: Record) -> pd.DataFrame:
    """Each chain's objective and priors as the run went on."""
    return pd.DataFrame([{"chain": n, **row} for n, chain in enumerate(fit.chains) for row in chain.trace])


def _column(values: Sequence[object]) -> pd.api.extensions.ExtensionArray:
    """Values as a pandas array. Whole numbers among others stay whole, where floats would round a long id."""
    return pd.Series(values, dtype=object if len(set(map(type, values))) > 1 else None).array


def _at_least(shares: np.ndarray, minimum: float) -> tuple[np.ndarray, ...]:
    real_number("minimum", minimum, 0, 1)
    return np.nonzero(shares >= minimum)


def _with_metadata(
    frame: pd.DataFrame, fit: Record, show: str | Sequence[str], rows: np.ndarray
) -> pd.DataFrame:
    for name in naming.column_names(fit.corpus, show):
        frame[naming.free_name(frame, name)] = _column(fit.corpus.metadata[name]).take(rows)
    return frame


def stability_table(fit: Record, n: int = 10) -> pd.DataFrame:
    """Which topics independent runs found again, and what those runs made of the others.

    Parameters
    ----------
    n
        Words to show for each topic.
    """
    stability, topics, shares = stability_of(fit), range(fit.model.topics), fit.topic_shares
    margin = error = np.full(len(shares), np.nan)
    if len(fit.corpus):
        margin, _, _, error = share_margins(fit)
    columns = {
        "topic": topics,
        "stability": stability.marks,
        "found": stability.found,
        "runs": stability.runs,
        "shared_words": stability.shared_words,
        "together_with": [", ".join(map(str, stability.partners(topic))) for topic in topics],
        "share": shares,
        "lower": np.maximum(shares - margin, 0),
        "upper": np.minimum(shares + margin, 1),
        "monte_carlo_error": error,
        "words": [", ".join(words) for words in fit.top_words(n)],
        "other_runs": ["; ".join(stability.instead(topic, fit.vocabulary)) for topic in topics],
    }
    return pd.DataFrame(columns)
