"""Gamma variables by the thousand, and the Dirichlet draws that are made of them.

A sampler that draws one variable at a time spends most of it on mispredicted branches. Here each step is a
loop with no branch over all the variables that still need it, which the compiler turns into vectors.
"""

import math

import numpy as np
from scipy import sparse

from topicframe.jit import compiled
from topicframe.plugin import disk, random_bits, seeds
from topicframe.simd import inlined
from topicframe.state import dirichlet
from topicframe_gibbs.elementary import exp, log, open_uniform

FAINT = 600.0  # a gamma variable under exp(−FAINT) counts as 0, which avoids subnormal numbers
BATCH = 1024  # variables drawn together, whose scratch arrays stay in the nearest caches
LOG_OF_LARGEST = 4.0  # at a shape of 2 or less, one variable in 10²² has a larger logarithm


def drawn_dirichlets(shapes: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """A draw from each row. One whose shapes are all small could underflow, so it is drawn in logs."""
    drawn, small = _drawn(shapes, rng), np.flatnonzero(_row_sums(shapes) < 1)
    drawn /= _row_sums(drawn)[:, None] + 1e-300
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
    moved, tallies = shares.astype(np.float64), counts.toarray()
    for run in disk.cached_pieces(*shares.shape):
        sizes = np.maximum(_drawn(_row_sums(tallies[run] + old[run]), rng), 1e-30)
        values, change = shares[run] * sizes[:, None], new[run] - old[run]
        part = _drawn(np.abs(change), rng)
        lost = part * (change < 0)
        kept = _drawn((tallies[run] + new[run]) * (lost > 0), rng) + (lost == 0)
        values = values * (kept / (kept + lost)) + (part - lost)
        totals = _row_sums(values)[:, None]
        np.divide(values, totals, out=moved[run], where=totals > 0)
    return moved


def _row_sums(table: np.ndarray) -> np.ndarray:
    return np.einsum("ij->i", table)  # several times as quick as `sum` on short rows


def _drawn(shapes: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    values = np.array(shapes, np.float64, order="C")
    draw_gammas(values.reshape(-1), seeds(rng, 1)[0], FAINT)
    return values


@compiled
def draw_gammas(values: np.ndarray, seed: np.uint64, faint: float) -> None:
    """Replace each shape by a gamma variable. One under exp(−faint) counts as 0.

    Under a shape a of 1, Gamma(a) is Gamma(a + 1) · U^(1/a). For a tiny shape, U alone mostly shows that the
    variable is faint, and nothing more is drawn.
    """
    places, tried, logs = np.empty(BATCH, np.uint32), np.empty(BATCH), np.empty(BATCH)
    shapes, shrinking, is_open = np.empty(BATCH), np.empty(BATCH), np.empty(BATCH, np.uint32)
    for first in range(0, len(values), BATCH):
        batch, stream = values[first : first + BATCH], random_bits(seed, first)
        powers = random_bits(stream, 0)
        for i in range(len(batch)):
            logs[i] = open_uniform(random_bits(powers, i))
            is_open[i] = 1 - logs[i] < (faint + LOG_OF_LARGEST) * batch[i]  # as log U ≤ U − 1
        count = np.uint64(0)
        for i in range(len(batch)):
            places[count], shapes[count], shrinking[count], batch[i] = i, batch[i], logs[i], 0.0
            count += np.uint64(is_open[i])
        for i in range(count):
            is_small = shapes[i] < 1
            shrinking[i] = log(shrinking[i]) / shapes[i] * is_small
            shapes[i] += is_small
        attempt = 0
        while count:
            attempt += 1
            proposals = random_bits(stream, attempt)
            for i in range(count):
                logs[i], is_open[i] = _proposal(shapes[i], proposals, i)
            for i in range(count):
                value = shapes[i] * exp(max(logs[i] + shrinking[i], -faint - LOG_OF_LARGEST))
                tried[i] = value if value > math.exp(-faint) else 0.0
            left = np.uint64(0)
            for i in range(count):
                batch[places[i]] = tried[i]
                places[left], shapes[left], shrinking[left] = places[i], shapes[i], shrinking[i]
                left += np.uint64(is_open[i])
            count = left


@inlined
def _proposal(shape: float, stream: np.uint64, place: int) -> tuple[float, bool]:
    """log(X / shape) for a log-logistic X, and whether Cheng's (1977) gamma sampler rejects it."""
    point = open_uniform(random_bits(stream, np.uint64(2) * np.uint64(place)))
    bar = open_uniform(random_bits(stream, np.uint64(2) * np.uint64(place) + np.uint64(1)))
    logit = log(point / (1 - point))
    step = logit / math.sqrt(2 * shape - 1)
    return step, shape * (1 + step - exp(step)) + logit < log(4 * point * point * bar)
