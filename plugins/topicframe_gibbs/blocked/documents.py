"""Collapsed Gibbs sampling where each document has its own shares of the topics, as in LDA."""

from abc import abstractmethod
from collections.abc import Mapping, Sequence
from functools import cached_property
from operator import methodcaller

import numpy as np
from scipy import sparse

from topicframe import Job
from topicframe.plugin import Placed, Values, compact, disk, limits
from topicframe.priors import RowPrior
from topicframe.simd import padded_rows
from topicframe.state import Table
from topicframe_gibbs import AMPLE_DOCUMENTS
from topicframe_gibbs.blocked.document_kernels import FEW, sweep_few, sweep_rows
from topicframe_gibbs.blocked.layout import Layout
from topicframe_gibbs.blocked.pair_kernel import Pairs, sweep_pairs
from topicframe_gibbs.blocked.start import lift_from_barred, starting_topics
from topicframe_gibbs.blocked.sweeps import BlockedSampler, Shard
from topicframe_gibbs.blocked.word_groups import Group
from topicframe_gibbs.counts import add_tokens, count_table, count_type, row_width, streamed

# A token's time in a PairShard, as the number of topics that would take a RowShard as long.
# `python -m tests.benchmarks.lda --topics 200 300 500` shows where the two cross.
PAIR_COST, PAIRS_OVERHEAD = 16, 220
# The tokens' topics lean on α, most of all where texts are short or topics overlap. So each update of α goes
# only part of the way, and the topics' shares wait for it. A large corpus has a short warm-up, and gets its
# updates sooner. The cells `many-overlap` and `flat` of `tests.benchmarks.effects` measure the error left.
LARGE = 100_000  # tokens
EARLY_SWEEPS, EARLY_WAIT = 250, 4


class DocumentShard(Shard):
    """A run of documents. `offsets` start from 0, and `assigned` has a topic for each of `words`."""

    def __init__(
        self, layout: Layout, words: np.ndarray, offsets: np.ndarray, assigned: np.ndarray, topics: int
    ) -> None:
        documents = np.arange(len(offsets))
        super().__init__(layout.cells(words, offsets, documents, documents), assigned, topics)

    @abstractmethod
    def doc_topic(self) -> sparse.csr_array:
        """n_dk."""


class RowShard(DocumentShard):
    """Keeps a row of counts for each document."""

    def __init__(
        self, layout: Layout, words: np.ndarray, offsets: np.ndarray, assigned: np.ndarray, topics: int
    ) -> None:
        super().__init__(layout, words, offsets, assigned, topics)
        self.has_few_topics = topics <= FEW
        self.document_priors: tuple[np.ndarray, np.ndarray] | None = None
        self.counts = count_table(len(offsets) - 1, topics, np.diff(offsets).max())
        self.recount()

    def recount(self) -> None:
        self.counts[:] = 0
        add_tokens(self.counts, self.tokens["document"], self.tokens["topic"])

    def sweep(self, cell: slice, group: Group, alpha: np.ndarray, seed: np.uint64) -> None:
        kernel = sweep_few if self.has_few_topics else sweep_rows
        kernel(self.tokens[cell], group, self.counts, *(self.document_priors or (alpha[None], None)), seed)

    def set_priors(self, prior: RowPrior, patterns: np.ndarray) -> None:
        """Document d's α is row `patterns[d]` of `prior`."""
        rows = prior.block()
        bounded = np.where(rows > 0, np.clip(rows, limits.MIN_PRIOR, limits.MAX_PRIOR), 0)
        self.document_priors = padded_rows(bounded, row_width(self.topics)), patterns

    def doc_topic(self) -> sparse.csr_array:
        return compact(self.counts, self.topics, len(self.tokens))


class PairShard(DocumentShard):
    """Keeps only the topics that each document uses: quicker when those are few among many."""

    def __init__(
        self, layout: Layout, words: np.ndarray, offsets: np.ndarray, assigned: np.ndarray, topics: int
    ) -> None:
        super().__init__(layout, words, offsets, assigned, topics)
        self.pairs = Pairs.of(assigned, offsets, topics)

    def sweep(self, cell: slice, group: Group, alpha: np.ndarray, seed: np.uint64) -> None:
        sweep_pairs(self.tokens[cell], group, self.pairs, alpha, seed)

    def doc_topic(self) -> sparse.csr_array:
        return self.pairs.table(self.topics)


def shard_class(lengths: np.ndarray, job: Job) -> type[DocumentShard]:
    """The quicker of the two, going by how many topics the prior expects in the average token's document."""
    # α as it starts, not as it is learnt, so that a resumed chain makes the same choice.
    total = job.priors["alpha"].value.sum()
    used = lengths @ np.log1p(lengths / total) * total / max(lengths.sum(), 1)
    return PairShard if PAIR_COST * used + PAIRS_OVERHEAD < job.model.topics else RowShard


class DocumentSampler(BlockedSampler[DocumentShard]):
    def __init__(self, job: Job) -> None:
        super().__init__(job)
        guess = self.search()
        assigned, weighted = starting_topics(job, guess), self.composition.is_weighted
        if weighted and self.composition.pinned and job.saved is None:
            lift_from_barred(job, assigned, self.composition.at_start)
        self.documents = self.place_documents(assigned)
        self._sent: Values = {}
        self._patterns: list[tuple[np.ndarray, np.ndarray]] = []
        self.suit_parameters_to(guess)

    def place_documents(self, assigned: np.ndarray) -> Sequence[range | np.ndarray]:
        """Build the shards. Returns the numbers of each one's documents."""
        job, weighted = self.job, self.composition.is_weighted
        words, offsets = job.corpus.words, job.corpus.offsets
        ranges = self.shard_ranges(offsets)

        def shard(number: int) -> Placed[DocumentShard]:
            bounds = offsets[ranges[number][0] : ranges[number][1] + 1]
            tokens = slice(bounds[0], bounds[-1])
            build = RowShard if weighted else shard_class(np.diff(bounds), job)
            parts = self.layout, words[tokens], bounds - bounds[0], assigned[tokens], self.topics
            return job.workers.place(build, *parts, seat=number / len(ranges))

        self.place_shards(shard, len(ranges))
        return [range(*ends) for ends in ranges]

    @cached_property
    def _hurries_alpha(self) -> bool:
        corpus = self.job.corpus
        is_large = len(corpus.words) >= LARGE or np.count_nonzero(corpus.lengths) >= AMPLE_DOCUMENTS
        return bool(is_large) and not self.composition.is_weighted

    def learns_priors_after(self, iteration: int) -> bool:
        if iteration <= EARLY_SWEEPS and self._hurries_alpha:
            return iteration % EARLY_WAIT == 0
        return super().learns_priors_after(iteration)

    def begin_sweep(self, rng: np.random.Generator, alpha: np.ndarray) -> None:
        values = self.values
        if self.composition.is_weighted and any(
            value is not self._sent.get(name) for name, value in values.items()
        ):
            self._sent, prior = values, self.composition.share_prior(values)
            if self.composition.mixed or not self._patterns:
                index = self.composition.patterns_at(prior)[0]
                self._patterns = [_patterns_among(index, documents) for documents in self.documents]
            rows = (prior.take(first) for first, _ in self._patterns)
            self.job.workers.call_each(self.shards, RowShard.set_priors, rows, (p for _, p in self._patterns))

    def owner_counts(self) -> Mapping[str, sparse.csr_array]:
        corpus, parts = self.job.corpus, self.from_shards(methodcaller("doc_topic"))
        narrowest = count_type(corpus.lengths.max())
        return {"doc_topic": streamed(parts, self.topics, narrowest, corpus.folder)}

    def draw(self) -> Mapping[str, Table]:
        return {**self.dirichlets(), **self.parameter_tables()}

    def checkpoint(self) -> Mapping[str, np.ndarray]:
        """Each token's topic, in the order of the corpus."""
        topics = disk.joined(self.from_shards(Shard.assignments), np.uint16, self.job.corpus.folder)
        return {"topics": topics, **self.drawn}


def _patterns_among(patterns: np.ndarray, documents: range | np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For some documents, one with each of their patterns, and each one's place among those."""
    documents = np.asarray(documents)
    _, examples, places = np.unique(patterns[documents], return_index=True, return_inverse=True)
    return documents[examples], places.astype(np.uint32)
