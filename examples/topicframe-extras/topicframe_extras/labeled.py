"""Labeled LDA (Ramage, Hall, Nallapati and Manning 2009), written plainly to check its sampler."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from topicframe import Corpus, Dirichlet, InputError, Model, Prior, option
from topicframe.priors import PriorOption, parse_prior
from topicframe.state import dirichlet

Priors = Mapping[str, np.ndarray]


def log_marginal(counts: np.ndarray, prior: np.ndarray) -> float:
    """Σ_rows log B(counts + prior) − log B(prior). A cell whose prior is 0 is no part of its row."""
    from scipy.special import gammaln

    prior = np.broadcast_to(prior, counts.shape)
    used, totals = counts > 0, prior.sum(axis=1)
    cells = gammaln(counts[used] + prior[used]) - gammaln(prior[used])
    return float(cells.sum() - (gammaln(counts.sum(axis=1) + totals) - gammaln(totals)).sum())


@dataclass(frozen=True, kw_only=True, eq=False)
class LabeledLDA(Model):
    """Labeled LDA: each label has a topic, which only documents with that label may use.

    The labels take the first topics in sorted order. Further topics are open to every document, and a
    document without labels may use any topic.
    """

    name = "labeled-lda"

    tags: str = option("labels", help="Column of labels, with ; between them (labeled-lda).")
    alpha: PriorOption = option(1.0, help="Prior over topics.", parse=parse_prior)
    beta: PriorOption = option("symmetric", help="Prior over words.", parse=parse_prior)

    def priors(self, corpus: Corpus) -> dict[str, Prior]:
        self.allowed(corpus)
        alpha = Prior.of("alpha", self.alpha, self.topics, start=1.0)
        if alpha.learn:
            raise InputError("Labeled LDA cannot learn alpha. Give a number or a vector.")
        return {"alpha": alpha, "beta": Prior.of("beta", self.beta, len(corpus.vocabulary), start=0.01)}

    def _labels(self, corpus: Corpus) -> list[set[str]]:
        if self.tags not in corpus.metadata:
            raise InputError(f"The corpus has no column {self.tags!r}. Name one with tags= (--tags).")
        lists = (cell if isinstance(cell, list) else [cell] for cell in corpus.metadata[self.tags])
        joined = (";".join(str(label) for label in labels if label is not None) for labels in lists)
        return [{label.strip() for label in text.split(";")} - {""} for text in joined]

    def topic_names(self, corpus: Corpus) -> list[str | None]:
        """Each topic's label, or None for an open topic."""
        names = sorted(set().union(*self._labels(corpus)))
        if len(names) > self.topics:
            raise InputError(f"There are {len(names):,} labels, so topics= (--topics) must be at least that.")
        return [*names, *[None] * (self.topics - len(names))]

    def allowed(self, corpus: Corpus) -> np.ndarray:
        """Documents x topics: which may use which."""
        numbers = {name: topic for topic, name in enumerate(self.topic_names(corpus)) if name}
        mask = np.ones((len(corpus), self.topics), bool)
        for row, labels in zip(mask, self._labels(corpus), strict=True):
            if labels:
                row[: len(numbers)] = False
                row[[numbers[label] for label in labels]] = True
        return mask

    def counts(self, corpus: Corpus, topics: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """n_kw and n_dk, from each token's topic."""
        topic_word = np.zeros((self.topics, len(corpus.vocabulary)), np.int32)
        doc_topic = np.zeros((len(corpus), self.topics), np.int32)
        np.add.at(topic_word, (topics, corpus.words), 1)
        np.add.at(doc_topic, (np.repeat(np.arange(len(corpus)), corpus.lengths), topics), 1)
        return topic_word, doc_topic

    def choices(self, corpus: Corpus) -> np.ndarray:
        """A token's hidden variable is a place in its document's list of allowed topics."""
        return np.repeat(self.allowed(corpus).sum(axis=1), corpus.lengths)

    def topics_at(self, corpus: Corpus, places: np.ndarray) -> np.ndarray:
        lists = np.argsort(~self.allowed(corpus), axis=1, kind="stable")
        return lists[np.repeat(np.arange(len(corpus)), corpus.lengths), places]

    def conditional(self, corpus: Corpus, assignments: np.ndarray, priors: Priors) -> dict[str, Dirichlet]:
        topic_word, _ = self.counts(corpus, self.topics_at(corpus, assignments))
        return {"topic_word": Dirichlet(topic_word, priors["beta"], "beta")}

    def log_joint(self, corpus: Corpus, assignments: np.ndarray, priors: Priors) -> float:
        topic_word, doc_topic = self.counts(corpus, self.topics_at(corpus, assignments))
        alpha = priors["alpha"] * self.allowed(corpus)
        return log_marginal(topic_word, priors["beta"]) + log_marginal(doc_topic, alpha)

    def simulate(self, documents: int, length: int, words: int, seed: int = 0) -> tuple[Corpus, Priors]:
        """Each document has two labels, which may coincide."""
        rng = np.random.default_rng(seed)
        pairs = np.column_stack([np.arange(documents), rng.integers(self.topics, size=documents)])
        column = {self.tags: [[f"label{label:05}" for label in pair] for pair in pairs % self.topics]}
        blank = Corpus.from_matrix(np.zeros((documents, words), int), map(str, range(words)), metadata=column)
        priors = self.priors(blank)
        topic_word = dirichlet(rng, np.tile(priors["beta"].value, (self.topics, 1)))
        doc_topic = dirichlet(rng, priors["alpha"].value * self.allowed(blank))
        counts = rng.multinomial(length, doc_topic @ topic_word)
        corpus = Corpus.from_matrix(counts, blank.vocabulary, metadata=column)
        return corpus, {"topic_word": topic_word, "doc_topic": doc_topic}

    def pymc_model(self, corpus: Corpus, priors: Priors) -> Any:
        """Part of a Dirichlet vector, rescaled, is a Dirichlet over that part."""
        import pymc as pm

        from topicframe_pymc import observe_words

        with pm.Model() as model:
            topic_word = pm.Dirichlet("topic_word", priors["beta"], size=self.topics)
            shares = pm.Dirichlet("shares", priors["alpha"], size=len(corpus)) * self.allowed(corpus)
            doc_topic = pm.Deterministic("doc_topic", shares / shares.sum(axis=1, keepdims=True))
            observe_words(corpus, doc_topic, topic_word)
        return model
