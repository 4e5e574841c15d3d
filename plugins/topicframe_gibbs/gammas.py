"""Gamma variables inside kernels, and the Dirichlet draws that are made of them."""

import numpy as np
from scipy import sparse

from topicframe.jit import compiled
from topicframe.plugin import random_bits, seeds, uniform
from topicframe.simd import inlined
from topicframe.state import dirichlet

FAINT = 600.0  # a gamma variable under exp(−FAINT) counts as 0, which avoids subnormal numbers


def drawn_dirichlets(shapes: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """A draw from each row. One whose shapes are all small could underflow, so it is drawn in logs."""
    drawn, small = np.empty(shapes.shape), np.flatnonzero(shapes.sum(axis=1) < 1)
    _fill(shapes, seeds(rng, 1)[0], drawn)
    if len(small):
        drawn[small] = dirichlet(rng, shapes[small])
    return drawn


def carried(
    shares: np.ndarray, counts: sparse.csr_array, old: np.ndarray, new: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    """Draws from Dir(counts + old), moved as little as will make them draws from Dir(counts + new).

    A gamma variable whose shape grows gains an independent one. One whose shape shrinks keeps a
    beta-distributed part of itself. Each move undoes the other, so a Metropolis step may propose it.
    """
    moved = np.empty(shares.shape)
    _carry(shares, counts.toarray().astype(np.int32), old, new, seeds(rng, 1)[0], moved)
    return moved


@inlined
def _next(stream: np.uint64, position: int) -> float:
    return 1 - uniform(random_bits(stream, position))


@compiled(_nrt=False)
def _small_gamma(shape: float, stream: np.uint64, faint: float) -> float:
    """Under a shape of 1, by Ahrens and Dieter's (1974) method GS."""
    reach, at = 1 + shape / np.e, 0
    while True:
        point, bar = reach * _next(stream, at), _next(stream, at + 1)
        at += 2
        if point > 1:
            value = -np.log((reach - point) / shape)
            if bar <= value ** (shape - 1):
                return value
        else:
            log = np.log(point) / shape
            value = np.exp(log) if log > -faint else 0.0
            if bar <= 1 - value or bar <= np.exp(-value):
                return value


@inlined
def gamma(shape: float, stream: np.uint64, faint: float) -> float:
    """A draw from a stream that nothing else uses. One under exp(−faint) counts as 0."""
    if shape >= 1:
        return _large_gamma(shape, stream)
    # As log x ≤ x − 1, most tiny shapes are seen to give a faint draw without a logarithm.
    is_faint = shape <= 0 or (1 + shape / np.e) * _next(stream, 0) - 1 < -faint * shape
    return 0.0 if is_faint else _small_gamma(shape, stream, faint)


@compiled(_nrt=False)
def _large_gamma(shape: float, stream: np.uint64) -> float:
    """From a shape of 1 on, by Marsaglia and Tsang's (2000) method with polar normals."""
    centre, at = shape - 1 / 3, 0
    while True:
        x, y, bar = 2 * _next(stream, at) - 1, 2 * _next(stream, at + 1) - 1, _next(stream, at + 2)
        at += 3
        radius = x * x + y * y
        if 0 < radius < 1:
            normal = x * np.sqrt(-2 * np.log(radius) / radius)
            cube = (1 + normal / np.sqrt(9 * centre)) ** 3
            if cube > 0 and (
                bar < 1 - 0.0331 * normal**4
                or np.log(bar) < normal**2 / 2 + centre * (1 - cube + np.log(cube))
            ):
                return centre * cube


@compiled(_nrt=False)
def _fill(shapes: np.ndarray, seed: np.uint64, drawn: np.ndarray) -> None:
    rows, width = shapes.shape
    for row in range(rows):
        total = 1e-300
        for k in range(width):
            drawn[row, k] = gamma(shapes[row, k], random_bits(seed, row * width + k), FAINT)
            total += drawn[row, k]
        for k in range(width):
            drawn[row, k] *= 1 / total


@compiled(_nrt=False)
def _carry(
    shares: np.ndarray,
    counts: np.ndarray,
    old: np.ndarray,
    new: np.ndarray,
    seed: np.uint64,
    moved: np.ndarray,
) -> None:
    rows, width = shares.shape
    for row in range(rows):
        stream, size, total = random_bits(seed, row), 0.0, 0.0
        for k in range(width):
            size += counts[row, k] + old[row, k]
        size = max(gamma(size, random_bits(stream, 2 * width), FAINT), 1e-30)
        for k in range(width):
            change, value = new[row, k] - old[row, k], shares[row, k] * size
            if change > 0 or value > 0:
                part = gamma(abs(change), random_bits(stream, 2 * k), FAINT)
                if change > 0:
                    value += part
                elif part > 0:
                    kept = gamma(counts[row, k] + new[row, k], random_bits(stream, 2 * k + 1), FAINT)
                    value *= kept / (kept + part)
            moved[row, k] = value
            total += value
        for k in range(width):
            moved[row, k] = moved[row, k] / total if total > 0 else shares[row, k]
