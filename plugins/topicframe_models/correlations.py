"""How topics' shares go together across documents, in each kept state.

A state gives a draw of every document's shares, which has the doubt about those documents. Weighing the
documents at random (the Bayesian bootstrap; Rubin 1981) adds the doubt about others like them.
"""

from functools import partial
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from topicframe import Point, State, plugin
from topicframe.plugin import SHAREABLE, disk, once_per_fit, share_moments
from topicframe.privacy import FEWEST

if TYPE_CHECKING:
    from topicframe.results.record import Record

MOMENTS = SHAREABLE + "share_moments"  # in a shared fit, in place of the documents
MOST_CELLS = 5_000_000  # documents x topics that one state reads, which bounds the time
MOST_STATES = 50  # that are read, which know an interval's width to within a tenth


class Correlations(NamedTuple):
    draws: np.ndarray  # states x topics x topics
    independent: np.ndarray  # topics x topics: what any Dirichlet with the same mean shares would give


@once_per_fit
def correlations(fit: "Record") -> Correlations:
    """Under the fit's topic numbers. A merged topic's share is the sum of its members'."""
    fine = plugin.finest(fit)
    chain, members = plugin.shown_chain(fine), plugin.summed(fit, np.eye(fine.model.topics))
    draws, means, step = [], [], -(-len(chain.states) // MOST_STATES)
    for state, order in zip(chain.states[::step], chain.orders[::step], strict=True):
        moments = _moments(fine, state)[:, order] @ members
        means.append(moments[-1])
        draws.append(share_moments.correlations(members.T @ moments[order]).astype(np.float32))
    return Correlations(np.array(draws), share_moments.dirichlet_correlations(np.mean(means, axis=0)))


def _moments(fit: "Record", state: State) -> np.ndarray:
    """A draw of the shares' covariances, with their means in a last row. A large corpus is sampled."""
    if MOMENTS in state.tables:
        return state.tables[MOMENTS].mean()
    corpus, topics = fit.corpus, fit.model.topics
    rng, rows = np.random.default_rng([fit.settings.seed, state.iteration]), np.flatnonzero(corpus.lengths)
    read = min(max(MOST_CELLS // topics, 1) / len(rows), 1)
    rows = rows[rng.random(len(rows)) < read]
    bootstrap = rng.standard_exponential(corpus.whole_count)[corpus.wholes[rows]]
    products, sample = np.zeros((topics, topics)), partial(state.tables["doc_topic"].sample, rng)
    for run in disk.pieces(len(rows), topics):
        scaled = sample(rows[run]) * np.sqrt(bootstrap[run, None])
        products += scaled.T @ scaled
    return np.vstack(share_moments.of_products(products))


def moments_to_share(fit: "Record", state: State) -> dict[str, Point]:
    """All that `correlations` needs of a state's documents, without the topics that few of them make up."""
    moments = _moments(fit, state).astype(np.float32)
    rare = np.flatnonzero(moments[-1] * fit.corpus.whole_count < FEWEST)
    moments[rare], moments[:-1, rare] = 0, 0
    return {MOMENTS: Point(moments)}
