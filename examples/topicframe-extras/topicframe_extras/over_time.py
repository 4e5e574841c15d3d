from dataclasses import dataclass

from topicframe import Part, option
from topicframe_models import LDA


class Timestamps(Part):
    option, qualifiers, dims = "time", ("balance",), {"time_shapes": ("side", "topic")}

    def encode(self):
        return [self.numbers().min(), self.numbers().max()]

    def pymc_token_likelihoods(self):
        import pymc as pm

        first, last = self.encoding
        times = ((self.numbers() - first) / (last - first)).clip(0.01, 0.99)
        shapes = pm.LogNormal("time_shapes", 0.5, 1, shape=(2, self.topics))
        return self.model.balance * pm.logp(pm.Beta.dist(shapes[0], shapes[1]), times[:, None])


@dataclass(frozen=True, kw_only=True, eq=False)
class TopicsOverTime(LDA):
    """Topics over Time (Wang and McCallum 2006): each token draws its document's date from its topic."""

    name, optional_parts = "tot", (*LDA.optional_parts, Timestamps)
    time: str = option("year", help="Column of numbers or dates that say when each document was written.")
    balance: float = option(0.1, help="Weight of a date beside a word; 1 makes eras.", parse=float)
