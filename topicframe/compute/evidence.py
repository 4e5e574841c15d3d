"""The probability of counts under a Dirichlet prior."""

import math
from typing import Any

import numpy as np
from scipy import sparse
from scipy.special import gammaln

from topicframe.compute import disk
from topicframe.jit import compiled

_MEMO = 2**13


def log_evidence(counts: Any, prior: Any) -> float:
    """Σ_rows log B(counts[row] + prior[row]) / B(prior[row]), for dense or sparse counts and a RowPrior."""
    totals = prior.totals()
    if sparse.issparse(counts) and counts.dtype.kind in "iu" and prior.is_even:
        sizes, cells = (
            np.zeros(counts.shape[0]),
            disk.zeros(counts.nnz, np.int32, disk.folder_of(counts.data)),
        )
        cells[:] = counts.data
        table, memo = (cells, counts.indices, counts.indptr, counts.format == "csr"), np.zeros((_MEMO, 3))
        rising = _log_rising(*table, prior.base, sizes, memo)
    else:
        rows, columns, cells = _filled(counts)
        sizes, pseudo = np.bincount(rows, cells, counts.shape[0]), prior.cells(rows, columns)
        rising = (gammaln(cells + pseudo) - gammaln(pseudo)).sum()
    return float(rising - (gammaln(sizes + totals) - gammaln(totals)).sum())


def _filled(counts: Any) -> tuple[np.ndarray, ...]:
    """As `sparse.find`, without its slow sort."""
    if not sparse.issparse(counts):
        return *counts.nonzero(), counts[counts != 0]
    table = sparse.csr_array(counts, copy=True)
    table.sum_duplicates()
    table.eliminate_zeros()
    cells = table.tocoo(copy=False)
    return cells.row, cells.col, cells.data


@compiled(_nrt=False)
def _log_rising(
    counts: np.ndarray,
    inner: np.ndarray,
    offsets: np.ndarray,
    by_row: bool,
    prior: np.ndarray,
    sizes: np.ndarray,
    memo: np.ndarray,
) -> float:
    """Σ log Γ(count + prior) / Γ(prior) over the cells. Adds each row's counts to `sizes`."""
    # The same few pairs of count and prior recur, and looking one up is ten times quicker than log Γ.
    total = 0.0
    for outer in range(len(offsets) - 1):
        for cell in range(offsets[outer], offsets[outer + 1]):
            row, column = (outer, inner[cell]) if by_row else (inner[cell], outer)
            count, pseudo = counts[cell], prior[column]
            sizes[row] += count
            slot = (count + int(pseudo * 2**35)) & (_MEMO - 1)
            if memo[slot, 0] != count or memo[slot, 1] != pseudo:
                memo[slot, 0], memo[slot, 1] = count, pseudo
                memo[slot, 2] = math.lgamma(count + pseudo) - math.lgamma(pseudo)
            total += memo[slot, 2]
    return total
