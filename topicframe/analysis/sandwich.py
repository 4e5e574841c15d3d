"""The bias-reduced sandwich of Bell and McCaffrey (2002), and its degrees of freedom.

A regression fits part of each cluster's errors, so its residuals are too small by (I − H)^(1/2), where H is
the cluster's block of the hat matrix. Rotated to the eigenvectors of H, a cluster becomes a few rows with one
leverage each, and that matrix becomes one number for each row.
"""

from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple, TypeAlias

import numpy as np
from scipy import sparse

from topicframe.analysis.sample import distinct_rows
from topicframe.compute import disk, ragged

Matrix: TypeAlias = np.ndarray | sparse.csr_array

# Degrees of freedom have a quick lower bound, which is exact where clusters are alike. The exact figure takes
# a pass over the rows for each contrast, so it is worked out only below 100, or below 10 if those are many.
PLENTY, ENOUGH, MANY_CONTRASTS = 100, 10, 50
WEIGHTIEST = 300  # clusters, beyond which their overlap makes no difference to fewer degrees than that
WHOLLY_FITTED = 1 - 1e-7  # the leverage of a row that leaves no residual
CACHED = 16  # runs are this many times smaller than usual, so that their many temporary arrays stay in cache
MEASURABLE = 0.95  # the least part of a contrast's variance that must lie in rows that leave one


class Rows(NamedTuple):
    """Rows of a design. One factor's indicators are sparse, so that it may have any number of levels."""

    cells: sparse.csr_array
    others: np.ndarray

    def take(self, rows: slice | np.ndarray) -> "Rows":
        return Rows(self.cells[rows], self.others[rows])

    def combined(self, matrix: sparse.csr_array) -> "Rows":
        """`matrix` times these rows."""
        return Rows(sparse.csr_array(matrix @ self.cells), matrix @ self.others)

    def products(self, other: "Rows") -> np.ndarray:
        """The dot product of each of these rows with each of the other's."""
        if self.cells.shape[1] <= self.others.shape[1]:  # so few cells are quicker as ordinary columns
            left, right = (np.hstack([rows.cells.toarray(), rows.others]) for rows in (self, other))
            return left @ right.T
        return (self.cells @ other.cells.T).toarray() + self.others @ other.others.T

    def squared_norms(self) -> np.ndarray:
        return (self.cells**2).sum(axis=1) + (self.others**2).sum(axis=1)


class Run(NamedTuple):
    """Some whole clusters, few enough to work on at once."""

    units: slice
    rows: slice
    summing: sparse.csr_array  # these clusters x their rows


class Sandwich:
    """`basis` is orthonormal, with a row for each unit. Units are in order of their `clusters`."""

    def __init__(self, basis: Rows, clusters: np.ndarray, weights: np.ndarray) -> None:
        self._rotation, self.clusters = _rotation(basis, clusters)
        self._unit_starts = ragged.offsets_of(np.bincount(clusters))
        self._row_starts = ragged.offsets_of(np.bincount(self.clusters))
        self.rows = basis if self._rotation is None else basis.combined(self._rotation)
        self.rotates = self._rotation is not None
        self._leverage = self.rows.squared_norms()
        self._leaves_residual = self._leverage < WHOLLY_FITTED
        self.stretch = self._leaves_residual * (1 - self._leverage.clip(max=WHOLLY_FITTED)) ** -0.5
        # A survey weight does not make a document less noisy, so a row with heavy weights varies more.
        self._noise = self._leaves_residual * (
            weights if self._rotation is None else self._rotation**2 @ weights
        )
        self._ones = self.rotated(np.sqrt(weights))

    def runs(self, width: int) -> Iterator[Run]:
        units, rows = self._unit_starts, self._row_starts
        cuts = np.searchsorted(units, [run.start for run in disk.pieces(units[-1], width * CACHED)])
        for first, last in pairwise(np.unique([*cuts, len(units) - 1])):
            edges = rows[first : last + 1] - rows[first]
            summing = sparse.csr_array((np.ones(edges[-1]), np.arange(edges[-1]), edges))
            yield Run(slice(units[first], units[last]), slice(rows[first], rows[last]), summing)

    def rotated(self, values: np.ndarray, run: Run | None = None) -> np.ndarray:
        """From a value for each unit, of all or of one run, a value for each row."""
        if self._rotation is None:
            return values
        return (self._rotation if run is None else self._rotation[run.rows][:, run.units]) @ values

    def stays_sparse(self, directions: Rows) -> bool:
        """Whether no contrast has weight on two rows of one cluster, or on a column that all units have."""
        one_row_each = len(self.clusters) == len(self._row_starts) - 1
        return not directions.others.shape[1] and (one_row_each or _are_means(directions))

    def loadings(self, rows: Rows, directions: Rows) -> Matrix:
        """Rows x contrasts: how much each row counts in each."""
        if self.stays_sparse(directions):
            return sparse.csr_array(rows.cells @ directions.cells.T)
        return rows.products(directions)

    def width(self, directions: Rows) -> int:
        """The most loadings that one row has."""
        if self.stays_sparse(directions):
            return int(np.bincount(directions.cells.indices).max(initial=1))
        return max(directions.others.shape)

    def freedom(self, directions: Rows) -> tuple[np.ndarray, np.ndarray]:
        """Satterthwaite's degrees of freedom, and the sum of the squares of the clusters' total weights.

        The first is NaN where part of a contrast rests on one cluster alone, whose noise cannot be seen.
        """
        measured, trace, squares, concentration = np.zeros((4, len(directions.others)))
        for run in self.runs(self.width(directions)):
            loadings = self.loadings(self.rows.take(run.rows), directions)
            squared, noise = loadings**2, self._noise[run.rows]
            measured += self._leaves_residual[run.rows].astype(float) @ squared
            trace += noise @ squared
            squares += ((_scaled(run.summing, noise * self.stretch[run.rows]) @ squared) ** 2).sum(axis=0)
            concentration += ((_scaled(run.summing, self._ones[run.rows]) @ loadings) ** 2).sum(axis=0)
        is_measured = measured > MEASURABLE * directions.squared_norms()
        if _are_means(directions):
            squares = self._squares_of_means(directions)
        else:
            least = PLENTY if len(trace) <= MANY_CONTRASTS else ENOUGH
            for place in np.flatnonzero(is_measured & (trace**2 < least * squares)):
                squares[place] = self._squares(directions.take(slice(place, place + 1)))
        freedom = np.divide(trace**2, squares, out=np.full(len(trace), np.nan), where=is_measured)
        return freedom, concentration

    def joint_freedom(self, directions: Rows) -> float:
        """Hotelling's degrees of freedom for orthonormal contrasts, after Tipton and Pustejovsky (2015)."""
        count, trace, squares = len(directions.others), 0.0, 0.0
        for run in self.runs(count):
            squared = (self.rows.take(run.rows).products(directions) ** 2).sum(axis=1) * self._noise[run.rows]
            trace += squared.sum()
            squares += ((run.summing @ (squared * self.stretch[run.rows])) ** 2).sum()
        # The trace is shared among as many directions as a cluster has rows, if those are fewer.
        spanned = min(count, len(self.clusters) / (len(self._row_starts) - 1))
        return (count + 1) / count * trace**2 / ((1 + 1 / spanned) * squares)

    def _squares(self, direction: Rows) -> float:
        """The sum of the squared covariances between the clusters' terms of one contrast's variance."""
        loadings = self.rows.products(direction)[:, 0] * np.sqrt(self._noise)
        variances = np.bincount(self.clusters, loadings**2)
        entries = loadings * self.stretch, np.arange(len(loadings)), self._row_starts
        overlaps = self.rows.combined(sparse.csr_array(entries)[ragged.largest(variances, WEIGHTIEST)])
        between = overlaps.products(overlaps)
        np.fill_diagonal(between, 0)
        return float((variances**2).sum() + (between**2).sum())

    def _squares_of_means(self, directions: Rows) -> np.ndarray:
        """The same in closed form, for any number of cells at once."""
        cells, variances = self.rows.cells.indices, self._noise * self._leverage
        overlaps = variances * self.stretch**2 * self._leverage
        squares = np.bincount(cells, variances**2 - overlaps**2) + np.bincount(cells, overlaps) ** 2
        return directions.cells**4 @ squares


def _are_means(directions: Rows) -> bool:
    return not directions.others.shape[1] and bool(np.all(np.diff(directions.cells.indptr) == 1))


def _scaled(summing: sparse.csr_array, scales: np.ndarray) -> sparse.csr_array:
    return sparse.csr_array((scales, summing.indices, summing.indptr))


def _rotation(basis: Rows, clusters: np.ndarray) -> tuple[sparse.csr_array | None, np.ndarray]:
    """Rows x units, or None if each unit is a cluster of its own; and each row's cluster."""
    sizes, width = np.bincount(clusters), basis.others.shape[1]
    if len(sizes) == len(clusters):
        return None, clusters
    first, blocks = distinct_rows(clusters, basis.cells.indices)  # a block is a cluster's units in one cell
    if not width:  # the blocks are orthogonal already
        entries = basis.cells.data / np.sqrt(np.bincount(blocks, basis.cells.data**2))[blocks]
        return sparse.csr_array((entries, (blocks, np.arange(len(blocks))))), clusters[first]
    cell_counts = np.bincount(clusters[first])
    ranks = np.minimum(sizes, cell_counts + width)
    unit_starts, block_starts, row_starts = map(ragged.offsets_of, (sizes, cell_counts, ranks))
    pieces, (examples, shapes) = [], distinct_rows(sizes, cell_counts)
    for shape, example in enumerate(examples):
        alike = np.flatnonzero(shapes == shape)
        units = unit_starts[alike, None] + np.arange(sizes[example])
        indicators = (blocks[units] - block_starts[alike, None])[..., None] == np.arange(cell_counts[example])
        stacked = np.concatenate([indicators * basis.cells.data[units, None], basis.others[units]], axis=2)
        vectors = np.linalg.svd(stacked, full_matrices=False)[0]
        rows = row_starts[alike, None, None] + np.arange(ranks[example])
        pieces.append([part.ravel() for part in np.broadcast_arrays(vectors, rows, units[..., None])])
    entries, rows, units = map(np.concatenate, zip(*pieces, strict=True))
    return sparse.csr_array((entries, (rows, units))), ragged.row_of_each(row_starts)
