"""A map on which topics with like words lie together.

`python -m tests.benchmarks.analysis_constants topics` varies the constants.
"""

import numpy as np
from scipy.linalg import eigh

from topicframe import matching
from topicframe.analysis import naming
from topicframe.results.record import Record
from topicframe.state import Dirichlet

MAX_MAPPED = 1_000  # topics: every pair is compared in each round
INK = 0.3  # the circles' share of the unit disc
GAP = 1.1  # times the sum of two radii: circles that just touched would seem to overlap
FARTHEST, RANK_POWER = 1.8, 0.7  # the distance for the last rank, and how it shrinks towards the first
DAMPING = 0.7  # all points move at once, so whole steps could overshoot
ROUNDS = 60  # of placing the circles, and then of parting those that overlap


def mapped_topics(fit: Record) -> np.ndarray:
    """The topics in use, or the largest of them, largest first."""
    order = np.array(naming.by_size(fit))
    return order[~fit.unused[order]][:MAX_MAPPED]


def overlaps_without_prior(fit: Record, topics: np.ndarray) -> np.ndarray:
    """How alike each pair of these topics is, from 0 to 1.

    The prior's part is taken out first, or all small topics would be alike for having little else.
    """
    rows, tables = fit.topic_word[topics], [state.tables["topic_word"] for state in fit.states]
    smoothed = [table for table in tables if isinstance(table, Dirichlet)]
    if smoothed:
        scales = np.array([1 / table.totals()[topics] for table in smoothed])
        rows -= scales.T @ np.array([table.row_prior.base for table in smoothed]) / len(tables)
        rows[rows < 1e-12] = 0
        rows /= np.maximum(rows.sum(axis=1, keepdims=True), 1e-12)
    return matching.overlaps(rows, rows)


def topic_map(overlap: np.ndarray, shares: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Centres and radii of circles inside the square from -1 to 1. Areas follow `shares`.

    Nearly all topics are far apart, which would put them on a ring. So the distance to aim for comes from
    each one's rank among the other's neighbours, and near pairs weigh most. No two aim to overlap.
    """
    radii = np.sqrt(INK * shares / shares.sum())
    if len(shares) == 1:
        return np.zeros((1, 2)), radii
    # Ties take their last place, so that topics which share no word are as far apart as any.
    ranks = np.array([np.searchsorted(np.sort(row), row, "right") - 1 for row in -overlap.round(6)])
    ranks = np.where(overlap > 1 - 1e-6, 0, ranks) / len(shares)
    ranks = np.sqrt(ranks * ranks.T)
    touching = GAP * (radii[:, None] + radii)
    target = np.maximum(FARTHEST * ranks**RANK_POWER, touching)
    points = _classical_scaling(target)
    for _ in range(ROUNDS):
        points += _pull(points, target, target**-2)
    for _ in range(ROUNDS):
        crowded = np.abs(points[:, None] - points) < touching
        points += _pull(points, touching, crowded.astype(float))
    centres = np.column_stack([points.real, points.imag])
    low, high = (centres - radii[:, None]).min(axis=0), (centres + radii[:, None]).max(axis=0)
    scale = 2 / (high - low).max()
    return (centres - (low + high) / 2) * scale, radii * scale


def _classical_scaling(distances: np.ndarray) -> np.ndarray:
    """Points as complex numbers, nudged so that no two coincide."""
    size = len(distances)
    products = -0.5 * distances**2 * (1 - np.eye(size))
    products += products.mean() - products.mean(axis=0) - products.mean(axis=1)[:, None]
    values, vectors = eigh(products, subset_by_index=[size - 2, size - 1])
    vectors *= np.sign(vectors[np.abs(vectors).argmax(axis=0), [0, 1]])
    return vectors * np.sqrt(np.maximum(values, 0)) @ [1j, 1] + 1e-3 * np.exp(1j * np.arange(size))


def _pull(points: np.ndarray, target: np.ndarray, heed: np.ndarray) -> np.ndarray:
    """Each point's step towards the mean of the places that the others want it in, weighted by `heed`."""
    gaps = points[:, None] - points
    forces = heed * (target / np.maximum(np.abs(gaps), 1e-9) - 1)
    np.fill_diagonal(forces, 0)
    others = np.maximum(heed.sum(axis=1) - heed.diagonal(), 1e-9)
    return DAMPING * (points * forces.sum(axis=1) - forces @ points) / others
