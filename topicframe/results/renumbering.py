"""An update keeps the earlier fit's topic numbers, even where its kernel started afresh."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from topicframe.contracts.model import Model
from topicframe.matching import match_topics, overlaps
from topicframe.priors import RowPrior, Weights
from topicframe.running.chain import Chain
from topicframe.running.setup import Setup
from topicframe.state import Dirichlet, Point, State, Table

LEAST_GAIN = 0.05  # in the summed overlap; spare topics would trade places for less


def with_earlier_numbers(setup: Setup, chains: Sequence[Chain]) -> list[Chain]:
    """The chains with each state's topics matched to those of `setup.start`. Named topics stay put."""
    if setup.start is None or setup.method.kinds:  # a method that serves parts goes on from the start
        return list(chains)
    dims = {**Model.dims, **setup.model.dims}
    earlier = setup.start.tables["topic_word"].mean()
    names = list(getattr(setup.model, "topic_names", lambda _: ())(setup.corpus) or ())
    free = np.array([k for k in range(setup.model.topics) if k >= len(names) or names[k] is None], np.intp)
    old = free[free < len(earlier)]

    def renumbered(state: State) -> State:
        if not len(old) or state.tables.keys() - dims.keys():  # a table without axes could not follow
            return state
        topics = state.tables["topic_word"].mean(free, slice(earlier.shape[1]))
        matched, overlap = match_topics(earlier[old], topics)
        if overlap.sum() - np.trace(overlaps(earlier[old], topics)) < LEAST_GAIN:
            return state
        order = np.arange(setup.model.topics)
        order[free] = np.concatenate([free[matched], np.delete(free, matched)])
        tables = {name: _reordered(table, dims[name], order) for name, table in state.tables.items()}
        over_topics = {"alpha"} | {
            getattr(table, "prior_name", None) for name, table in tables.items() if dims[name][-1] == "topic"
        }
        priors = {
            name: value[order] if name in over_topics and value.shape == order.shape else value
            for name, value in state.priors.items()
        }
        return replace(state, tables=tables, priors=priors)

    return [replace(chain, states=list(map(renumbered, chain.states))) for chain in chains]


def _reordered(table: Table, axes: tuple[str, ...], order: np.ndarray) -> Table:
    if axes[0] == "topic":
        table = table.take(order)
    for place in (place for place, axis in enumerate(axes) if place and axis == "topic"):
        if isinstance(table, Point):
            table = Point(table.values[(slice(None),) * place + (order,)])
            continue
        prior = table.row_prior
        rows = (
            RowPrior(prior.base[order])
            if prior.is_even
            else RowPrior(np.ones(len(order)), [Weights.of(prior.block(columns=order))])
        )
        table = Dirichlet(table.counts[:, order], rows, table.prior_name)
    return table
