"""Documents' shares by all chains, and which figures depend on the run."""

import warnings
from collections.abc import Callable, Iterator
from itertools import chain
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
import pandas as pd
from scipy import sparse

from topicframe.analysis.shrinkage import MOST_REMEMBERED, Shares, unshrunk
from topicframe.analysis.stability import stability_of
from topicframe.results.record import Record

_remembered: WeakKeyDictionary[Record, list[tuple[Shares, np.ndarray]]] = WeakKeyDictionary()


def _other_chains(fit: Record, themes: Any = None) -> Iterator[tuple[Shares, np.ndarray]]:
    """Each one's shares in the fit's columns, and which of those hold the same topics in it."""
    if themes is None and fit in _remembered:
        yield from _remembered[fit]
        return
    columns = sparse.csr_array(sparse.eye_array(fit.model.topics) if themes is None else themes)
    is_small = themes is None and len(fit.chains) * len(fit.corpus) * fit.model.topics <= MOST_REMEMBERED
    kept = []
    for number, order, same in stability_of(fit).other_chains():
        found = unshrunk(fit, fit.chains[number].states, columns[np.argsort(order)]), ~same @ columns == 0
        kept += [found] * is_small
        yield found
    if is_small:
        _remembered[fit] = kept


def pooled_shares(fit: Record, themes: Any = None) -> Shares:
    """The mean over chains. Where a chain lacks a topic, the best chain's stands in."""
    best = unshrunk(fit, themes=themes)
    if len(fit.chains) == 1:
        return best
    total, chains = best.values.copy(), 1
    draws: list[tuple[Any, ...]] = [(best.shifts, best.stretches, best.centre)]
    sizes = np.abs(best.values.mean(axis=0)) + 1e-12
    for own, same in _other_chains(fit, themes):
        if own.shrunk != best.shrunk:
            continue
        total += (values := np.where(same, own.values, best.values))
        if not same.all():  # the topics that stand in take up the difference, so that a row still sums to 1
            total += np.outer((own.values - values).sum(axis=1), sizes * ~same / sizes[~same].sum())
        chains += 1
        if own.shifts is not None and best.shifts is not None:
            # Chains may have kept different numbers of draws.
            pairs: Any = (own.shifts, best.shifts), (own.stretches, best.stretches)
            shifts, stretches = (
                np.where(same, its, np.resize(ours, own.shifts.shape)) for its, ours in pairs
            )
            draws.append((shifts, stretches, np.where(same, np.asarray(own.centre), np.asarray(best.centre))))
    if best.shrunk:
        return Shares(total / chains)
    centre = np.mean([draw[2] for draw in draws], axis=0)
    shifts = np.vstack([shifts + own_centre - centre for shifts, _, own_centre in draws])
    return Shares(total / chains, shifts, np.vstack([draw[1] for draw in draws]), centre)


def depends_on_run(
    fit: Record, columns: np.ndarray, bounds: Any, figures: Callable[[Shares], np.ndarray], themes: Any = None
) -> Any:
    """For each row of a table: is its topic unstable, or does one chain's figure lie outside its interval?

    `columns` are the rows' topics or themes, `bounds` has their `lower` and `upper`, and `figures` works them
    out from one chain's shares. With no run to compare, the answers are blank.
    """
    stability = stability_of(fit)
    if not stability.known:
        return pd.array([None] * len(columns), "boolean")
    depends = ~(stability.stable if themes is None else stability.stable_themes(themes))[columns]
    if stability.chains:
        lower, upper = np.ravel(bounds.lower), np.ravel(bounds.upper)
        best = unshrunk(fit, themes=themes)
        with warnings.catch_warnings(action="ignore"):  # the table itself has given them
            for own, same in chain([(best, np.ones(best.values.shape[1], bool))], _other_chains(fit, themes)):
                figure = np.ravel(figures(own))
                depends |= same[columns] & ((figure < lower) | (figure > upper))
    return pd.array(depends, "boolean")
