"""What every sampler here does for a model's parts: it holds their parameters, and draws them."""

from typing import Any

import numpy as np

from topicframe import Job, Kernel, Point
from topicframe.plugin import Values
from topicframe.state import Table

SMALL = 50_000  # tokens, under which the parameters are drawn at every sweep
LONGEST_WAIT = 8  # sweeps between draws of them
HEAD_START = 10  # sweeps of warm-up in which topics take shape, before any parameter is drawn to suit them


class ComposedSampler(Kernel):
    def __init__(self, job: Job) -> None:
        super().__init__(job)
        self.topics: int = job.model.topics
        self.iteration, self.whole = job.iteration, job.model.compose(job.corpus)
        self.pinned = self.whole.pinned
        self.drawn = self.whole.start(job.saved, job.start and job.start.means())
        # A draw costs about as much for each cell of the prior as a sweep does for each token.
        tokens, cells = len(job.corpus.words), len(self.whole.patterns[1]) * self.topics if self.drawn else 0
        self._wait = 1 if tokens < SMALL else min(3 + 4 * cells // tokens, LONGEST_WAIT)

    @property
    def values(self) -> Values:
        return {**self.priors, **self.drawn}

    def draw_parameters(self, rng: np.random.Generator) -> None:
        """Call it before each sweep. Its schedule depends on no draw, so the chain stays exact."""
        if (
            self.drawn
            and self.iteration % self._wait == 0
            and self.iteration >= min(HEAD_START, self.job.warmup)
        ):
            self.drawn = self.drawn | self.whole.draw(self.document_counts(), self.values, rng)
        self.iteration += 1

    def improve_parameters(self) -> None:
        better = self.whole.improve(self.document_counts(), self.values, self.job.priors)
        self.drawn = {name: better.pop(name) for name in self.drawn}
        self.priors = self.priors | better

    def document_counts(self) -> Any:
        """How often each document has drawn each topic from its prior, as a CSR array."""
        raise NotImplementedError

    def parameter_tables(self) -> dict[str, Table]:
        return {name: Point(value) for name, value in self.drawn.items()}
