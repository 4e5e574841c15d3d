"""The augmentation under which a factor of α is a Poisson rate (Teh et al. 2006; Zhou and Carin 2015).

    m_dk = Σ_{j < n_dk} Bernoulli(α_dk / (α_dk + j)),   t_d = −log Beta(α_d0, N_d).

Given those, the likelihood of α is that of m_dk ~ Poisson(t_d α_dk). With no generator both are replaced by
their means, and a step to the mode is then Minka's fixed point.
"""

from typing import Any

import numpy as np
from scipy import sparse
from scipy.special import digamma

from topicframe.jit import compiled
from topicframe.plugin import Tally, random_bits, seeds, uniform
from topicframe.priors import RowPrior, Weights


class Tallies:
    """m and t · α, added up over the documents of each pattern. Document `first[p]` has pattern p."""

    def __init__(self, counts: Any, index: np.ndarray, first: np.ndarray, prior: RowPrior, rng: Any) -> None:
        self.first, alpha = first, prior.block(first)
        self.seen, lengths = np.zeros_like(alpha), np.zeros(len(index))
        cells = (
            counts.indptr.astype(np.int64),
            counts.indices.astype(np.int32),
            counts.data.astype(np.float32),
        )
        seed = np.uint64(0) if rng is None else seeds(rng, 1)[0]
        _consultations(*cells, index, alpha, rng is None, seed, self.seen, lengths)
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
        pooling = sparse.csr_array((np.ones(len(rows)), (rows, patterns)), (len(weights.values), len(rows)))
        return Tally(pooling @ self.seen, pooling @ self.expected)

    def rescale(self, before: Weights, after: Weights) -> None:
        old = before.rows(self.first)
        self.expected = self.expected * np.divide(after.rows(self.first), old, out=old, where=old > 0)

    def by_topic(self) -> tuple[np.ndarray, np.ndarray]:
        return self.seen.sum(axis=0), self.expected.sum(axis=0)


@compiled
def _consultations(
    offsets: np.ndarray, topics: np.ndarray, counts: np.ndarray, index: np.ndarray, alpha: np.ndarray,
    means: bool, seed: np.uint64, seen: np.ndarray, lengths: np.ndarray,
) -> None:  # fmt: skip
    used = 0
    for document, row in enumerate(index):
        for cell in range(offsets[document], offsets[document + 1]):
            prior, count = alpha[row, topics[cell]], counts[cell]
            if prior == 0:  # a start may put tokens where the first sweep will not
                continue
            tables = min(count, 1.0)
            for j in range(1, int(np.ceil(count))):
                if means:
                    tables += min(count - j, 1.0) * prior / (prior + j)
                else:
                    tables += uniform(random_bits(seed, used + j)) * (prior + j) < prior
            used += int(count)
            seen[row, topics[cell]] += tables
            lengths[document] += count
