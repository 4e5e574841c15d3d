"""How topics' shares go together across documents, from sums of the products θ_j θ_k."""

import numpy as np


def of_products(products: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The shares' covariances and means. The documents' weights in `products` may have any scale."""
    products = products / max(products.sum(), 1e-300)
    means = products.sum(axis=1)  # since shares sum to 1
    return products - np.outer(means, means), means


def correlations(covariances: np.ndarray) -> np.ndarray:
    """NaN for a topic whose variance is mere rounding."""
    deviations = np.sqrt(np.where(covariances.diagonal() > 1e-14, covariances.diagonal(), np.nan))
    return (covariances / np.outer(deviations, deviations)).clip(-1, 1)


def dirichlet_correlations(means: np.ndarray) -> np.ndarray:
    """What any Dirichlet with these mean shares gives two different topics."""
    odds = np.sqrt(means / np.maximum(1 - means, 1e-30))
    return np.maximum(-np.outer(odds, odds), -1)
