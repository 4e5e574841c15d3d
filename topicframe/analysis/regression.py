"""Least squares of every topic's share on the same columns, with errors that allow for clusters.

The variance is Bell and McCaffrey's (2002) bias-reduced sandwich, with their degrees of freedom, which keep
an interval honest when there are few clusters, or few documents in a group.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from scipy import sparse
from scipy.linalg import solve_triangular

from topicframe.analysis.intervals import Spread, part_of
from topicframe.analysis.sample import Sample, joined
from topicframe.compute import disk, ragged
from topicframe.corpus.design import independent

WEIGHTIEST = 300  # clusters, beyond which their overlap makes no difference to the degrees of freedom


@dataclass(frozen=True)
class Contrasts:
    """Contrasts x topics. One that the documents do not determine is NaN."""

    estimate: np.ndarray
    spread: Spread
    dispersion: np.ndarray  # for each topic, the errors' variance as a part of share · (1 − share)


def contrasts(
    columns: np.ndarray,
    wanted: np.ndarray,
    sample: Sample,
    values: np.ndarray,
    dispersion: np.ndarray | None = None,
) -> Contrasts:
    """Each row of `wanted` times the coefficients of `values` on `columns`, which has a row for each unit."""
    basis, directions, known = _orthonormal(columns, wanted)
    starts = ragged.offsets_of(np.bincount(sample.clusters))
    runs = list(_runs(starts, max(values.shape[1], *directions.shape)))
    fitted = sum(basis[run].T @ joined(sample.joining[run], values) for run, _ in runs)
    size = (len(wanted), values.shape[1])
    (variance, widest, skew), fourth = np.zeros((3, *size)), np.zeros(len(wanted))
    squares, binomial = np.zeros((2, values.shape[1]))
    adjusted = np.empty((len(basis), len(wanted)))
    for run, edges in runs:
        expected, weights = basis[run] @ fitted, basis[run] @ directions
        errors = joined(sample.joining[run], values) - expected
        adjusted[run] = _adjusted(basis[run], edges) @ directions
        if len(edges) > len(errors):
            variance += adjusted[run].T ** 2 @ errors**2
        else:
            for place, own in enumerate(adjusted[run].T):
                variance[place] += (_cluster_sums(own, edges, errors) ** 2).sum(axis=0)
        expected = expected.clip(0, 1)
        squares += (errors**2).sum(axis=0)
        binomial += (expected * (1 - expected)).sum(axis=0)
        widest += weights.T**2 @ (expected * (1 - expected))
        skew += weights.T**3 @ (1 - 2 * expected)
        fourth += (weights**4).sum(axis=0)
    second = np.maximum((directions**2).sum(axis=0), 1e-300)
    freedom = [_freedom(basis, own, starts, total) for own, total in zip(adjusted.T, second, strict=True)]
    dispersion = part_of(squares, binomial) if dispersion is None else dispersion
    slope, bend = dispersion * skew / second[:, None], dispersion * (fourth / second / second)[:, None]
    estimate = np.where(known[:, None], directions.T @ fitted, np.nan)
    trust = part_of(variance, dispersion * widest)
    return Contrasts(estimate, Spread(variance, np.array(freedom)[:, None], slope, bend, trust), dispersion)


def _cluster_sums(weights: np.ndarray, edges: np.ndarray, rows: np.ndarray) -> np.ndarray:
    return sparse.csr_array((weights, np.arange(len(weights)), edges)) @ rows


def _orthonormal(columns: np.ndarray, wanted: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """A basis of the columns, the contrasts in its terms, and whether the columns determine each."""
    gram = columns.T @ columns
    new = independent(gram)
    inverse = solve_triangular(np.linalg.cholesky(gram[np.ix_(new, new)]), np.eye(new.sum()), lower=True)
    directions = inverse @ wanted[:, new].T
    implied = directions.T @ inverse @ gram[new]
    known = abs(implied - wanted).max(axis=1) <= 1e-5 * abs(wanted).max(axis=1)
    return columns @ (np.eye(len(new))[:, new] @ inverse.T), directions, known


def _runs(starts: np.ndarray, width: int) -> Iterator[tuple[slice, np.ndarray]]:
    """Runs of whole clusters: their units, and where each cluster starts and the last ends among those."""
    cuts = np.searchsorted(starts, [run.start for run in disk.pieces(starts[-1], width)])
    for first, last in pairwise(np.unique([*cuts, len(starts) - 1])):
        yield slice(starts[first], starts[last]), starts[first : last + 1] - starts[first]


def _adjusted(basis: np.ndarray, edges: np.ndarray) -> np.ndarray:
    """(I − H)^(−1/2) times each cluster's rows, which makes up for the part of its errors that was fitted."""

    def stretch(leverage: np.ndarray) -> np.ndarray:
        return np.where(leverage < 1 - 1e-7, np.maximum(1 - leverage, 1e-7) ** -0.5, 0)

    adjusted, sizes = basis * stretch((basis**2).sum(axis=1))[:, None], np.diff(edges)
    for size in np.unique(sizes[sizes > 1]):
        units = edges[:-1][sizes == size, None] + np.arange(size)
        left, singular, right = np.linalg.svd(basis[units], full_matrices=False)
        adjusted[units] = left * (singular * stretch(singular**2))[:, None] @ right
    return adjusted


def _freedom(basis: np.ndarray, adjusted: np.ndarray, starts: np.ndarray, total: float) -> float:
    """Satterthwaite's degrees of freedom, or NaN if some of the contrast rests on one cluster alone."""
    own, overlaps = np.add.reduceat(adjusted**2, starts[:-1]), _cluster_sums(adjusted, starts, basis)
    diagonal = own - (overlaps**2).sum(axis=1)
    if not diagonal.sum() > 0.95 * total:
        return np.nan
    heavy = overlaps[ragged.largest(own, WEIGHTIEST)]
    between = heavy @ heavy.T
    np.fill_diagonal(between, 0)
    return float(diagonal.sum() ** 2 / ((diagonal**2).sum() + (between**2).sum()))
