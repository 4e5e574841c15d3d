"""What an author-topic fit says about its authors, as tables."""

from collections.abc import Iterable

import numpy as np
import pandas as pd
from scipy.sparse import csr_array
from scipy.special import softmax

from topicframe import Corpus, Fit, InputError
from topicframe.errors import unknown, whole_number
from topicframe.plugin import Documents, align, as_list, disk, neighbours, ragged


def author_shares(fit: Fit) -> pd.DataFrame:
    """The share of each document's tokens that each of its authors is expected to have written."""
    corpus = fit.corpus
    documents = np.repeat(np.arange(len(corpus)), _byline_sizes(corpus))
    shares = fit.parameters["author_share"] if "author_share" in fit.parameters else _expected_shares(fit)
    names = pd.Index(corpus.author_names).take(corpus.author_ids)
    frame = pd.DataFrame({"document": _ids(corpus).take(documents), "author": names, "share": shares})
    return frame.assign(tokens=shares * corpus.lengths[documents])


def _expected_shares(fit: Fit) -> np.ndarray:
    """For a method that sums the authors out: p(x_i = a) ∝ Σ_k θ_ak φ_ki at the posterior means."""
    corpus, sizes = fit.corpus, _byline_sizes(fit.corpus)
    shares, ends = 1 / np.repeat(sizes, sizes), sizes.cumsum()
    for document in np.flatnonzero((sizes > 1) & (corpus.lengths > 0)):
        byline = slice(ends[document] - sizes[document], ends[document])
        words = corpus.words[corpus.offsets[document] : corpus.offsets[document + 1]]
        chances = fit.parameters["author_topic"][corpus.author_ids[byline]] @ fit.topic_word[:, words]
        shares[byline] = (chances / chances.sum(axis=0)).mean(axis=1)
    return shares


def similar_authors(fit: Fit, author: str | Iterable[str] | None = None, n: int = 5) -> pd.DataFrame:
    """The n authors whose topics are most like each author's, by their overlap, from 0 to 1.

    For more than 20,000 authors at once the search is approximate: now and then a close author is passed over
    for the next closest. The overlaps are always exact, and so is the answer for the authors that you name.

    Parameters
    ----------
    author
        One name or several; every author by default.
    n
        How many similar authors to list for each.
    """
    writers, names = _writers(fit), pd.Index(fit.corpus.author_names)
    asked = writers if author is None else _chosen(fit, "author", author)
    n = min(whole_number("n", n), len(writers) - 1)
    roots, places = np.sqrt(fit.parameters["author_topic"][writers]), np.searchsorted(writers, asked)
    best = neighbours.nearest(roots, places, n)
    rows, ranks = np.indices(best.shape).reshape(2, -1)
    overlaps = np.array([np.einsum("ak,ak->a", roots[places], roots[column]) for column in best.T]).T
    columns = {
        "author": names.take(asked[rows]),
        "rank": ranks + 1,
        "similar": names.take(writers[best.ravel()]),
    }
    return pd.DataFrame(columns).assign(similarity=np.minimum(overlaps.ravel(), 1))


def attribution(
    fit: Fit, documents: Documents | None = None, candidates: str | Iterable[str] | None = None, n: int = 5
) -> pd.DataFrame:
    """The n likeliest sole authors of each text: p(a) ∝ Π_i Σ_k θ_ak φ_ki, with even odds beforehand.

    Parameters
    ----------
    documents
        The texts to attribute; by default the training documents that have no author.
    candidates
        The authors to choose among; all of them by default.
    n
        How many authors to list for each text.
    """
    if documents is not None:
        corpus = align(fit, documents)
    elif not len(corpus := fit.corpus.take(_byline_sizes(fit.corpus) == 0)):
        raise InputError(
            "Every training document has an author. Give the texts to attribute as documents=,"
            " or fit again with their authors left blank."
        )
    suspects = _writers(fit) if candidates is None else _chosen(fit, "candidates", candidates)
    n = min(whole_number("n", n), len(suspects))
    ids, names, counts = _ids(corpus), pd.Index(fit.corpus.author_names), corpus.to_matrix()
    interests, frames = fit.parameters["author_topic"][suspects], []
    for piece in disk.pieces(len(corpus), len(suspects) // 8):  # long runs, since each pays for its words
        scores = _log_likelihoods(counts[piece], fit.topic_word, interests)
        rows, ranks, best = _leaders(scores, n)
        columns = {
            "document": ids.take(piece.start + rows),
            "rank": ranks,
            "author": names.take(suspects[best]),
        }
        found = {"probability": softmax(scores, axis=1)[rows, best], "log_likelihood": scores[rows, best]}
        frames.append(pd.DataFrame(columns | found))
    return pd.concat(frames, ignore_index=True)


def _log_likelihoods(counts: csr_array, topic_word: np.ndarray, author_topic: np.ndarray) -> np.ndarray:
    """Documents x authors."""
    words = np.unique(counts.indices)
    counts, topics = counts[:, words], topic_word.T[words]
    runs = disk.pieces(len(author_topic), len(words))
    return np.hstack([counts @ np.log(topics @ author_topic[run].T) for run in runs])


def _leaders(scores: np.ndarray, n: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The row, rank and column of each row's n highest scores."""
    best = neighbours.leaders(scores, n)
    rows, ranks = np.indices(best.shape)
    return rows.ravel(), ranks.ravel() + 1, best.ravel()


def _ids(corpus: Corpus) -> pd.Index:
    return pd.Index(corpus.ids, dtype=object if None in corpus.ids else None)


def _byline_sizes(corpus: Corpus) -> np.ndarray:
    assert corpus.author_offsets is not None  # the model refuses to fit otherwise
    return np.diff(corpus.author_offsets)


def _writers(fit: Fit) -> np.ndarray:
    """The authors of some training token. The others' rows are only the prior."""
    corpus = fit.corpus
    writers = np.unique(corpus.author_ids[np.repeat(corpus.lengths > 0, _byline_sizes(corpus))])
    if not len(writers):
        raise InputError("Every document with an author is empty, so nothing is known of any author.")
    return writers


def _chosen(fit: Fit, what: str, given: str | Iterable[str]) -> np.ndarray:
    """The numbers of the authors in a list of names, or in one name, or in names with semicolons between."""
    names = fit.corpus.author_names
    if isinstance(given, str):
        given = as_list(given, is_one=names.__contains__, mark=";")
    listed = list(dict.fromkeys(map(str, given))) if isinstance(given, Iterable) else []
    if not listed:
        raise InputError(f"{what} must be a name or a list of names, not {given!r:.40}.")
    numbers = ragged.positions(listed, names)
    for name, number, wrote in zip(listed, numbers, np.isin(numbers, _writers(fit)), strict=True):
        if number < 0:
            raise unknown("author", name, names)
        if not wrote:
            raise InputError(f"{name!r} has no words in the training documents. Choose another author.")
    return numbers
