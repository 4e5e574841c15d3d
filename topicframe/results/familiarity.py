"""How far a text lies from a fit's topics, beside the fit's own documents, and how sure its group is.

A fit's own documents helped to make its topics, so each is measured against the topics without itself.
docs/methods/assigning.md has the measurements, and `python -m tests.benchmarks.analysis_constants novelty`
varies the constants.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.special import softmax

from topicframe.compute import ragged
from topicframe.corpus import Corpus
from topicframe.corpus.text.rules import BUILT_IN
from topicframe.errors import InputError
from topicframe.privacy import FEWEST
from topicframe.results.neighbours import directions, nearest, sampled, unit_rows
from topicframe.results.record import Record, once_per_fit
from topicframe.results.transform import infer
from topicframe.results.wholes import by_whole, whole_means
from topicframe.state import Point

OUTLIERS = 0.05  # the share of texts like the fit's own that are marked, unless the user gives another
SAMPLE, FEWEST_SAMPLED, SAMPLE_TOKENS = 3000, 300, 300_000  # of the fit's documents, that set the scale
MOST_MARKS = 200  # points on that scale
CELLS = 1 << 22  # distinct words of documents x topics that are held at a time
ROUNDS = 5  # of EM, for the mix of topics that best explains a text
WITNESSES = 7  # nearest neighbours that vote on a text's group; fewer err by themselves, and add doubt
TEMPERATURES = np.geomspace(1, 64, 25)  # the candidates, four to each doubling
TOO_SURE = 1.5  # a mixture that is true of its texts needs a temperature of 1, and stays below this
_PREFIX = "familiarity_"  # of the tables in which a fit without its documents keeps a `Familiarity`


class Familiarity(NamedTuple):
    """What a fit's own documents were like. Each is a table, so that a shared fit can keep them."""

    distances: np.ndarray  # one row: the means of equal runs of the documents' distances, rising
    centres: np.ndarray  # topics x dimensions: the direction of each one's vectors. Empty without vectors
    temperature: np.ndarray  # one cell: a mixture's log probabilities are divided by it

    def novelty(self, distances: np.ndarray) -> np.ndarray:
        """The share of the fit's own documents that lie nearer to its topics."""
        marks = self.distances[0]
        shares = (np.arange(len(marks)) + 0.5) / len(marks)
        return np.interp(distances, [0, *marks, 2], [0, *shares, 1])

    def tempered(self, chances: np.ndarray) -> np.ndarray:
        return _tempered(chances, self.temperature.item())


class Placed(NamedTuple):
    """A row for each whole document."""

    shares: np.ndarray  # over the topics; all 0 where nothing in the document is known
    novelty: np.ndarray


def placed(fit: Record, parts: Corpus, threads: int | None = None) -> Placed:
    """For documents that are split and embedded as those of `fit`, which is not a merged one."""
    familiarity = familiarity_of(fit)
    if not len(parts):
        return Placed(np.zeros((0, fit.model.topics)), np.zeros(0))
    corpus = parts.reindex(fit.vocabulary, fit.corpus.author_names)
    shares = whole_means(corpus, familiarity.tempered(infer(fit, corpus, threads=threads)))
    novelty = familiarity.novelty(_distances(fit, corpus, np.bincount(parts.wholes, parts.lengths)))
    says_something = corpus.lengths > 0
    if corpus.vectors is not None:  # a model gives a vector even for no text at all
        is_written = [bool(text.strip()) for text in parts.texts] if parts.texts is not None else True
        says_something |= np.logical_and(corpus.vectors.any(axis=1), is_written)
    is_known = np.bincount(corpus.wholes, says_something) > 0
    return Placed(shares * is_known[:, None], np.where(is_known, novelty, 1))


@once_per_fit
def familiarity_of(fit: Record) -> Familiarity:
    if _PREFIX + "distances" in fit.parameters:
        return Familiarity(*(fit.states[0].tables[_PREFIX + name].mean() for name in Familiarity._fields))
    if not len(fit.corpus):
        raise InputError(
            "assign compares new texts with the fit's own, and this fit has no record of those. Use"
            " transform, or share the full fit again."
        )
    return _learnt(fit, np.zeros(fit.model.topics, bool), 1)


def shared_familiarity(fit: Record, withheld: np.ndarray) -> dict[str, Point]:
    """Tables for a copy of the fit that lacks its documents, its `withheld` topics and its rare words."""
    learnt = _learnt(fit, withheld, FEWEST)
    return {_PREFIX + name: Point(table) for name, table in learnt._asdict().items()}


def _distances(fit: Record, corpus: Corpus, lengths: np.ndarray) -> np.ndarray:
    """For each whole document of an aligned corpus. `lengths` counts its tokens, known or not."""
    if corpus.vectors is None:
        return _word_distances(fit, by_whole(corpus) @ corpus.to_matrix(), lengths)
    nearest_cosine = (unit_rows(corpus.vectors) @ familiarity_of(fit).centres.T).max(axis=1)
    return whole_means(corpus, 1 - nearest_cosine)


def _learnt(fit: Record, withheld: np.ndarray, least_holders: int) -> Familiarity:
    corpus = fit.corpus
    affordable = max(corpus.whole_count * SAMPLE_TOKENS // max(len(corpus.words), 1), FEWEST_SAMPLED)
    wholes = sampled(np.arange(corpus.whole_count), min(affordable, SAMPLE))
    rows = np.flatnonzero(np.isin(corpus.wholes, wholes))
    part, centres = corpus.take(rows), np.zeros((0, 0), np.float32)
    if corpus.vectors is None:
        found = _left_out_distances(fit, part, fit.doc_topic[rows], least_holders)
    else:
        groups = fit.doc_topic.argmax(axis=1)
        members = sparse.csr_array((~withheld[groups], (groups, range(len(corpus)))), fit.doc_topic.T.shape)
        norms = np.sqrt(np.einsum("dp,dp->d", corpus.vectors, corpus.vectors, dtype=np.float64))
        sums = sparse.csr_array(members / np.where(norms > 0, norms, 1), dtype=np.float32) @ corpus.vectors
        centres, points = unit_rows(sums), unit_rows(corpus.vectors[rows])
        cosines, others = points @ centres.T, sums[groups[rows]] - points
        has_others = members.sum(axis=1)[groups[rows]] > 1
        cosines[np.arange(len(rows)), groups[rows]] = (points * unit_rows(others)).sum(axis=1) * has_others
        found = whole_means(part, 1 - cosines.max(axis=1))
    runs = np.array_split(np.sort(found), np.clip(len(found) // FEWEST, 1, MOST_MARKS))
    marks = np.array([[run.mean() for run in runs]])
    return Familiarity(marks, centres, np.array([[_temperature(fit, sampled(rows, SAMPLE))]]))


def _left_out_distances(fit: Record, part: Corpus, shares: np.ndarray, least_holders: int) -> np.ndarray:
    """As if each of these documents were new: with the rare words that preparation took from it."""
    corpus, joining = fit.corpus, by_whole(part)
    lengths = part.lengths.astype(np.float64)
    rules = corpus.rules  # a saved fit lacks the user's own tokeniser
    if rules and (rules.function or rules.tokeniser in BUILT_IN) and part.excerpts is not None:
        start = rules.tokenise(part.excerpts)
        known = start.reindex(corpus.vocabulary).lengths
        lengths = np.maximum(lengths, start.lengths * np.maximum(lengths, 1) / np.maximum(known, 1))
    holders = ragged.rows_holding(corpus.words, corpus.offsets, len(corpus.vocabulary))
    # A word that only just got into the vocabulary would not be there without this document.
    is_known = holders > max(holders[holders > 0].min(), least_holders)
    if is_known @ corpus.word_counts < len(corpus.words) / 2:  # no filter left so many words at its limit
        is_known = holders >= least_holders
    counts = joining @ part.to_matrix()
    return _word_distances(fit, counts, joining @ lengths, whole_means(part, shares), is_known)


def _word_distances(
    fit: Record,
    counts: sparse.csr_array,
    lengths: np.ndarray,
    trained_shares: np.ndarray | None = None,
    is_known: np.ndarray | None = None,
) -> np.ndarray:
    """exp(−mean log(1 + V·p)) over a document's tokens, where p is a token's chance under its best topics.

    It is 1 where no word is known, and falls towards 0. With `trained_shares`, these are the fit's documents,
    and each one's tokens are first taken out of the topics.
    """
    words = len(fit.vocabulary)
    mixes = not fit.model.one_topic_per_document or bool(fit.corpus.rules and fit.corpus.rules.split_words)
    gains = np.zeros(len(lengths))
    for rows in np.array_split(np.arange(len(lengths)), counts.nnz * fit.model.topics // CELLS + 1):
        block = counts[rows]
        owners, totals = ragged.row_of_each(block.indptr), _token_sums(block)
        if trained_shares is None or is_known is None:
            chances = fit.topic_word.T[block.indices]
        else:
            chances = _chances_without(fit, block, trained_shares[rows]) * is_known[block.indices, None]
        if mixes:
            shares = np.ones((len(rows), fit.model.topics))
            for _ in range(ROUNDS):
                shares = _normalised(totals @ _normalised(chances * shares[owners]))
            chances = (chances * shares[owners]).sum(axis=1, keepdims=True)
        gains[rows] = (totals @ np.log1p(words * chances)).max(axis=1)
    return np.exp(-gains / np.maximum(lengths, 1))


def _chances_without(fit: Record, counts: sparse.csr_array, shares: np.ndarray) -> np.ndarray:
    """Cells of `counts` x topics: the word's chance, once that document's tokens have left the topic."""
    owners, chances = ragged.row_of_each(counts.indptr), fit.topic_word.T[counts.indices]
    beta = np.zeros(len(fit.vocabulary)) if fit.beta is None else fit.beta
    sizes, drawn = fit.topic_shares * fit.tokens + beta.sum(), _normalised(chances * shares[owners])
    left = np.maximum(chances * sizes - drawn * counts.data[:, None], beta[counts.indices, None])
    return left / np.maximum(sizes - _token_sums(counts) @ drawn, 1)[owners]


def _token_sums(counts: sparse.csr_array) -> sparse.csr_array:
    """Documents x cells of `counts`, which sums a value of each cell over the document's tokens."""
    return sparse.csr_array(
        (counts.data, np.arange(counts.nnz), counts.indptr), (counts.shape[0], counts.nnz)
    )


def _normalised(rows: np.ndarray) -> np.ndarray:
    return rows / np.maximum(rows.sum(axis=1, keepdims=True), 1e-300)


def _temperature(fit: Record, rows: np.ndarray) -> float:
    """A mixture counts each word, and the vector, as fresh evidence, which makes it too sure."""
    if not fit.model.one_topic_per_document or len(rows) <= WITNESSES:
        return 1.0
    # Neighbours by a few words are poor witnesses, so they are heard only where the mixture fits badly.
    if fit.corpus.vectors is None and (by_words := min(TEMPERATURES, key=_word_loss(fit, rows))) < TOO_SURE:
        return float(by_words)
    return float(min(TEMPERATURES, key=_neighbour_loss(fit, rows)))


def _neighbour_loss(fit: Record, rows: np.ndarray) -> Callable[[float], float]:
    """How badly a text's tempered probabilities foretell its neighbours' vote: the Brier score."""
    chances = infer(fit, fit.corpus.take(rows), threads=1)
    witnessed = fit.doc_topic[rows].argmax(axis=1)[nearest(WITNESSES, directions(fit.corpus, rows))]
    votes = np.zeros_like(chances)
    np.add.at(votes, (np.arange(len(rows))[:, None], witnessed), 1)
    winners = _normalised(votes == votes.max(axis=1, keepdims=True))
    return lambda temperature: np.sum((_tempered(chances, temperature) - winners) ** 2)


def _word_loss(fit: Record, rows: np.ndarray) -> Callable[[float], float]:
    """How badly the tempered probabilities from a text's other words foretell each of its words."""
    # The loss is worked out for every temperature, so it gets an eighth of the usual cells.
    affordable = len(rows) * CELLS // (8 * fit.model.topics * max(fit.corpus.lengths[rows].sum(), 1))
    rows = sampled(rows, max(affordable, FEWEST))
    counts = fit.corpus.take(rows).to_matrix()
    chances = np.maximum(_chances_without(fit, counts, fit.doc_topic[rows]), 1e-300)
    logs = np.log(chances)
    evidence = _token_sums(counts) @ logs + np.log(fit.doc_topic.mean(axis=0) + 1e-300)
    others = evidence[ragged.row_of_each(counts.indptr)] - counts.data[:, None] * logs
    return lambda temperature: -np.log((softmax(others / temperature, axis=1) * chances).sum(axis=1)).sum()


def _tempered(chances: np.ndarray, temperature: float) -> np.ndarray:
    with np.errstate(divide="ignore"):
        return chances if temperature == 1 else softmax(np.log(chances) / temperature, axis=1)
