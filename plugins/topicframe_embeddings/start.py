"""Groups to start a mixture from, by the vectors alone.

k-means with one centre for each group makes groups of equal size, so it splits large themes and joins small
ones. It is therefore run with spare centres, which Ward's rule then joins with no regard to their sizes.
"""

import numpy as np
from scipy import sparse
from scipy.cluster.hierarchy import fcluster, linkage

from topicframe.plugin import disk
from topicframe_embeddings.pooling import unit_length

SAMPLE, POINTS_PER_GROUP = 10_000, 20  # the sample is the larger of the two
SPARE, MOST_CENTRES = 5, 1500  # centres for each group, and in all: joining them compares every pair
ROUNDS = 10


def starting_groups(
    points: np.ndarray, scales: np.ndarray, count: int, rng: np.random.Generator
) -> np.ndarray:
    """One of `count` groups for each point. Times `scales`, the components are at their own size again.

    There the large ones stand out. From random groups, a small corpus is as soon cut along a faint component,
    and the cut then stays.
    """
    scales = (scales / scales.max()).astype(np.float32)
    sample = unit_length(
        points[rng.permutation(len(points))[: max(SAMPLE, POINTS_PER_GROUP * count)]] * scales
    )
    centres = sample[: max(count, min(SPARE * count, MOST_CENTRES, len(sample) // SPARE))]
    for _ in range(ROUNDS):
        clusters = np.unique((sample @ centres.T).argmax(axis=1), return_inverse=True)[1]
        members = sparse.csr_array((np.ones(len(sample), np.float32), (clusters, np.arange(len(sample)))))
        centres = unit_length(members @ sample)
    homes = np.arange(len(centres))
    if len(centres) > count:
        homes = fcluster(linkage(centres, "ward"), count, "maxclust") - 1
    runs = disk.pieces(len(points), len(centres))
    return homes[np.concatenate([(points[run] @ (centres * scales).T).argmax(axis=1) for run in runs])]
