"""Posterior means of many small independent problems at once, by Hamiltonian Monte Carlo.

Each problem has its own mass matrix and step size, and all use the same random numbers. So no result
depends on which other problems there are.
"""

from collections.abc import Callable

import numpy as np

# Problems x coordinates → each one's log density, its gradient, and the arrays to average.
LogDensities = Callable[[np.ndarray], tuple[np.ndarray, np.ndarray, list[np.ndarray]]]

# None of these can bias a mean. `python -m tests.benchmarks.constants new_documents` shows its noise.
FIRST_STEP, LONGEST_STEP = 0.4, 0.6  # in posterior standard deviations: LEAPFROGS of them are a quarter turn
STEP_JITTER = 0.6, 1.4  # so that no path keeps returning to its start
PATIENCE = 8  # steps of warm-up after which the step size changes half as quickly
CLIMB_RATE, MOMENTUM, SQUARES = 0.4, 0.4, 0.2  # Adam's first step, and the weights of its newest gradient
CLIMB = 50  # steps towards the mode
LEAPFROGS = 4  # steps in one proposal
ACCEPTANCE = 0.8  # that warm-up tunes the step size to, as Stan does
LEAST_CURVATURE = 0.02  # keeps steps finite along a flat direction
NUDGE = 1e-4  # the finite difference by which curvature is measured


def posterior_means(
    density: LogDensities, shape: tuple[int, int], warmup: int, draws: int, rng: np.random.Generator
) -> list[np.ndarray]:
    with np.errstate(all="ignore"):  # a path that overflows is refused
        if not shape[1]:
            return density(np.zeros(shape))[2]
        position = _near_mode(density, shape)
        here = density(position)
        root = _inverse_root(density, position, here[1])
        sizes, totals = np.full((shape[0], 1), FIRST_STEP), [np.zeros(array.shape) for array in here[2]]
        for step in range(warmup + draws):
            start = rng.standard_normal(shape[1])
            size, moved, there, momentum = sizes * rng.uniform(*STEP_JITTER), position, here, start
            for _ in range(LEAPFROGS):
                momentum = momentum + size / 2 * _times(root, there[1])
                moved = moved + size * _times(root, momentum)
                there = density(moved)
                momentum = momentum + size / 2 * _times(root, there[1])
            gain = there[0] - here[0] + (start @ start - np.square(momentum).sum(axis=1)) / 2
            chance = np.nan_to_num(np.exp(np.minimum(gain, 0)))
            taken = chance > rng.random()
            position, height, slope, *arrays = (
                np.where(taken.reshape(-1, *[1] * (new.ndim - 1)), new, old)
                for new, old in zip(
                    (moved, *there[:2], *there[2]), (position, *here[:2], *here[2]), strict=True
                )
            )
            here = height, slope, arrays
            if step < warmup:
                sizes = np.minimum(
                    sizes * np.exp((chance[:, None] - ACCEPTANCE) / (1 + step / PATIENCE)), LONGEST_STEP
                )
            else:
                totals = [total + array for total, array in zip(totals, arrays, strict=True)]
    return [total / draws for total in totals]


def _times(matrices: np.ndarray, vectors: np.ndarray) -> np.ndarray:
    return (matrices @ vectors[..., None])[..., 0]


def _near_mode(density: LogDensities, shape: tuple[int, int]) -> np.ndarray:
    """By Adam (Kingma and Ba 2015), with a short memory since the first gradients are huge."""
    position, mean, square = np.zeros((3, *shape))
    for step in range(1, CLIMB + 1):
        slope = np.nan_to_num(density(position)[1], posinf=0, neginf=0)
        mean, square = mean + MOMENTUM * (slope - mean), square + SQUARES * (slope**2 - square)
        # The steps shrink to a twentieth, and a slope of under 0.1 counts as nearly flat.
        position = position + CLIMB_RATE * (1.05 - step / CLIMB) * mean / np.sqrt(square + 0.01)
    return position


def _inverse_root(density: LogDensities, position: np.ndarray, slope: np.ndarray) -> np.ndarray:
    """Each problem's curvature to the power −1/2."""
    rows = np.stack([slope - density(position + NUDGE * unit)[1] for unit in np.eye(slope.shape[1])], axis=1)
    values, vectors = np.linalg.eigh(
        np.nan_to_num(rows + rows.transpose(0, 2, 1), posinf=0, neginf=0) / (2 * NUDGE)
    )
    return (vectors / np.sqrt(np.abs(values) + LEAST_CURVATURE)[:, None]) @ vectors.transpose(0, 2, 1)
