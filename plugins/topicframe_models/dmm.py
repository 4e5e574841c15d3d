"""The Dirichlet-multinomial mixture (Nigam et al. 2000; Yin and Wang 2014)."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Self

import numpy as np

from topicframe import Corpus, Dirichlet, InputError, option
from topicframe.nested import compact, leaf_mean
from topicframe.plugin import Simulated, Values, Vectors, Wording
from topicframe.priors import PriorOption, parse_prior
from topicframe.state import layered
from topicframe_models.composed import ALPHA_HELP, DocumentModel
from topicframe_models.composition import Composition
from topicframe_models.parts.content import Content
from topicframe_models.parts.keywords import Keywords, KeywordWeights
from topicframe_models.parts.labels import Labels
from topicframe_models.parts.one_topic import OneTopic, clean
from topicframe_models.parts.outcome import Outcome
from topicframe_models.parts.regression import Regression


@dataclass(frozen=True, kw_only=True, eq=False)
class DMM(DocumentModel):
    """Dirichlet-multinomial mixture: each document has one topic. Suits short texts."""

    name = "dmm"
    wording = Wording(
        "a Dirichlet-multinomial mixture (Nigam et al. 2000; Yin and Wang 2014) of up to {topics} topics",
        (
            "Nigam et al. (2000). Text classification from labeled and unlabeled documents using EM."
            " Machine Learning 39.",
            "Yin and Wang (2014). A Dirichlet multinomial mixture model-based approach for short text"
            " clustering. KDD.",
        ),
    )
    share_owner, shares = "mixture", OneTopic
    holds_merged = True
    default_with = ("embeddings",)
    optional_parts = (
        Regression,
        Content,
        Keywords,
        KeywordWeights,
        Labels,
        Outcome,
        "topicframe_embeddings:Embeddings",
    )
    dims: ClassVar = {
        "topic_word": ("topic", "word"),
        "weights": ("mixture", "topic"),
        "doc_topic": ("document", "topic"),
    }
    one_topic_per_document = True
    tables: ClassVar = {name: f"topicframe_models.group_tables:{name}" for name in ("groups", "evidence")}

    alpha: PriorOption = option("symmetric", help=ALPHA_HELP, parse=parse_prior)
    groups: str | Sequence[object] | None = option(
        None, help="Column of known groups, blank where unknown (dmm)."
    )
    embeddings: Vectors | None = option(
        None, help="The texts' vectors: a .npy file, or a model's name or folder (dmm)."
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.groups is not None and (self.keywords, self.labels) != (None, None):
            raise InputError(
                "groups= numbers the topics itself. With keywords, give the column as labels= alone."
            )
        if self.groups is not None and not isinstance(self.groups, str):
            object.__setattr__(self, "groups", clean(self.groups))

    def lacks(self, *members: str) -> str | None:
        if "simulate" in members and self.groups is not None:
            return "known groups are not drawn from the prior"
        return super().lacks(*members)

    def starts(self) -> tuple[float, float]:
        """Near Yin and Wang's values. A smaller β would make a document's first group hard to leave."""
        return 0.1, 0.07

    def part_wordings(self) -> list[Wording]:
        column = " from {groups}" * isinstance(self.groups, str)
        known = Wording(f"Documents whose group was known{column} were held in it.")
        return [*[known] * (self.groups is not None), *super().part_wordings()]

    def chances(self, parameters: Values, corpus: Corpus, new: bool = False) -> np.ndarray:
        """Each document's group probabilities before its words are seen."""
        from scipy.special import softmax

        chances = softmax(self._log_chances(parameters, self.compose(corpus, new)), axis=1)
        return chances if new else self._with_known(chances, corpus)

    def _log_chances(self, parameters: Values, composition: Composition) -> np.ndarray:
        # An update's documents have no parameters of their own yet.
        by_document = any("document" in axes for part in composition.parts for axes in part.dims.values())
        drawn = composition.start(None, parameters) if by_document else {}
        values = layered({"alpha": np.ravel(parameters["weights"])}, drawn, parameters)
        with np.errstate(divide="ignore"):
            logs = np.log(composition.share_prior(values).block()) + np.zeros((len(composition.corpus), 1))
        observed = composition.log_likelihoods(values)
        return logs if observed is None else logs + observed

    def classify(self, parameters: Values, corpus: Corpus, new: bool = True) -> np.ndarray:
        """p(z_d = k) ∝ chances_dk Π_w φ_kw^c_dw, with no regard to known groups.

        A probability of 0 counts as the smallest float, so a document that no group could have written goes
        to the groups that miss fewest of its tokens.
        """
        from scipy.special import softmax

        composition, counts = self.compose(corpus, new), corpus.to_matrix()
        scores, tiny = self._log_chances(parameters, composition), np.finfo(np.float64).tiny
        if composition.sliced is None or "slice_word" not in parameters:
            used = np.flatnonzero(corpus.word_counts)
            return softmax(
                counts[:, used] @ np.log(np.maximum(parameters["topic_word"].T[used], tiny)) + scores, axis=1
            )
        index, tables = composition.sliced.slices().of_documents, compact(parameters, "slice_word")
        for number in np.unique(index):
            rows = counts[index == number]
            used = np.unique(rows.indices)
            scores[index == number] += rows[:, used] @ np.log(
                np.maximum(leaf_mean(tables, number, used).T, tiny)
            )
        return softmax(scores, axis=1)

    def doc_topic(self, parameters: Values, corpus: Corpus) -> np.ndarray:
        return self._with_known(self.classify(parameters, corpus, new=False), corpus)

    def _with_known(self, probabilities: np.ndarray, corpus: Corpus) -> np.ndarray:
        known = OneTopic(self, corpus).known
        probabilities[known >= 0] = known[known >= 0, None] == np.arange(self.topics)
        return probabilities

    def extended(self, old: Corpus, joined: Corpus) -> Self:
        model = super().extended(old, joined)
        if isinstance(self.groups, list):
            model = replace(model, groups=self.groups + [None] * (len(joined) - len(old)))
        if not np.array_equal(OneTopic(model, joined).known[: len(old)], OneTopic(self, old).known):
            raise InputError("A new label in groups would renumber the topics. Fit all the documents again.")
        return model

    def posterior(self, corpus: Corpus, priors: Values) -> dict[str, Dirichlet]:
        """The exact posterior of "topic_word" and "weights", when every group is known."""
        composition = self.compose(corpus)
        if self.kinds() - {"mixture", "boosts"}:
            raise InputError(
                "There is no closed form where a document has weights, words or data of its own."
            )
        if missing := np.count_nonzero(composition.known_groups < 0):
            raise InputError(
                f"The closed form needs every document's group in groups=; {missing:,} lack one."
            )
        return self._counted(composition, composition.known_groups, priors)

    def log_evidence(self, corpus: Corpus, priors: Values) -> float:
        """The exact log p(words, groups), when every group is known."""
        return sum(table.log_evidence() for table in self.posterior(corpus, priors).values())

    def simulate(self, documents: int | None = None, *more: Any, **given: Any) -> Simulated:  # type: ignore[override]
        """The truth has a 1 at each document's group. If `groups` names a column, the corpus has it."""
        listed = isinstance(self.groups, list) and documents is None
        return super().simulate(len(self.groups or ()) if listed else documents, *more, **given)
