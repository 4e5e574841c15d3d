"""A table of counts, reduced to how often each count occurs (Wallach 2008)."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import digamma

from topicframe.plugin import disk

BINS = 1 << 18  # counts too large for a table of this size are rare, and are listed one by one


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
        gains = digamma(self.values + prior[self.columns]) - digamma(prior)[self.columns]
        return np.bincount(self.columns, self.times * gains, len(prior))


def cell_histogram(counts: Any, by_column: bool) -> Histogram:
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
