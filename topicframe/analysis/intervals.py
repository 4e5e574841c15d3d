"""Intervals for shares and their differences."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import betaincinv, stdtrit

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


@dataclass(frozen=True)
class Spread:
    """If the truth lay d above the estimate, the estimate's variance would be variance + slope·d − bend·d².

    Shares are skewed: a few documents that happen to lack a topic show both a low mean and a low variance.
    Testing each d against its own variance allows for that. For shares of 0 or 1 it is Wilson's interval.
    """

    variance: np.ndarray
    freedom: np.ndarray
    slope: np.ndarray
    bend: np.ndarray
    trust: np.ndarray  # the part of the slope and bend that is believed on the side where they narrow it

    def bounds(self, estimate: np.ndarray, extra: Any = 0.0) -> tuple[np.ndarray, np.ndarray]:
        """The 95% interval, with `extra` variance from elsewhere."""
        critical = stdtrit(self.freedom, 1 - TAIL) ** 2

        def reach(slope: np.ndarray) -> np.ndarray:
            part = np.where(slope < 0, self.trust, 1)
            square, half = 1 / critical + part * self.bend, part * slope / 2
            return (half + np.sqrt(half**2 + square * (self.variance + extra))) / square

        return estimate - reach(-self.slope), estimate + reach(self.slope)


def part_of(top: np.ndarray, bottom: np.ndarray) -> np.ndarray:
    """A ratio of at most 1, which is also the answer where there is nothing to go on."""
    return np.divide(top, bottom, out=np.ones(top.shape), where=bottom > top)
