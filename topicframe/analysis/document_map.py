"""A map of the documents, on which each lies near those that are most like it.

Neighbours pull each other together and random pairs push each other apart, as in LargeVis and UMAP.
`python -m tests.benchmarks.analysis_constants documents` varies the constants.
"""

import numpy as np
from scipy.linalg import eigh

from topicframe.analysis.documents import content
from topicframe.errors import whole_number
from topicframe.results.neighbours import directions, nearest, sampled
from topicframe.results.record import Record, need_documents

MOST_MAPPED = 20_000  # documents: every pair of them is compared
NEIGHBOURS, STRANGERS, ROUNDS = 12, 24, 250  # each round, neighbours pull a point and strangers push it
ROOM = 0.5  # forces fade within this squared distance, or groups would shrink to dots and strangers jump
PUSH = 4  # the weight of a stranger, beside a neighbour
GRAVITY = 0.015  # towards the centre, so that groups with no link to the rest do not drift away
RATE = 0.25  # of the first step; it falls to 0
JITTER = 0.1  # noise in the start, which parts documents with equal shares
SHARES_WEIGHT = 0.3  # of the topics' shares in two documents' likeness, beside their vectors or words


def document_map(fit: Record, most: int = 3000) -> tuple[np.ndarray, np.ndarray]:
    """The positions in the corpus of up to `most` documents, and their coordinates, from -1 to 1."""
    need_documents(fit, "A map of the documents")
    corpus, most = fit.corpus, whole_number("The number of documents on the map", most, 1, MOST_MAPPED)
    rows = sampled(np.flatnonzero(corpus.has_content), most)
    if len(rows) < 3:
        return rows, np.array([[-1.0, 0], [1, 0]])[: len(rows)]
    roots, rng = np.sqrt(content(fit)[rows], dtype=np.float32), np.random.default_rng(0)
    near = nearest(NEIGHBOURS, directions(corpus, rows), roots * np.float32(SHARES_WEIGHT**0.5))
    points = _laid_out(_principal_plane(roots, rng), near, rng)
    coordinates = np.column_stack([points.real, points.imag]).astype(np.float64)
    coordinates -= (coordinates.max(axis=0) + coordinates.min(axis=0)) / 2
    return rows, coordinates / np.abs(coordinates).max()


def _principal_plane(roots: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """A start, as complex numbers, in which documents with like shares are close."""
    centred = np.pad(roots - roots.mean(axis=0), ((0, 0), (0, 1)))  # so that one topic gives two axes too
    width = centred.shape[1]
    plane = centred @ eigh(centred.T @ centred, subset_by_index=(width - 2, width - 1))[1]
    points = (plane / max(plane.std(), 1e-6) + rng.normal(0, JITTER, plane.shape)) @ [1j, 1]
    return points.astype(np.complex64)


def _laid_out(points: np.ndarray, near: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Gradient steps on Σ log(1 + d²) over neighbours, and on Σ log(1 + 1 / d²) over strangers."""
    size, targets = len(points), near.ravel()
    for rate in np.linspace(RATE, 0, ROUNDS, endpoint=False, dtype=np.float32):
        gaps = points[near] - points[:, None]
        squares = np.abs(gaps) ** 2
        pulls = gaps * squares / ((ROOM + squares) * (1 + squares))
        pulled_x, pulled_y = (np.bincount(targets, part.ravel(), size) for part in (pulls.real, pulls.imag))
        gaps = points[:, None] - points[rng.integers(size, size=(size, STRANGERS))]
        squares = np.abs(gaps) ** 2
        pushes = gaps / ((ROOM + squares) * (1 + squares))
        forces = pulls.sum(axis=1) - (pulled_x + 1j * pulled_y) + PUSH * pushes.sum(axis=1) - GRAVITY * points
        points += rate * forces.astype(np.complex64)
    return points
