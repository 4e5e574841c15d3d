"""Rows as directions: the steps of spherical k-means."""

import numpy as np

from topicframe.compute import disk


def unit_length(rows: np.ndarray) -> np.ndarray:
    """A row of zeros stays so."""
    return rows / np.sqrt(np.einsum("ij,ij->i", rows, rows) + np.float32(1e-30))[:, None]


def nearest(points: np.ndarray, centres: np.ndarray) -> np.ndarray:
    """For each point, the centre with which its product is largest."""
    runs = disk.cached_pieces(len(points), len(centres))
    return np.concatenate([(points[run] @ centres.T).argmax(axis=1) for run in runs])


def centres(points: np.ndarray, clusters: np.ndarray, count: int) -> np.ndarray:
    """The mean direction of each of `count` clusters. An empty one has zeros."""
    from scipy import sparse  # not above, since `--help` imports this module

    members = np.ones(len(points), np.float32), clusters, np.arange(len(points) + 1)
    return unit_length(sparse.csc_array(members, (count, len(points))) @ points)
