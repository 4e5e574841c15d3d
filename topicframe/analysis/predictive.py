"""What one draw of the parameters says about the tokens: their log-likelihood, and new ones like them."""

import numpy as np

from topicframe.contracts.likelihood import WordMixture
from topicframe.corpus import Corpus


def log_likelihood(corpus: Corpus, mixture: WordMixture) -> np.ndarray:
    """Of each token; or, where a document's tokens share a component, log Σ_k θ_dk Π_w φ_kw^c_dw."""
    if not mixture.grouped or mixture.components is None:
        return _log(mixture.of_tokens(corpus))
    return np.logaddexp.reduce(mixture.of_groups(corpus), axis=1)


def replicate(corpus: Corpus, mixture: WordMixture, rng: np.random.Generator) -> np.ndarray:
    """A new word for each token."""
    documents, shares = corpus.token_documents, mixture.shares
    if mixture.grouped:
        chosen = _choose(shares, np.arange(len(corpus)), rng)[documents]
    else:
        chosen = _choose(shares, documents, rng)
    if mixture.slices is not None and mixture.components is not None:
        tables = mixture.components.mean()
        rows = mixture.slices[documents] * tables.shape[1] + chosen
        return _choose(tables.reshape(-1, tables.shape[2]), rows, rng)
    return chosen if mixture.components is None else _choose(mixture.components.mean(), chosen, rng)


def _choose(table: np.ndarray, rows: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """A column for each of `rows`. Row r's running sums are moved to (r, r + 1], so one search serves all."""
    edges = table.cumsum(axis=1)
    edges = edges / edges[:, -1:] + np.arange(len(table))[:, None]
    points = np.minimum(rows + rng.random(len(rows)), np.nextafter(rows + 1.0, 0))
    return np.searchsorted(edges.ravel(), points, side="right") - rows * table.shape[1]


def _log(probabilities: np.ndarray) -> np.ndarray:
    return np.log(np.maximum(probabilities, np.finfo(np.float64).tiny))
