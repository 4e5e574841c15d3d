"""Who owns a row of shares. Each kind of owner says it once, and the rest of a model follows."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, ClassVar

import numpy as np

from topicframe import Corpus, Dirichlet, State
from topicframe.plugin import Doubt, Tally, Tensor
from topicframe.priors import RowPrior, Weights
from topicframe.state import Table

if TYPE_CHECKING:
    from topicframe_models.composed import Composed
    from topicframe_models.composition import Composition
    from topicframe_models.simulation import Simulation


def count(rows: np.ndarray, columns: np.ndarray, row_count: int, prior: RowPrior, name: str) -> Dirichlet:
    """The posterior of `row_count` distributions after seeing each (row, column) pair once."""
    width = len(prior.base)
    cells = np.asarray(rows, np.int64) * width + columns
    return Dirichlet(np.bincount(cells, minlength=row_count * width).reshape(row_count, width), prior, name)


class Shares(ABC):
    """There are `rows` owners. `assignments` hold the value of each hidden variable."""

    table: ClassVar[str]  # the table whose prior is α
    dims: ClassVar[Mapping[str, tuple[str, ...]]] = {}  # its tables beside "doc_topic"
    are_documents: ClassVar[bool] = True
    option: ClassVar[str | None] = None

    def __init__(self, model: "Composed", corpus: Corpus) -> None:
        self.model, self.corpus, self.topics, self.rows = model, corpus, model.topics, len(corpus)

    @abstractmethod
    def choices(self) -> np.ndarray:
        """The number of values of each hidden variable."""

    @cached_property
    def known(self) -> np.ndarray:
        """Each document's one topic, or -1 where that is unknown or it has several."""
        return np.full(len(self.corpus), -1, np.int32)

    def of_documents(self, assignments: np.ndarray) -> np.ndarray:
        """Each document's topic, in a mixture."""
        return np.where(self.known < 0, assignments, self.known)

    def of_tokens(self, assignments: np.ndarray) -> np.ndarray:
        """Each token's topic."""
        return assignments % self.topics

    @abstractmethod
    def counted(self, assignments: np.ndarray, prior: RowPrior) -> tuple[np.ndarray, Dirichlet]:
        """Each token's topic, and the posterior of `table`."""

    def summaries(self, assignments: np.ndarray, tables: dict[str, Dirichlet]) -> dict[str, Table]:
        """What else a sampler reports of a state."""
        return {}

    def log_picks(self) -> float:
        """The log probability of the choices that no table accounts for."""
        return 0.0

    def topic_names(self) -> Sequence[str | None]:
        return ()

    def doubt(self, state: State) -> Doubt | None:
        return Doubt.of_tokens(state.tables.get(self.table), self.corpus)

    def pooled(self, weights: Weights) -> Weights:
        """The owners' weights, from the documents'."""
        return weights

    def pymc_pooled(self, weights: Tensor) -> Tensor:
        return weights

    def unpooled(self, tally: Tally, weights: Weights, rng: np.random.Generator | None) -> Tally:
        """A tally of the `pooled` weights, shared out among the rows that they were pooled from."""
        return tally

    @abstractmethod
    def generate(self, story: "Simulation", composition: "Composition") -> np.ndarray:
        """Draw its tables into `story.truth`, unless they are given. Returns each token's topic."""

    @abstractmethod
    def pymc_shares(self, alpha: np.ndarray, weights: Tensor | None, allowed: np.ndarray | None) -> Tensor:
        """Add its tables to the open PyMC model, and return each document's chances of the topics."""

    def _pymc_table(
        self, axis: str, alpha: np.ndarray, weights: Tensor | None, allowed: np.ndarray | None
    ) -> Tensor:
        import pymc as pm

        dims, shape = (axis, "topic"), (self.rows, self.topics)
        prior = alpha if weights is None else alpha * weights
        if allowed is None or allowed.all():
            return pm.Dirichlet(self.table, prior, shape=shape, dims=dims)
        # Part of a Dirichlet vector, rescaled, is a Dirichlet over that part.
        shares = pm.Dirichlet("open_shares", prior, shape=shape, dims=dims) * allowed
        return pm.Deterministic(self.table, shares / shares.sum(axis=1, keepdims=True), dims=dims)


class ByDocument(Shares):
    """θ_d ~ Dir(α_d), and each token draws its topic from θ_d. Those topics are the hidden variables."""

    table = "doc_topic"

    def choices(self) -> np.ndarray:
        return np.full(len(self.corpus.words), self.topics)

    def counted(self, assignments: np.ndarray, prior: RowPrior) -> tuple[np.ndarray, Dirichlet]:
        return assignments, count(self.corpus.token_documents, assignments, self.rows, prior, "alpha")

    def generate(self, story: "Simulation", composition: "Composition") -> np.ndarray:
        shares = story.table("doc_topic", self.rows, composition.share_prior(story.truth))
        return story.choose(shares, self.corpus.token_documents)

    def pymc_shares(self, alpha: np.ndarray, weights: Tensor | None, allowed: np.ndarray | None) -> Tensor:
        return self._pymc_table("document", alpha, weights, allowed)
