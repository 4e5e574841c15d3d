"""What else a mixture observes of each document, such as a vector, as a table that the sweeps read."""

from typing import TYPE_CHECKING

import numpy as np

from topicframe import Point
from topicframe.plugin import Values

if TYPE_CHECKING:
    from topicframe_models.composition import Composition


class Observed:
    """`logs` is documents x groups, or has no rows if nothing is observed.

    The parameters of the `parts`, which have a `posterior`, are drawn afresh from the groups before each
    sweep, so a checkpoint need not hold them.
    """

    def __init__(self, composition: "Composition") -> None:
        self.composition, self.parts = composition, composition.observing
        self.is_used = bool(composition.observing or composition.on_tokens or composition.on_shares)
        self.values: dict[str, np.ndarray] = {}
        self.logs = np.zeros((0, 0), np.float32)

    def draw(self, groups: np.ndarray, drawn: Values, rng: np.random.Generator) -> None:
        self.values = {n: v for part in self.parts for n, v in part.posterior(groups).draw(rng).items()}
        self.logs = self.logs[:0].copy()  # the old table goes before the new one is made
        logs = self.composition.log_likelihoods({**drawn, **self.values})
        self.logs = np.ascontiguousarray(logs, np.float32)

    def tables(self) -> dict[str, Point]:
        return {name: Point(value) for name, value in self.values.items()}

    def log_evidence(self, groups: np.ndarray, drawn: Values) -> float:
        total = sum(part.posterior(groups).log_evidence() for part in self.parts)
        logs = self.composition.drawn_likelihoods(drawn)
        return total if logs is None else total + logs[np.arange(len(groups)), groups].sum()

    def merge_gains(self, groups: np.ndarray, first: np.ndarray, second: np.ndarray) -> np.ndarray | int:
        return sum(part.posterior(groups).merge_gains(first, second) for part in self.parts)
