"""A table of distributions that are each drawn around a parent, held as sparse counts."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from topicframe.priors import ALL, Index, RowPrior
from topicframe.state import Dirichlet, Point, dirichlet

if TYPE_CHECKING:
    from scipy.sparse import csr_array


@dataclass(frozen=True, eq=False)
class Nested:
    """Leaves x rows x columns, from a tree in which each node is a table of rows x columns.

    A row of node 0 is Dir(counts + prior), and of any other Dir(counts + strength · that row of its parent).
    The nodes come level by level, so that the leaves are last.
    """

    counts: "csr_array"  # with the rows of one node after another
    prior: np.ndarray | RowPrior  # as for a Dirichlet
    parents: np.ndarray  # of each node; −1 for node 0
    strengths: np.ndarray  # nodes x rows
    root: str = "topic_word"  # the state's table that is node 0

    @property
    def shape(self) -> tuple[int, int, int]:
        return len(self.parents) - int(self.parents.max()) - 1, self.strengths.shape[1], self.counts.shape[1]

    def _counts(self, node: int) -> "csr_array":
        return self.counts[node * self.shape[1] : (node + 1) * self.shape[1]]

    @cached_property
    def _totals(self) -> np.ndarray:
        """Nodes x rows: the counts with their prior or their parent's pull."""
        totals = self.counts.sum(axis=1, dtype=np.float64).reshape(self.strengths.shape) + self.strengths
        totals[0] = self._root.totals()
        return totals

    @cached_property
    def _root(self) -> Dirichlet:
        return Dirichlet(self._counts(0), self.prior)

    def leaves(
        self, columns: Index = ALL, rng: np.random.Generator | None = None, root: np.ndarray | None = None
    ) -> Iterator[np.ndarray]:
        """Each leaf in turn: its mean, or with `rng` one joint draw, around `root` if that is given."""

        def below(node: int, table: np.ndarray) -> Iterator[np.ndarray]:
            if not len(children := np.flatnonzero(self.parents == node)):
                yield table
            for child in children.tolist():
                yield from below(child, self._around(table, child, columns, rng))

        if root is None:
            root = self._root.mean(ALL, columns) if rng is None else self._root.sample(rng, ALL, columns)
        return below(0, root)

    def leaf(self, number: int, columns: Index = ALL) -> np.ndarray:
        """The mean of one leaf."""

        def mean(node: int) -> np.ndarray:
            if not node:
                return self._root.mean(ALL, columns)
            return self._around(mean(self.parents[node]), node, columns)

        return mean(len(self.parents) - self.shape[0] + number)

    def _around(
        self, parent: np.ndarray, node: int, columns: Index, rng: np.random.Generator | None = None
    ) -> np.ndarray:
        counts, strength = self._counts(node), self.strengths[node, :, None]
        shapes = (counts if columns is ALL else counts[:, columns]).toarray() + strength * parent
        totals = self._totals[node, :, None]
        if rng is None:
            return shapes / totals
        rest = np.maximum(totals - shapes.sum(axis=1, keepdims=True), 0)  # as one lump, which is exact
        with np.errstate(over="ignore"):
            return dirichlet(rng, np.hstack([shapes, rest * (shapes.shape[1] < self.shape[2])]))[:, :-1]

    def around(self, root: np.ndarray, rng: np.random.Generator, columns: Index = ALL) -> np.ndarray:
        """A draw that goes with a draw of the root's columns."""
        return np.array(list(self.leaves(columns, rng, root)))

    def take(self, leaves: Index) -> Point:
        return Point(self.mean(leaves))

    def mean(self, leaves: Index = ALL, rows: Index = ALL, columns: Index = ALL) -> np.ndarray:
        return np.array([leaf[rows] for leaf in self.leaves(columns)])[leaves]

    def sample(
        self, rng: np.random.Generator, leaves: Index = ALL, rows: Index = ALL, columns: Index = ALL
    ) -> np.ndarray:
        return np.array([leaf[rows] for leaf in self.leaves(columns, rng)])[leaves]

    def moments(self, row: int, columns: Index = ALL) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """For one row: the leaves' means, their loadings on each node's own noise, and that noise's variance.

        The noises are uncorrelated, so a weighted sum w of leaves has the variance (w @ loadings)² @ noise.
        """
        leaves, rows, _ = self.shape
        counts = self.counts[np.arange(len(self.parents)) * rows + row]
        totals, means = (
            self._totals[:, row],
            (counts if columns is ALL else counts[:, columns]).toarray().astype(float),
        )
        means[0] += np.ravel(self._root.row_prior.block(np.array([row]), columns))
        means /= totals[:, None]
        loadings, noise = np.eye(len(totals)), np.zeros_like(means)
        for node, parent in enumerate(self.parents):
            inherited = 0.0
            if node:
                pull = self.strengths[node, row] / totals[node]
                means[node] += pull * means[parent]
                loadings[node] += pull * loadings[parent]
                path = np.flatnonzero(loadings[parent])
                inherited = (pull * loadings[parent, path]) ** 2 @ noise[path]
            noise[node] = np.maximum(means[node] * (1 - means[node]) - inherited, 0) / (totals[node] + 1)
        return means[-leaves:], loadings[-leaves:], noise


def compact(parameters: Mapping[str, np.ndarray], name: str) -> list[Any]:
    """Tables whose means average to a parameter with three axes, so that it need never be dense."""
    return [state.tables[name] for state in getattr(parameters, "states", ())] or [Point(parameters[name])]


def leaf_mean(tables: Sequence[Any], number: int, columns: Index = ALL) -> np.ndarray:
    """Rows x columns: one leaf, averaged over Nested or Point tables."""
    means = (
        t.leaf(number, columns) if isinstance(t, Nested) else t.values[number][:, columns] for t in tables
    )
    return np.asarray(sum(means)) / len(tables)
