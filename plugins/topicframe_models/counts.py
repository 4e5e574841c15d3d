"""Tables of counts, and their probability under a Dirichlet prior."""

import numpy as np

from topicframe import Dirichlet


def count(rows: np.ndarray, columns: np.ndarray, height: int, prior: np.ndarray, name: str) -> Dirichlet:
    """The posterior of `height` distributions after seeing each (row, column) pair once."""
    cells = np.asarray(rows, np.int64) * len(prior) + columns
    return Dirichlet(np.bincount(cells, minlength=height * len(prior)).reshape(height, -1), prior, name)


def log_beta(shapes: np.ndarray) -> np.ndarray:
    """log B(x) = Σ log Γ(x_i) − log Γ(Σ x_i), along the last axis."""
    from scipy.special import gammaln

    return gammaln(shapes).sum(axis=-1) - gammaln(shapes.sum(axis=-1))


def log_marginal(*tables: Dirichlet) -> float:
    """The log probability of the counted sequences: Σ_rows log B(counts + prior) − log B(prior)."""
    return float(
        sum((log_beta(table.counts + table.prior) - log_beta(table.prior)).sum() for table in tables)
    )
