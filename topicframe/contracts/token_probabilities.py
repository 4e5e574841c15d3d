"""The kernel of a `WordMixture`, kept apart because it loads Numba."""

import numpy as np

from topicframe.jit import compiled


@compiled(fastmath={"reassoc", "contract"})
def mixed(words: np.ndarray, word_topic: np.ndarray, offsets: np.ndarray, theta: np.ndarray) -> np.ndarray:
    """p(w) = Σ_k θ_dk φ_kw for each token."""
    probabilities = np.empty(len(words))
    for document in range(len(theta)):
        for token in range(offsets[document], offsets[document + 1]):
            total, word = 0.0, words[token]
            for topic in range(theta.shape[1]):
                total += theta[document, topic] * word_topic[word, topic]
            probabilities[token] = total
    return probabilities
