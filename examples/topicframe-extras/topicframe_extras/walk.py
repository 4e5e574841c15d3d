from dataclasses import dataclass

import numpy as np
from topicframe import Part, option
from topicframe_models import LDA


class RandomWalk(Part):
    option, dims, scales_alpha = "time", {"log_weights": ("period", "topic"), "pace": ("topic",)}, True

    def encode(self):
        return np.unique(self.numbers()).tolist()

    def pymc_weights(self):
        import pymc as pm

        steps = pm.Normal("steps", shape=(len(self.encoding), self.topics))
        walk = steps.cumsum(axis=0) * pm.HalfNormal("pace", 0.3, shape=self.topics)
        logs = pm.Deterministic("log_weights", pm.Normal("level", shape=self.topics) + walk)
        return pm.math.exp(logs)[np.searchsorted(self.encoding[:-1], self.numbers())]


@dataclass(frozen=True, kw_only=True, eq=False)
class WalkingLDA(LDA):
    """LDA whose topics' shares take a random walk over time."""

    name, optional_parts = "walk", (*LDA.optional_parts, RandomWalk)
    time: str = option("year", help="Column of numbers or dates that say when each document was written.")
