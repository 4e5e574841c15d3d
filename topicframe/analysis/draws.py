"""Posterior draws of each document's topics, from which `shrinkage` learns how much is in doubt."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy import optimize, sparse
from scipy.special import gammaln

from topicframe.priors import RowPrior
from topicframe.results.record import Record
from topicframe.state import Dirichlet, State, Table

FEWEST_DRAWS, MOST_DRAWS = 10, 40
LEAST_SPACING = 2  # sweeps; closer draws are too alike to show what is in doubt
# A learnt β is set aside if it is too large by this part of itself, and by this much for each token.
EXCESS, EXCESS_PER_TOKEN = 0.05, 0.0005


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
    beta = None if fit.model.one_topic_per_document else _corrected_beta(fit, states[-1])
    span = states[-1].iteration - states[0].iteration
    if kept and len(states) >= FEWEST_DRAWS and span >= LEAST_SPACING * (len(states) - 1) and not beta:
        return kept
    held = _held(fit, states, beta)
    return held._replace(drifting=kept.tables) if kept else held


def can_be_corrected(fit: Record) -> bool:
    return _words_follow_topics(fit) or _kept(fit, fit.states[-2:]) is not None


def _kept(fit: Record, states: Sequence[State]) -> Draws | None:
    """Counts show their doubt by how they vary between draws, and probabilities in a single one."""
    doubts = []
    for state in states if fit.setup.is_sampler else ():
        if (doubt := fit.model.doubt(state, fit.corpus)) is None or doubt.owners is not None:
            return None
        doubts.append(doubt)
    tables = [doubt.table for doubt in doubts]
    if not tables or (len(tables) == 1 and isinstance(tables[0], Dirichlet)):
        return None
    return Draws(tables, [doubt.prior for doubt in doubts], tables)


def _words_follow_topics(fit: Record) -> bool:
    """Whether the model says that `topic_word` is all that it takes to place a document's words."""
    is_declared = bool(fit.model.kind or fit.model.predicts_like)
    return is_declared and fit.model.kinds().isdisjoint({"slices", "likelihoods"})


def _held(fit: Record, states: Sequence[State], beta: float | None) -> Draws:
    from topicframe.analysis.held_topics import HeldTopics  # it loads Numba

    corpus, doubt = fit.corpus, fit.model.doubt(states[-1], fit.corpus)
    shares = sum(map(fit.state_doc_topic, states)) / len(states)
    topics = HeldTopics(corpus, [state.tables["topic_word"] for state in states], np.asarray(shares), beta)
    # An author's shares are no prior for one of the author's documents, which may differ from the rest.
    prior = doubt.prior if doubt and doubt.owners is None else RowPrior(topics.overall + 1e-6)
    if fit.model.one_topic_per_document:
        groups = [topics.groups(prior)]
        return Draws(groups, [prior], groups, np.average(shares, axis=0, weights=corpus.lengths > 0))
    tables, prior = topics.assignments(prior, np.random.default_rng(fit.settings.seed))
    return Draws(tables, [prior], tables, topics.overall)


def token_shares(table: Table, lengths: np.ndarray) -> sparse.csr_array:
    if not isinstance(table, Dirichlet):
        return sparse.diags_array(1.0 * (lengths > 0)) @ sparse.csr_array(table.values, dtype=float)
    return sparse.diags_array(1 / np.maximum(lengths, 1)) @ sparse.csr_array(table.counts, dtype=float)


def mean_token_shares(tables: Sequence[Table], lengths: np.ndarray) -> sparse.csr_array:
    first = token_shares(tables[0], lengths)
    return sum((token_shares(table, lengths) for table in tables[1:]), first) / len(tables)


def _corrected_beta(fit: Record, state: State) -> float | None:
    """A better β than the one that was learnt, where that is far enough out to matter."""
    words, prior = state.tables["topic_word"], fit.setup.priors.get("beta")
    if not (isinstance(words, Dirichlet) and words.row_prior.is_even and prior):
        return None
    if not (prior.learn == "symmetric" and fit.setup.is_sampler):
        return None
    better = unbiased_beta(words)
    matters = max(EXCESS * words.prior[0], EXCESS_PER_TOKEN * len(fit.corpus.words) / math.prod(words.shape))
    return better if words.prior[0] - better > matters else None


def unbiased_beta(words: Dirichlet) -> float:
    """The likeliest β, where the number of words that happened never to occur is unknown too.

    A vocabulary lacks its columns of zeros, so a β learnt from it is too large. Words then seem to say less
    about their topics than they do, and undoing the shrinkage would overshoot: by 10% in a small corpus.
    """
    cells = sparse.coo_array(words.counts)
    counts, times = np.unique(cells.data[cells.data > 0].astype(float), return_counts=True)
    seen, sizes = int(np.count_nonzero(np.bincount(cells.col, cells.data))), words.sizes()

    def misfit(logs: np.ndarray) -> float:
        beta, unseen = np.exp(logs)
        total = (seen + unseen) * beta
        evidence = (
            times @ (gammaln(counts + beta) - gammaln(beta)) + (gammaln(total) - gammaln(total + sizes)).sum()
        )
        return -(evidence + gammaln(seen + unseen + 1) - gammaln(unseen + 1))

    bounds = np.log([[1e-4, 1e2], [1e-2, 100.0 * seen]])
    start = np.clip(np.log([words.prior.mean(), seen / 10]), *bounds.T)
    best = optimize.minimize(misfit, start, method="Nelder-Mead", bounds=bounds, tol=0.01)
    return float(np.exp(best.x[0]))
