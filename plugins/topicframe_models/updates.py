"""The steps that change parts' parameters, each given what the topics say about that part.

A factor of a Dirichlet prior is learnt from the table counts of a Chinese restaurant process (Teh et al.
2006; Zhou and Carin 2015):

    m_dk = Σ_{j < n_dk} Bernoulli(α_dk / (α_dk + j)),   t_d = −log Beta(α_d0, N_d).

Given those, the likelihood of α is that of m_dk ~ Poisson(t_d α_dk). With no generator both are replaced by
their means, and a step to the mode is then Minka's fixed point.
"""

from collections.abc import Callable
from typing import TYPE_CHECKING

import numpy as np
from scipy import sparse
from scipy.special import digamma

from topicframe import Part
from topicframe.jit import compiled
from topicframe.plugin import Tally, Values, random_bits, seeds, uniform
from topicframe.priors import RowPrior, Weights
from topicframe.state import Array, dirichlet

if TYPE_CHECKING:
    from topicframe_models.composition import Composition

LEAST_SEEN = 0.5  # a topic that no document uses keeps this much, so that it can come back
# Once any count is so large, only the first few tokens of a cell are seated one by one. Few of the rest open
# a table, and those are found by skipping.
LARGE_COUNT, SEATED_IN_TURN = 1 << 14, 16
ALPHA_RANGE = 1e-6, 1e3  # an unused topic pulls a learnt α to 0, and documents that are all alike to infinity


class Updates:
    """One round of steps from `values`. Each returns the values that have changed so far."""

    def __init__(
        self, composition: "Composition", values: Values, rng: np.random.Generator | None, tunes: bool
    ) -> None:
        self.composition, self.values, self.rng, self.tunes = composition, dict(values), rng, tunes
        self.changed: dict[str, np.ndarray] = {}

    def _keep(self, found: Values) -> None:
        found = {name: np.atleast_1d(value) for name, value in found.items()}
        self.changed |= found
        self.values |= found

    def _move(self, part: Part, statistics: Tally | Array) -> None:
        if self.rng is None:
            self._keep(part.improve(statistics, self.values))
        else:
            self._keep((part.tune if self.tunes else part.draw)(statistics, self.values, self.rng))

    def of_weights(
        self, counts: sparse.csr_array, learns_alpha: str | None = None, draws_index: bool = True
    ) -> dict[str, np.ndarray]:
        """Given the owners x topics counts, with the shares integrated out."""
        composition, rng = self.composition, self.rng
        if composition.mixed and rng is not None and draws_index:
            self.of_index(counts)
        prior, alpha = composition.share_prior(self.values), self.values.get("alpha", np.zeros(0))
        # The mixture's weights are gamma variables over their sum, on which nothing else depends.
        scale = 1.0
        if composition.draws_mixture:
            # The floors here keep a gamma variable of a tiny shape from underflowing to 0.
            scale = float(alpha.sum() if rng is None else max(rng.standard_gamma(alpha.sum()), 1e-50))
        scaled = RowPrior(prior.base * scale, prior.weights)
        tallies = Tallies(counts, *composition.patterns_at(prior), scaled, rng)
        moves_base = composition.draws_mixture or learns_alpha
        for part, before in zip(composition.weighing, prior.weights, strict=False):
            if part.dims and part.learnt_kind() == "weights":
                by_document = composition.weights_of(part, self.values)
                self._move(part, composition.shares.unpooled(tallies.pooled(before), by_document, rng))
                if part is not composition.weighing[-1] or moves_base:
                    tallies.rescale(
                        before, composition.shares.pooled(composition.weights_of(part, self.values))
                    )
        if not moves_base:
            return self.changed
        seen, expected = tallies.by_topic()
        if composition.draws_mixture:
            shapes, rates = alpha + seen, 1 + expected / scaled.base
            gammas = np.maximum((shapes if rng is None else dirichlet(rng, shapes)) / rates, 1e-200)
            self._keep({"weights": (gammas / gammas.sum())[None]})
        else:
            seen, usable = np.maximum(seen, LEAST_SEEN), expected > 0
            gain = np.divide(seen, expected, out=np.ones(len(seen)), where=usable)
            gain = seen.sum() / expected.sum() if learns_alpha == "symmetric" else gain
            self._keep({"alpha": np.clip(prior.base * gain, *ALPHA_RANGE)})
        return self.changed

    def of_index(self, counts: sparse.csr_array) -> dict[str, np.ndarray]:
        """Which of the `mixed` part's rows each document has."""
        part, others = self.composition.mixed, self.composition.unmixed_prior(self.values)
        assert part is not None and self.rng is not None
        self._keep(part.draw_index(counts, others, self.values, self.rng))
        return self.changed

    def of_rows(self, counts: sparse.csr_array) -> dict[str, np.ndarray]:
        """Those rows alone."""
        composition, prior = self.composition, self.composition.share_prior(self.values)
        tallies = Tallies(counts, *composition.patterns_at(prior), prior, self.rng)
        assert composition.mixed is not None
        self._move(composition.mixed, tallies.pooled(composition.weights_of(composition.mixed, self.values)))
        return self.changed

    def of_boosts(self, counts: Callable[[], sparse.sparray]) -> dict[str, np.ndarray]:
        """Given the topics x words counts. Each table is credited to β or to a boost, in proportion."""
        composition, topics = self.composition, np.arange(self.composition.topics)
        for part in (part for part in composition.boosting if part.learnt_kind() == "boosts"):
            prior = composition.word_prior(self.values)
            tallies = Tallies(counts().tocsr(), topics, topics, prior, self.rng)
            share = np.minimum(composition.boosts_of(part, self.values).toarray() / prior.block(), 1)
            seen = (
                tallies.seen * share
                if self.rng is None
                else self.rng.binomial(tallies.seen.astype(int), share)
            )
            self._move(part, Tally(seen.astype(np.float64), tallies.expected * share))
        return self.changed

    def of_data(
        self, token_counts: Callable[[], sparse.csr_array], shares: Callable[[], np.ndarray]
    ) -> dict[str, np.ndarray]:
        """Given each document's tokens by topic, and its shares. Each is fetched only if a part needs it."""
        for kind, statistics in (("token_likelihoods", token_counts), ("share_likelihoods", shares)):
            for part in self.composition.parts:
                if part.dims and part.learnt_kind() == kind:
                    self._move(part, statistics())
        return self.changed


class Tallies:
    """m and t · α, added up over the rows of each pattern. Row `first[p]` has pattern p."""

    def __init__(
        self, counts: sparse.csr_array, index: np.ndarray, first: np.ndarray, prior: RowPrior,
        rng: np.random.Generator | None,
    ) -> None:  # fmt: skip
        self.first, alpha = first, np.atleast_2d(prior.block(first)).copy()
        self.seen, lengths = np.zeros_like(alpha), np.zeros(len(index))
        cells = (
            counts.indptr.astype(np.int64),
            counts.indices.astype(np.int32),
            counts.data.astype(np.float32),
        )
        seed = np.uint64(0) if rng is None else seeds(rng, 1)[0]
        is_large = rng is not None and cells[2].max(initial=0) > LARGE_COUNT
        most = float(SEATED_IN_TURN) if is_large else np.inf
        _count_tables(*cells, index, alpha, rng is None, most, seed, self.seen, lengths)
        if rng is not None and len(large := np.flatnonzero(cells[2] > most)):
            places = index[np.searchsorted(cells[0], large, "right") - 1], cells[1][large]
            np.add.at(self.seen, places, _later_tables(alpha[places], most, cells[2][large], rng))
        index, lengths = index[lengths > 0], lengths[lengths > 0]
        totals = alpha.sum(axis=1)[index]
        if rng is None:
            times = digamma(totals + lengths) - digamma(totals)
        else:  # in logs, since Gamma(a) = Gamma(a + 1) · U^(1/a) underflows for a small α
            logs = np.log(rng.standard_gamma(totals + 1)) - rng.standard_exponential(len(totals)) / totals
            times = np.logaddexp(0, np.log(rng.standard_gamma(lengths)) - logs)
        alpha *= np.bincount(index, times, len(first))[:, None]
        self.expected = alpha

    def pooled(self, weights: Weights) -> Tally:
        """Added up over the rows of a part's weights."""
        rows, patterns = weights.index[self.first], np.arange(len(self.first))
        if len(weights.values) == len(rows) and np.array_equal(rows, patterns):
            return Tally(self.seen, self.expected)
        if np.all(rows[1:] > rows[:-1]):  # no two patterns share a row, though some rows are unused
            seen, expected = np.zeros((2, len(weights.values), self.seen.shape[1]))
            seen[rows], expected[rows] = self.seen, self.expected
            return Tally(seen, expected)
        pooling = sparse.csr_array((np.ones(len(rows)), (rows, patterns)), (len(weights.values), len(rows)))
        return Tally(pooling @ self.seen, pooling @ self.expected)

    def rescale(self, before: Weights, after: Weights) -> None:
        old = before.rows(self.first)
        self.expected = self.expected * np.divide(after.rows(self.first), old, out=old, where=old > 0)

    def by_topic(self) -> tuple[np.ndarray, np.ndarray]:
        return self.seen.sum(axis=0), self.expected.sum(axis=0)


def _later_tables(
    alpha: np.ndarray, seated: float, counts: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    """The tables that later tokens open. After token j, the wait for one is Geometric(Beta(α, j))."""
    tables, at = np.zeros(len(alpha)), np.full(len(alpha), seated)
    going = np.flatnonzero(alpha > 0)
    while len(going):
        with np.errstate(divide="ignore", over="ignore"):
            rates = -np.log1p(-rng.beta(alpha[going], at[going]))
            at[going] += 1 + np.floor(rng.standard_exponential(len(going)) / rates)
        going = going[at[going] <= counts[going]]
        tables[going] += 1
    return tables


@compiled
def _count_tables(
    offsets: np.ndarray, topics: np.ndarray, counts: np.ndarray, index: np.ndarray, alpha: np.ndarray,
    means: bool, most: float, seed: np.uint64, seen: np.ndarray, lengths: np.ndarray,
) -> None:  # fmt: skip
    """Among the first `most` tokens of each cell."""
    used = 0
    for document, row in enumerate(index):
        for cell in range(offsets[document], offsets[document + 1]):
            prior, count = alpha[row, topics[cell]], counts[cell]
            if prior == 0:  # a start may put tokens where the first sweep will not
                continue
            tables = min(count, 1.0)
            for j in range(1, int(np.ceil(min(count, most)))):
                if means:
                    tables += min(count - j, 1.0) * prior / (prior + j)
                else:
                    tables += uniform(random_bits(seed, used + j)) * (prior + j) < prior
            used += int(count)
            seen[row, topics[cell]] += tables
            lengths[document] += count
