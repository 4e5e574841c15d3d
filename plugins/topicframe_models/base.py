"""What the three models share: topics φ_k ~ Dir(β), and shares of those topics ~ Dir(α)."""

from dataclasses import dataclass
from typing import Any

from topicframe import Corpus, Model, Prior, option
from topicframe.priors import PriorOption, parse_prior


def prior_option(default: str, over: str) -> Any:
    text = f"Prior over {over}: fixed numbers, or 'symmetric' or 'asymmetric' to learn it."
    return option(default, help=text, parse=parse_prior)


@dataclass(frozen=True, kw_only=True, eq=False)
class DirichletModel(Model):
    alpha: PriorOption = prior_option("asymmetric", "topics")
    beta: PriorOption = prior_option("symmetric", "words")

    def starts(self) -> tuple[float, float]:
        """Where the learning of α and of β begins."""
        return min(0.1, 5 / self.topics), 0.01

    def priors(self, corpus: Corpus) -> dict[str, Prior]:
        alpha, beta = self.starts()
        return {
            "alpha": Prior.of("alpha", self.alpha, self.topics, start=alpha),
            "beta": Prior.of("beta", self.beta, len(corpus.vocabulary), start=beta, zero=True),
        }
