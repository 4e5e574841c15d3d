"""Many Dirichlet rows of any lengths, laid end to end in one vector."""

import numpy as np
from scipy.special import gammaln


class Rows:
    def __init__(self, lengths: np.ndarray) -> None:
        self.lengths = lengths
        self.starts = np.cumsum(lengths) - lengths
        self.size = int(lengths.sum())

    def sum(self, cells: np.ndarray) -> np.ndarray:
        return np.add.reduceat(cells, self.starts)

    def spread(self, values: np.ndarray) -> np.ndarray:
        """One value a row, repeated for each of its cells."""
        return values.repeat(self.lengths)

    def total(self, cells: np.ndarray) -> np.ndarray:
        """For each cell, the sum of its row."""
        return self.spread(self.sum(cells))

    def softmax(self, logs: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The rows as probabilities, the logs of those, and the log of each row's normaliser."""
        top = np.maximum.reduceat(logs, self.starts)
        weights = np.exp(logs - self.spread(top))
        sums = self.sum(weights)
        top += np.log(sums)
        return weights / self.spread(sums), logs - self.spread(top), top

    def log_beta(self, shapes: np.ndarray) -> float:
        """Σ over rows of log B(shapes)."""
        return float(gammaln(shapes).sum() - gammaln(self.sum(shapes)).sum())
