from dataclasses import dataclass

import numpy as np
from topicframe import Part, option
from topicframe_models import LDA


class Rating(Part):
    option, dims = "rating", {"topic_rating": ("topic",), "noise": ()}

    def encode(self):
        return {"mu": np.nanmean(self.numbers()), "sigma": 2 * np.nanstd(self.numbers())}

    def for_sharing(self, fit):
        return {}  # a mean and a spread give no one's rating away

    def pymc_observe(self, shares):
        import pymc as pm

        expected = shares @ pm.Normal("topic_rating", **self.encoding, shape=self.topics)
        pm.Normal("y", expected, pm.Gamma("noise", 4, 8 / self.encoding["sigma"]), observed=self.numbers())


@dataclass(frozen=True, kw_only=True, eq=False)
class RatedLDA(LDA):
    """Supervised LDA (after Blei and McAuliffe 2007): a document's rating follows its topics' shares."""

    name, optional_parts = "rated", (*LDA.optional_parts, Rating)
    rating: str = option("stars", help="Column of numbers that the topics should explain.")
