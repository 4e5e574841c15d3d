"""What the three models share: topics φ_k ~ Dir(β), and shares of those topics ~ Dir(α)."""

from dataclasses import dataclass

from topicframe import Corpus, Model, Prior, option
from topicframe.priors import PriorOption, parse_prior

ALPHA_HELP = "Prior over topics: fixed numbers, or 'symmetric' or 'asymmetric' to learn it."
BETA_HELP = "Prior over words, given in the same way."


@dataclass(frozen=True, kw_only=True, eq=False)
class DirichletModel(Model):
    alpha: PriorOption = option("asymmetric", help=ALPHA_HELP, parse=parse_prior)
    beta: PriorOption = option("symmetric", help=BETA_HELP, parse=parse_prior)

    def starts(self) -> tuple[float, float]:
        """Where the learning of α and of β begins."""
        return min(0.1, 5 / self.topics), 0.01

    def priors(self, corpus: Corpus) -> dict[str, Prior]:
        alpha, beta = self.starts()
        return {
            "alpha": Prior.of("alpha", self.alpha, self.topics, start=alpha),
            "beta": Prior.of("beta", self.beta, len(corpus.vocabulary), start=beta, zero=True),
        }
