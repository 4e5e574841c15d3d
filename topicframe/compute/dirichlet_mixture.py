"""Which row of a mixture of Dirichlets a document's counts came from.

    p(c | n) ∝ π_c Π_k (α_k w_ck)^(n_k) / (Σ_k α_k w_ck)^(N),

where x^(n) is the rising factorial. That is one factor for each token, and all the rows are worked in step.
"""

import numpy as np
from scipy import sparse

from topicframe.compute.random_bits import random_bits, seeds, uniform
from topicframe.jit import compiled

RUN = 16  # factors that can be multiplied with no fear of overflow
FAINT = 1e-50  # once a row's odds are so low they move into logs, since later tokens may favour it


def drawn_rows(
    counts: sparse.csr_array, run: slice, alpha: np.ndarray, rows: np.ndarray, chances: np.ndarray,
    rng: np.random.Generator,
) -> np.ndarray:  # fmt: skip
    """A draw of c for a run of the documents. `alpha` has a row for each of them, or one for them all."""
    offsets = counts.indptr[run.start : run.stop + 1].astype(np.int64)
    cells = slice(offsets[0], offsets[-1])
    alpha, drawn = np.ascontiguousarray(np.atleast_2d(alpha)), np.empty(len(offsets) - 1, np.int32)
    tokens = offsets - offsets[0], counts.indices[cells].astype(np.int32), counts.data[cells].astype(np.int32)
    _draw_each(*tokens, alpha, alpha @ rows.T, np.ascontiguousarray(rows.T), chances, seeds(rng, 1)[0], drawn)
    return drawn


@compiled
def _draw_each(
    offsets: np.ndarray, topics: np.ndarray, counts: np.ndarray, alpha: np.ndarray, totals: np.ndarray,
    by_topic: np.ndarray, chances: np.ndarray, seed: np.uint64, drawn: np.ndarray,
) -> None:  # fmt: skip
    scratch = np.empty((4, len(chances)))
    for document in range(len(drawn)):
        cells, row = slice(offsets[document], offsets[document + 1]), min(document, len(alpha) - 1)
        chance = uniform(random_bits(seed, document))
        drawn[document] = draw_row(
            topics[cells], counts[cells], alpha[row], totals[row], by_topic, chances, chance, scratch
        )


@compiled(_nrt=False, fastmath={"reassoc", "contract", "nnan", "nsz"})
def draw_row(
    topics: np.ndarray, counts: np.ndarray, alpha: np.ndarray, totals: np.ndarray, by_topic: np.ndarray,
    chances: np.ndarray, chance: float, scratch: np.ndarray,
) -> int:  # fmt: skip
    """For a document with `counts[i]` tokens in `topics[i]`. `by_topic` is wᵀ, and `totals` is w α."""
    odds, top, bottom, logs = scratch[0], scratch[1], scratch[2], scratch[3]
    rows, read, in_logs = len(chances), 0, False
    for c in range(rows):
        odds[c], top[c], bottom[c], logs[c] = chances[c], 1.0, 1.0, 0.0
    for cell in range(len(topics)):
        base, weights = alpha[topics[cell]], by_topic[topics[cell]]
        for earlier in range(counts[cell] if base > 0 else 0):  # a start may put tokens where they are barred
            for c in range(rows):
                top[c] *= base * weights[c] + earlier
                bottom[c] *= totals[c] + read
            read += 1
            if read % RUN == 0:
                total, faint = 0.0, 0
                for c in range(rows):
                    odds[c] *= top[c] / bottom[c]
                    top[c], bottom[c] = 1.0, 1.0
                    total += odds[c]
                for c in range(rows):
                    odds[c] *= 1 / total
                    faint += odds[c] < FAINT
                for c in range(rows if faint else 0):
                    logs[c], odds[c], in_logs = logs[c] + np.log(odds[c]), 1.0, True
    if in_logs:
        best = logs[0]
        for c in range(rows):
            best = max(best, logs[c])
        for c in range(rows):
            odds[c] *= np.exp(logs[c] - best)
    total = 0.0
    for c in range(rows):
        odds[c] *= top[c] / bottom[c]
        total += odds[c]
    left, chosen = chance * total - odds[0], 0
    while left >= 0 and chosen < rows - 1:
        chosen += 1
        left -= odds[chosen]
    return chosen
