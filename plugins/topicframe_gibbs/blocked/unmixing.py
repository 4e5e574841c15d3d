"""A warm-up move that parts topics which go together.

The search assumes that topics are unrelated, so of two that go together it finds blends (see
`topicframe.compute.blends`). Sweeps undo those only slowly, and the more slowly the larger the corpus. So
each topic hands back the part that it holds of another, and the prior is fitted to the new counts before a
sweep can blend them again. The move is greedy, so no kept sweep uses it.
"""

import numpy as np
from scipy import sparse

from topicframe.jit import compiled
from topicframe.plugin import blends, random_bits, share_moments, uniform

# `python -m tests.benchmarks.constants unmixing` varies these.
# The sweeps that it comes before. The last leaves the shortest warm-up time to mend what it overdoes.
UNMIXED_AT = (0, 9, 18, 27, 36)
PRIOR_DRAWS = 15  # after each move, since a mixture of priors follows the counts slowly
LEAST_EXCESS = 0.05  # of two topics' correlation over that of unrelated ones, which is more than noise
MOST_READ = 50_000  # documents, which know a correlation to within 0.01


def excess_correlations(counts: sparse.csr_array) -> np.ndarray:
    """From documents x topics counts: how far the shares' correlations lie above those of a Dirichlet.

    Two different tokens of a document fall in topics j and k with chance θ_j θ_k, however short it is.
    """
    counts = counts[:: counts.shape[0] // MOST_READ + 1].astype(np.float64)
    lengths = counts.sum(axis=1)
    weighted = sparse.diags_array((lengths > 1) / np.maximum(lengths * (lengths - 1), 1)) @ counts
    products = (counts.T @ weighted).toarray() - np.diag(weighted.sum(axis=0))
    covariances, means = share_moments.of_products(products)
    excess = share_moments.correlations(covariances) - share_moments.dirichlet_correlations(means)
    return np.nan_to_num(excess)


def owed_parts(owners: sparse.csr_array, words: sparse.csr_array, pinned: int) -> sparse.csr_array:
    """ε from n_dk and n_kw. The `pinned` topics are the user's, and stay as they are."""
    together = excess_correlations(owners) > LEAST_EXCESS
    together[:pinned] = together[:, :pinned] = False
    return sparse.csr_array(blends.blended_parts(words, [0.5])[0] * together)


def hand_back(tokens: np.ndarray, counts: np.ndarray, parts: sparse.csr_array, seed: np.uint64) -> None:
    """Move each token from its topic j to k with chance ε_jk n_kw / n_jw. `counts` is words x topics."""
    _hand_back(tokens["word"], tokens["topic"], counts, parts.indptr, parts.indices, parts.data, seed)


@compiled(_nrt=False)
def _hand_back(
    words: np.ndarray, topics: np.ndarray, counts: np.ndarray, offsets: np.ndarray, partners: np.ndarray,
    parts: np.ndarray, seed: np.uint64,
) -> None:  # fmt: skip
    for token in range(len(words)):
        row, topic, owed = counts[words[token]], topics[token], 0.0
        for cell in range(offsets[topic], offsets[topic + 1]):
            owed += parts[cell] * row[partners[cell]]
        left = uniform(random_bits(seed, token)) * max(owed, row[topic])
        for cell in range(offsets[topic], offsets[topic + 1]):
            left -= parts[cell] * row[partners[cell]]
            if left < 0:
                topics[token] = partners[cell]
                break
