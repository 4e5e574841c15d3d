"""A shard of the author-topic kernel: some documents' tokens, and the counts of their authors."""

import numpy as np
from scipy import sparse

from topicframe.plugin import compact, ragged
from topicframe.priors import Weights
from topicframe.simd import aligned_zeros, padded_rows
from topicframe_gibbs.blocked.author_topic_kernels import (
    QUARTET,
    Allowed,
    Authors,
    sweep_authors,
    weigh_collapsed,
)
from topicframe_gibbs.blocked.layout import GROUP, Layout
from topicframe_gibbs.blocked.sweeps import Shard
from topicframe_gibbs.blocked.word_groups import Group
from topicframe_gibbs.counts import add_tokens, row_width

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
    ) -> None:
        self.allowed: Allowed | None = None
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
        self.recount()

    def recount(self) -> None:
        self.authors.counts[:] = 0
        add_tokens(self.authors.counts, self.authors.quartets.reshape(-1)[self.slots], self.tokens["topic"])

    def set_factors(self, factors: Weights) -> None:
        """Documents x topics, which multiply each token's chances of the topics."""
        width = row_width(self.topics)
        rows, room = padded_rows(factors.values, width), aligned_zeros((GROUP, width), np.float32)
        self.allowed = Allowed(factors.index.astype(np.uint32), rows, room)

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

    def doc_topic(self) -> sparse.csr_array:
        table = aligned_zeros((len(self.authors.first_quartet) - 1, row_width(self.topics)), np.int32)
        add_tokens(table, self.tokens["document"], self.tokens["topic"])
        return compact(table, self.topics, len(self.tokens))

    def written(self) -> np.ndarray:
        """How many tokens each author of each document has."""
        return ragged.tally(self.slots, self.authors.quartets.size)[self.taken]

    def places(self) -> np.ndarray:
        """Where each token's author stands in the byline, in the order of the text."""
        return self.in_text_order(self.slots - QUARTET * self.authors.first_quartet[self.tokens["document"]])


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
