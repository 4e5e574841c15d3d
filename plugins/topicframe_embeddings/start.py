"""Groups to start a mixture from, by the vectors alone.

k-means with one centre for each group makes groups of equal size, so it splits large themes and joins small
ones. It is therefore run with spare centres, which Ward's rule then joins with no regard to their sizes.
"""

import numpy as np

from topicframe.plugin import directions

# `python -m tests.benchmarks mixture` and `tests.benchmarks.themes groups` measure what these give.
SAMPLE, POINTS_PER_GROUP = 5_000, 20  # the sample is the larger of the two
SPARE = 5  # centres for each group
# Past the first number, two centres for each group do as well. Joining more than the second would be slow.
MANY_CENTRES, MOST_CENTRES = 600, 1500
ROUNDS, POINTS_PER_ROUND = 10, 4  # of k-means, which settles the sooner the fewer points a centre has


def starting_groups(
    points: np.ndarray, scales: np.ndarray, count: int, rng: np.random.Generator
) -> np.ndarray:
    """One of `count` groups for each point. Times `scales`, the components are at their own size again.

    There the large ones stand out. From random groups, a small corpus is as soon cut along a faint component,
    and the cut then stays.
    """
    from scipy.cluster.hierarchy import fcluster, linkage  # slow to import

    scales = (scales / scales.max()).astype(np.float32)
    chosen = rng.permutation(len(points))[: max(SAMPLE, POINTS_PER_GROUP * count)]
    sample = directions.unit_length(points[chosen] * scales)
    most = min(max(2 * count, MANY_CENTRES), MOST_CENTRES)
    centres = sample[: max(count, min(SPARE * count, most, len(sample) // SPARE))]
    for _ in range(min(ROUNDS, max(len(sample) // (POINTS_PER_ROUND * len(centres)), 1))):
        filled, clusters = np.unique(directions.nearest(sample, centres), return_inverse=True)
        centres = directions.centres(sample, clusters, len(filled))
    homes = np.arange(len(centres))
    if len(centres) > count:
        homes = fcluster(linkage(centres, "ward"), count, "maxclust") - 1
    return homes[directions.nearest(points, centres * scales)]
