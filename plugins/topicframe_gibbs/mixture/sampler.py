"""Collapsed Gibbs sampling for the Dirichlet-multinomial mixture."""

from collections.abc import Mapping
from copy import copy
from dataclasses import replace
from functools import cached_property, partial

import numpy as np
from scipy import sparse

from topicframe import Dirichlet, Job, Point, stop_if_interrupted
from topicframe.plugin import LEAST_SEARCHED, Outline, PoolOptions, disk, ragged
from topicframe.state import Table
from topicframe_gibbs.blocked.start import checked
from topicframe_gibbs.composed import ComposedSampler
from topicframe_gibbs.counts import stacked
from topicframe_gibbs.mixture.conditional import Scratch, Smoothing
from topicframe_gibbs.mixture.kernels import conditionals, sweep
from topicframe_gibbs.mixture.lists import Counts, Documents, count_all, no_counts, with_boosts
from topicframe_gibbs.mixture.moves import merge, rejoined, renumbered, split
from topicframe_gibbs.mixture.observed import Observed
from topicframe_gibbs.mixture.start import guessing_part, outline, pooled_groups, starting_groups

# `python -m tests.benchmarks.dmm` measures the groups that this schedule finds, and its time.
# After its first ROUND sweeps, warm-up searches for ROUNDS more such rounds. Each begins with a split and
# merges MERGE_PHASE sweeps later, or as soon as warm-up is over.
ROUND, ROUNDS, MERGE_PHASE = 6, 10, 4
SEARCHES, ROUNDS_AFTER_SEARCHES = 7, 2
SEARCH = "..../..+"  # one of the independent searches: sweeps, splits (/) and merges (+)
GUESSED_SEARCH = "..."  # from the groups that a part suggests, splits and merges gain nothing more
MERGE_PASSES = 4  # each joins pairs, so together they can mend a group that is in many pieces
SEARCH_MERGE_PASSES = 2  # a search needs fewer, since pooling joins the rest
PIECE = 2048  # documents whose probabilities a thread works out at a time
# With more groups than this, a state pools each document's probabilities that lie under FAINT.
FEW_GROUPS = 16
FAINT = 0.005
LEAST_CHANCE = 1e-30  # keeps the logarithm of an allowed group's prior finite


class MixtureSampler(ComposedSampler[PoolOptions]):
    """One document's draw changes the next one's conditional, so a sweep runs on one thread."""

    trace_every = 5

    def __init__(self, job: Job) -> None:
        super().__init__(job)
        corpus, self.known, self.boosts = job.corpus, self.composition.known_groups, self.composition.boosts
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
        if self.boosts is not None:
            spread += ragged.tally(self.boosts.indices, size)
        self.patterns, self.observed = self.composition.patterns[0][self.order], Observed(self.composition)
        self.starts = ragged.offsets_of(np.minimum(spread, self.topics)).astype(np.uint32)
        self.anchored = np.isin(np.arange(self.topics), [*np.unique(self.known), *range(self.pinned)])
        helps = len(corpus.words) >= LEAST_SEARCHED and self.topics > 1
        # A run with no warm-up is asked for as plain sweeps, and searches only if told to.
        searches = helps and (job.options.searches or SEARCHES * (job.warmup > 0))
        self.rounds = ROUNDS_AFTER_SEARCHES if searches > 1 and job.start is None else ROUNDS
        self.earlier: np.ndarray | None = None  # in an update, the groups whose numbers are to be kept
        if job.start is not None:
            self.earlier = starting_groups(job, self.composition)[self.order]
        if job.saved is not None:
            self._assign(checked(job.saved, "groups", len(corpus), self.topics)[self.order])
        elif self.earlier is not None:
            self._assign(self.earlier)
        elif searches > 1 and len(self.free):
            self._assign(self._pooled_searches(searches)[self.order])
            if self.drawn:
                self.improve_parameters()
        else:
            self._assign(starting_groups(job, self.composition)[self.order])

    def _pooled_searches(self, searches: int) -> np.ndarray:
        """The groups that several short runs agree on."""
        job = self.job
        runs = job.workers.in_waves(lambda rng: copy(self)._search_once(rng), job.rng.spawn(searches))
        found, self.searches = zip(*runs, strict=True)
        groups = pooled_groups(np.array(found), np.flatnonzero(self.anchored), job)
        is_held = (self.known >= 0) | self._is_barred(groups)
        return np.where(is_held, found[0], groups)

    def _search_once(self, rng: np.random.Generator) -> tuple[np.ndarray, Outline]:
        self.observed = Observed(self.composition)
        self._assign(starting_groups(replace(self.job, rng=rng), self.composition)[self.order])
        for move in GUESSED_SEARCH if guessing_part(self.job, self.composition) else SEARCH:
            if move == "/":
                self._split(rng)
            elif move == "+":
                self._merge(self.priors, SEARCH_MERGE_PASSES)
            else:
                stop_if_interrupted()
                self._sweep(self.priors, rng)
        return self._groups(), outline(self._topic_word(), self._groups(), self.job)

    def _is_barred(self, groups: np.ndarray) -> np.ndarray:
        return self.composition.at_start.cells(np.arange(len(groups)), groups) == 0

    def _assign(self, groups: np.ndarray) -> None:
        self.assigned = groups.astype(np.int32)
        self.counts = no_counts(self.starts, self.topics)
        if self.boosts is not None:
            self.counts = with_boosts(self.counts, self.boosts.tocsc())
        count_all(self.documents, self.assigned, self.counts)
        self.table: sparse.csc_array | None = None  # the counts as a state holds them, until they change

    def _smoothing(self, priors: Mapping[str, np.ndarray]) -> Smoothing:
        corpus = self.job.corpus
        alpha, beta = (np.array(priors[name], np.float64) for name in ("alpha", "beta"))
        most = corpus.word_counts if self.boosts is None else corpus.word_counts + self.boosts.sum(axis=0)
        reaches = np.log1p(most / beta), np.log1p(most.sum() / beta.sum())
        rest = (
            self.patterns,
            beta,
            beta.sum(),
            most.astype(np.float64),
            *reaches,
            self.observed.logs,
            self.order,
        )
        if not self.composition.is_weighted:
            return Smoothing(alpha, 1.0, np.zeros((0, 0)), *rest)
        return Smoothing(np.ones_like(alpha), 0.0, self._chances(), *rest)

    def _chances(self) -> np.ndarray:
        """Each pattern's probabilities of the groups. A floor keeps the kernel's products in range."""
        rows = self.composition.share_prior(self.values).block(self.composition.patterns[1])
        return np.where(rows > 0, np.maximum(rows / rows.sum(axis=1, keepdims=True), LEAST_CHANCE), 0)

    def prior_counts(self) -> sparse.csr_array:
        cells = np.ones(len(self.order)), self._groups(), np.arange(len(self.order) + 1)
        return sparse.csr_array(cells, shape=(len(self.order), self.topics))

    def token_counts(self) -> sparse.csr_array:
        return sparse.csr_array(self.prior_counts() * self.job.corpus.lengths[:, None])

    def document_shares(self) -> np.ndarray:
        return self.prior_counts().toarray()

    def word_counts(self) -> sparse.csr_array | sparse.csc_array:
        return self._topic_word()

    def _groups(self) -> np.ndarray:
        groups = np.empty_like(self.assigned)
        groups[self.order] = self.assigned
        return groups

    def step(self, rng: np.random.Generator) -> None:
        self.draw_parameters(rng)
        self._sweep(self._search(rng) if len(self.free) else self.priors, rng)

    def _split(self, rng: np.random.Generator) -> None:
        self._assign(split(self.assigned, self.free, self.topics, self.pinned, rng))

    def _merge(self, priors: Mapping[str, np.ndarray], passes: int = MERGE_PASSES) -> None:
        gains = partial(self.observed.merge_gains, self._groups())
        counts, chances = (self._topic_word().tocsr(), self.counts.members), partial(self._doc_topic, priors)
        joined = merge(*counts, self.anchored, priors, gains, chances)
        groups, changed = joined[self.assigned], (joined != np.arange(self.topics)).any()
        if self.earlier is not None:
            groups = renumbered(groups, self.earlier, self.anchored)
            groups = rejoined(groups, self._groups_before_update, self.anchored)
        self._assign(groups)
        # Sweeps wear a needless group away, but not one whose drawn parameters hold on to its members.
        if changed and self.observed.parts and passes > 1:
            self._merge(priors, passes - 1)

    @cached_property
    def _groups_before_update(self) -> np.ndarray:
        """In the order of a sweep, with -1 for each new document."""
        groups = np.full(len(self.order), -1)
        if self.job.start and "doc_topic" in self.job.start.tables:  # an optimiser's start has only topics
            table = self.job.start.tables["doc_topic"]
            old = np.concatenate([table.mean(run).argmax(axis=1) for run in disk.pieces(*table.shape)])
            groups[: len(old)] = old
        return groups[self.order]

    def _sweep(self, priors: Mapping[str, np.ndarray], rng: np.random.Generator) -> None:
        if self.observed.is_used:
            self.observed.draw(self._groups(), self.values, rng)
        state = self.assigned, self.counts, self._smoothing(priors), Scratch.of(self.topics)
        sweep(self.documents, self.free, *state, rng.random(len(self.free)))
        self.table = None

    def _search(self, rng: np.random.Generator) -> Mapping[str, np.ndarray]:
        """Split or merge if it is time to. Returns the priors of the coming sweep."""
        rounds, phase = divmod(self.iteration - 1, ROUND)
        past_warmup = self.iteration - self.job.warmup
        if not 0 < rounds <= self.rounds or past_warmup > 1:
            return self.priors
        # A learnt β shrinks to suit whatever pieces there are, and then favours ever more of them.
        priors = {name: np.maximum(value, self.least_priors[name]) for name, value in self.priors.items()}
        if phase == 0 and past_warmup <= 0:
            self._split(rng)
        elif phase == MERGE_PHASE or (past_warmup == 1 and 0 < phase < MERGE_PHASE):
            self._merge(priors)
        else:
            return priors if past_warmup <= 0 else self.priors
        if self.drawn:  # or a new group would keep the weight that it had while empty
            self.improve_parameters()
        return priors if past_warmup <= 0 else self.priors

    def learns_priors_after(self, iteration: int) -> bool:
        return iteration % 10 == 0

    def _topic_word(self) -> sparse.csc_array:
        if self.table is not None:
            return self.table
        counts = self.counts
        filled = np.flatnonzero(counts.tokens != 0)
        offsets = np.searchsorted(filled, counts.starts).astype(np.int32)
        cells = counts.tokens[filled], counts.groups[filled].astype(np.int32), offsets
        self.table = sparse.csc_array(cells, shape=(self.topics, len(counts.ends)))
        self.table.sort_indices()  # the lists' order depends on the chain's past
        if self.boosts is not None:
            self.table = (self.table - self.boosts).rint().astype(np.int32).tocsc()
            self.table.eliminate_zeros()
        return self.table

    def _doc_topic(self, priors: Mapping[str, np.ndarray], least: float = FAINT) -> sparse.csr_array:
        """p(z_d | the other documents' groups), which averages to the posterior with less noise than z_d."""
        uniforms = np.random.default_rng([self.iteration, *self.counts.members]).random(len(self.free))
        fixed = np.flatnonzero(self.known >= 0)
        ones = np.ones(len(fixed)), self.known[fixed], np.arange(len(fixed) + 1, dtype=np.int32)
        parts = self._chances_of_free(self._smoothing(priors), uniforms, least)
        table = stacked([*parts, sparse.csr_array(ones, shape=(len(fixed), self.topics))])
        return table[np.argsort(np.concatenate([self.order[self.free], fixed]))]

    def _chances_of_free(
        self, prior: Smoothing, uniforms: np.ndarray, least: float
    ) -> list[sparse.csr_array]:
        def piece(start: int) -> sparse.csr_array:
            chosen, state = self.free[start : start + PIECE], (self.assigned, self.counts, prior)
            return self._conditionals(self.documents, chosen, state, uniforms[start:], least)

        return self.job.workers.map(piece, range(0, len(self.free), PIECE))

    def _conditionals(
        self, documents: Documents, chosen: np.ndarray, state: tuple[np.ndarray, Counts, Smoothing],
        uniforms: np.ndarray, least: float,
    ) -> sparse.csr_array:  # fmt: skip
        room = len(chosen) * min(self.topics, int(1 / FAINT) + 1)
        groups, chances, ends = np.empty(room, np.int32), np.empty(room), np.zeros(len(chosen) + 1, np.int32)
        conditionals(
            documents, chosen, *state, Scratch.of(self.topics), uniforms, least, groups, chances, ends[1:]
        )
        cells = chances[: ends[-1]].copy(), groups[: ends[-1]].copy(), ends
        return sparse.csr_array(cells, shape=(len(chosen), self.topics))

    def _dirichlets(self) -> dict[str, Dirichlet]:
        return {
            "topic_word": Dirichlet(self.word_counts(), self.composition.word_prior(self.priors), "beta"),
            "weights": Dirichlet(self.counts.members[None].copy(), self.priors["alpha"], "alpha"),
        }

    def draw(self) -> Mapping[str, Table]:
        tables = {**self._dirichlets(), **self.parameter_tables(), **self.observed.tables()}
        # It costs a sweep, and warm-up draws only to learn the priors.
        if self.iteration > self.job.warmup or not self.job.warmup:
            tables["doc_topic"] = Point(self._doc_topic(self.priors, FAINT * (self.topics > FEW_GROUPS)))
        return tables

    def objective(self) -> float:
        words, members = self._word_evidence(), self._dirichlets()["weights"].log_evidence()
        if self.composition.is_weighted:
            with np.errstate(divide="ignore"):
                members = np.log(self._chances()[self.patterns, self.assigned]).sum()
        data = self.observed.log_evidence(self._groups(), self.values)
        return members + words + self.composition.log_prior(self.values) + data

    def _word_evidence(self) -> float:
        return self._dirichlets()["topic_word"].log_evidence()

    def statistics(self) -> Mapping[str, float]:
        return {"groups": float(np.count_nonzero(self.counts.members))}

    def checkpoint(self) -> Mapping[str, np.ndarray]:
        return {"groups": self._groups(), **self.drawn}
