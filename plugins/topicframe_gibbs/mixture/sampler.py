"""Collapsed Gibbs sampling for the Dirichlet-multinomial mixture."""

from collections.abc import Mapping

import numpy as np
from scipy import sparse

from topicframe import Dirichlet, Job, Kernel, Point
from topicframe.plugin import log_evidence, ragged
from topicframe.state import Table
from topicframe_gibbs.blocked.start import checked
from topicframe_gibbs.counts import stacked
from topicframe_gibbs.mixture.kernels import (
    Counts,
    Documents,
    Scratch,
    Smoothing,
    conditionals,
    count_all,
    sweep,
)
from topicframe_gibbs.mixture.moves import merge, split
from topicframe_gibbs.mixture.start import starting_groups

# After its first ROUND sweeps, warm-up searches for ROUNDS more such rounds. Each begins with a split and
# merges MERGE_PHASE sweeps later, or as soon as warm-up is over.
ROUND, ROUNDS, MERGE_PHASE = 6, 10, 4
PIECE = 2048  # documents whose probabilities a thread works out at a time
# With more groups than this, a state pools each document's probabilities that lie under FAINT.
FEW_GROUPS = 16
FAINT = 0.005


class DMMSampler(Kernel):
    """One document's draw changes the next one's conditional, so a chain runs on one thread."""

    trace_every = 5

    def __init__(self, job: Job) -> None:
        super().__init__(job)
        corpus, self.topics, self.iteration = job.corpus, job.model.topics, job.iteration
        self.known = job.model.known_groups(corpus)
        self.least_priors = {name: prior.value for name, prior in job.model.priors(corpus).items()}
        # Held in order of length, which is the order of a sweep.
        self.order = np.argsort(corpus.lengths, kind="stable")
        self.free = np.flatnonzero(self.known[self.order] < 0)
        size = len(corpus.vocabulary)
        counts, words, offsets = ragged.counted(*ragged.take(corpus.words, corpus.offsets, self.order), size)
        self.documents = Documents(
            words.view(np.uint32), counts, offsets.view(np.uint32), corpus.lengths[self.order]
        )
        spread = ragged.tally(words, size)
        self.starts = ragged.offsets_of(np.minimum(spread, self.topics)).astype(np.uint32)
        if job.saved is None:
            self._assign(starting_groups(job, self.known)[self.order])
        else:
            self._assign(checked(job.saved, "groups", len(corpus), self.topics)[self.order])

    def _assign(self, groups: np.ndarray) -> None:
        self.assigned = groups.astype(np.int32)
        places = int(self.starts[-1])
        lists = np.zeros(places, np.uint16), np.zeros(places, np.int32), self.starts, self.starts[:-1].copy()
        self.counts = Counts(*lists, *np.zeros((2, self.topics), np.int64))
        count_all(self.documents, self.assigned, self.counts)
        self.table: sparse.csc_array | None = None  # the counts as a state holds them, until they change

    def _smoothing(self, priors: Mapping[str, np.ndarray]) -> Smoothing:
        corpus = self.job.corpus
        alpha, beta = (np.array(priors[name], np.float64) for name in ("alpha", "beta"))
        reaches = np.log1p(corpus.word_counts / beta), np.log1p(len(corpus.words) / beta.sum())
        return Smoothing(alpha, beta, beta.sum(), *reaches)

    def _scratch(self) -> Scratch:
        return Scratch(*np.zeros((4, self.topics)))

    def step(self, rng: np.random.Generator) -> None:
        self.iteration += 1
        priors = self._search(rng) if len(self.free) else self.priors
        state = self.assigned, self.counts, self._smoothing(priors), self._scratch()
        sweep(self.documents, self.free, *state, rng.random(len(self.free)))
        self.table = None

    def _search(self, rng: np.random.Generator) -> Mapping[str, np.ndarray]:
        """Split or merge if it is time to. Returns the priors of the coming sweep."""
        rounds, phase = divmod(self.iteration - 1, ROUND)
        past_warmup = self.iteration - self.job.warmup
        if not 0 < rounds <= ROUNDS or past_warmup > 1:
            return self.priors
        # A learnt β shrinks to suit whatever pieces there are, and then favours ever more of them.
        priors = {name: np.maximum(value, self.least_priors[name]) for name, value in self.priors.items()}
        if phase == 0 and past_warmup <= 0:
            self._assign(split(self.assigned, self.free, self.topics, rng))
        elif phase == MERGE_PHASE or (past_warmup == 1 and 0 < phase < MERGE_PHASE):
            anchored = np.isin(np.arange(self.topics), self.known)
            self._assign(
                merge(self._topic_word().tocsr(), self.counts.members, anchored, priors)[self.assigned]
            )
        return priors if past_warmup <= 0 else self.priors

    def learns_priors_after(self, iteration: int) -> bool:
        return iteration % 10 == 0

    def _topic_word(self) -> sparse.csc_array:
        if self.table is not None:
            return self.table
        counts = self.counts
        filled = np.flatnonzero(counts.tokens != 0)
        offsets = ragged.offsets_of((counts.ends - counts.starts[:-1]).astype(np.int64)).astype(np.int32)
        cells = counts.tokens[filled], counts.groups[filled].astype(np.int32), offsets
        self.table = sparse.csc_array(cells, shape=(self.topics, len(counts.ends)))
        self.table.sort_indices()  # the lists' order depends on the chain's past
        return self.table

    def _doc_topic(self) -> sparse.csr_array:
        """p(z_d | the other documents' groups), which averages to the posterior with less noise than z_d."""
        least = 0.0 if self.topics <= FEW_GROUPS else FAINT
        prior, most = self._smoothing(self.priors), min(self.topics, int(1 / FAINT) + 1)
        uniforms = np.random.default_rng([self.iteration, *self.counts.members]).random(len(self.free))

        def piece(start: int) -> sparse.csr_array:
            chosen = self.free[start : start + PIECE]
            groups, chances = np.empty(len(chosen) * most, np.int32), np.empty(len(chosen) * most)
            ends = np.zeros(len(chosen) + 1, np.int32)
            state = self.assigned, self.counts, prior, self._scratch()
            conditionals(self.documents, chosen, *state, uniforms[start:], least, groups, chances, ends[1:])
            cells = chances[: ends[-1]].copy(), groups[: ends[-1]].copy(), ends
            return sparse.csr_array(cells, shape=(len(chosen), self.topics))

        fixed = np.flatnonzero(self.known >= 0)
        ones = np.ones(len(fixed)), self.known[fixed], np.arange(len(fixed) + 1, dtype=np.int32)
        parts = self.job.workers.map(piece, range(0, len(self.free), PIECE))
        table = stacked([*parts, sparse.csr_array(ones, shape=(len(fixed), self.topics))])
        return table[np.argsort(np.concatenate([self.order[self.free], fixed]))]

    def draw(self) -> Mapping[str, Table]:
        tables: dict[str, Table] = {
            "topic_word": Dirichlet(self._topic_word(), self.priors["beta"], "beta"),
            "weights": Dirichlet(self.counts.members[None].copy(), self.priors["alpha"], "alpha"),
        }
        # It costs a sweep, and warm-up draws only to learn the priors.
        if self.iteration > self.job.warmup or not self.job.warmup:
            tables["doc_topic"] = Point(self._doc_topic())
        return tables

    def objective(self) -> float:
        members = log_evidence(sparse.csr_array(self.counts.members[None]), self.priors["alpha"])
        return members + log_evidence(self._topic_word(), self.priors["beta"])

    def statistics(self) -> Mapping[str, float]:
        return {"groups": float(np.count_nonzero(self.counts.members))}

    def checkpoint(self) -> Mapping[str, np.ndarray]:
        groups = np.empty_like(self.assigned)
        groups[self.order] = self.assigned
        return {"groups": groups}
