"""The two likelihoods and their gradients, in one pass over the non-zero counts.

Each takes the documents x words CSR arrays, `shares` (documents x topics) and `words` (words x topics), adds
its gradients to `d_shares` and `d_words`, and returns its value, for one of `batches` mini-batches.
"""

import numpy as np

from topicframe.jit import compiled

Array = np.ndarray


@compiled(fastmath={"reassoc", "contract"})
def mixed(
    offsets: Array, columns: Array, counts: Array, shares: Array, words: Array,
    d_shares: Array, d_words: Array, batch: int, batches: int,
) -> float:  # fmt: skip
    """Σ_dw c_dw log Σ_k θ_dk φ_kw. A batch is a part of every document, so that every θ_d learns from it."""
    total = 0.0
    for d in range(len(offsets) - 1):
        for cell in range(offsets[d] + (batch + d) % batches, offsets[d + 1], batches):
            w, p = columns[cell], 0.0
            for k in range(shares.shape[1]):
                p += shares[d, k] * words[w, k]
            total += counts[cell] * np.log(p)
            slope = counts[cell] / p
            for k in range(shares.shape[1]):
                d_shares[d, k] += slope * words[w, k]
                d_words[w, k] += slope * shares[d, k]
    return total


@compiled
def grouped(
    offsets: Array, columns: Array, counts: Array, shares: Array, words: Array,
    d_shares: Array, d_words: Array, batch: int, batches: int,
) -> float:  # fmt: skip
    """Σ_d log Σ_k θ_dk Π_w φ_kw^c_dw, with `words` holding log φ. A batch is some of the documents."""
    total, topics = 0.0, shares.shape[1]
    joint = np.empty(topics)
    for d in range(batch, len(offsets) - 1, batches):
        for k in range(topics):
            joint[k] = np.log(shares[d, k])
        for cell in range(offsets[d], offsets[d + 1]):
            for k in range(topics):
                joint[k] += counts[cell] * words[columns[cell], k]
        top, evidence = joint.max(), 0.0
        for k in range(topics):
            joint[k] = np.exp(joint[k] - top)
            evidence += joint[k]
        total += top + np.log(evidence)
        for k in range(topics):
            joint[k] /= evidence
            if joint[k] > 0:
                d_shares[d, k] += joint[k] / shares[d, k]
        for cell in range(offsets[d], offsets[d + 1]):
            for k in range(topics):
                d_words[columns[cell], k] += counts[cell] * joint[k]
    return total


@compiled(fastmath={"reassoc", "contract"})
def by_document(
    offsets: Array, columns: Array, counts: Array, shares: Array, words: Array, d_shares: Array
) -> Array:
    """`mixed` for each document, with the words held fixed."""
    totals = np.zeros(len(shares))
    for d in range(len(shares)):
        for cell in range(offsets[d], offsets[d + 1]):
            w, p = columns[cell], 0.0
            for k in range(shares.shape[1]):
                p += shares[d, k] * words[w, k]
            totals[d] += counts[cell] * np.log(p)
            slope = counts[cell] / p
            for k in range(shares.shape[1]):
                d_shares[d, k] += slope * words[w, k]
    return totals
