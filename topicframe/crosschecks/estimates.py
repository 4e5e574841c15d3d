"""Posterior means with their Monte Carlo error."""

from dataclasses import dataclass

import numpy as np

BATCHES = 64  # over all chains


@dataclass(frozen=True, eq=False)
class Estimate:
    """One value per cell. `error` is the standard error of `mean`."""

    mean: np.ndarray
    sd: np.ndarray
    error: np.ndarray
    ess: np.ndarray
    rhat: np.ndarray

    @classmethod
    def exact(cls, values: np.ndarray, probabilities: np.ndarray) -> "Estimate":
        """From states x cells."""
        mean = probabilities @ values
        sd = np.sqrt(probabilities @ np.square(values - mean))
        return cls(mean, sd, np.zeros_like(sd), np.full_like(sd, np.inf), np.ones_like(sd))

    @classmethod
    def sampled(cls, values: np.ndarray) -> "Estimate":
        """From chains x draws x cells. Means of long batches allow for autocorrelation."""
        chains, draws, cells = values.shape
        mean, variance = values.mean(axis=(0, 1)), values.var(axis=(0, 1))
        batches = _batch_means(values, max(BATCHES // chains, 2))
        error = _squared_error(batches)
        halves = _batch_means(values, 2).var(axis=0, ddof=1)
        with np.errstate(divide="ignore", invalid="ignore"):
            ess = np.nan_to_num(variance / error, nan=0.0)
            rhat = np.sqrt(np.nan_to_num(variance / np.maximum(variance - halves, 0), nan=np.inf))
        if draws < 2 * BATCHES // chains:  # batches this short say nothing about autocorrelation
            ess = np.zeros(cells)
        if chains > 1:  # chains that keep to different modes differ by more than their batches suggest
            error = np.maximum(error, _squared_error(values.mean(axis=1)))
        return cls(mean, np.sqrt(variance), np.sqrt(error), np.minimum(ess, chains * draws), rhat)


def _batch_means(values: np.ndarray, per_chain: int) -> np.ndarray:
    per_chain = min(per_chain, values.shape[1])
    length = values.shape[1] // per_chain
    return values[:, -per_chain * length :].reshape(-1, length, values.shape[2]).mean(axis=1)


def _squared_error(means: np.ndarray) -> np.ndarray:
    return means.var(axis=0, ddof=1) / len(means)
