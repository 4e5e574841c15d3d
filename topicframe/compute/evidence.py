"""The probability of counts under a Dirichlet prior."""

import math

import numpy as np
from scipy import sparse
from scipy.special import gammaln

from topicframe.compute import disk
from topicframe.jit import compiled

_MEMO = 2**13


def log_evidence(counts: sparse.csr_array | sparse.csc_array, prior: np.ndarray) -> float:
    """Σ_rows log B(counts[row] + prior) / B(prior)."""
    sizes, cells = (
        np.zeros(counts.shape[0]),
        disk.zeros(len(counts.data), np.int32, disk.folder_of(counts.data)),
    )
    cells[:] = counts.data
    rising = _log_rising(cells, counts.indices, counts.indptr, counts.format == "csr", prior, sizes)
    return float(rising - (gammaln(sizes + prior.sum()) - gammaln(prior.sum())).sum())


@compiled
def _log_rising(
    counts: np.ndarray,
    inner: np.ndarray,
    offsets: np.ndarray,
    by_row: bool,
    prior: np.ndarray,
    sizes: np.ndarray,
) -> float:
    """Σ log Γ(count + prior) / Γ(prior) over the cells. Adds each row's counts to `sizes`."""
    # The same few pairs of count and prior recur, and looking one up is ten times quicker than log Γ.
    memo = np.zeros((_MEMO, 3))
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
