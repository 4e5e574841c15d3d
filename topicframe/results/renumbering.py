"""A topic keeps its number and its name when a fit is made longer or updated.

The chain that was shown is shown again, and if its topics have changed places they are put back.
"""

import warnings
from collections.abc import Sequence
from dataclasses import replace
from typing import cast

import numpy as np

from topicframe.contracts.model import Model
from topicframe.errors import printable
from topicframe.matching import RELATED, Comparison, Outline, Profiles
from topicframe.nested import Nested
from topicframe.priors import RowPrior, Weights
from topicframe.results.record import (
    UNUSED_BELOW,
    Record,
    has_associated_words,
    model_names,
    profiles_in,
    setup_of,
    topic_profiles,
)
from topicframe.running.chain import Chain, rewound
from topicframe.running.setup import Setup
from topicframe.state import Dirichlet, Point, State, Table


def numbered(
    setup: Setup, chains: Sequence[Chain], earlier: Sequence[Chain] = ()
) -> tuple[Setup, list[Chain]]:
    """The outcome of a run that went on from `earlier`, or from `setup.start`, under their numbers.

    The choice of chain is final once a run has finished or a topic has been named. Until then it is open,
    so that stopping a run and finishing it changes nothing.
    """
    chains = [replace(chain, shown=False, earlier_topics=None) for chain in chains]
    finished, before = setup.schedule.is_finished(chains), Record(setup, earlier)
    inherits_names = setup.start is not None  # which belong to the start's topics, and to no one chain's
    is_chosen = any(chain.shown for chain in earlier) or bool(
        earlier and any(setup.names) and not inherits_names
    )
    reference: Outline | None
    if is_chosen:
        number = before.best_chain
        reference = earlier[number].earlier_topics or _outline(topic_profiles(before))
    else:
        number = Record(setup, chains).best_chain
        reference = None if setup.start is None else _outline_of_start(setup.start)
    chain = chains[number] = replace(chains[number], shown=finished or is_chosen)
    if reference is None:
        return setup, chains
    fit = Record(setup, chains)
    if is_chosen and not any(setup.names) and not has_associated_words(fit):
        return setup, chains  # topics of noise have no identity
    # States that a stopped run had already kept may be in another order than those that follow.
    carried = len(rewound(earlier[number], setup.schedule).states) if earlier else 0
    groups = chain.states[:carried], chain.states[carried:]
    chain.states = [state for states in groups if states for state in _renumbered(fit, states, reference)]
    if not finished:
        chain.earlier_topics = reference if is_chosen else None
        return setup, chains
    return _without_stale_names(fit, reference, warn=is_chosen), chains


def _outline(profiles: Profiles) -> Outline:
    return Outline(profiles.words, profiles.probabilities, profiles.shares)


def _outline_of_start(start: State) -> Outline:
    table = start.tables["topic_word"]
    outline = Outline.of(table.mean())
    if isinstance(table, Dirichlet):
        return outline._replace(shares=table.sizes() / max(table.sizes().sum(), 1))
    return outline


def _in_use(reference: Outline) -> np.ndarray:
    return reference.shares >= UNUSED_BELOW / len(reference.shares)


def _renumbered(fit: Record, states: list[State], reference: Outline) -> list[State]:
    dims = {**Model.dims, **fit.model.dims}
    if states[0].tables.keys() - dims.keys():  # a table without named axes could not follow
        return states
    # A topic that keywords or labels define has its number by that definition.
    free = np.array([topic for topic, name in enumerate(model_names(fit)) if name is None], np.intp)
    old = free[free < len(reference.shares)]
    if not len(old):
        return states
    now = profiles_in(fit, states)
    matched = Comparison(Profiles(reference, now.usual).take(old), now.take(free)).order(reluctance=RELATED)
    order = np.arange(fit.model.topics)
    order[free] = np.concatenate([free[matched], np.delete(free, matched)])
    if np.all((order == np.arange(len(order)))[np.flatnonzero(_in_use(reference))]):
        return states
    return [_reordered_state(state, dims, order) for state in states]


def _without_stale_names(fit: Record, reference: Outline, warn: bool) -> Setup:
    """Where a topic is gone and a lasting one has its number, its name must not pass to that one."""
    comparison = Comparison(Profiles(reference, topic_profiles(fit).usual), topic_profiles(fit))
    lost = comparison.replaced & _in_use(reference)[: fit.model.topics]
    gone = [topic for topic in np.flatnonzero(lost).tolist() if model_names(fit)[topic] is None]
    # A topic that only gathers leftover words changes all the time, and is no other topic for that.
    if gone and len(fit.states) > 1:
        half = len(fit.states) // 2
        lasts = Comparison(
            profiles_in(fit, fit.states[:half]), profiles_in(fit, fit.states[half:])
        ).same.diagonal()
        gone = [topic for topic in gone if lasts[topic]]
    gone, names = [topic for topic in gone if not fit.unused[topic]], list(setup_of(fit).names)
    dropped = [topic for topic in gone if topic < len(names) and names[topic]]
    if dropped or (warn and gone):
        topics = printable(", ".join(f"{k} ({names[k]})" if k in dropped else str(k) for k in gone))
        then = "Their names were taken away" if dropped else "Read their words again"
        warnings.warn(
            f"These topics are gone, and others have their numbers: {topics}. {then}.", stacklevel=5
        )
    return replace(setup_of(fit), names=tuple(None if k in dropped else name for k, name in enumerate(names)))


def _reordered_state(state: State, dims: dict[str, tuple[str, ...]], order: np.ndarray) -> State:
    tables = {name: _reordered(table, dims[name], order) for name, table in state.tables.items()}
    over_topics = {"alpha"} | {
        getattr(table, "prior_name", None) for name, table in tables.items() if dims[name][-1] == "topic"
    }
    priors = {
        name: value[order] if name in over_topics and value.shape == order.shape else value
        for name, value in state.priors.items()
    }
    return replace(state, tables=tables, priors=priors)


def _reordered(table: Table | Nested, axes: tuple[str, ...], order: np.ndarray) -> Table:
    if isinstance(table, Nested):
        rows = (np.arange(len(table.parents))[:, None] * len(order) + order).ravel()
        prior = Dirichlet(table.counts[: len(order)], table.prior).take(order).prior
        nested = replace(table, counts=table.counts[rows], prior=prior, strengths=table.strengths[:, order])
        return cast(Table, nested)  # which a State holds as it does any table
    if axes[0] == "topic":
        table = table.take(order)
    for place in (place for place, axis in enumerate(axes) if place and axis == "topic"):
        if isinstance(table, Point):
            table = Point(table.values[(slice(None),) * place + (order,)])
            continue
        prior = table.row_prior
        columns = (
            RowPrior(prior.base[order])
            if prior.is_even
            else RowPrior(np.ones(len(order)), [Weights.of(prior.block(columns=order))])
        )
        table = Dirichlet(table.counts[:, order], columns, table.prior_name)
    return table
