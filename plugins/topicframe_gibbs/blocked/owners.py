"""Samplers that pick each token's owner and topic together, and may draw the owners' shares θ.

Documents with an author in common are kept in one shard where possible. θ is drawn, once a sweep, for the
authors who still span shards; given that, the shards share nothing. It is drawn for every owner where their
priors differ, or where other data depend on it. A document of LDA is its own one author.
"""

from collections.abc import Callable, Mapping
from itertools import chain, repeat

import numpy as np
from scipy import sparse

from topicframe import InputError, Job, Part, Point
from topicframe.plugin import Placed, Values, disk, ragged
from topicframe.priors import Weights
from topicframe.state import Table
from topicframe_gibbs.blocked.author_topic import AuthorShard, coauthors_together
from topicframe_gibbs.blocked.start import checked, fill_confined, lift_from_barred, starting_topics
from topicframe_gibbs.blocked.sweeps import SMALLEST_MASS, BlockedSampler
from topicframe_gibbs.counts import stacked
from topicframe_gibbs.gammas import carried, drawn_dirichlets

# A token's factor is kept above this part of its largest, or its weights could all underflow together.
LEAST_FACTOR = 1e-12
# So many imagined tokens, drawn from θ, hold it to three decimal places. See `DrawnSharesSampler`.
PINNING_TOKENS = 1 << 20
# Early in warm-up a mixture's rows follow the words alone, since the data would refuse their long strides.
UNCHECKED_SWEEPS = 60


class OwnerSampler(BlockedSampler[AuthorShard]):
    """Document d has the owners `ids[offsets[d]:offsets[d + 1]]`. θ is drawn for those in `shared`."""

    def place_owners(
        self,
        order: np.ndarray,
        ids: np.ndarray,
        offsets: np.ndarray,
        assigned: np.ndarray,
        places: np.ndarray,
    ) -> None:
        """Build the shards from runs of the documents in this order."""
        job, corpus = self.job, self.job.corpus
        ranges = self.shard_ranges(ragged.offsets_of(corpus.lengths[order]))
        self.documents = [np.sort(order[first:end]) for first, end in ranges]
        bylines = [ragged.take(ids, offsets, documents) for documents in self.documents]
        members = [np.unique(listed) for listed, _ in bylines]
        self.members = np.concatenate(members).astype(np.int32)
        draws_all = self.composition.is_weighted or self.composition.on_shares
        self.shared = np.flatnonzero(np.bincount(self.members) > (0 if draws_all else 1))
        self.drawn_rows = [np.flatnonzero(np.isin(self.shared, listed)) for listed in members]
        self._sent: Values | None = None

        def shard(number: int) -> Placed[AuthorShard]:
            tokens, offsets = ragged.spans(corpus.offsets, self.documents[number])
            text = corpus.words[tokens], offsets
            parts = text, bylines[number], self.shared, assigned[tokens], places[tokens], self.topics
            return job.workers.place(AuthorShard, self.layout, *parts, seat=number / len(ranges))

        self.place_shards(shard, len(ranges))

    def drawn_shares(self, rng: np.random.Generator, more: np.ndarray | float = 0.0) -> np.ndarray:
        """θ of the `shared` owners given their tokens, and any `more` counts."""
        prior = self.composition.share_prior(self.values).block(self.shared)
        shapes = np.zeros((len(self.shared), self.topics)) + prior + more
        counted = self.job.workers.call_each(self.shards, AuthorShard.drawn_counts)
        for rows, counts in zip(self.drawn_rows, counted, strict=True):
            shapes[rows] += counts
        return drawn_dirichlets(shapes * (prior > 0), rng)  # a start may put tokens where they are barred

    def next_shares(self, rng: np.random.Generator) -> np.ndarray:
        return self.drawn_shares(rng)

    def begin_sweep(self, rng: np.random.Generator, alpha: np.ndarray) -> None:
        theta = self.next_shares(rng)
        theta = np.where(theta < SMALLEST_MASS, 0, theta)
        by_shard = (theta[rows] for rows in self.drawn_rows)
        self.job.workers.call_each(self.shards, AuthorShard.begin_sweep, by_shard, repeat(alpha))
        if self._sent is None or (self._sent is not self.drawn and self.composition.on_tokens):
            self._sent = self.drawn
            if (logs := self.composition.token_factors(self.values)) is not None:
                self.job.workers.call_each(
                    self.shards, AuthorShard.set_factors, map(_scaled(logs), self.documents)
                )

    def owner_counts(self) -> Mapping[str, sparse.csr_array]:
        parts = stacked(self.job.workers.call_each(self.shards, AuthorShard.author_topic))
        rows, shares = np.repeat(self.members, np.diff(parts.indptr)), self.composition.shares
        return {
            shares.table: sparse.csr_array((parts.data, (rows, parts.indices)), (shares.rows, self.topics))
        }

    def objective(self) -> float:
        total = super().objective()
        if self.composition.on_tokens and (logs := self.composition.token_factors(self.values)) is not None:
            counts = self.token_counts().tocoo()
            total += counts.data @ logs.values[logs.index[counts.row], counts.col]
        return total

    def gathered(self, values: Callable[[AuthorShard], np.ndarray], offsets: np.ndarray) -> np.ndarray:
        """The shards' values in the order of the corpus, where `offsets` mark each document's values."""
        parts = self.from_shards(values)
        first = next(parts)
        joined = disk.zeros(offsets[-1], first.dtype, self.job.corpus.folder)
        for documents, part in zip(self.documents, chain([first], parts), strict=True):
            joined[ragged.spans(offsets, documents)[0]] = part
        return joined

    def checkpoint(self) -> Mapping[str, np.ndarray]:
        """Each token's topic, in the order of the corpus."""
        return {"topics": self.gathered(AuthorShard.assignments, self.job.corpus.offsets), **self.drawn}


def _scaled(logs: Weights) -> Callable[[np.ndarray], Weights]:
    """Some documents' factors, from the logs of all. Only the ratios within a row matter."""
    factors = np.exp(logs.values - logs.values.max(axis=1, keepdims=True))
    if not np.isfinite(factors).all():
        raise InputError("A part's token likelihoods are NaN, infinite, or 0 in every topic of a document.")
    factors = np.where(logs.values > -np.inf, np.maximum(factors, LEAST_FACTOR), 0)

    def of(documents: np.ndarray) -> Weights:
        rows, index = np.unique(logs.index[documents], return_inverse=True)
        return Weights(index, factors[rows])

    return of


class AuthorTopicSampler(OwnerSampler):
    def __init__(self, job: Job) -> None:
        super().__init__(job)
        self.bylines = shares = self.composition.authors
        guess = self.search()
        assigned, places = starting_topics(job, guess), self._starting_places()
        if self.pinned and job.saved is None and job.start is None and (allowed := self._open_topics()):
            fill_confined(job, assigned, allowed, self.pinned)
        order = coauthors_together(shares.ids, shares.offsets, shares.rows)
        self.place_owners(order, shares.ids, shares.offsets, assigned, places)
        self.suit_parameters_to(guess)

    def _open_topics(self) -> Weights | None:
        """Documents x topics, with a 0 where a part bars the topic or gives it no weight."""
        allowed, (index, first) = self.composition.allowed, self.composition.patterns
        if not self.composition.is_weighted:
            return allowed
        weighed = Weights(index, (self.composition.at_start.block(first) > 0).astype(np.float64))
        return weighed if allowed is None else Weights.of(weighed.rows() * allowed.rows())

    def _starting_places(self) -> np.ndarray:
        job, corpus = self.job, self.job.corpus
        runs = (slice(*ends) for ends in ragged.runs_of_rows(corpus.offsets))
        choices = (np.repeat(self.bylines.sizes[run].astype(np.int32), corpus.lengths[run]) for run in runs)
        if job.saved is None:
            places = (job.rng.integers(run, dtype=np.int32) for run in choices)
            return disk.joined(places, np.int32, corpus.folder)
        return checked(job.saved, "places", len(corpus.words), disk.joined(choices, np.int32, corpus.folder))

    def token_counts(self) -> sparse.csr_array:
        parts = stacked(self.job.workers.call_each(self.shards, AuthorShard.doc_topic))
        return parts[np.argsort(np.concatenate(self.documents))]

    def draw(self) -> Mapping[str, Table]:
        written = self.gathered(AuthorShard.written, self.bylines.offsets)
        shares = Point(self.bylines.author_shares(written))
        return {**self.dirichlets(), "author_share": shares, **self.parameter_tables()}

    def checkpoint(self) -> Mapping[str, np.ndarray]:
        """Also the place of each token's author in the byline."""
        narrow = np.min_scalar_type(self.bylines.sizes.max())
        places = self.gathered(lambda shard: shard.places().astype(narrow), self.job.corpus.offsets)
        return {**super().checkpoint(), "places": places}


class DrawnSharesSampler(OwnerSampler):
    """LDA with more data on a document, which depend on its tokens' topics or on its shares.

    Where they depend on the shares, θ is proposed from the words alone and accepted by the data's likelihood.
    A mixture of priors is proposed and accepted in the same way, document by document and row by row.
    Other weights' parameters must be drawn given θ, yet their steps take counts. So θ is written down as
    many imagined tokens, and drawn again from those under the new weights. The data cannot tell so small a
    move: what it leaves of their likelihood unheeded is of the order of 1 / PINNING_TOKENS.
    """

    def __init__(self, job: Job) -> None:
        super().__init__(job)
        guess, corpus = self.search(), job.corpus
        assigned, documents = starting_topics(job, guess), np.arange(len(corpus) + 1)
        if self.composition.is_weighted and self.pinned and job.saved is None:
            lift_from_barred(job, assigned, self.composition.at_start)
        self._moved_at = -2  # the last sweep before which θ moved along with the documents' rows
        places = np.broadcast_to(np.int32(0), len(corpus.words))
        self.place_owners(documents[:-1], documents[:-1], documents, assigned, places)
        if self.composition.on_shares:
            self.shares = self.drawn_shares(job.rng) if job.saved is None else self._saved_shares(job.saved)
        self.suit_parameters_to(guess)

    def _saved_shares(self, saved: Values) -> np.ndarray:
        shares = np.array(saved.get("shares", ()), np.float64)
        if shares.shape != (len(self.shared), self.topics) or not np.allclose(shares.sum(axis=1), 1):
            raise InputError("The saved shares do not fit the corpus, so the file is damaged. Fit again.")
        return shares

    def next_shares(self, rng: np.random.Generator) -> np.ndarray:
        if not self.composition.on_shares:
            return self.drawn_shares(rng)
        if self._moved_at != self.iteration - 1:
            self._offer(self.drawn_shares(rng), rng)
        return self.shares

    def _offer(
        self, proposed: np.ndarray, rng: np.random.Generator, sets: np.ndarray | None = None, count: int = 0
    ) -> np.ndarray:
        """Take or leave each document's new shares, or each of `count` sets'. Returns which were taken."""
        before, after = (
            self.composition.share_likelihoods(rows, self.values) for rows in (self.shares, proposed)
        )
        with np.errstate(invalid="ignore"):
            losses = np.where(np.isnan(after), np.inf, before - after)
        losses = losses if sets is None else np.bincount(sets, losses, count)
        taken = ~(losses >= rng.exponential(size=len(losses)))
        kept = np.flatnonzero(~(taken if sets is None else taken[sets]))
        proposed[kept], self.shares = self.shares[kept], proposed
        return taken

    def _draw_mixed(self, part: Part, counts: sparse.csr_array, rng: np.random.Generator) -> None:
        """Each document's row, and then the rows, as the words alone propose them. θ goes along with both."""
        composition, before = self.composition, self.drawn
        self.drawn = before | composition.updates(self.values, rng).of_index(counts)
        taken = self._offer(self.drawn_shares(rng), rng)
        for name in (name for name, axes in part.dims.items() if "document" in axes):
            self.drawn[name] = np.where(taken, self.drawn[name], before[name])
        self._moved_at, before, values = self.iteration, self.drawn, self.values
        self.drawn = before | (rows := composition.updates(values, rng).of_rows(counts))
        if self.iteration >= min(UNCHECKED_SWEEPS, self.job.warmup):
            old, new = (composition.share_prior(one).block() for one in (values, self.values))
            weights = composition.weights_of(part, values)
            moved = carried(self.shares, counts, old, new, rng)
            taken = self._offer(moved, rng, weights.index, len(weights.values))
            self.drawn |= {name: np.where(taken[:, None], rows[name], before[name]) for name in rows}

    def draw_weights(self, counts: sparse.csr_array, rng: np.random.Generator) -> None:
        if not self.composition.on_shares:
            super().draw_weights(counts, rng)
            return
        if self.composition.mixed:
            self._draw_mixed(self.composition.mixed, counts, rng)
        if any(part.dims and part is not self.composition.mixed for part in self.composition.weighing):
            imagined = rng.multinomial(PINNING_TOKENS, self.shares)
            updates = self.composition.updates(self.values, rng, tunes=self.iteration < self.job.warmup)
            # Each document's row has just been drawn. Drawing it again would cost a step per imagined token.
            pinned = counts + sparse.csr_array(imagined)
            self.drawn = self.drawn | updates.of_weights(pinned, draws_index=False)
            self.shares = self.drawn_shares(rng, imagined)

    def token_counts(self) -> sparse.csr_array:
        return self.prior_counts()

    def document_shares(self) -> np.ndarray:
        return self.shares

    def draw(self) -> Mapping[str, Table]:
        drawn = {"doc_topic": Point(self.shares.astype(np.float32))} if self.composition.on_shares else {}
        return {**self.dirichlets(), **drawn, **self.parameter_tables()}

    def objective(self) -> float:
        """With the shares integrated out of the words' term, though the data's term is at their draw."""
        data = (
            self.composition.share_likelihoods(self.shares, self.values).sum()
            if self.composition.on_shares
            else 0.0
        )
        return super().objective() + data

    def checkpoint(self) -> Mapping[str, np.ndarray]:
        return {**super().checkpoint(), **({"shares": self.shares} if self.composition.on_shares else {})}
