"""The Dirichlet-multinomial mixture (Nigam et al. 2000; Yin and Wang 2014)."""

from collections import ChainMap
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Self, cast

import numpy as np

from topicframe import Corpus, Dirichlet, InputError, option
from topicframe.plugin import Values, Wording
from topicframe.priors import PriorOption, parse_prior
from topicframe_models.composed import ALPHA_HELP, PREVALENCE_HELP
from topicframe_models.parts.keywords import Keywords, KeywordWeights
from topicframe_models.parts.known_groups import clean
from topicframe_models.parts.labels import Labels
from topicframe_models.parts.one_topic import OneTopic, classify
from topicframe_models.parts.regression import Regression
from topicframe_models.simulation import Simulated
from topicframe_models.steered import LABELS_HELP, Steered


@dataclass(frozen=True, kw_only=True, eq=False)
class DMM(Steered):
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
    shares = OneTopic
    optional_parts = (
        Regression,
        Keywords,
        KeywordWeights,
        Labels,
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
    prevalence: str | None = option(None, help=PREVALENCE_HELP)
    labels: str | None = option(None, help=LABELS_HELP)
    groups: str | Sequence[Any] | None = option(
        None, help="Column of known groups, blank where unknown (dmm)."
    )
    embeddings: Any = option(None, help="The texts' vectors: a .npy file, or a model's name or folder (dmm).")

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.groups is not None and (self.keywords, self.labels) != (None, None):
            raise InputError(
                "groups= numbers the topics itself. With keywords, give the column as labels= alone."
            )
        if self.groups is not None and not isinstance(self.groups, str):
            object.__setattr__(self, "groups", clean(self.groups))

    def starts(self) -> tuple[float, float]:
        return 0.1, 0.07

    def classify(self, parameters: Values, corpus: Corpus, new: bool = True) -> np.ndarray:
        """Each document's group probabilities, with no regard to known groups."""
        values = ChainMap[str, Any]({"alpha": np.ravel(parameters["weights"])}, cast(Any, parameters))
        whole = self.compose(corpus, new)
        chances = whole.share_prior(values).block()
        return classify(corpus, parameters["topic_word"], chances, whole.log_likelihoods(parameters))

    def doc_topic(self, parameters: Values, corpus: Corpus) -> np.ndarray:
        known, probabilities = OneTopic(self, corpus).known, self.classify(parameters, corpus, new=False)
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
        whole = self._of_words_alone(corpus, "closed form")
        if whole.is_weighted:
            raise InputError("There is no closed form where each document has its own weights.")
        if missing := np.count_nonzero(whole.shares.known < 0):
            raise InputError(
                f"The closed form needs every document's group in groups= (--groups); {missing:,} lack one."
            )
        return self._counted(whole, whole.shares.known, priors)

    def log_evidence(self, corpus: Corpus, priors: Values) -> float:
        """The exact log p(words, groups), when every group is known."""
        return sum(table.log_evidence() for table in self.posterior(corpus, priors).values())

    def simulate(self, documents: int | None = None, *more: Any, **given: Any) -> Simulated:  # type: ignore[override]
        """The truth has a 1 at each document's group. If `groups` names a column, the corpus has it."""
        listed = isinstance(self.groups, list) and documents is None
        return super().simulate(len(self.groups or ()) if listed else documents, *more, **given)
