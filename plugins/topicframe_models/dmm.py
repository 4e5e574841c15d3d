"""The Dirichlet-multinomial mixture (Nigam et al. 2000; Yin and Wang 2014)."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from topicframe import Corpus, Dirichlet, InputError, Point, Prior, option
from topicframe.plugin import resolve
from topicframe.priors import PriorOption, parse_prior
from topicframe.state import Table
from topicframe_models.base import ALPHA_HELP, DirichletModel
from topicframe_models.counts import count, log_beta, log_marginal
from topicframe_models.known_groups import clean, labels_of, topic_numbers
from topicframe_models.simulation import Lengths, Simulated, Simulation, size_of

Priors = Mapping[str, np.ndarray]


@dataclass(frozen=True, kw_only=True, eq=False)
class DMM(DirichletModel):
    """Dirichlet-multinomial mixture: each document has one topic. Suits short texts.

    The weights θ ~ Dir(α), and each document draws its group from θ. The hidden variables are the
    documents' groups; a known group has one choice.
    """

    name = "dmm"
    dims: ClassVar = {
        "topic_word": ("topic", "word"),
        "weights": ("mixture", "topic"),
        "doc_topic": ("document", "topic"),
    }
    one_topic_per_document = True
    tables: ClassVar = {name: f"topicframe_models.group_tables:{name}" for name in ("groups", "evidence")}

    alpha: PriorOption = option("symmetric", help=ALPHA_HELP, parse=parse_prior)
    groups: str | Sequence[Any] | None = option(
        None, help="Column of known groups, blank where unknown (dmm)."
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.groups is not None and not isinstance(self.groups, str):
            object.__setattr__(self, "groups", clean(self.groups))

    def starts(self) -> tuple[float, float]:
        return 0.1, 0.07

    def priors(self, corpus: Corpus) -> dict[str, Prior]:
        self.known_groups(corpus)
        return super().priors(corpus)

    def known_groups(self, corpus: Corpus) -> np.ndarray:
        """Each document's topic number, or -1 where it is unknown."""
        if self.groups is None:
            return np.full(len(corpus), -1, np.int32)
        labels = labels_of(self.groups, corpus)
        numbers = topic_numbers(labels, self.topics)
        return np.array([numbers.get(label, -1) for label in labels], np.int32)

    def topic_names(self, corpus: Corpus) -> list[str | None]:
        """The label of each topic that is a known group, and None for the others."""
        numbers = topic_numbers(labels_of(self.groups, corpus), self.topics)
        names = {number: str(label) for label, number in numbers.items()}
        return [names.get(topic) for topic in range(self.topics)]

    def classify(self, parameters: Mapping[str, np.ndarray], corpus: Corpus) -> np.ndarray:
        """p(z_d = k) ∝ θ_k Π_w φ_kw^c_dw, from the words alone.

        A probability of 0 counts as the smallest float, so a document that no group could have written
        goes to the groups that miss fewest of its tokens.
        """
        from scipy.special import softmax

        tiny = np.finfo(np.float64).tiny
        counts, used = corpus.to_matrix(), np.flatnonzero(corpus.word_counts)
        scores = counts[:, used] @ np.log(np.maximum(parameters["topic_word"].T[used], tiny))
        with np.errstate(divide="ignore"):
            scores += np.log(np.ravel(parameters["weights"]))
        return softmax(scores, axis=1)

    def doc_topic(self, parameters: Mapping[str, np.ndarray], corpus: Corpus) -> np.ndarray:
        known = self.known_groups(corpus)
        probabilities = self.classify(parameters, corpus)
        probabilities[known >= 0] = known[known >= 0, None] == np.arange(self.topics)
        return probabilities

    def choices(self, corpus: Corpus) -> np.ndarray:
        return np.where(self.known_groups(corpus) < 0, self.topics, 1)

    def _groups(self, corpus: Corpus, assignments: Any) -> np.ndarray:
        known = self.known_groups(corpus)
        return np.where(known < 0, assignments, known)

    def _counts(self, corpus: Corpus, groups: np.ndarray, priors: Priors) -> dict[str, Dirichlet]:
        topics = groups[corpus.token_documents]
        return {
            "topic_word": count(topics, corpus.words, self.topics, priors["beta"], "beta"),
            "weights": count(np.zeros_like(groups), groups, 1, priors["alpha"], "alpha"),
        }

    def conditional(self, corpus: Corpus, assignments: Any, priors: Priors) -> dict[str, Table]:
        """The K + 1 Dirichlets, and each document's group probabilities given the other documents' groups."""
        from scipy.special import softmax

        groups = self._groups(corpus, assignments)
        tables = self._counts(corpus, groups, priors)
        probabilities = np.eye(self.topics)[groups]
        for document in np.flatnonzero(self.known_groups(corpus) < 0):
            tokens = corpus.words[corpus.offsets[document] : corpus.offsets[document + 1]]
            words, member = np.bincount(tokens, minlength=len(corpus.vocabulary)), probabilities[document]
            others = tables["topic_word"].counts - np.outer(member, words) + priors["beta"]
            sizes = tables["weights"].counts[0] - member + priors["alpha"]
            probabilities[document] = softmax(np.log(sizes) + log_beta(others + words) - log_beta(others))
        return {**tables, "doc_topic": Point(probabilities)}

    def log_joint(self, corpus: Corpus, assignments: Any, priors: Priors) -> float:
        """p(w, z) = Π_k B(n_k + β) / B(β) · B(m + α) / B(α)."""
        return log_marginal(*self._counts(corpus, self._groups(corpus, assignments), priors).values())

    def posterior(self, corpus: Corpus, priors: Priors) -> dict[str, Dirichlet]:
        """The exact posterior of "topic_word" and "weights", when every group is known."""
        known = self.known_groups(corpus)
        if missing := np.count_nonzero(known < 0):
            raise InputError(
                f"The closed form needs every document's group in groups= (--groups); {missing:,} lack one."
            )
        return self._counts(corpus, known, priors)

    def log_evidence(self, corpus: Corpus, priors: Priors) -> float:
        """The exact log p(words, groups), when every group is known."""
        return log_marginal(*self.posterior(corpus, priors).values())

    def simulate(
        self,
        documents: int | None = None,
        length: Lengths = 100,
        words: int | None = None,
        seed: int = 0,
        *,
        topic_word: Any = None,
        weights: Any = None,
    ) -> Simulated:
        """A corpus and its true parameters, with a 1 at each document's group in "doc_topic".

        If `groups` names a column, the corpus has the true groups there.
        """
        listed = isinstance(self.groups, list)
        documents = len(self.groups or ()) if listed and documents is None else size_of(documents, None, 0)
        story = Simulation(self, documents, length, words, seed, topic_word, alpha=1.0)
        groups = story.choose(story.table("weights", weights, 1, "alpha"), np.zeros(documents, np.int64))
        if listed:
            groups = self._groups(Corpus.from_tokens([[]] * documents), groups)
        story.truth["doc_topic"] = (groups[:, None] == np.arange(self.topics)).astype(np.float64)
        column = {self.groups: groups} if isinstance(self.groups, str) else None
        return story.corpus(groups[story.token_documents()]).labelled(metadata=column), story.truth

    def pymc_model(self, corpus: Corpus, priors: Priors) -> Any:
        return resolve("topicframe_pymc.models:dmm")(self, corpus, priors)
