"""The number of groups, from the graph that links each text to its nearest neighbours.

A mixture cannot find it alone, since real vectors are not Gaussian and spare groups do not empty. So many
small clusters are joined, two at a time, and the level is kept whose groups hold most of the links beyond
what their sizes explain: Newman's modularity.
`python -m tests.benchmarks.analysis_constants vectors` varies the constants.
"""

import numpy as np
from scipy import sparse

from topicframe.compute import directions
from topicframe.corpus import Corpus
from topicframe.results import neighbours

# Comparing n texts costs n², so a corpus of N gives a sample of √(FULL_SIZE · N): the cost grows as a fit's.
FULL_SIZE, MOST_SAMPLED = 4000, 20_000
NEIGHBOURS = 30  # of each text, in a corpus that is large enough
SHARPNESS = 4  # a link weighs its cosine to this power, so that a small group is not tied to far neighbours
FEWEST_NEIGHBOURS, TEXTS_PER_NEIGHBOUR = 5, 40  # fewer in a small corpus, whose groups are small
MOST_CLUSTERS, TEXTS_PER_CLUSTER, ROUNDS = 400, 10, 3  # of the k-means that makes the small clusters
FEWEST_CLUSTERS = 50  # so that a small corpus can still have many groups
LEAST_COSINE = 0.01  # a link never weighs 0, which would leave a text or a cluster with no strength at all
AS_GOOD = 0.99  # a finer level is taken if it has this part of the best modularity
LEAST_MODULARITY = 0.3  # the usual sign of real groups; vectors of noise in many dimensions stay below it


def count_by_vectors(corpus: Corpus, rng: np.random.Generator) -> tuple[int, str]:
    """The number of groups, and the reason for it."""
    size = min(int((FULL_SIZE * len(corpus)) ** 0.5), MOST_SAMPLED)
    points = neighbours.directions(corpus, neighbours.sampled(np.arange(len(corpus)), size))
    points = np.unique(points, axis=0) if _has_copies(points) else points
    if len(points) <= 2 * FEWEST_NEIGHBOURS:
        reason = "There are too few different texts to say more than half their number."
        return max(len(points) // 2, 1), reason
    linked = np.clip(len(points) // TEXTS_PER_NEIGHBOUR, FEWEST_NEIGHBOURS, NEIGHBOURS)
    near = neighbours.nearest(linked, points)
    strengths = np.column_stack([(points * points[column]).sum(axis=1) for column in near.T])
    strengths = np.maximum(strengths, LEAST_COSINE, dtype=np.float64) ** SHARPNESS
    surroundings = sum(
        points[column] * strength[:, None] for column, strength in zip(near.T, strengths.T, strict=True)
    )
    clusters = _small_clusters(
        points + (surroundings / strengths.sum(axis=1)[:, None]).astype(np.float32), rng
    )
    pairs = np.repeat(clusters, near.shape[1]), clusters[near.ravel()]
    links = sparse.coo_array((strengths.ravel(), pairs), (clusters.max() + 1,) * 2).toarray()
    counts, modularity, inside = _levels((links + links.T) / (2 * strengths.sum())).T
    if modularity.max() < LEAST_MODULARITY:
        return 1, "The texts' vectors form no separate groups."
    level = np.argmax(modularity >= AS_GOOD * modularity.max())
    return int(counts[level]), (
        f"At this level the texts' vectors separate most cleanly: {inside[level]:.0%} of the likeness"
        " between neighbouring texts lies within groups."
    )


def _has_copies(points: np.ndarray) -> bool:
    """Copies of a text would be each other's only neighbours, and so make a group of their own."""
    # A sum of a few coordinates is a cheap fingerprint.
    return len(np.unique(points[:, :8].sum(axis=1, dtype=np.float64))) < len(points)


def _small_clusters(points: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Spherical k-means. Each cluster is numbered from 0, and none is empty."""
    count = min(max(len(points) // TEXTS_PER_CLUSTER, min(len(points), FEWEST_CLUSTERS)), MOST_CLUSTERS)
    centres = directions.unit_length(points[rng.permutation(len(points))[:count]])
    for _ in range(ROUNDS):
        filled, clusters = np.unique(directions.nearest(points, centres), return_inverse=True)
        centres = directions.centres(points, clusters, len(filled))
    return clusters


def _levels(links: np.ndarray) -> np.ndarray:
    """Joins the two groups whose links most exceed those expected, until one is left.

    A row for each level, from the finest: its groups, its modularity, and the share of links inside groups.
    """
    degrees, levels = links.sum(axis=1), []
    lifts = links / np.outer(degrees, degrees)
    np.fill_diagonal(lifts, -1)
    for count in range(len(links), 0, -1):
        levels.append((count, links.trace() - degrees @ degrees, links.trace()))
        kept, gone = divmod(int(lifts.argmax()), len(links))
        if lifts[kept, gone] <= 0:  # no link is left between groups, so no join could gain
            break
        links[kept] += links[gone]
        links[:, kept] += links[:, gone]
        degrees[kept] += degrees[gone]
        links[gone] = links[:, gone] = degrees[gone] = 0
        lifts[kept] = lifts[:, kept] = links[kept] / np.maximum(degrees[kept] * degrees, 1e-30)
        lifts[gone] = lifts[:, gone] = lifts[kept, kept] = -1
    return np.array(levels)
