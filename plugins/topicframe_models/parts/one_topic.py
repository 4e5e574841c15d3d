"""θ ~ Dir(α), and each document draws one topic for all its tokens, in proportion to θ times its weights.

The hidden variables are the documents' groups. A known group has one choice.
"""

from collections.abc import Iterable, Mapping
from functools import cached_property
from typing import ClassVar

import numpy as np

from topicframe import Corpus, Dirichlet, InputError, Point, State
from topicframe.errors import unknown
from topicframe.plugin import DATA, Doubt, Tensor, ragged
from topicframe.priors import RowPrior
from topicframe.state import Table, layered
from topicframe_models.composition import Composition
from topicframe_models.parts.shares import Shares, count
from topicframe_models.simulation import Simulation

Label = str | int | float | None  # of a known group


class OneTopic(Shares):
    table = "weights"
    dims: ClassVar = {"weights": ("mixture", "topic")}
    option = "groups"

    @property
    def given(self) -> str | list[Label] | None:
        return getattr(self.model, str(self.option))

    @cached_property
    def _numbers(self) -> dict[Label, int]:
        return topic_numbers(labels_of(self.given, self.corpus), self.topics)

    @cached_property
    def known(self) -> np.ndarray:
        """Each document's topic number, or -1 where it is unknown."""
        if self.given is None:
            return super().known
        return np.array(
            [self._numbers.get(label, -1) for label in labels_of(self.given, self.corpus)], np.int32
        )

    def topic_names(self) -> list[str | None]:
        names = {} if self.given is None else {number: str(label) for label, number in self._numbers.items()}
        return [names.get(topic) for topic in range(self.topics)]

    def choices(self) -> np.ndarray:
        return np.where(self.known < 0, self.topics, 1)

    def of_tokens(self, assignments: np.ndarray) -> np.ndarray:
        return self.of_documents(assignments)[self.corpus.token_documents]

    def counted(self, assignments: np.ndarray, prior: RowPrior) -> tuple[np.ndarray, Dirichlet]:
        groups = self.of_documents(assignments)
        return self.of_tokens(assignments), count(np.zeros_like(groups), groups, 1, prior, "alpha")

    def doubt(self, state: State) -> Doubt | None:
        if not {"doc_topic", "weights"} <= state.tables.keys():
            return None
        means = state.means()
        values = layered({"alpha": means["weights"][0]}, means)
        return Doubt(state.tables["doc_topic"], self.model.compose(self.corpus).share_prior(values))

    def summaries(self, assignments: np.ndarray, tables: dict[str, Dirichlet]) -> dict[str, Table]:
        """Each document's group probabilities, given the others' groups. With more data, just its group."""
        from scipy.special import gammaln, softmax

        corpus, probabilities = self.corpus, np.eye(self.topics)[self.of_documents(assignments)]
        for document in np.flatnonzero((self.known < 0) & DATA.isdisjoint(self.model.kinds())):
            tokens = corpus.words[corpus.offsets[document] : corpus.offsets[document + 1]]
            words, member = np.bincount(tokens, minlength=len(corpus.vocabulary)), probabilities[document]
            others = tables["topic_word"].shapes() - np.outer(member, words)
            logs = (gammaln(others + words) - gammaln(others)).sum(axis=1)
            logs -= gammaln(others.sum(axis=1) + len(tokens)) - gammaln(others.sum(axis=1))
            probabilities[document] = softmax(np.log(tables["weights"].shapes()[0] - member) + logs)
        return {"doc_topic": Point(probabilities)}

    def generate(self, story: Simulation, composition: Composition) -> np.ndarray:
        documents = np.arange(len(self.corpus))
        story.table("weights", 1, RowPrior(story.truth["alpha"]))
        chances = np.atleast_2d(composition.share_prior(story.truth).block())
        if composition.is_weighted:
            groups = story.choose(chances / chances.sum(axis=1, keepdims=True), documents)
        else:
            groups = story.choose(story.truth["weights"], np.zeros_like(documents))
        if isinstance(self.given, str) and self.given not in self.corpus.metadata:
            story.columns[self.given] = groups
        else:
            groups = self.of_documents(groups)
        story.truth["doc_topic"] = (groups[:, None] == np.arange(self.topics)).astype(np.float64)
        return groups[self.corpus.token_documents]

    def pymc_shares(self, alpha: np.ndarray, weights: Tensor | None, allowed: np.ndarray | None) -> Tensor:
        import pymc as pm

        pm.modelcontext(None).add_coord("mixture", [0])
        chances = pm.Dirichlet("weights", alpha, shape=(1, self.topics), dims=("mixture", "topic"))
        if weights is not None:
            chances = chances * weights * allowed
            chances = chances / chances.sum(axis=1, keepdims=True)
        if ((known := self.known[:, None]) >= 0).any():
            # Only the known group's term is left in the document's sum.
            chances = chances * ((known < 0) | (known == np.arange(self.topics)))
        return chances


def clean(column: object) -> list[Label]:
    """Plain labels, with None for a missing or blank one."""
    if isinstance(column, bytes | Mapping | set) or not isinstance(column, Iterable):
        raise InputError(f"groups must be a column's name, or one label per document, not {column!r:.40}.")
    return [_label(value) for value in column]


def _label(value: object) -> Label:
    value = value.item() if isinstance(value, np.generic) else value
    if ragged.is_missing(value):
        return None
    if isinstance(value, str):
        return value.strip() or None
    if isinstance(value, int | float):
        # A column of whole numbers with gaps arrives as floats.
        return int(value) if isinstance(value, float) and value.is_integer() else value
    raise InputError(f"A document's group must be one name or number, or None, not {value!r:.40}.")


def labels_of(groups: str | list[Label] | None, corpus: Corpus) -> list[Label]:
    """Each document's label, from the `groups` option."""
    if groups is None:
        return [None] * len(corpus)
    if isinstance(groups, str):
        if groups not in corpus.metadata:
            raise InputError(f"groups=: {unknown('column', groups, corpus.metadata)}")
        return clean(corpus.metadata[groups])
    if len(groups) != len(corpus):
        raise InputError(
            f"There are {len(corpus):,} documents, but groups has {len(groups):,} labels. For labels that"
            " follow their documents into a split, put them in the metadata and give that column's name."
        )
    return list(groups)


def topic_numbers(labels: list[Label], topics: int) -> dict[Label, int]:
    """Labels that are all topic numbers stand for themselves. Others are numbered in sorted order."""
    distinct = {label for label in labels if label is not None}
    if all(type(label) is int and 0 <= label < topics for label in distinct):
        return {label: int(label) for label in distinct}
    if len(distinct) > topics:
        raise InputError(f"groups has {len(distinct):,} different labels, so topics= must be at least that.")
    ordered = sorted(distinct, key=lambda label: (isinstance(label, str), label))
    return {label: number for number, label in enumerate(ordered)}
