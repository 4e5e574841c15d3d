"""CVB0 as a method of its own."""

from collections.abc import Mapping

import numpy as np

from topicframe import Dirichlet, Job, Kernel
from topicframe.plugin import disk
from topicframe.state import Table
from topicframe_cvb0.search import Guess, search_for
from topicframe_cvb0.soft import SoftCounts
from topicframe_minka.fixed_point import estimate

PRIOR_UPDATES, PASSES_BETWEEN = 3, 3


class CVB0(Kernel):
    """It has no checkpoint: the soft assignments would fill a file many times the size of the corpus."""

    patience = 3  # rounding γ makes the score a little noisy

    def __init__(self, job: Job) -> None:
        super().__init__(job)
        guess = search_for(job, job.options.rounds) if job.start is None else Guess.earlier(job.start, job)
        self.priors |= guess.learnt(job.priors)
        self.soft = soft = SoftCounts(job.corpus, job.workers)
        soft.alpha, soft.beta = self.priors["alpha"], self.priors["beta"]
        documents, words = soft.blank()
        documents[guess.documents, : soft.topics] = guess.document_counts
        words[guess.words, : soft.topics] = guess.word_counts
        soft.restart(documents, words, job.rng)
        self._learn_priors()
        self.score = -np.inf

    def _learn_priors(self) -> None:
        """Before the first step, so that every step is scored under the same priors."""
        soft, rng = self.soft, self.job.rng
        shapes = {name: prior.learn for name, prior in self.job.priors.items() if prior.learn}
        for _ in range(PRIOR_UPDATES if shapes else 0):
            soft.improve(PASSES_BETWEEN, rng)
            # Expected counts vary less than real ones, so the priors are learnt from a draw.
            documents, words = soft.drawn(rng)
            counts = {"alpha": documents, "beta": words.T}
            self.priors |= {name: estimate(counts[name], self.priors[name], shapes[name]) for name in shapes}
            soft.alpha, soft.beta = self.priors["alpha"], self.priors["beta"]

    def step(self, rng: np.random.Generator) -> None:
        self.score = self.soft.improve(1, rng)

    def objective(self) -> float:
        return self.score

    def draw(self) -> Mapping[str, Table]:
        documents = disk.zeros(self.soft.documents.shape, np.float32, self.job.corpus.folder)
        np.maximum(self.soft.documents, 0, out=documents)
        return {
            "topic_word": Dirichlet(np.maximum(self.soft.words.T, 0, order="C"), self.priors["beta"], "beta"),
            "doc_topic": Dirichlet(documents, self.priors["alpha"], "alpha"),
        }
