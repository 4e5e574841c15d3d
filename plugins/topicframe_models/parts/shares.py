"""How documents get their topics. Each kind says it once, and the rest of a model follows."""

from abc import ABC, abstractmethod
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np

from topicframe import Dirichlet, Part
from topicframe.priors import RowPrior
from topicframe.state import Table

if TYPE_CHECKING:
    from topicframe_models.composition import Composition
    from topicframe_models.simulation import Simulation


def count(rows: np.ndarray, columns: np.ndarray, row_count: int, prior: RowPrior, name: str) -> Dirichlet:
    """The posterior of `row_count` distributions after seeing each (row, column) pair once."""
    width = len(prior.base)
    cells = np.asarray(rows, np.int64) * width + columns
    return Dirichlet(np.bincount(cells, minlength=row_count * width).reshape(row_count, width), prior, name)


class Shares(Part, ABC):
    """`assignments` hold the value of each hidden variable, and `whole` is the model that this is part of."""

    kind: ClassVar[str]

    @abstractmethod
    def choices(self) -> np.ndarray:
        """The number of values of each hidden variable."""

    @abstractmethod
    def counted(self, assignments: np.ndarray, prior: RowPrior) -> tuple[np.ndarray, dict[str, Dirichlet]]:
        """Each token's topic, and the posterior of the tables whose prior is α."""

    def summaries(self, assignments: np.ndarray, tables: dict[str, Dirichlet]) -> dict[str, Table]:
        """What else a sampler reports of a state."""
        return {}

    def log_picks(self) -> float:
        """The log probability of the choices that no table accounts for."""
        return 0.0

    @abstractmethod
    def generate(self, story: "Simulation", whole: "Composition") -> np.ndarray:
        """Draw its tables into `story.truth`, unless they are given. Returns each token's topic."""

    @abstractmethod
    def observe(self, alpha: np.ndarray, weights: Any, topic_word: Any) -> None:
        """Add its tables and the words to the open PyMC model. `weights` is documents x topics, or None."""
