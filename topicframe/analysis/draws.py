"""Posterior draws of each document's topics, from which `shrinkage` learns how much is in doubt."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy import sparse

from topicframe.priors import RowPrior
from topicframe.results.record import Record, setup_of, state_doc_topic
from topicframe.state import Dirichlet, Point, State, Table

FEWEST_DRAWS, MOST_DRAWS = 10, 40  # half and twice a default run's: fewer are noisy, and more are slow
LEAST_SPACING = 2  # sweeps; closer draws are too alike to show what is in doubt
MOST_WATCHED = 500_000  # documents x topics, which are enough to see the topics move between draws


class Draws(NamedTuple):
    tables: Sequence[Table]  # documents x topics: counts of tokens, or a one-topic document's probabilities
    priors: Sequence[RowPrior]  # what each expected of the documents, up to a factor
    drifting: Sequence[Table]  # the best that there is to show how the topics vary between draws
    overall: np.ndarray | None = None  # the fit's mean shares, where `tables` were made afresh


def assignment_draws(fit: Record, states: Sequence[State]) -> Draws | None:
    """Those of `states` if they will do, or else new ones in which the topics are held as they are.

    None if the model cannot say how its documents come by their topics.
    """
    states = states[:: math.ceil(len(states) / MOST_DRAWS)]
    kept = _kept(fit, states)
    if not _words_follow_topics(fit) or (kept and not isinstance(kept.tables[0], Dirichlet)):
        return kept
    span = states[-1].iteration - states[0].iteration
    if kept and len(states) >= FEWEST_DRAWS and span >= LEAST_SPACING * (len(states) - 1):
        return kept
    held = _held(fit, states)
    if kept:
        return held._replace(drifting=kept.tables)
    return held._replace(drifting=_readings(fit, states)) if setup_of(fit).is_sampler and states[1:] else held


def can_be_corrected(fit: Record) -> bool:
    return _words_follow_topics(fit) or _kept(fit, fit.states[-2:]) is not None


def _kept(fit: Record, states: Sequence[State]) -> Draws | None:
    """Counts show their doubt by how they vary between draws, and probabilities in a single one."""
    doubts = []
    for state in states if setup_of(fit).is_sampler else ():
        if (doubt := fit.model.doubt(state, fit.corpus)) is None or doubt.owners is not None:
            return None
        doubts.append(doubt)
    tables = [doubt.table for doubt in doubts]
    if not tables or (len(tables) == 1 and isinstance(tables[0], Dirichlet)):
        return None
    return Draws(tables, [doubt.prior for doubt in doubts], tables)


def _words_follow_topics(fit: Record) -> bool:
    """Whether the model says that `topic_word` is all that it takes to place a document's words."""
    is_declared = bool(fit.model.share_owner or fit.model.predicts_like)
    return is_declared and fit.model.kinds().isdisjoint({"slices", "likelihoods"})


def _held(fit: Record, states: Sequence[State]) -> Draws:
    from topicframe.analysis.held_topics import HeldTopics  # it loads Numba

    corpus, doubt = fit.corpus, fit.model.doubt(states[-1], fit.corpus)
    shares = sum(state_doc_topic(fit, state) for state in states) / len(states)
    topics = HeldTopics(corpus, [state.tables["topic_word"] for state in states], np.asarray(shares))
    # An author's shares are no prior for one of the author's documents, which may differ from the rest.
    prior = doubt.prior if doubt and doubt.owners is None else RowPrior(topics.overall + 1e-6)
    if fit.model.one_topic_per_document:
        groups = [topics.groups(prior)]
        return Draws(groups, [prior], groups, np.average(shares, axis=0, weights=corpus.lengths > 0))
    tables, prior = topics.assignments(prior, np.random.default_rng(fit.settings.seed))
    return Draws(tables, [prior], tables, topics.overall)


def _readings(fit: Record, states: Sequence[State]) -> list[Table]:
    """The shares of some documents' tokens under each state's own topics. The other rows are empty."""
    from topicframe.analysis.held_topics import shares_of_tokens  # it loads Numba

    rows = np.flatnonzero(fit.corpus.lengths)
    rows = rows[:: math.ceil(len(rows) * fit.model.topics / MOST_WATCHED)]
    watched, shape = fit.corpus.take(rows), (len(fit.corpus), len(rows))
    placing = sparse.csr_array((np.ones(len(rows)), (rows, np.arange(len(rows)))), shape=shape)

    def reading(state: State) -> Table:
        by_word = np.ascontiguousarray(state.tables["topic_word"].mean().T)
        shares = shares_of_tokens(watched.words, watched.offsets, state_doc_topic(fit, state)[rows], by_word)
        return Point(placing @ sparse.csr_array(shares))

    return list(map(reading, states))


def token_shares(table: Table, lengths: np.ndarray) -> sparse.csr_array:
    """Each document's share of its tokens in each topic. The row of an empty document is empty."""
    cells, totals = (table.counts, lengths) if isinstance(table, Dirichlet) else (table.values, 1)
    shares, scales = sparse.csr_array(cells), (lengths > 0) / np.maximum(totals, 1)
    values = shares.data * np.repeat(scales, np.diff(shares.indptr))
    return sparse.csr_array((values, shares.indices, shares.indptr), shares.shape)


def mean_token_shares(tables: Sequence[Table], lengths: np.ndarray) -> sparse.csr_array:
    first = token_shares(tables[0], lengths)
    return sum((token_shares(table, lengths) for table in tables[1:]), first) / len(tables)
