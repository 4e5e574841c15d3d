"""Each topic's share of the tokens: its interval, its Monte Carlo error and its drift."""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from topicframe.analysis.matched_chains import match_chains, shown_chain
from topicframe.results.record import Record, once_per_fit, setup_of

Z = 1.96  # standard errors in half of a 95% interval
MOST_DOCUMENTS = 20_000  # that the spread between documents is measured on
LEAST_DRAWS = 8  # fewer cannot show how a share wanders within a chain
# Run ten times as long, a random walk moves its mean by WALK times the variance of its kept draws.
# SPACED draws of one have a correlation of about WALK_CORRELATION with their neighbours.
WALK, SPACED, WALK_CORRELATION = 34, 20, 0.75


class ShareMargins(NamedTuple):
    margin: np.ndarray  # half of the 95% interval: over draws, over documents and over a longer run
    noise: np.ndarray  # the same without the longer run, so that a drift cannot excuse itself
    drift: np.ndarray | None  # from the first half of the draws to the second; None if they are too few
    error: np.ndarray  # the Monte Carlo error of the share; NaN if there are too few draws to tell


@once_per_fit
def share_margins(fit: Record) -> ShareMargins:
    draws = shown_chain(fit).shares
    variance = draws.var(axis=0) + _variance_over_documents(fit)
    noise = Z * np.sqrt(variance)
    if len(draws) < LEAST_DRAWS or not setup_of(fit).is_sampler:
        return ShareMargins(noise, noise, None, np.full(len(noise), np.nan))
    early, late = np.array_split(draws, 2)
    within_chain = draws.var(axis=0, ddof=1) / len(draws) + wander(draws)
    error = np.sqrt(np.maximum(within_chain, _variance_between_chains(fit)))
    margin = Z * np.sqrt(variance + wander(draws))
    return ShareMargins(margin, noise, late.mean(axis=0) - early.mean(axis=0), error)


def _variance_between_chains(fit: Record) -> np.ndarray:
    """Of one chain's mean share, among the chains that have the topic. 0 where only one has it."""
    chains = match_chains(fit)
    means = np.ma.array(
        [chain.shares.mean(axis=0) for chain in chains], mask=[~chain.same for chain in chains]
    )
    count = means.count(axis=0)
    return np.asarray(means.var(axis=0).filled(0) * count / np.maximum(count - 1, 1))


def wander(draws: np.ndarray) -> np.ndarray:
    """The variance of how far a longer run would move each column's mean, beyond that of the draws.

    On real text topics trade tokens slowly, so draws are more like a random walk than independent.
    """
    spaced = draws[:: max(len(draws) // SPACED, 1)]
    spaced = spaced[:, np.ptp(spaced, axis=0) > 0]
    if not spaced.size:
        return np.zeros(draws.shape[1])
    correlation = 1 - np.mean(np.square(np.diff(spaced, axis=0)) / spaced.var(axis=0, ddof=1)) / 2
    return WALK * max(correlation, 0) / WALK_CORRELATION * draws.var(axis=0)


def _variance_over_documents(fit: Record) -> np.ndarray:
    """Of a share, were as many whole documents drawn again from the same source."""
    corpus, step = fit.corpus, -(-fit.corpus.whole_count // MOST_DOCUMENTS)
    rows = np.flatnonzero(corpus.wholes % step == 0)
    cells = corpus.lengths[rows].astype(np.float64), (corpus.wholes[rows] // step, np.arange(len(rows)))
    tokens = sparse.csr_array(cells) @ np.asarray(fit.doc_topic[rows])
    sizes, total = tokens.sum(axis=1, keepdims=True), tokens.sum() + 1e-30
    return np.square(tokens - sizes * tokens.sum(axis=0) / total).sum(axis=0) / total**2 / step
