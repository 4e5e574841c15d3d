"""Groups of points x_d ~ N(μ_k, Σ), with μ_k ~ N(0, Σ / κ) and Σ ~ inverse Wishart(ν, I).

With m_k points in group k and s_k their sum, the posterior has the same form:

    Σ ~ inverse Wishart(ν + N, S),  S = I + Σ_d x_d x_dᵀ − Σ_k s_k s_kᵀ / (m_k + κ),
    μ_k ~ N(s_k / (m_k + κ), Σ / (m_k + κ)).
"""

import numpy as np
from scipy import linalg, sparse
from scipy.special import multigammaln

from topicframe.plugin import Values, disk

# Real vectors are not quite Gaussian, which more groups could always mend. A small κ makes each one dear.
KAPPA = 0.001
SPARE_FREEDOM = 2  # ν less the number of dimensions. It makes the prior mean of Σ that of all the points, I


def squares_of(points: np.ndarray) -> np.ndarray:
    """Σ_d x_d x_dᵀ."""
    runs = (points[run].astype(np.float64, copy=False) for run in disk.pieces(*points.shape))
    return sum((run.T @ run for run in runs), np.zeros((points.shape[1],) * 2))


def log_likelihoods(points: np.ndarray, means: np.ndarray, covariance: np.ndarray) -> np.ndarray:
    """Points x groups: log N(x_d | μ_k, Σ), but for a term that is the same in every group."""
    pulls = linalg.cho_solve(linalg.cho_factor(covariance), means.T)
    offsets = (np.einsum("kp,pk->k", means, pulls) / 2).astype(points.dtype)
    table, pulls = np.empty((len(points), len(means)), points.dtype), pulls.astype(points.dtype)
    for run in disk.cached_pieces(*table.shape):
        np.matmul(points[run], pulls, out=table[run])
        table[run] -= offsets
    return table


class Gaussians:
    """The posterior of the means and the covariance, given each point's group."""

    def __init__(
        self,
        points: np.ndarray,
        squares: np.ndarray,
        groups: np.ndarray,
        count: int,
        kappa: float | None = None,
    ) -> None:
        (self.size, self.width), self.kappa = points.shape, kappa or KAPPA
        self.sums = np.zeros((count, self.width))
        for run in disk.pieces(*points.shape):
            run_groups = groups[run]
            cells = np.ones(len(run_groups)), run_groups, np.arange(len(run_groups) + 1)
            self.sums += sparse.csc_array(cells, shape=(count, len(run_groups))) @ points[run]
        self.precisions = np.bincount(groups, minlength=count) + self.kappa  # of the means, in units of Σ⁻¹
        self.means = self.sums / self.precisions[:, None]
        self.freedom = self.width + SPARE_FREEDOM + self.size
        self.root = linalg.cholesky(
            np.eye(self.width) + squares - self.sums.T @ self.means, lower=True
        )  # of S

    def draw(self, rng: np.random.Generator) -> Values:
        """Σ by Bartlett's decomposition, and then the means."""
        bartlett = np.tril(rng.standard_normal((self.width, self.width)), -1)
        np.fill_diagonal(bartlett, np.sqrt(rng.chisquare(self.freedom - np.arange(self.width))))
        factor = linalg.solve_triangular(bartlett, self.root.T, lower=True)
        noise = rng.standard_normal(self.means.shape) @ factor / np.sqrt(self.precisions[:, None])
        return {"vector_means": self.means + noise, "vector_covariance": factor.T @ factor}

    def log_evidence(self) -> float:
        """log p(points | groups), with the means and the covariance integrated out."""
        before, after = (multigammaln(nu / 2, self.width) for nu in (self.freedom - self.size, self.freedom))
        spread = np.log(self.precisions / self.kappa).sum() + self.size * np.log(np.pi)
        return after - before - self.freedom * np.log(np.diag(self.root)).sum() - self.width / 2 * spread

    def merge_gains(self, first: np.ndarray, second: np.ndarray) -> np.ndarray:
        """What joining each pair of groups, and no other, would add to the log evidence.

        With U the pair's sums, S becomes S + U C Uᵀ, which multiplies its determinant by |I + C Uᵀ S⁻¹ U|.
        """
        pairs = np.column_stack([first, second])
        sums, apart = (
            linalg.solve_triangular(self.root, self.sums.T, lower=True).T[pairs],
            self.precisions[pairs],
        )
        joined = apart.sum(axis=1) - self.kappa
        change = np.eye(2) / apart[:, None] - 1 / joined[:, None, None]
        growth = np.linalg.slogdet(np.eye(2) + change @ sums @ sums.transpose(0, 2, 1))[1]
        return (self.width * np.log(apart.prod(axis=1) / (joined * self.kappa)) - self.freedom * growth) / 2


def from_prior(count: int, width: int, kappa: float | None, rng: np.random.Generator) -> Values:
    """A draw of the means and the covariance, given no points."""
    return Gaussians(
        np.zeros((0, width)), np.zeros((width, width)), np.zeros(0, np.int64), count, kappa
    ).draw(rng)
