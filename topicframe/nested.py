"""A table of distributions that are each drawn around a parent, held as sparse counts."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from topicframe.priors import ALL, Index
from topicframe.state import Dirichlet, dirichlet


@dataclass(frozen=True, eq=False)
class Nested:
    """Leaves x rows x columns, from a tree in which each node is a table of rows x columns.

    A row of node 0 is Dir(counts + prior), and of any other Dir(counts + strength · that row of its parent).
    The nodes come level by level, so that the leaves are last.
    """

    counts: Any  # CSR, with the rows of one node after another
    prior: Any  # as for a Dirichlet
    parents: np.ndarray  # of each node; −1 for node 0
    strengths: np.ndarray  # nodes x rows

    @property
    def shape(self) -> tuple[int, int, int]:
        return len(self.parents) - int(self.parents.max()) - 1, self.strengths.shape[1], self.counts.shape[1]

    def _counts(self, node: int) -> Any:
        return self.counts[node * self.shape[1] : (node + 1) * self.shape[1]]

    def leaves(
        self, columns: Index = ALL, rng: np.random.Generator | None = None, root: np.ndarray | None = None
    ) -> Iterator[np.ndarray]:
        """Each leaf in turn: its mean, or with `rng` one joint draw, around `root` if that was drawn before."""
        top = Dirichlet(self._counts(0), self.prior)
        if root is None:
            root = top.mean(ALL, columns) if rng is None else top.sample(rng, ALL, columns)
        return self._below(0, root, columns, rng)

    def _below(self, node: int, table: np.ndarray, columns: Index, rng: Any) -> Iterator[np.ndarray]:
        if not len(children := np.flatnonzero(self.parents == node)):
            yield table
        for child in children:
            counts, strength = self._counts(child), self.strengths[child, :, None]
            shapes = (counts if columns is ALL else counts[:, columns]).toarray() + strength * table
            totals = counts.sum(axis=1, dtype=np.float64)[:, None] + strength
            if rng is None:
                shapes /= totals
            else:  # the other columns are drawn as one lump, which is exact
                rest = np.maximum(totals - shapes.sum(axis=1, keepdims=True), 0)
                with np.errstate(over="ignore"):
                    shapes = dirichlet(rng, np.hstack([shapes, rest]))[:, :-1]
            yield from self._below(child, shapes, columns, rng)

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
        top = Dirichlet(self._counts(0), self.prior).take(np.array([row]))
        totals = counts.sum(axis=1, dtype=np.float64) + self.strengths[:, row]
        means = (counts if columns is ALL else counts[:, columns]).toarray() / totals[:, None]
        means[0], totals[0] = top.mean(ALL, columns)[0], top.totals()[0]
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
