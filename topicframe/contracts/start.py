"""Where a chain or an optimiser starts: a guess at the counts, from a plugin or from an earlier fit."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from topicframe.base.options import Options, option
from topicframe.contracts.method import Job, Searches
from topicframe.contracts.reference import resolve
from topicframe.contracts.registry import plugins
from topicframe.errors import one_of
from topicframe.priors import Prior
from topicframe.state import Dirichlet, State

MOST_ROUNDS = MOST_SEARCHES = 1000
LEAST_SEARCHED = 1000  # tokens: with fewer, a chain moves between modes by itself
RANDOM = "random"


@dataclass(frozen=True, kw_only=True)
class PoolOptions(Options):
    searches: int | None = option(
        None,
        help="Independent searches that are pooled into the start, and show which topics are stable.",
        parse=int,
        least=1,
        most=MOST_SEARCHES,
    )


@dataclass(frozen=True, kw_only=True)
class SearchOptions(PoolOptions):
    rounds: int = option(
        0,
        help="Most rounds of splitting and merging the pooled topics.",
        parse=int,
        least=0,
        most=MOST_ROUNDS,
    )


@dataclass(frozen=True, kw_only=True)
class StartOptions(SearchOptions):
    start: str = option("cvb0", help="Where a chain starts: random, or a start that `plugins` lists.")

    def __post_init__(self) -> None:
        super().__post_init__()
        one_of("start", self.start, [RANDOM, *(start.name for start in plugins().records("start"))])


class Guess(NamedTuple):
    """Expected counts by topic for some of a corpus's documents and words, and priors that suit them."""

    documents: np.ndarray
    document_counts: np.ndarray
    words: np.ndarray
    word_counts: np.ndarray
    alpha: np.ndarray
    beta: float
    searches: Searches = ()  # what each of the independent searches behind it found

    @classmethod
    def found(cls, job: Job, options: StartOptions) -> "Guess | None":
        """What the start of that name finds for a job. None means a random start."""
        if options.start == RANDOM:
            return None
        return resolve(plugins().find("start", options.start).function)(job, options)

    @classmethod
    def earlier(cls, state: State, job: Job) -> "Guess":
        """From a fit whose documents and words come first in the job's corpus."""
        theta, phi = (state.tables[name].mean() for name in ("doc_topic", "topic_word"))
        theta *= job.corpus.lengths[: len(theta), None]
        phi *= theta.sum(axis=0)[:, None]
        if (seeds := cls.seeds(state)) is not None:
            phi += seeds
        alpha, beta = (state.priors.get(name, job.priors[name].value) for name in ("alpha", "beta"))
        return cls(
            np.arange(len(theta)), theta, np.arange(phi.shape[1]), phi.T, alpha, float(np.median(beta))
        )

    @staticmethod
    def seeds(state: State) -> np.ndarray | None:
        """Topics x words counts to begin with, for the topics that an update adds: their prior's boosts."""
        table = state.tables["topic_word"]
        if not isinstance(table, Dirichlet) or table.row_prior.boosts is None:
            return None
        return table.row_prior.boosts.toarray() * (table.sizes() == 0)[:, None]

    def learnt(self, priors: Mapping[str, Prior]) -> dict[str, np.ndarray]:
        """Its values for those of a model's priors that are learnt."""
        values = {"alpha": self.alpha, "beta": np.full(len(priors["beta"].value), self.beta)}
        return {name: value for name, value in values.items() if priors[name].learn}
