"""The probability of counts under a Dirichlet prior."""

import math
from typing import TYPE_CHECKING

import numpy as np
from scipy import sparse

from topicframe.compute import disk
from topicframe.jit import compiled
from topicframe.simd import inlined

if TYPE_CHECKING:
    from topicframe.priors import RowPrior
    from topicframe.state import Array

_MEMO = 2**13  # remembered terms: many more than the pairs that are common, yet within a near cache


def log_evidence(counts: "Array", prior: "RowPrior") -> float:
    """Σ_rows log B(counts[row] + prior[row]) / B(prior[row]), for dense or sparse counts and a RowPrior."""
    memo = np.zeros((_MEMO, 3))
    if not isinstance(counts, np.ndarray) and counts.dtype.kind in "iu" and prior.is_even:
        sizes, cells = (
            np.zeros(counts.shape[0]),
            disk.zeros(counts.nnz, np.int32, disk.folder_of(counts.data)),
        )
        cells[:] = counts.data
        rising = _of_table(
            cells, counts.indices, counts.indptr, counts.format == "csr", prior.base, sizes, memo
        )
    else:
        rows, columns, cells = _filled(counts)
        sizes = np.bincount(rows, cells, counts.shape[0])
        rising = _of_pairs(cells, prior.cells(rows, columns), memo)
    return float(rising - _of_pairs(sizes, prior.totals(), memo))


def _of_pairs(counts: np.ndarray, priors: np.ndarray | float, memo: np.ndarray) -> float:
    return _add_up(counts.astype(np.float64), np.full(len(counts), priors, np.float64), memo)


def _filled(counts: "Array") -> tuple[np.ndarray, ...]:
    """As `sparse.find`, without its slow sort."""
    if not sparse.issparse(counts):
        return *counts.nonzero(), counts[counts != 0]
    table = sparse.csr_array(counts, copy=True)
    table.sum_duplicates()
    table.eliminate_zeros()
    cells = table.tocoo(copy=False)
    return cells.row, cells.col, cells.data


@compiled(_nrt=False)
def _of_table(
    counts: np.ndarray,
    inner: np.ndarray,
    offsets: np.ndarray,
    by_row: bool,
    prior: np.ndarray,
    sizes: np.ndarray,
    memo: np.ndarray,
) -> float:
    """Σ log Γ(count + prior) / Γ(prior) over the cells. Adds each row's counts to `sizes`."""
    total = 0.0
    for outer in range(len(offsets) - 1):
        for cell in range(offsets[outer], offsets[outer + 1]):
            row, column = (outer, inner[cell]) if by_row else (inner[cell], outer)
            sizes[row] += counts[cell]
            total += _log_rising(counts[cell], prior[column], memo)
    return total


@compiled(_nrt=False)
def _add_up(counts: np.ndarray, priors: np.ndarray, memo: np.ndarray) -> float:
    total = 0.0
    for cell in range(len(counts)):
        total += _log_rising(counts[cell], priors[cell], memo)
    return total


@inlined
def _log_rising(count: float, prior: float, memo: np.ndarray) -> float:
    """The same few pairs of count and prior recur, and looking one up is ten times quicker than log Γ."""
    slot = (int(count) + int(prior * 2**35)) & (_MEMO - 1)
    if memo[slot, 0] != count or memo[slot, 1] != prior:
        memo[slot, 0], memo[slot, 1] = count, prior
        memo[slot, 2] = math.lgamma(count + prior) - math.lgamma(prior)
    return memo[slot, 2]
