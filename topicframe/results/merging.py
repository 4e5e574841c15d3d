"""A fit whose topics are sums of those of a finer fit.

It keeps the finer fit, which reads new documents and is what gets saved, resumed and updated. Its own states
hold the summed tables under a plain model, so that every table and plot reads it as any other fit.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, TypeVar, cast

import numpy as np

from topicframe.contracts.model import Model
from topicframe.contracts.registry import plugins
from topicframe.matching import Comparison, Outline, Profiles
from topicframe.priors import RowPrior, Weights
from topicframe.results.record import (
    ASSOCIATED,
    TOPIC_TOKENS,
    UNUSED,
    Record,
    documents_withheld,
    once_per_fit,
    setup_of,
    state_doc_topic,
    state_topic_sizes,
    topic_profiles,
)
from topicframe.running.chain import Chain
from topicframe.running.setup import Merging, Setup
from topicframe.state import Dirichlet, Point, State, Table

if TYPE_CHECKING:
    from scipy.sparse import csr_array

AnyRecord = TypeVar("AnyRecord", bound=Record)


def finest(fit: AnyRecord) -> AnyRecord:
    """The fit that a merged one was made from. Any other is its own."""
    return cast(AnyRecord, _finer(fit) or fit)


@once_per_fit
def _finer(fit: Record) -> Record | None:
    merging = setup_of(fit).merging
    return merging and type(fit)(merging.setup, merging.chains)


def homes_of(fit: Record) -> np.ndarray:
    """For each topic of `finest(fit)`, the topic of `fit` that holds it."""
    merging = setup_of(fit).merging
    return np.arange(fit.model.topics) if merging is None else np.array(merging.homes)


def summed(fit: Record, shares: np.ndarray) -> np.ndarray:
    """From rows over the topics of `finest(fit)`, rows over the fit's own."""
    return shares if setup_of(fit).merging is None else shares @ _membership(homes_of(fit))


def merged_into(fit: AnyRecord, homes: Sequence[int] | np.ndarray) -> AnyRecord:
    """The fit with its topic k in the topic `homes[k]`. They are unnamed."""
    fine, homes = finest(fit), np.asarray(homes)[homes_of(fit)]
    members = _membership(homes)
    model = plugins().holder_of_merged(fine.model)(topics=members.shape[1])
    # Other chains have other topics, which these homes do not describe.
    shown = fine.chains[fine.best_chain]
    chain = Chain(
        shown.iteration,
        [_merged_state(fine, state, model, members) for state in shown.states],
        shown.trace,
        converged=shown.converged,
        searches=[_merged_outline(fine, outline, homes) for outline in shown.searches],
        shown=True,
    )
    chains = [replace(one, shown=one is shown) for one in fine.chains]
    merging = Merging(replace(setup_of(fine), names=(), automatic_names=()), chains, tuple(homes.tolist()))
    settings = replace(fine.settings, chains=1)
    setup = Setup(
        fine.corpus,
        model,
        fine.method,
        setup_of(fine).options,
        settings,
        length=setup_of(fine).length,
        merging=merging,
        versions=setup_of(fine).versions,
    )
    return type(fit)(setup, [chain])


def merged_like(fine: AnyRecord, earlier: Setup) -> AnyRecord:
    """A later form of a finer fit, merged and named as it was. Topics added since then stand alone."""
    assert earlier.merging is not None
    homes, count = earlier.merging.homes, earlier.model.topics
    fit = merged_into(fine, [*homes, *range(count, count + fine.model.topics - len(homes))])
    return type(fit)(
        replace(setup_of(fit), names=earlier.names, automatic_names=earlier.automatic_names), fit.chains
    )


def _membership(homes: np.ndarray) -> "csr_array":
    """Finer topics x merged topics."""
    from scipy.sparse import csr_array  # slow to import, and every Fit loads this module

    return csr_array((np.ones(len(homes), np.int32), (np.arange(len(homes)), homes)))


def _merged_state(fine: Record, state: State, model: Model, members: "csr_array") -> State:
    tables: dict[str, Table] = {"topic_word": _merged_words(fine, state, members)}
    for name, table in state.tables.items():
        axes = ("topic",) if name == TOPIC_TOKENS else model.dims.get(name, ())
        if axes[-1:] == ("topic",):
            tables[name] = _merged_shares(table, members)
        elif name == UNUSED:
            tables[name] = Point(((table.mean() == 0) @ members == 0).astype(float))
        elif name == ASSOCIATED or (axes and "topic" not in axes):
            tables[name] = table
    if "doc_topic" not in tables and not documents_withheld(fine):
        tables["doc_topic"] = Point(state_doc_topic(fine, state) @ members)
    priors = {
        "beta": state.priors.get("beta"),
        "alpha": state.priors.get("alpha", fine.topic_shares) @ members,
    }
    return State(
        tables, {name: value for name, value in priors.items() if value is not None}, state.iteration
    )


def _merged_shares(table: Table, members: "csr_array") -> Table:
    """Sums of a Dirichlet's cells are Dirichlet too, with the summed counts and prior."""
    if not isinstance(table, Dirichlet):
        return Point(table.values @ members)
    prior = table.row_prior.block() @ members
    rows = prior if prior.ndim == 1 else RowPrior(np.ones(prior.shape[1]), [Weights.of(prior)])
    return Dirichlet(table.counts @ members, rows, table.prior_name)


def _merged_words(fine: Record, state: State, members: "csr_array") -> Table:
    """The pooled counts or, where the table is not of tokens, the topics' mean by their sizes."""
    table, sizes = state.tables["topic_word"], state_topic_sizes(fine, state)
    if isinstance(table, Dirichlet) and not table.row_prior.weights and np.allclose(table.sizes(), sizes):
        prior = table.row_prior
        boosts = None if prior.boosts is None else (members.T @ prior.boosts).tocsr()
        return Dirichlet(members.T @ table.counts, RowPrior(prior.base, boosts=boosts), table.prior_name)
    weights = members.T.toarray() * (sizes + 1e-9)
    return Point(weights / weights.sum(axis=1, keepdims=True) @ table.mean())


def _merged_outline(fine: Record, outline: Outline, homes: np.ndarray) -> Outline:
    """What an independent search found for each merged topic: the sum of its topics that hold the members."""
    theirs = Profiles(outline, topic_profiles(fine).usual)
    comparison = Comparison(topic_profiles(fine), theirs)
    words, probabilities = (np.zeros((homes.max() + 1, table.shape[1]), table.dtype) for table in outline[:2])
    shares = np.zeros(len(words), np.float32)
    for home in range(len(words)):
        members = np.flatnonzero((homes == home) & ~fine.unused).tolist()
        if members:
            found = theirs.summed(holders := comparison.holders(members))
            width = found.words.shape[1]
            words[home, :width], probabilities[home, :width] = found.words[0], found.probabilities[0]
            shares[home] = outline.shares[holders].sum()
    return Outline(words, probabilities, shares / max(float(shares.sum()), 1e-30), outline.quorum)
