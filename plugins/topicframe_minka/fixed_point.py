"""Type-II maximum likelihood for a Dirichlet prior (Minka 2000, "Estimating a Dirichlet distribution").

For rows of counts c_r with totals C_r, each step raises the evidence Π_r B(c_r + α) / B(α):

    α_k ← α_k · Σ_r [ψ(c_rk + α_k) − ψ(α_k)] / Σ_r [ψ(C_r + α0) − ψ(α0)]

A symmetric prior takes the mean of the numerators.
"""

from collections.abc import Callable

import numpy as np

from topicframe import Dirichlet
from topicframe.plugin import limits
from topicframe.state import Array
from topicframe_minka.histogram import Histogram, cell_histogram

# α_k times its numerator is at least 1 for a column with any count. An empty one gets this instead of 0,
# from which its topic could never come back.
EMPTY_COLUMN = 0.5
# Where the maximum lies at 0 or at infinity, α0 stops at these. The top is the larger of the mean row
# total and so much for each column.
LEAST_TOTAL = 1e-3
MOST_PER_COLUMN = 10.0
LEAST_VALUE = 1e-8  # keeps the prior of an empty column above 0

TOLERANCE = 1e-6  # the largest change in a round at which the iteration stops
MOST_ROUNDS = 50  # a safeguard: the next update goes on from wherever this one stops


def estimate(counts: Array, prior: np.ndarray, shape: str) -> np.ndarray:
    """The prior of that shape with the highest evidence, searched for from `prior`."""
    width = len(prior)
    totals = Histogram.of(Dirichlet(counts, prior).sizes())
    rows = totals.times.sum()
    if width == 1 or not rows:
        return prior
    # One row cannot tell an uneven prior from its own luck: the best fit would be a copy of the row.
    uneven = shape == "asymmetric" and rows > 1
    if not uneven and totals.values.max() == 1:
        return prior  # the evidence is flat
    cells = cell_histogram(counts, by_column=uneven)
    copies = 1 if uneven else width
    most = min(max(totals.values @ totals.times / rows, MOST_PER_COLUMN * width), limits.MAX_PRIOR)

    def bounded(alpha: np.ndarray) -> np.ndarray:
        total = alpha.sum() * copies
        return np.maximum(alpha * (min(max(total, LEAST_TOTAL), most) / total), LEAST_VALUE)

    def step(logs: np.ndarray) -> np.ndarray:
        alpha = bounded(np.exp(logs))
        numerators = np.maximum(alpha * cells.slope(alpha), EMPTY_COLUMN) / copies
        return np.log(bounded(numerators / totals.slope(alpha.sum(keepdims=True) * copies)))

    start = prior if uneven else prior.mean(keepdims=True)
    return np.full(width, np.exp(fixed_point(step, np.log(bounded(start)))))


def fixed_point(step: Callable[[np.ndarray], np.ndarray], point: np.ndarray) -> np.ndarray:
    """Where `step` leads. Every two steps are extrapolated (SQUAREM; Varadhan and Roland 2008)."""
    for _ in range(MOST_ROUNDS):
        once = step(point)
        twice = step(once)
        first, bend = once - point, twice - 2 * once + point
        reach = max(float(np.linalg.norm(first)) / max(float(np.linalg.norm(bend)), 1e-15), 1.0)
        # Never further than a factor of e past the plain steps, where the straight line may not hold.
        extrapolated = np.clip(point + 2 * reach * first + reach**2 * bend, twice - 1, twice + 1)
        point, before = step(extrapolated), point
        if np.abs(point - before).max() < TOLERANCE:
            break
    return point
