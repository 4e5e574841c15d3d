"""What else a mixture observes of each document, such as a vector, as a table that the sweeps read."""

from typing import Any

import numpy as np

from topicframe import Point
from topicframe.plugin import Values


class Observed:
    """`logs` is documents x groups, or has no rows if nothing is observed.

    The parameters of the `parts`, which have a `posterior`, are drawn afresh from the groups before each
    sweep, so a checkpoint need not hold them.
    """

    def __init__(self, whole: Any) -> None:
        self.whole, self.parts = whole, whole.observing
        self.is_used = bool(whole.observing or whole.on_tokens or whole.on_shares)
        self.values: dict[str, np.ndarray] = {}
        self.logs = np.zeros((0, 0), np.float32)

    def draw(self, groups: np.ndarray, drawn: Values, rng: np.random.Generator) -> None:
        self.values = {n: v for part in self.parts for n, v in part.posterior(groups).draw(rng).items()}
        self.logs = self.logs[:0].copy()  # the old table goes before the new one is made
        self.logs = np.ascontiguousarray(self.whole.log_likelihoods({**drawn, **self.values}), np.float32)

    def tables(self) -> dict[str, Point]:
        return {name: Point(value) for name, value in self.values.items()}

    def log_evidence(self, groups: np.ndarray, drawn: Values) -> float:
        total = sum(part.posterior(groups).log_evidence() for part in self.parts)
        logs = self.whole.drawn_likelihoods(drawn)
        return total if logs is None else total + logs[np.arange(len(groups)), groups].sum()

    def merge_gains(self, groups: np.ndarray, first: np.ndarray, second: np.ndarray) -> Any:
        return sum(part.posterior(groups).merge_gains(first, second) for part in self.parts)
