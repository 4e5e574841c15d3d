"""What a table of variational Dirichlets adds to the bound, and Newton's method for its prior."""

from typing import NamedTuple

import numpy as np
from scipy.special import digamma, gammaln, zeta

from topicframe.jit import compiled
from topicframe_cavi.special import log_gamma_and_digamma

# A learnt pseudo-count stays between these: an unused component pulls it to 0, and equal rows to infinity.
LEAST_PRIOR, MOST_PRIOR = 1e-6, 1e6
# Below this share of its prior, a count's Taylor series is exact to 1e-9. Most counts are that small.
SMALL = 1e-3
NEWTON_STEPS = 20  # at most: the next pass goes on from there
LEAST_STEP = 1e-5  # relative to the prior. Sums of float32 counts cannot tell a smaller one from none


class Evidence(NamedTuple):
    """Sums over rows distributed as Dir(counts + prior). Those of several tables add."""

    log_ratio: float  # Σ log B(counts + prior) − log B(prior)
    logs: np.ndarray  # Σ E log θ, for each component
    rows: int

    def plus(self, other: "Evidence") -> "Evidence":
        return Evidence(self.log_ratio + other.log_ratio, self.logs + other.logs, self.rows + other.rows)


def evidence(counts: np.ndarray, prior: np.ndarray) -> Evidence:
    """For float32 counts with a Dirichlet in each row."""
    sizes, log_ratio, logs = cells(counts, prior, False)
    return normalised(sizes, log_ratio, logs, prior)


def normalised(sizes: np.ndarray, log_ratio: float, logs: np.ndarray, prior: np.ndarray) -> Evidence:
    """The sums from `cells`, with the terms in each Dirichlet's total."""
    totals = sizes + prior.sum()
    log_ratio -= (gammaln(totals) - gammaln(prior.sum())).sum()
    return Evidence(float(log_ratio), logs - digamma(totals).sum(), len(sizes))


@compiled
def cells(counts: np.ndarray, prior: np.ndarray, by_column: bool) -> tuple[np.ndarray, float, np.ndarray]:
    """Each Dirichlet's size, Σ log Γ(n + a) − log Γ(a), and Σ ψ(n + a) for each component."""
    sizes = np.zeros(counts.shape[1] if by_column else counts.shape[0])
    taylor = np.empty((len(prior), 3))
    for j, a in enumerate(prior):
        log_gamma, psi = log_gamma_and_digamma(a)
        step = a * SMALL
        trigamma = (log_gamma_and_digamma(a + step)[1] - psi) / step
        taylor[j, 0], taylor[j, 1], taylor[j, 2] = log_gamma, psi, trigamma
    log_ratio, logs = 0.0, np.zeros(len(prior))
    for row in range(counts.shape[0]):
        in_row = 0.0
        for column in range(counts.shape[1]):
            j, which = (row, column) if by_column else (column, row)
            n = np.float64(counts[row, column])
            if n < SMALL * min(prior[j], 1.0):
                in_row += n * (taylor[j, 1] + 0.5 * n * taylor[j, 2])
                psi = taylor[j, 1] + n * taylor[j, 2]
            else:
                log_gamma, psi = log_gamma_and_digamma(n + prior[j])
                in_row += log_gamma - taylor[j, 0]
            logs[j] += psi
            sizes[which] += n
        log_ratio += in_row
    return sizes, log_ratio, logs


def newton_step(prior: np.ndarray, mean_logs: np.ndarray, symmetric: bool = False) -> np.ndarray:
    """H⁻¹g in linear time, for the Hessian diag(h) + z · 11ᵀ (Blei, Ng and Jordan 2003, A.2 and A.4.2)."""
    gradient = digamma(prior.sum()) - digamma(prior) + mean_logs
    z = zeta(2, prior.sum())
    if symmetric:
        return np.full(len(prior), gradient.mean() / (len(prior) * z - zeta(2, prior[0])))
    h = -zeta(2, prior)
    return (gradient - (gradient / h).sum() / (1 / z + (1 / h).sum())) / h


def minka_step(prior: np.ndarray, seen: Evidence, sizes: np.ndarray) -> np.ndarray:
    """Minka's fixed point for a symmetric prior. Counts below 1 void its promise of a gain, so check it.

    Newton's method holds the Dirichlets fixed, so it creeps where most of their cells are the prior itself.
    """
    totals = digamma(sizes + prior.sum()).sum()
    cells = seen.logs.mean() + totals - len(sizes) * digamma(prior[0])
    rows = totals - len(sizes) * digamma(prior.sum())
    return np.clip(prior * cells / rows, LEAST_PRIOR, MOST_PRIOR) if rows > 0 else prior


def learn(prior: np.ndarray, seen: Evidence, shape: str) -> np.ndarray:
    """The prior that maximises Σ_rows E log Dir(θ | prior). No step lowers it."""
    # One row would only be copied into an asymmetric prior, and so be counted twice.
    symmetric = shape == "symmetric" or seen.rows == 1
    if len(prior) == 1 or not seen.rows or (symmetric and np.ptp(prior)):
        return prior
    mean_logs = seen.logs / seen.rows

    def merit(value: np.ndarray) -> float:
        return float(gammaln(value.sum()) - gammaln(value).sum() + value @ mean_logs)

    best = merit(prior)
    for _ in range(NEWTON_STEPS):
        step = newton_step(prior, mean_logs, symmetric)
        while np.max(np.abs(step) / prior) > LEAST_STEP:
            trial = np.clip(prior - step, LEAST_PRIOR, MOST_PRIOR)
            if np.all(step < prior) and (reached := merit(trial)) > best:
                prior, best = trial, reached
                break
            step /= 2
        else:
            break
    return prior
