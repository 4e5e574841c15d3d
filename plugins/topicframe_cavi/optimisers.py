"""Batch and stochastic variational EM, for any Family.

With each Dirichlet at its optimum, prior + expected counts, the evidence lower bound is

    Σ over Dirichlets of [log B(prior + counts) − log B(prior)] + the entropy of the assignments.
"""

from collections.abc import Mapping
from itertools import chain, islice
from typing import TYPE_CHECKING

import numpy as np
from scipy import sparse

from topicframe import Dirichlet, InputError, Job, Kernel, Point, State
from topicframe.plugin import Guess, disk
from topicframe.state import Table
from topicframe_cavi.by_author import AuthorFamily
from topicframe_cavi.by_document import DocumentFamily
from topicframe_cavi.dirichlet import Evidence, evidence, learn, minka_step
from topicframe_cavi.family import Family, counts_of
from topicframe_cavi.one_topic import MixtureFamily
from topicframe_cavi.passes import Sums, deal, stream
from topicframe_cavi.shards import PlacedShard, Plan, cut, dispatch
from topicframe_cavi.topics import Topics

if TYPE_CHECKING:
    from topicframe_cavi import StochasticOptions
    from topicframe_models.composed import Composed

FAMILIES: dict[str | None, type[Family]] = {
    "documents": DocumentFamily,
    "mixture": MixtureFamily,
    "authors": AuthorFamily,
}
UPDATE_SETTLING_PASSES = 10  # more than a fit's, since no search has seen the new documents
ROUGHLY_SETTLED = 0.01  # the tolerance of a document in those passes, which only need to place it
FITTING_PASSES = 8  # more at the start, where parts weigh α, each of which brings their parameters nearer
BATCH_TOKENS = 1 << 16  # in a mini-batch, by default: four of the least shards, so that threads can share it
DOCUMENTS_PER_TOPIC = 4  # in one at least, so that it seldom misses a topic
LEAST_BATCHES = 8  # so that a pass over a small corpus still takes several stochastic steps


class BatchOptimiser(Kernel["Composed", "StochasticOptions"]):
    """Variational EM (Blei, Ng and Jordan 2003). A step updates priors, documents, then topics."""

    def __init__(self, job: Job["Composed", "StochasticOptions"]) -> None:
        super().__init__(job)
        self.family = family = FAMILIES[job.model.share_owner](job)
        self.iteration = job.iteration
        runs = [cut(job.corpus, batch) for batch in self._batches(np.arange(family.first, len(job.corpus)))]
        self.shards = job.workers.map(lambda run: PlacedShard(job.workers, family.shard(run)), chain(*runs))
        shards = iter(self.shards)
        self.batches = [list(islice(shards, len(of_batch))) for of_batch in runs]
        # An update revisits too few documents to judge the priors by, so it keeps them.
        self.learnt = {name: p.learn for name, p in job.priors.items() if p.learn and job.start is None}
        if family.composition.is_weighted:
            self.learnt.pop("alpha", None)  # it is fitted with the parts' parameters
        if family.composition.boosts is not None:
            self.learnt.pop("beta", None)  # Newton's method would take the boosts for tokens
        if job.start is not None:
            for name, value in job.start.priors.items():
                self.priors[name] = np.pad(value, (0, len(self.priors[name]) - len(value)), "median")
        self.earlier = self._earlier_topics(), family.earlier_shared()
        self.earlier_bound = self._earlier_bound()
        self.bound = -np.inf
        self.seen: dict[str, Evidence] = {}
        if job.saved is not None:
            self._restore(job.saved)
        elif job.start is not None:
            self._start_update(job.start)
        else:
            self._start()

    def _start(self) -> None:
        family = self.family
        self.topics, self.shared = family.start()
        if family.composition.boosts is not None:
            self.topics = Topics.of(self.topics.counts * self.topics.scale + self.earlier[0].counts)
        self._settle(family.settling_passes)
        if family.composition.is_weighted and isinstance(family, DocumentFamily):
            for _ in range(FITTING_PASSES):
                self.topics = self._batch_pass(self._plan()._replace(scored=False)).topics
                self._fit_parts()

    def _start_update(self, earlier: State) -> None:
        self.topics, self.shared = self.earlier
        if (seeds := Guess.seeds(earlier)) is not None:
            counts = self.topics.counts.copy()
            counts[: seeds.shape[1]] += seeds.T
            self.topics = Topics.of(counts)
        self._settle(UPDATE_SETTLING_PASSES)

    def _settle(self, passes: int) -> None:
        for _ in range(passes):
            sums = self._batch_pass(
                self._plan()._replace(means=True, tolerance=ROUGHLY_SETTLED, scored=False)
            )
            self.topics, self.shared = sums.topics, sums.shared

    def _fit_parts(self) -> None:
        """Expected counts are rounded at random, since their many small values would pass for a large α."""
        family, expected = self.family, self.family.gathered(self.shards)
        counts = sparse.csr_array(np.floor(expected + self.job.rng.random(expected.shape, np.float32)))
        better = family.composition.improve(counts, self.priors | family.fitted, self.job.priors)
        family.fitted = {name: better.pop(name) for name in family.fitted}
        self.priors |= better

    def _earlier_bound(self) -> float:
        """The part of the bound that belongs to an earlier fit's documents, or to the boosts."""
        is_blank = self.job.start is None and self.family.composition.boosts is None
        return 0.0 if is_blank else self._measure(Sums(*self.earlier))[0]

    def _batches(self, documents: np.ndarray) -> list[np.ndarray]:
        return [documents]

    def _earlier_topics(self) -> Topics:
        job, family = self.job, self.family
        counts = np.zeros((len(job.corpus.vocabulary), family.topics), np.float32)
        if job.start is not None:
            table = job.start.tables["topic_word"]
            if isinstance(table, Point):
                counts[: table.shape[1]] = table.mean().T * family.earlier_sizes()
            else:
                counts[: table.shape[1]] = counts_of(table).T
        if family.composition.boosts is not None:  # they count as tokens that never move
            counts += family.composition.boosts.T.toarray()
        return Topics.of(counts)

    def _plan(self) -> Plan:
        rows = self.family.composition.share_prior(self.priors | self.family.fitted)
        return Plan(self.priors["alpha"], self.priors["beta"], rows=None if rows.is_even else rows)

    def _batch_pass(self, plan: Plan) -> Sums:
        sums = Sums(*self.earlier)
        dispatch(self.job.workers, self.shards, self.topics, self.shared, plan, sums.absorb)
        return sums

    def _pass(self, rng: np.random.Generator) -> Sums:
        return self._batch_pass(self._plan())

    def step(self, rng: np.random.Generator) -> None:
        for name in self.seen:
            self.priors[name] = self._better_prior(name)
        sums = self._pass(rng)
        self.iteration += 1
        self.topics, self.shared = sums.topics, sums.shared
        self.bound, evidences = self._measure(sums)
        self.seen = {name: evidences[name] for name in self.learnt}

    def _better_prior(self, name: str) -> np.ndarray:
        prior, seen, shape = self.priors[name], self.seen[name], self.learnt[name]
        if name == "beta" and shape == "symmetric":
            trial = minka_step(prior, seen, self.topics.sizes)
            if self.topics.evidence(trial, self.job.workers).log_ratio > seen.log_ratio:
                return trial
        return learn(prior, seen, shape)

    def _measure(self, sums: Sums) -> tuple[float, dict[str, Evidence]]:
        """The bound, and what each prior can be learnt from."""
        seen = {
            "alpha": sums.evidence.plus(evidence(sums.shared, self.priors["alpha"])),
            "beta": sums.topics.evidence(self.priors["beta"], self.job.workers),
        }
        return sums.entropy + seen["alpha"].log_ratio + seen["beta"].log_ratio, seen

    def objective(self) -> float:
        """In an update, the bound on the new documents' probability given the earlier fit."""
        return self.bound - self.earlier_bound

    def draw(self) -> Mapping[str, Table]:
        beta, counts = self.priors["beta"], self.topics.counts.T.copy()
        composition, fitted = self.family.composition, self.family.fitted
        if composition.boosts is not None:
            counts = np.maximum(counts - composition.boosts.toarray(), 0, dtype=np.float32)
        topic_word: Table = Dirichlet(counts, composition.word_prior(self.priors), "beta")
        if not beta.any():
            # A topic that holds no token has no estimate, so it gets the corpus's own frequencies.
            counts[~counts.any(axis=1)] = self.job.corpus.word_counts
            topic_word = Point(counts / counts.sum(axis=1, dtype=np.float64, keepdims=True))
        return {
            "topic_word": topic_word,
            **self.family.tables(self.shards, self.shared, composition.share_prior(self.priors | fitted)),
            **composition.tables(fitted),
        }

    def checkpoint(self) -> Mapping[str, np.ndarray]:
        states = disk.joined((shard.state for shard in self.shards), np.float32, self.job.corpus.folder)
        return {
            "word_counts": self.topics.counts.copy(),
            "topic_sizes": self.topics.sizes.copy(),
            "shared": self.shared.copy(),
            "states": states.reshape(-1, *self.shards[0].state.shape[1:]),
            **self.family.fitted,
            "bound": np.array([self.bound]),
            **{f"{name}_seen": np.hstack(seen) for name, seen in self.seen.items()},
        }

    def _restore(self, saved: Mapping[str, np.ndarray]) -> None:
        self.topics, self.shared = self.earlier
        self.seen = {name: Evidence(0.0, self.priors[name], 0) for name in self.learnt}
        # These arrays come from a file, and kernels check no bounds.
        arrays = {}
        for name, like in self.checkpoint().items():
            if name not in saved or saved[name].shape != like.shape:
                raise InputError(
                    f"The saved {name} do not fit the corpus, so the file is damaged. Fit again."
                )
            # The shards copy their own parts of the states.
            arrays[name] = np.array(
                saved[name], like.dtype, order="C", copy=None if name == "states" else True
            )
        self.topics, self.shared = Topics(arrays["word_counts"], arrays["topic_sizes"]), arrays["shared"]
        ends = np.cumsum([len(shard.state) for shard in self.shards])
        for shard, state in zip(self.shards, np.split(arrays["states"], ends[:-1]), strict=True):
            shard.state = state
        self.bound = float(arrays["bound"][0])
        for name in self.learnt:
            packed = arrays[f"{name}_seen"]
            self.seen[name] = Evidence(float(packed[0]), packed[1:-1], int(packed[-1]))


class StochasticOptimiser(BatchOptimiser):
    """Stochastic variational inference (Hoffman, Blei, Wang and Paisley 2013). A step is one pass.

    The topics take a step of size (delay + t)^−decay after mini-batch t. A pass ends at the sum of its
    batches' counts, which averages away the steps' noise, forgets no rare word, and has an exact bound.
    """

    patience = 2  # a stochastic pass may lose a little by chance

    def _batches(self, documents: np.ndarray) -> list[np.ndarray]:
        size = self.job.options.batch_size
        if size is None:
            batches = max(LEAST_BATCHES, int(self.job.corpus.lengths[documents].sum()) // BATCH_TOKENS)
            size = max(
                len(documents) // batches + 1,
                min(DOCUMENTS_PER_TOPIC * self.family.topics, len(documents) // 2),
            )
        return deal(documents, size)

    def _pass(self, rng: np.random.Generator) -> Sums:
        options, number = self.job.options, len(self.batches)
        rates = (options.delay + self.iteration * number + np.arange(1, number + 1.0)) ** -options.decay
        steps = zip((self.batches[turn] for turn in rng.permutation(number)), rates, strict=True)
        sums, tokens = Sums(*self.earlier), sum(int(shard.lengths.sum()) for shard in self.shards)
        # The steps move only the counts of these documents: an earlier fit's stay beneath them.
        beneath = self.earlier[0] if self.earlier[0].sizes.any() else None
        moving = self.topics if beneath is None else self.topics.above(beneath)
        stream(self.job.workers, steps, tokens, moving, self.shared, self._plan(), sums)
        return sums
