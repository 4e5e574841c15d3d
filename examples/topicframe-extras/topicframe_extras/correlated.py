from dataclasses import dataclass
from typing import Any, ClassVar

from topicframe import Corpus, Model, Prior, option
from topicframe.priors import PriorOption, parse_prior


@dataclass(frozen=True, kw_only=True, eq=False)
class CorrelatedTopics(Model):
    """Correlated topic model (Blei and Lafferty 2007): shares are the softmax of a multivariate normal."""

    name = "ctm"
    dims: ClassVar = {**Model.dims, "covariance": ("topic", "topic")}

    beta: PriorOption = option("symmetric", help="Prior over words.", parse=parse_prior)

    def priors(self, corpus: Corpus) -> dict[str, Prior]:
        return {"beta": Prior.of("beta", self.beta, len(corpus.vocabulary), start=0.1)}

    def pymc_model(self, corpus: Corpus, priors: dict[str, Any]) -> Any:
        import pymc as pm
        from topicframe_pymc import observe_words

        with pm.Model() as model:
            topic_word = pm.Dirichlet("topic_word", priors["beta"], size=self.topics)
            mean = pm.Normal("mean", shape=self.topics)
            # Normal factors give the covariance a Wishart prior whose mean is the identity.
            factors = pm.Normal("factors", shape=(self.topics, self.topics)) / self.topics**0.5
            pm.Deterministic("covariance", factors.T @ factors)
            logits = mean + pm.Normal("noise", shape=(len(corpus), self.topics)) @ factors
            observe_words(corpus, pm.Deterministic("doc_topic", pm.math.softmax(logits, axis=1)), topic_word)
        return model
