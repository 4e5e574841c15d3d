from dataclasses import dataclass

import numpy as np

from topicframe import Part, option
from topicframe_models import LDA


class Rating(Part):
    option, dims = "rating", {"topic_rating": ("topic",), "rating_noise": ()}

    def encode(self):
        return [np.nanmean(self.numbers()), np.nanstd(self.numbers())]

    def pymc_observe(self, shares):
        import pymc as pm

        centre, spread = self.encoding
        expected = shares @ pm.Normal("topic_rating", centre, 2 * spread, shape=self.topics)
        pm.Normal("rating", expected, pm.Gamma("rating_noise", 4, 4 / spread), observed=self.numbers())


@dataclass(frozen=True, kw_only=True, eq=False)
class RatedLDA(LDA):
    """Supervised LDA (after Blei and McAuliffe 2007): a document's rating follows its topics' shares."""

    name, optional_parts = "rated", (*LDA.optional_parts, Rating)
    rating: str = option("stars", help="Column of numbers that the topics should explain.")
