"""What else a mixture observes of each document, such as a vector, as a table that the sweeps read."""

from typing import Any

import numpy as np

from topicframe import Point


class Observed:
    """The parameters of the parts that have `likelihoods`. With no such part, the table has no rows.

    They are drawn afresh from the groups before each sweep, so a checkpoint need not hold them.
    """

    def __init__(self, whole: Any) -> None:
        self.whole, self.parts = whole, whole.observing
        self.values: dict[str, np.ndarray] = {}
        self.logs = np.zeros((0, 0), np.float32)

    def draw(self, groups: np.ndarray, rng: np.random.Generator) -> None:
        self.values = {n: v for part in self.parts for n, v in part.posterior(groups).draw(rng).items()}
        self.logs = self.logs[:0].copy()  # the old table goes before the new one is made
        self.logs = np.ascontiguousarray(self.whole.log_likelihoods(self.values), np.float32)

    def tables(self) -> dict[str, Point]:
        return {name: Point(value) for name, value in self.values.items()}

    def log_evidence(self, groups: np.ndarray) -> float:
        return sum(part.posterior(groups).log_evidence() for part in self.parts)

    def merge_gains(self, groups: np.ndarray, first: np.ndarray, second: np.ndarray) -> Any:
        return sum(part.posterior(groups).merge_gains(first, second) for part in self.parts)
