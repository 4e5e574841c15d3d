"""Posterior means with their Monte Carlo error."""

from dataclasses import dataclass

import numpy as np

from topicframe.diagnostics.convergence import several_chains, statistic

BATCHES = 64  # over all chains


@dataclass(frozen=True, eq=False)
class Estimate:
    """One value per cell. `error` is the standard error of `mean`."""

    mean: np.ndarray
    sd: np.ndarray
    error: np.ndarray

    @classmethod
    def exact(cls, values: np.ndarray, probabilities: np.ndarray) -> "Estimate":
        """From states x cells."""
        mean = probabilities @ values
        sd = np.sqrt(probabilities @ np.square(values - mean))
        return cls(mean, sd, np.zeros_like(sd))

    @classmethod
    def sampled(cls, values: np.ndarray) -> "Estimate":
        """From chains x draws x cells. Means of long batches allow for autocorrelation."""
        chains, draws, cells = values.shape
        batches = min(max(BATCHES // chains, 2), draws)
        length = draws // batches
        error = _error(values[:, -batches * length :].reshape(-1, length, cells).mean(axis=1))
        if chains > 1:  # chains that keep to different modes differ by more than their batches suggest
            error = np.maximum(error, _error(values.mean(axis=1)))
        return cls(values.mean(axis=(0, 1)), values.std(axis=(0, 1)), error)


def mixing(values: np.ndarray) -> tuple[float, float]:
    """The least ESS of the mean, and the largest split R-hat, over the cells of chains x draws x cells."""
    if values.shape[1] < max(2 * BATCHES // len(values), 8):  # too short to show autocorrelation
        return 0.0, np.inf
    rhat = np.nan_to_num(statistic("rhat", several_chains(values), "split"), nan=np.inf, posinf=np.inf)
    return float(statistic("ess", values, "mean").min()), float(rhat.max())


def _error(means: np.ndarray) -> np.ndarray:
    return np.sqrt(means.var(axis=0, ddof=1) / len(means))
