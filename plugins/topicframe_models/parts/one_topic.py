"""θ ~ Dir(α), and each document draws one topic for all its tokens, in proportion to θ times its weights.

The hidden variables are the documents' groups. A known group has one choice.
"""

from functools import cached_property
from typing import Any

import numpy as np

from topicframe import Corpus, Dirichlet, Point
from topicframe.priors import RowPrior
from topicframe.state import Table
from topicframe_models.composition import Composition
from topicframe_models.parts.known_groups import labels_of, topic_numbers
from topicframe_models.parts.shares import Shares, count
from topicframe_models.simulation import Simulation


def classify(
    corpus: Corpus, topic_word: np.ndarray, chances: np.ndarray, observed: np.ndarray | None
) -> np.ndarray:
    """p(z_d = k) ∝ chances_dk exp(observed_dk) Π_w φ_kw^c_dw.

    A probability of 0 counts as the smallest float, so a document that no group could have written goes to
    the groups that miss fewest of its tokens.
    """
    from scipy.special import softmax

    counts, used = corpus.to_matrix(), np.flatnonzero(corpus.word_counts)
    scores = counts[:, used] @ np.log(np.maximum(topic_word.T[used], np.finfo(np.float64).tiny))
    with np.errstate(divide="ignore"):
        scores += np.log(chances)
    if observed is not None:
        scores += observed
    return softmax(scores, axis=1)


class OneTopic(Shares):
    kind = "mixture"
    option = "groups"

    @cached_property
    def _numbers(self) -> dict[Any, int]:
        return topic_numbers(labels_of(self.given, self.corpus), self.topics)

    @cached_property
    def known(self) -> np.ndarray:
        """Each document's topic number, or -1 where it is unknown."""
        if self.given is None:
            return np.full(len(self.corpus), -1, np.int32)
        return np.array(
            [self._numbers.get(label, -1) for label in labels_of(self.given, self.corpus)], np.int32
        )

    def topic_names(self) -> list[str | None]:
        names = {} if self.given is None else {number: str(label) for label, number in self._numbers.items()}
        return [names.get(topic) for topic in range(self.topics)]

    def choices(self) -> np.ndarray:
        return np.where(self.known < 0, self.topics, 1)

    def _groups(self, assignments: np.ndarray) -> np.ndarray:
        return np.where(self.known < 0, assignments, self.known)

    def counted(self, assignments: np.ndarray, prior: RowPrior) -> tuple[np.ndarray, dict[str, Dirichlet]]:
        groups = self._groups(assignments)
        weights = count(np.zeros_like(groups), groups, 1, prior, "alpha")
        return groups[self.corpus.token_documents], {"weights": weights}

    def summaries(self, assignments: np.ndarray, tables: dict[str, Dirichlet]) -> dict[str, Table]:
        """Each document's group probabilities, given the other documents' groups."""
        from scipy.special import gammaln, softmax

        corpus, probabilities = self.corpus, np.eye(self.topics)[self._groups(assignments)]
        for document in np.flatnonzero(self.known < 0):
            tokens = corpus.words[corpus.offsets[document] : corpus.offsets[document + 1]]
            words, member = np.bincount(tokens, minlength=len(corpus.vocabulary)), probabilities[document]
            others = tables["topic_word"].shapes() - np.outer(member, words)
            logs = (gammaln(others + words) - gammaln(others)).sum(axis=1)
            logs -= gammaln(others.sum(axis=1) + len(tokens)) - gammaln(others.sum(axis=1))
            probabilities[document] = softmax(np.log(tables["weights"].shapes()[0] - member) + logs)
        return {"doc_topic": Point(probabilities)}

    def generate(self, story: Simulation, whole: Composition) -> np.ndarray:
        documents = np.arange(len(self.corpus))
        story.table("weights", 1, RowPrior(story.truth["alpha"]))
        chances = np.atleast_2d(whole.share_prior(story.truth).block())
        if whole.is_weighted:
            groups = story.choose(chances / chances.sum(axis=1, keepdims=True), documents)
        else:
            groups = story.choose(story.truth["weights"], np.zeros_like(documents))
        if isinstance(self.given, str) and self.given not in self.corpus.metadata:
            story.columns[self.given] = groups
        else:
            groups = self._groups(groups)
        story.truth["doc_topic"] = (groups[:, None] == np.arange(self.topics)).astype(np.float64)
        return groups[self.corpus.token_documents]

    def observe(self, alpha: np.ndarray, weights: Any, topic_word: Any) -> None:
        import pymc as pm

        from topicframe_pymc import observe_groups

        pm.modelcontext(None).add_coord("mixture", [0])
        chances, known = (
            pm.Dirichlet("weights", alpha, shape=(1, self.topics), dims=("mixture", "topic")),
            self.known[:, None],
        )
        if weights is not None:
            chances = chances * weights.positive * weights.allowed
            chances = chances / chances.sum(axis=1, keepdims=True)
        if (known >= 0).any():
            # Only the known group's term is left in the document's sum.
            chances = chances * ((known < 0) | (known == np.arange(self.topics)))
        observe_groups(self.corpus, chances, topic_word)
