"""CVB0 as a method of its own."""

from collections.abc import Mapping

import numpy as np
from scipy import sparse

from topicframe import Dirichlet, Job, Kernel, plugins
from topicframe.plugin import Guess, disk, resolve
from topicframe.state import Table
from topicframe_cvb0.search import search_for
from topicframe_cvb0.soft import SoftCounts

# The search leaves the priors near their values, so a few updates do.
# `python -m tests.benchmarks variational` scores the result.
PRIOR_UPDATES, PASSES_BETWEEN = 3, 3
FITTING_UPDATES = 4  # more, where the model's parts have parameters


class CVB0(Kernel):
    """It has no checkpoint: the soft assignments would fill a file many times the size of the corpus."""

    patience = 3  # rounding γ makes the score a little noisy

    def __init__(self, job: Job) -> None:
        super().__init__(job)
        guess = search_for(job, job.options) if job.start is None else Guess.earlier(job.start, job)
        self.priors |= guess.learnt(job.priors)
        self.searches = guess.searches
        self.soft = soft = SoftCounts(job.corpus, job.workers)
        self.composition = job.model.compose(job.corpus)
        self.fitted, soft.boosts = (
            self.composition.start(job.start and job.start.means()),
            self.composition.boosts,
        )
        self._set_priors()
        documents, words = soft.blank()
        documents[guess.documents, : soft.topics] = guess.document_counts
        words[guess.words, : soft.topics] = guess.word_counts
        soft.restart(documents, words, job.rng)
        self._learn_priors()
        self.score = -np.inf

    def _set_priors(self) -> None:
        self.soft.alpha, self.soft.beta = self.priors["alpha"], self.priors["beta"]
        self.share_prior = self.composition.share_prior(self.priors | self.fitted)
        if self.composition.is_weighted:
            patterns, examples = self.composition.patterns
            self.soft.weigh(patterns, self.share_prior.block(examples) / self.soft.alpha)

    def _learn_priors(self) -> None:
        """Before the first step, so that every step is scored under the same priors."""
        soft, rng = self.soft, self.job.rng
        shapes = {name: prior.learn for name, prior in self.job.priors.items() if prior.learn}
        estimate = resolve(plugins().find("estimator", "minka").function)
        for _ in range(PRIOR_UPDATES * bool(shapes) + FITTING_UPDATES * bool(self.fitted)):
            soft.improve(PASSES_BETWEEN, rng)
            # Expected counts vary less than real ones, so the priors are learnt from a draw.
            documents, words = soft.drawn(rng)
            counts = {"alpha": documents, "beta": words.T}
            if self.composition.is_weighted:
                better = self.composition.improve(
                    sparse.csr_array(counts.pop("alpha")), self.priors | self.fitted, self.job.priors
                )
                self.fitted = {name: better.pop(name) for name in self.fitted}
                self.priors |= better
            self.priors |= {n: estimate(counts[n], self.priors[n], shapes[n]) for n in shapes if n in counts}
            self._set_priors()

    def step(self, rng: np.random.Generator) -> None:
        self.score = self.soft.improve(1, rng)

    def objective(self) -> float:
        return self.score

    def draw(self) -> Mapping[str, Table]:
        documents = disk.zeros(self.soft.documents.shape, np.float32, self.job.corpus.folder)
        np.maximum(self.soft.documents, 0, out=documents)
        return {
            "topic_word": Dirichlet(
                np.maximum(self.soft.words.T, 0, order="C"), self.composition.word_prior(self.priors), "beta"
            ),
            "doc_topic": Dirichlet(documents, self.share_prior, "alpha"),
            **self.composition.tables(self.fitted),
        }
