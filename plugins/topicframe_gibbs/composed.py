"""What every sampler here does for a model's parts: it holds their parameters, and draws them."""

from typing import TYPE_CHECKING, TypeVar

import numpy as np
from scipy import sparse

from topicframe import Job, Kernel
from topicframe.plugin import PoolOptions, Values
from topicframe.state import Table

if TYPE_CHECKING:
    from topicframe_models.composed import Composed

Chosen = TypeVar("Chosen", bound=PoolOptions)

# `python -m tests.benchmarks covariates` measures what these cost.
SMALL = 50_000  # tokens, under which a fit is quick even if the parameters are drawn at every sweep
SHORTEST_WAIT, LONGEST_WAIT = 3, 8  # sweeps between draws. The counts that they follow change little in fewer
SWEEPS_PER_DRAW = 4  # spent on tokens for each one's worth that is spent on a draw
HEAD_START = 10  # sweeps of warm-up in which topics take shape, before any parameter is drawn to suit them


class ComposedSampler(Kernel["Composed", Chosen]):
    """A subclass says what its assignments hold, for each kind of part that its method serves."""

    def __init__(self, job: "Job[Composed, Chosen]") -> None:
        super().__init__(job)
        self.topics = job.model.topics
        self.iteration = job.iteration
        self.composition = job.model.compose(job.corpus)
        self.pinned = self.composition.pinned
        self.drawn = self.composition.start(job.saved, job.start.means() if job.start else None)
        # A draw costs about as much for each cell of the prior as a sweep does for each token.
        tokens, cells = (
            len(job.corpus.words),
            len(self.composition.patterns[1]) * self.topics if self.drawn else 0,
        )
        self._wait = (
            1 if tokens < SMALL else min(SHORTEST_WAIT + SWEEPS_PER_DRAW * cells // tokens, LONGEST_WAIT)
        )
        self._draws_weights = self.composition.draws_mixture or any(
            part.dims for part in self.composition.weighing
        )

    @property
    def values(self) -> Values:
        return {**self.priors, **self.drawn}

    def draw_parameters(self, rng: np.random.Generator) -> None:
        """Call it before each sweep. Its schedule depends on no draw, so the chain stays exact."""
        is_due = self.iteration % self._wait == 0 and self.iteration >= min(HEAD_START, self.job.warmup)
        if self.drawn and is_due:
            if self._draws_weights:
                self.draw_weights(self.prior_counts(), rng)
            self._update_others(rng)
        self.iteration += 1

    def draw_weights(self, counts: sparse.csr_array, rng: np.random.Generator) -> None:
        updates = self.composition.updates(self.values, rng, tunes=self.iteration < self.job.warmup)
        self.drawn = self.drawn | updates.of_weights(counts)

    def _update_others(self, rng: np.random.Generator | None) -> None:
        updates = self.composition.updates(self.values, rng, tunes=self.iteration < self.job.warmup)
        updates.of_boosts(self.word_counts)
        self.drawn = self.drawn | updates.of_data(self.token_counts, self.document_shares)

    def improve_weights(self) -> None:
        """Bring the weights' parameters, and α if it is learnt, nearer to what suits the assignments."""
        better = self.composition.improve(self.prior_counts(), self.values, self.job.priors)
        self.drawn = {name: better.pop(name) for name in self.drawn}
        self.priors = self.priors | better

    def improve_parameters(self) -> None:
        """The same for all the parameters. It is no draw, so it belongs to a start."""
        if self.composition.is_weighted:
            self.improve_weights()
        self._update_others(None)

    def prior_counts(self) -> sparse.csr_array:
        """How often each owner of shares has drawn each topic from its prior."""
        raise NotImplementedError

    def word_counts(self) -> sparse.csr_array | sparse.csc_array:
        """The counts whose prior is β."""
        raise NotImplementedError

    def token_counts(self) -> sparse.csr_array:
        """Each document's tokens by topic."""
        raise NotImplementedError

    def document_shares(self) -> np.ndarray:
        """A draw of each document's shares."""
        raise NotImplementedError

    def parameter_tables(self) -> dict[str, Table]:
        return self.composition.tables(self.drawn)
