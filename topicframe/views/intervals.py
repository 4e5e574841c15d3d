"""Intervals for numbers between 0 and 1."""

import numpy as np
from scipy.special import betaincinv

TAIL = 0.025  # on each side of a 95% interval


def beta_quantile(mean: np.ndarray, variance: np.ndarray, level: float) -> np.ndarray:
    """A quantile of the Beta distribution with this mean and variance, or the mean where nothing varies."""
    mean = np.clip(mean, 0, 1)
    widest = mean * (1 - mean)
    varies = (variance > 1e-12 * mean**2) & (widest > 0)
    size = np.maximum(widest[varies] / variance[varies] - 1, 1e-9)
    quantile = mean.copy()
    quantile[varies] = betaincinv(mean[varies] * size, (1 - mean[varies]) * size, level)
    return quantile
