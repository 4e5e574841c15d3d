"""A table of counts, reduced to how often each count occurs (Wallach 2008)."""

import math
from dataclasses import dataclass

import numpy as np

from topicframe.jit import compiled
from topicframe.plugin import disk
from topicframe.simd import inlined
from topicframe.state import Array

BINS = 1 << 18  # counts too large for a table of this size are rare, and are listed one by one
SUMMED = 16  # terms, after which the series for ψ is right to 14 places


@dataclass(frozen=True, eq=False)
class Histogram:
    """The count `values[i]`, which is above 0, occurs `times[i]` times in the column `columns[i]`."""

    columns: np.ndarray
    values: np.ndarray
    times: np.ndarray

    @classmethod
    def of(cls, values: np.ndarray, columns: np.ndarray | None = None, width: int = 1) -> "Histogram":
        """With no `columns`, all the values share column 0."""
        values = (np.rint(values) if values.dtype.kind == "f" else values).astype(np.int64)
        top = min(int(values.max(initial=0)) + 1, max(BINS // width, 8))
        large = np.flatnonzero(values >= top)
        listed = values[large]
        values[large] = 0
        bins = np.bincount(values if columns is None else values * width + columns, minlength=width)
        filled = np.flatnonzero(bins[width:]) + width
        return cls(
            np.concatenate([filled % width, np.zeros_like(large) if columns is None else columns[large]]),
            np.concatenate([filled // width, listed]).astype(np.float64),
            np.concatenate([bins[filled], np.ones(len(large))]),
        )

    def slope(self, prior: np.ndarray) -> np.ndarray:
        """Σ_r ψ(c_rk + x_k) − ψ(x_k), for each column k."""
        slopes, space = np.zeros(len(prior)), np.empty((len(prior), SUMMED + 2))
        _add_slopes(self.columns, self.values, self.times, np.array(prior, np.float64), space, slopes)
        return slopes


@compiled(_nrt=False)
def _add_slopes(
    columns: np.ndarray, values: np.ndarray, times: np.ndarray, prior: np.ndarray, sums: np.ndarray,
    slopes: np.ndarray,
) -> None:  # fmt: skip
    """ψ(c + x) − ψ(x) is Σ_{j < c} 1 / (x + j). Importing SciPy's ψ would slow a small job by a tenth."""
    for column, x in enumerate(prior):
        sums[column, 0], sums[column, SUMMED + 1] = 0, _series(x + SUMMED)
        for j in range(SUMMED):
            sums[column, j + 1] = sums[column, j] + 1 / (x + j)
    for cell, column in enumerate(columns):
        x, count = prior[column], values[cell]
        gain = sums[column, int(min(count, SUMMED))]
        if count > SUMMED:
            gain += (
                math.log1p((count - SUMMED) / (x + SUMMED)) + _series(x + count) - sums[column, SUMMED + 1]
            )
        slopes[column] += times[cell] * gain


@inlined
def _series(x: float) -> float:
    """ψ(x) − log x, for a large x."""
    square = 1 / (x * x)
    return -0.5 / x - square * (1 / 12 - square * (1 / 120 - square * (1 / 252 - square / 240)))


def cell_histogram(counts: Array, by_column: bool) -> Histogram:
    """The histogram of a dense or sparse table's cells, column by column or pooled."""
    width = counts.shape[1]
    if isinstance(counts, np.ndarray):
        if not by_column:
            cells = counts.ravel(order="K")
            return Histogram.of(cells[np.flatnonzero(cells > 0)])
        filled = np.flatnonzero(counts > 0)
        return Histogram.of(counts.ravel()[filled], filled % width, width)
    columns = counts.indices if counts.format == "csr" or not by_column else counts.tocoo(copy=False).col
    # In pieces, since a large corpus's counts are on disk. A count may then be listed once for each.
    parts = [
        Histogram.of(counts.data[run], columns[run], width) if by_column else Histogram.of(counts.data[run])
        for run in disk.pieces(len(counts.data)) or [slice(0)]
    ]
    return Histogram(*map(np.concatenate, zip(*((p.columns, p.values, p.times) for p in parts), strict=True)))
