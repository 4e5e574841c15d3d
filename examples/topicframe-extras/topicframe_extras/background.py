"""Topics beside background words (after Chemudugunta, Smyth and Steyvers 2006): a model of no parts."""

from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
from topicframe import Corpus, Dirichlet, Model, Prior, option
from topicframe.plugin import Values, resolve
from topicframe.priors import PriorOption, parse_prior
from topicframe.state import dirichlet

SWITCH_PRIOR = np.ones(2)
BACKGROUND_PRIOR = 1.0


@dataclass(frozen=True, kw_only=True, eq=False)
class BackgroundWords(Model):
    """Each token is a background word, or else comes from one of its document's topics.

    A token's hidden variable is its topic, or the number of topics if it is a background word.
    """

    name = "background"
    dims: ClassVar = {**Model.dims, "background": ("corpus", "word"), "switch": ("corpus", "source")}

    alpha: PriorOption = option(0.1, help="Prior over topics.", parse=parse_prior)
    beta: PriorOption = option("symmetric", help="Prior over words.", parse=parse_prior)

    def priors(self, corpus: Corpus) -> dict[str, Prior]:
        return {
            "alpha": Prior.of("alpha", self.alpha, self.topics, start=0.1),
            "beta": Prior.of("beta", self.beta, len(corpus.vocabulary), start=0.05),
        }

    def coordinates(self, corpus: Corpus) -> dict[str, list[str]]:
        return {"corpus": ["all"], "source": ["topics", "background"]}

    def word_mixture(self, parameters: Values, corpus: Corpus) -> tuple[np.ndarray, np.ndarray]:
        topical, common = parameters["switch"][0]
        shares = np.column_stack([topical * parameters["doc_topic"], np.full(len(corpus), common)])
        return shares, np.vstack([parameters["topic_word"], parameters["background"]])

    def transform(self, parameters: Values, priors: Values, corpus: Corpus, seed: int) -> np.ndarray:
        return resolve("topicframe_extras.background_gibbs:fold_in")(parameters, priors, corpus, seed)

    def choices(self, corpus: Corpus) -> np.ndarray:
        return np.full(len(corpus.words), self.topics + 1)

    def conditional(self, corpus: Corpus, assignments: np.ndarray, priors: Values) -> dict[str, Dirichlet]:
        words = np.zeros((self.topics + 1, len(corpus.vocabulary)), np.int32)
        documents = np.zeros((len(corpus), self.topics + 1), np.int32)
        np.add.at(words, (assignments, corpus.words), 1)
        np.add.at(documents, (corpus.token_documents, assignments), 1)
        return {
            "topic_word": Dirichlet(words[:-1], priors["beta"], "beta"),
            "doc_topic": Dirichlet(documents[:, :-1], priors["alpha"], "alpha"),
            "background": Dirichlet(words[-1:], np.full(words.shape[1], BACKGROUND_PRIOR)),
            "switch": Dirichlet(np.array([[words[:-1].sum(), words[-1].sum()]]), SWITCH_PRIOR),
        }

    def log_joint(self, corpus: Corpus, assignments: np.ndarray, priors: Values) -> float:
        return sum(table.log_evidence() for table in self.conditional(corpus, assignments, priors).values())

    def simulate(
        self, documents: int, length: int, words: int, seed: int = 0, **given: np.ndarray
    ) -> tuple[Corpus, Values]:
        """A corpus and its true parameters. Tables that are not given are drawn from the priors."""
        rng, names = np.random.default_rng(seed), [f"w{word}" for word in range(words)]
        blank = Corpus.from_matrix(np.zeros((documents, words), int), names)
        priors = {name: prior.value for name, prior in self.priors(blank).items()}
        tables = self.conditional(blank, blank.words, priors)
        truth = {name: dirichlet(rng, table.shapes()) for name, table in tables.items()} | given
        counts = rng.multinomial(length, np.matmul(*self.word_mixture(truth, blank)))
        return Corpus.from_matrix(counts, names), truth

    def pymc_model(self, corpus: Corpus, priors: Values) -> Any:
        import pymc as pm
        from topicframe_pymc import observe_words

        with pm.Model() as model:
            topic_word = pm.Dirichlet("topic_word", priors["beta"], size=self.topics)
            doc_topic = pm.Dirichlet("doc_topic", priors["alpha"], size=len(corpus))
            background = pm.Dirichlet("background", np.full((1, len(corpus.vocabulary)), BACKGROUND_PRIOR))
            switch = pm.Dirichlet("switch", SWITCH_PRIOR[None])[0]
            shares = [switch[0] * doc_topic, switch[1] * np.ones((len(corpus), 1))]
            observe_words(
                corpus, pm.math.concatenate(shares, 1), pm.math.concatenate([topic_word, background])
            )
        return model
