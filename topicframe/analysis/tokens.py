"""The one compiled loop of the views, apart so that most of them never load Numba."""

import numpy as np

from topicframe.jit import compiled


@compiled
def token_shares(
    words: np.ndarray, offsets: np.ndarray, doc_topic: np.ndarray, word_topic: np.ndarray
) -> np.ndarray:
    """(θ_dk + Σ_i p(z_i = k | w_i)) / (1 + N_d), where p(z = k | w) ∝ θ_dk φ_kw.

    Counting θ as one more token gives an empty document its row.
    """
    shares = doc_topic.copy()
    for document in range(len(shares)):
        theta, row = doc_topic[document], shares[document]
        for word in words[offsets[document] : offsets[document + 1]]:
            phi = word_topic[word]
            total = 1e-300
            for topic in range(len(row)):
                total += theta[topic] * phi[topic]
            scale = 1 / total
            for topic in range(len(row)):
                row[topic] += theta[topic] * phi[topic] * scale
        size = row.sum()
        for topic in range(len(row)):
            row[topic] /= size
    return shares
