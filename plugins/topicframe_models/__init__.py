"""The built-in models."""

from dataclasses import dataclass

from topicframe import Corpus, Model, Prior, hookimpl, option
from topicframe.priors import PriorOption, parse_prior


@dataclass(frozen=True, kw_only=True, eq=False)
class LDA(Model):
    """Latent Dirichlet allocation: each document mixes topics."""

    name = "lda"

    alpha: PriorOption = option("asymmetric", help="Prior over topics.", parse=parse_prior)
    beta: PriorOption = option("symmetric", help="Prior over words.", parse=parse_prior)

    def priors(self, corpus: Corpus) -> dict[str, Prior]:
        return {
            "alpha": Prior.of("alpha", self.alpha, self.topics, start=min(0.1, 5 / self.topics)),
            "beta": Prior.of("beta", self.beta, len(corpus.vocabulary), start=0.01, zero=True),
        }


@hookimpl
def topicframe_models() -> list[type[Model]]:
    return [LDA]
