"""One side of a comparison: its posterior means, their Monte Carlo error, and how well its chains mixed."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from topicframe.analysis.convergence import several_chains, statistic

BATCHES = 64  # over all chains: enough to know an error within a tenth, and each is still long


class Estimate(NamedTuple):
    mean: np.ndarray
    sd: np.ndarray
    error: np.ndarray  # the standard error of `mean`


@dataclass(frozen=True, eq=False)
class Side:
    """Chains x draws x cells of each quantity; or one row for each state, with its probability."""

    values: dict[str, np.ndarray]
    probabilities: np.ndarray | None = None

    def estimate(self, name: str, around: np.ndarray | None = None) -> Estimate:
        """Of a quantity, or of its distance from `around`, which measures its spread."""
        values = self.values[name] if around is None else np.abs(self.values[name] - around)
        chains, draws, cells = values.shape
        if self.probabilities is not None:
            mean = self.probabilities @ values[0]
            return Estimate(mean, np.sqrt(self.probabilities @ np.square(values[0] - mean)), np.zeros(cells))
        # Means of long batches allow for autocorrelation.
        batches = min(max(BATCHES // chains, 2), draws)
        length = draws // batches
        error = _error(values[:, -batches * length :].reshape(-1, length, cells).mean(axis=1))
        if chains > 1:  # chains that keep to different modes differ by more than their batches suggest
            error = np.maximum(error, _error(values.mean(axis=1)))
        return Estimate(values.mean(axis=(0, 1)), values.std(axis=(0, 1)), error)

    def mixing(self, name: str, cells: np.ndarray) -> tuple[float, float]:
        """The least ESS of the mean, and the largest split R-hat, over these cells."""
        if self.probabilities is not None:
            return np.inf, 1.0
        values = self.values[name][..., cells]
        if values.shape[1] < max(2 * BATCHES // len(values), 8):  # too short to show autocorrelation
            return 0.0, np.inf
        rhat = np.nan_to_num(statistic("rhat", several_chains(values), "split"), nan=np.inf, posinf=np.inf)
        return float(statistic("ess", values, "mean").min()), float(rhat.max())

    def draws(self, name: str, rng: np.random.Generator) -> np.ndarray:
        if self.probabilities is None:
            return self.values[name][..., 0]
        # Chains x draws, to plot.
        return rng.choice(self.values[name][0, :, 0], (4, 1000), p=self.probabilities)


def _error(means: np.ndarray) -> np.ndarray:
    return np.sqrt(means.var(axis=0, ddof=1) / len(means))
