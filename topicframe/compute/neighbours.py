"""Each row's nearest other rows by inner product, in time that grows about as fast as their number."""

from collections.abc import Iterator

import numpy as np

from topicframe.compute import disk

# Many rows are dealt into leaves of similar ones, several times over, and compared only within a leaf.
TREES, LEAF = 12, 1024
MOST_EXACT = 20_000  # rows: up to here, comparing all pairs takes about as long


def leaders(scores: np.ndarray, n: int) -> np.ndarray:
    """The columns of each row's n highest scores, highest first."""
    best = np.sort(np.argpartition(scores, -max(n, 1), axis=1)[:, scores.shape[1] - n :], axis=1)
    order = np.argsort(-np.take_along_axis(scores, best, axis=1), axis=1, kind="stable")
    return np.take_along_axis(best, order, axis=1)


def nearest(points: np.ndarray, asked: np.ndarray, n: int) -> np.ndarray:
    """For each `asked` row, the n others with the largest products, in order. Rows have unit length.

    If more than MOST_EXACT rows are asked about, a forest of random projections proposes the candidates
    (Dasgupta and Freund 2008), and a close row is sometimes passed over for the next closest.
    """
    if len(asked) <= MOST_EXACT or not 0 < 8 * n <= LEAF:
        runs = disk.pieces(len(asked), len(points))
        return np.vstack([_among(points, asked[run], n)[0] for run in runs])
    rng, points = np.random.default_rng(0), points.astype(np.float32)
    found, scores = (
        np.zeros((len(points), 2 * n), np.intp),
        np.full((len(points), 2 * n), -np.inf, np.float32),
    )
    for _ in range(TREES):
        for leaf in _leaves(points, np.arange(len(points)), rng):
            best, scores[leaf, n:] = _among(points[leaf], np.arange(len(leaf)), n)
            found[leaf, n:] = leaf[best]
        for place in range(n):  # one that an earlier tree found counts once
            scores[:, n:][(found[:, n:] == found[:, [place]]) & np.isfinite(scores[:, [place]])] = -np.inf
        best = leaders(scores, n)
        found[:, :n], scores[:, :n] = (np.take_along_axis(table, best, axis=1) for table in (found, scores))
    return found[asked, :n]


def _among(points: np.ndarray, asked: np.ndarray, n: int) -> tuple[np.ndarray, np.ndarray]:
    products = points[asked] @ points.T
    products[np.arange(len(asked)), asked] = -np.inf
    best = leaders(products, n)
    return best, np.take_along_axis(products, best, axis=1)


def _leaves(points: np.ndarray, rows: np.ndarray, rng: np.random.Generator) -> Iterator[np.ndarray]:
    """Halve the rows again and again, each time along a direction in which a sample of them spreads."""
    if len(rows) <= LEAF:
        yield rows
        return
    sample = points[rng.choice(rows, 64)]
    sample -= sample.mean(axis=0)
    direction = rng.standard_normal(points.shape[1], np.float32)
    for _ in range(3):  # steps of the power method
        direction = sample @ direction @ sample
    for half in np.array_split(rows[np.argsort(points[rows] @ direction, kind="stable")], 2):
        yield from _leaves(points, half, rng)
