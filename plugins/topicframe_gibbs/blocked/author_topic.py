"""Collapsed Gibbs sampling for the author-topic model, author and topic drawn together.

Documents with an author in common are kept in one shard where possible. θ is drawn, once a sweep,
only for the authors who still span shards; given that, the shards share nothing.
"""

from collections.abc import Callable, Mapping
from itertools import chain, repeat

import numpy as np
from scipy import sparse

from topicframe import Job, Point
from topicframe.plugin import Placed, disk, ragged
from topicframe.priors import Weights
from topicframe.simd import aligned_zeros, padded_rows
from topicframe.state import Table, dirichlet
from topicframe_gibbs.blocked.author_topic_kernels import (
    QUARTET,
    Allowed,
    Authors,
    sweep_authors,
    weigh_collapsed,
)
from topicframe_gibbs.blocked.layout import GROUP, Layout
from topicframe_gibbs.blocked.start import checked, fill_confined, starting_topics
from topicframe_gibbs.blocked.sweeps import SMALLEST_MASS, BlockedSampler, Shard
from topicframe_gibbs.blocked.word_groups import Group
from topicframe_gibbs.counts import add_tokens, compact, row_width, stacked

Ragged = tuple[np.ndarray, np.ndarray]  # values and their offsets by document


class AuthorShard(Shard):
    """Some documents and their authors. `shared` lists, in order, all authors who span shards.

    Each token starts with the topic in `assigned`, and the author at `places` in its document's byline.
    """

    def __init__(
        self,
        layout: Layout,
        text: Ragged,
        bylines: Ragged,
        shared: np.ndarray,
        assigned: np.ndarray,
        places: np.ndarray,
        topics: int,
        allowed: Weights | None = None,
    ) -> None:
        self.allowed = allowed and Allowed(
            allowed.index.astype(np.uint32),
            padded_rows(allowed.values, row_width(topics)),
            aligned_zeros((GROUP, row_width(topics)), np.float32),
        )
        self.ids, members = np.unique(bylines[0], return_inverse=True)
        nobody, spare, team_sizes = len(self.ids), len(self.ids) + 1, np.diff(bylines[1])
        is_shared = np.isin(self.ids, shared)
        self.drawn = np.flatnonzero(is_shared)
        # A drawn θ does not change during a sweep, so its author may be in a batch twice.
        super().__init__(
            layout.cells(*text, *ragged.keep(members, bylines[1], ~is_shared[members])), assigned, topics
        )

        first_quartet = ragged.offsets_of(-(-team_sizes // QUARTET))
        self.taken = np.repeat(QUARTET * first_quartet[:-1] - bylines[1][:-1], team_sizes) + np.arange(
            len(members)
        )
        quartets = np.full((first_quartet[-1], QUARTET), nobody, np.uint32)
        quartets.flat[self.taken] = members
        self.slots = (QUARTET * first_quartet[self.tokens["document"]] + places[self.positions]).astype(
            np.uint32
        )
        writers, shape = quartets.reshape(-1)[self.slots], (spare + 1, row_width(topics))
        self.authors = Authors(
            quartets=quartets,
            first_quartet=first_quartet.astype(np.uint32),
            counts=aligned_zeros(shape, np.int32),
            sizes=ragged.tally(writers, spare + 1).astype(np.int32),
            mended=np.where(is_shared, spare, np.arange(nobody)).astype(np.uint32),
            weights=aligned_zeros(shape, np.float32),
            scale=np.ones(spare + 1, np.float32),
            running=aligned_zeros((GROUP, int(np.diff(first_quartet).max()) * row_width(topics)), np.float32),
        )
        add_tokens(self.authors.counts, writers, self.tokens["topic"])

    def drawn_counts(self) -> np.ndarray:
        return self.authors.counts[self.drawn, : self.topics]

    def begin_sweep(self, theta: np.ndarray, alpha: np.ndarray) -> None:
        """Take its shared authors' new θ, and the present α."""
        self.alpha_total = np.float32(alpha.sum(dtype=np.float64))
        self.authors.weights[self.drawn, : self.topics] = theta
        weigh_collapsed(self.authors, alpha, self.alpha_total)

    def sweep(self, cell: slice, group: Group, alpha: np.ndarray, seed: np.uint64) -> None:
        tokens = self.tokens[cell], self.slots[cell]
        sweep_authors(*tokens, group, self.authors, alpha, self.alpha_total, self.allowed, seed)

    def author_topic(self) -> sparse.csr_array:
        return compact(self.authors.counts[: len(self.ids)], self.topics, len(self.tokens))

    def written(self) -> np.ndarray:
        """How many tokens each author of each document has."""
        return ragged.tally(self.slots, self.authors.quartets.size)[self.taken]

    def places(self) -> np.ndarray:
        """Where each token's author stands in the byline, in the order of the text."""
        return self.in_text_order(self.slots - QUARTET * self.authors.first_quartet[self.tokens["document"]])


class AuthorTopicSampler(BlockedSampler):
    def __init__(self, job: Job) -> None:
        super().__init__(job)
        corpus = job.corpus
        self.bylines = shares = self.whole.shares
        assigned, places = starting_topics(job, self.search()), self._starting_places()
        if (allowed := self.whole.allowed) and job.saved is None and job.start is None:
            fill_confined(job, assigned, allowed, self.whole.pinned)

        order = coauthors_together(shares.ids, shares.offsets, shares.rows)
        ranges = self.shard_ranges(ragged.offsets_of(corpus.lengths[order]))
        self.documents = [np.sort(order[first:end]) for first, end in ranges]
        bylines = [ragged.take(shares.ids, shares.offsets, documents) for documents in self.documents]
        members = [np.unique(ids) for ids, _ in bylines]
        self.members = np.concatenate(members).astype(np.int32)
        self.shared = np.flatnonzero(np.bincount(self.members) > 1)
        self.drawn_rows = [np.flatnonzero(np.isin(self.shared, ids)) for ids in members]

        def shard(number: int) -> Placed[AuthorShard]:
            tokens, offsets = ragged.spans(corpus.offsets, self.documents[number])
            text = corpus.words[tokens], offsets
            parts = text, bylines[number], self.shared, assigned[tokens], places[tokens], self.topics
            own = allowed and Weights(allowed.index[self.documents[number]], allowed.values)
            return job.workers.place(AuthorShard, self.layout, *parts, own, seat=number / len(ranges))

        self.place_shards(shard, len(ranges))

    def _starting_places(self) -> np.ndarray:
        job, corpus = self.job, self.job.corpus
        runs = (slice(*ends) for ends in ragged.runs_of_rows(corpus.offsets))
        choices = (np.repeat(self.bylines.sizes[run].astype(np.int32), corpus.lengths[run]) for run in runs)
        if job.saved is None:
            return disk.joined(
                (job.rng.integers(run, dtype=np.int32) for run in choices), np.int32, corpus.folder
            )
        return checked(job.saved, "places", len(corpus.words), disk.joined(choices, np.int32, corpus.folder))

    def begin_sweep(self, rng: np.random.Generator, alpha: np.ndarray) -> None:
        shapes = np.tile(self.priors["alpha"], (len(self.shared), 1))
        counted = self.job.workers.call_each(self.shards, AuthorShard.drawn_counts)
        for rows, counts in zip(self.drawn_rows, counted, strict=True):
            shapes[rows] += counts
        theta = dirichlet(rng, shapes)
        theta[theta < SMALLEST_MASS] = 0
        own = (theta[rows] for rows in self.drawn_rows)
        self.job.workers.call_each(self.shards, AuthorShard.begin_sweep, own, repeat(alpha))

    def owner_counts(self) -> Mapping[str, sparse.csr_array]:
        parts = stacked(self.job.workers.call_each(self.shards, AuthorShard.author_topic))
        rows = np.repeat(self.members, np.diff(parts.indptr))
        return {
            "author_topic": sparse.csr_array(
                (parts.data, (rows, parts.indices)), (self.bylines.rows, self.topics)
            )
        }

    def draw(self) -> Mapping[str, Table]:
        written = self._gathered(AuthorShard.written, self.bylines.offsets)
        return {**self.dirichlets(), "author_share": Point(self.bylines.author_shares(written))}

    def checkpoint(self) -> Mapping[str, np.ndarray]:
        """Each token's topic, and its author's place in the byline, in the order of the corpus."""
        offsets, narrow = self.job.corpus.offsets, np.min_scalar_type(self.bylines.sizes.max())
        return {
            "topics": self._gathered(AuthorShard.assignments, offsets),
            "places": self._gathered(lambda shard: shard.places().astype(narrow), offsets),
        }

    def _gathered(self, values: Callable[[AuthorShard], np.ndarray], offsets: np.ndarray) -> np.ndarray:
        """The shards' values in the order of the corpus, where `offsets` mark each document's values."""
        parts = self.from_shards(values)
        first = next(parts)
        whole = disk.zeros(offsets[-1], first.dtype, self.job.corpus.folder)
        for documents, part in zip(self.documents, chain([first], parts), strict=True):
            whole[ragged.spans(offsets, documents)[0]] = part
        return whole


def coauthors_together(ids: np.ndarray, offsets: np.ndarray, authors: int) -> np.ndarray:
    """An order of the documents that takes all of one author's, then all of a co-author's, and so on."""
    teams = sparse.csr_array((np.ones(len(ids), bool), ids, offsets), (len(offsets) - 1, authors))
    works = teams.tocsc()
    placed: dict[int, None] = {}
    waiting, seen = list(range(authors))[::-1], set()
    while waiting:
        if (author := waiting.pop()) not in seen:
            seen.add(author)
            for document in works.indices[works.indptr[author] : works.indptr[author + 1]].tolist():
                if document not in placed:
                    placed[document] = None
                    waiting += ids[offsets[document] : offsets[document + 1]].tolist()
    return np.fromiter(placed, np.int64, len(placed))
