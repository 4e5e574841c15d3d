"""Documents' shares of topics or themes by all chains, and which figures depend on the run."""

import warnings
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import cache
from itertools import chain
from typing import Protocol

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import sparse

from topicframe.analysis.shrinkage import MOST_REMEMBERED, Drift, Members, Shares, Summing, unshrunk
from topicframe.analysis.stability import stability_of
from topicframe.compute import disk
from topicframe.compute.ragged import largest
from topicframe.errors import true_or_false
from topicframe.results.names import Themes
from topicframe.results.record import Record, once_per_fit

Matched = tuple[Shares, np.ndarray]  # a chain's shares in the fit's columns, and which of those it has


class Bounds(Protocol):
    @property
    def lower(self) -> ArrayLike: ...

    @property
    def upper(self) -> ArrayLike: ...


def _matched(fit: Record, themes: Summing | None) -> Iterator[Matched]:
    columns = sparse.csr_array(sparse.eye_array(fit.model.topics) if themes is None else themes)
    for number, order, same in stability_of(fit).other_chains():
        yield unshrunk(fit, fit.chains[number].states, columns[np.argsort(order)]), ~same @ columns == 0


@once_per_fit
def _matched_topics(fit: Record) -> list[Matched]:
    return list(_matched(fit, None))


def _other_chains(fit: Record, themes: Summing | None) -> Iterable[Matched]:
    is_small = len(fit.chains) * len(fit.corpus) * fit.model.topics <= MOST_REMEMBERED
    return _matched_topics(fit) if is_small and themes is None else _matched(fit, themes)


def pooled_shares(fit: Record, themes: Summing | None = None) -> Shares:
    """Each topic's mean over the chains that have it. One that only the shown chain has is left as it is."""
    shown = unshrunk(fit, themes=themes)
    if themes is not None:
        shown = replace(shown, members=Members(cache(lambda: pooled_shares(fit)), themes))
    if len(fit.chains) == 1:
        return shown
    total, counts = shown.values.copy(), np.ones(shown.values.shape[1], shown.values.dtype)
    drifts = [(shown.drift, np.ones(len(counts), bool))]
    for shares, same in _other_chains(fit, themes):
        if shares.shrunk == shown.shrunk:
            total += shares.values * same
            counts += same
            drifts.append((shares.drift, same))
    total /= counts
    # Chains that lack a topic gave its tokens to others. The pooled topics give them back, each by its size
    # in the document, so that a row still sums to 1.
    for run in disk.pieces(*total.shape) if counts.max() > 1 else ():
        sizes = (total[run].clip(0) + 1e-9) * (counts > 1)
        excess = (total[run] - shown.values[run]).sum(axis=1, keepdims=True)
        total[run] -= excess * sizes / sizes.sum(axis=1, keepdims=True)
    pooled = shown.drift and Drift.pooled([(drift, same) for drift, same in drifts if drift])
    return replace(shown, values=total, drift=pooled)


def depends_on_run(
    fit: Record, columns: np.ndarray, bounds: Bounds, figures: Callable[[Shares], np.ndarray],
    themes: Summing | None = None,
) -> pd.arrays.BooleanArray:  # fmt: skip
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
        shown = unshrunk(fit, themes=themes)
        every = chain([(shown, np.ones(shown.values.shape[1], bool))], _other_chains(fit, themes))
        with warnings.catch_warnings(action="ignore"):  # the table itself has given them
            for shares, same in every:
                figure = np.ravel(figures(shares))
                depends |= same[columns] & ((figure < lower) | (figure > upper))
    return pd.array(depends, "boolean")


class Columns:
    """The columns of a table or plot: themes where topics share a name, unless `themes` is False."""

    def __init__(self, fit: Record, themes: bool = True) -> None:
        true_or_false("themes", themes)
        self.fit, self.are_merged = fit, themes and len(fit.themes.topics) < fit.model.topics
        self.themes = (
            fit.themes if self.are_merged else Themes(fit.names, [[t] for t in range(len(fit.names))])
        )
        self.summing = self.themes.matrix if self.are_merged else None

    def shares(self) -> Shares:
        """Topics are added up within each document and draw, so an interval allows for how they covary."""
        return pooled_shares(self.fit, self.summing)

    def depends_on_run(
        self, columns: np.ndarray, bounds: Bounds, figures: Callable[[Shares], np.ndarray]
    ) -> pd.arrays.BooleanArray:
        return depends_on_run(self.fit, columns, bounds, figures, self.summing)

    @property
    def sizes(self) -> np.ndarray:
        return self.themes.summed(self.fit.topic_shares)

    def top_words(self, column: int, n: int) -> list[str]:
        topics = self.themes.topics[column]
        words = (self.fit.topic_shares[topics] + 1e-12) @ self.fit.topic_word[topics]
        return [self.fit.vocabulary[word] for word in largest(words, n)]

    def listed(self, column: int) -> str:
        return ", ".join(map(str, self.themes.topics[column]))

    def naming(self, columns: np.ndarray) -> dict[str, object]:
        """What says, in a table, which column each row is about. A theme of several has no one `topic`."""
        if not self.are_merged:
            return {"topic": columns}
        alone = pd.array(
            [members[0] if len(members) == 1 else None for members in self.themes.topics], "Int64"
        )
        listed = pd.Index(map(self.listed, range(len(alone))))
        names = pd.Index(self.themes.names)
        return {"topic": alone.take(columns), "name": names.take(columns), "topics": listed.take(columns)}
