"""A mixture whose groups' words vary by slice. Given its parent, a slice's β just differs by group."""

from collections.abc import Mapping
from copy import copy
from dataclasses import replace

import numpy as np
from scipy import sparse

from topicframe import Job, stop_if_interrupted
from topicframe.plugin import ragged
from topicframe.state import Table
from topicframe_gibbs.counts import stacked
from topicframe_gibbs.mixture.conditional import Scratch, Smoothing
from topicframe_gibbs.mixture.kernels import sweep
from topicframe_gibbs.mixture.lists import Counts, Documents, count_all
from topicframe_gibbs.mixture.sampler import ROUND, MixtureSampler
from topicframe_gibbs.sliced.parents import Cells
from topicframe_gibbs.sliced.tree import Tree

# Stands in for β, whose place the parent takes. It is far above the rounding error of the kernel's counts.
FLOOR = 1e-10


class GroupSlice:
    """Some documents, over just their words. `places` say where they stand in the sampler's order."""

    def __init__(self, documents: Documents, places: np.ndarray, is_free: np.ndarray) -> None:
        cells, offsets = ragged.spans(documents.offsets.astype(np.int64), places)
        self.places, self.free = places, np.flatnonzero(is_free[places])
        self.words, words = np.unique(documents.words[cells], return_inverse=True)
        self.documents = Documents(
            words.astype(np.uint32),
            documents.repeats[cells],
            offsets.astype(np.uint32),
            documents.lengths[places],
        )

    def cells(self, groups: np.ndarray, topics: int) -> Cells:
        table = np.zeros((len(self.words), topics), np.int32)
        owners = np.repeat(groups, np.diff(self.documents.offsets))
        np.add.at(table, (self.documents.words, owners), self.documents.repeats)
        return Cells.of(table, self.words)

    def under(
        self, parent: np.ndarray, groups: np.ndarray, members: np.ndarray, pooled: Smoothing
    ) -> tuple[Counts, Smoothing]:
        """What the kernel reads, with a words x groups prior held among the counts as boosts are."""
        topics, words = len(members), len(self.words)
        starts, prior = np.arange(words + 1, dtype=np.uint32) * np.uint32(topics), parent[:, :topics]
        counts = Counts(
            np.tile(np.arange(topics, dtype=np.uint16), words), prior[self.words].astype(np.float64).ravel(),
            starts, starts[1:].copy(), np.zeros_like(members), prior.sum(axis=0, dtype=np.float64),
        )  # fmt: skip
        count_all(self.documents, groups, counts)
        most, total = counts.tokens.reshape(words, topics).sum(axis=1), FLOOR * len(parent)
        reach = np.log1p(counts.sizes.sum() / total)
        return counts._replace(members=members), pooled._replace(
            patterns=pooled.patterns[self.places], rows=pooled.rows[self.places], beta=np.full(words, FLOOR),
            beta_sum=total, word_totals=most, word_reach=np.log1p(most / FLOOR), length_reach=reach,
        )  # fmt: skip


class SlicedMixtureSampler(MixtureSampler):
    """It starts where the plain mixture's search ends. The slices share the groups' members."""

    def __init__(self, job: Job) -> None:
        self.tree: Tree | None = None
        super().__init__(job)
        if job.saved is None and job.warmup:
            self.job = replace(job, warmup=ROUND * (self.rounds + 1))
            for _ in range(self.job.warmup):
                stop_if_interrupted()
                super().step(job.rng)
            self.job, self.iteration = job, job.iteration
        tree, is_free = Tree(job, self.composition), self.known[self.order] < 0
        index = tree.of_documents[self.order]
        self.slices = {
            number: GroupSlice(self.documents, np.flatnonzero(index == number), is_free)
            for number in np.unique(index).tolist()
        }
        cells = {n: part.cells(self.assigned[part.places], self.topics) for n, part in self.slices.items()}
        tree.begin(cells, self.composition.word_prior(self.values))
        self.tree = tree

    def step(self, rng: np.random.Generator) -> None:
        assert self.tree is not None
        self.draw_parameters(rng)
        if self.observed.is_used:
            self.observed.draw(self._groups(), self.values, rng)
        pooled = self._smoothing(self.priors)

        def swept(number: int, parent: np.ndarray, rng: np.random.Generator) -> Cells | None:
            if (part := self.slices.get(number)) is None:
                return None
            groups = self.assigned[part.places]
            state = groups, *part.under(parent, groups, self.counts.members, pooled), Scratch.of(self.topics)
            sweep(part.documents, part.free, *state, rng.random(len(part.free)))
            self.assigned[part.places] = groups
            return part.cells(groups, self.topics)

        self.tree.go_through(self.composition.word_prior(self.values), rng, swept, in_turn=True)
        self.tree.draw_closeness(rng)

    def word_counts(self) -> sparse.csr_array | sparse.csc_array:
        return super().word_counts() if self.tree is None else self.tree.counts()

    def _chances_of_free(
        self, prior: Smoothing, uniforms: np.ndarray, least: float
    ) -> list[sparse.csr_array]:
        """Given the other documents' groups and a draw of the parents, which leaves the chain as it is."""
        if self.tree is None:
            return super()._chances_of_free(prior, uniforms, least)
        tables, places = [], []

        def weighed(number: int, parent: np.ndarray, rng: np.random.Generator) -> None:
            if part := self.slices.get(number):
                groups = self.assigned[part.places]
                state = groups, *part.under(parent, groups, self.counts.members, prior)
                tables.append(
                    self._conditionals(part.documents, part.free, state, rng.random(len(groups)), least)
                )
                places.append(part.places[part.free])

        tree, rng = copy(self.tree), np.random.default_rng([self.iteration, *self.counts.members])
        tree.cells = list(tree.cells)
        tree.go_through(self.composition.word_prior(self.values), rng, weighed, in_turn=True)
        return [stacked(tables)[np.argsort(np.concatenate(places))]]

    def draw(self) -> Mapping[str, Table]:
        assert self.tree is not None
        return {**super().draw(), **self.tree.tables(self.composition.word_prior(self.values))}

    def _word_evidence(self) -> float:
        assert self.tree is not None
        return self.tree.log_evidence(self._dirichlets()["topic_word"].mean())

    def checkpoint(self) -> Mapping[str, np.ndarray]:
        assert self.tree is not None
        return {**super().checkpoint(), **self.tree.checkpoint()}
