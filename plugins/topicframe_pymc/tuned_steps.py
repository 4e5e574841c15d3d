"""Hamiltonian Monte Carlo on a small density that changes from one step to the next, as a part's does.

The mass matrix is the density's curvature, which undoes the correlations of a random walk or a regression,
so that a few leapfrogs cross the posterior. All that tuning learns is two arrays, which a checkpoint keeps.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize

LogDensity = Callable[[np.ndarray], tuple[float, np.ndarray]]  # a position → its log density and gradient

# None of these can bias a draw. `python -m tests.benchmarks.constants derived` shows how they affect mixing.
MOST_DENSE = 1000  # coordinates; with more, factorising the mass matrix costs too much, and it is diagonal
PROBES = 16  # random directions from which a diagonal one is found, to within about a fifth
MOST_LEAPFROGS = 24  # bounds the cost of a proposal when steps are small
CLIMB = 150  # steps towards the mode, before the first draw
FIRST_STEP, LONGEST_STEP = 0.5, 0.9  # in posterior standard deviations; from 2 on, a leapfrog is unstable
STEP_JITTER = 0.5, 1.2  # no one size suits every direction
PATH = 1, 2.2  # about a quarter of a turn around a Gaussian, π / 2, which gives an independent draw
SETTLED = 40  # turns of tuning, before which the posterior moves quickly and its curvature is measured sooner
LEAST_GAIN = 0.15  # of the step size's Robbins-Monro updates, which must keep up with a moving posterior
ACCEPTANCE = 0.8  # that warm-up tunes the step size to, as Stan does
NUDGE = 1e-5  # the finite difference by which curvature is measured
# A scale's log has a tail with no curvature, where steps must still be of about unit size.
CONSTRAINED_MASS, LEAST_MASS = 0.5, 1e-8


class Tuning(NamedTuple):
    root: np.ndarray  # of the inverse mass matrix; or one row, its diagonal
    size: float  # of a leapfrog
    turns: float = 0  # of tuning so far
    spent: float = 0  # gradients since the curvature was measured

    @classmethod
    def blank(cls, coordinates: int) -> "Tuning":
        return cls(
            np.eye(coordinates) if coordinates <= MOST_DENSE else np.ones((1, coordinates)), FIRST_STEP
        )


def step(
    density: LogDensity, position: np.ndarray, tuning: Tuning, rng: np.random.Generator
) -> tuple[np.ndarray, float]:
    """The next position, and the chance with which the proposal was accepted."""
    root, is_diagonal = tuning.root, len(tuning.root) < len(position)
    size = tuning.size * rng.uniform(*STEP_JITTER)
    leapfrogs = int(min(np.ceil(rng.uniform(*PATH) / size), MOST_LEAPFROGS))
    moved, momentum = position, rng.standard_normal(len(position))
    with np.errstate(all="ignore"):  # a path that overflows is refused
        height, slope = density(position)
        before = height - momentum @ momentum / 2
        for _ in range(leapfrogs):
            momentum = momentum + size / 2 * (root[0] * slope if is_diagonal else slope @ root)
            moved = moved + size * (root[0] * momentum if is_diagonal else root @ momentum)
            height, slope = density(moved)
            if not np.isfinite(height):
                break
            momentum = momentum + size / 2 * (root[0] * slope if is_diagonal else slope @ root)
        gain = height - momentum @ momentum / 2 - before
    chance = float(np.exp(np.minimum(gain, 0))) if np.isfinite(height) and not np.isnan(gain) else 0.0
    return moved if rng.random() < chance else position, chance


def climbed(density: LogDensity, position: np.ndarray, constrained: np.ndarray) -> np.ndarray:
    """Near the mode, with bounded variables held: a scale would run off to suit the others' poor start."""

    def placed(free: np.ndarray) -> np.ndarray:
        moved = position.copy()
        moved[~constrained] = free
        return moved

    def cost(free: np.ndarray) -> tuple[float, np.ndarray]:
        height, slope = density(placed(free))
        return (-height, -slope[~constrained]) if np.isfinite(height) else (1e300, 0 * free)

    if constrained.all():
        return position
    with np.errstate(all="ignore"):
        found = minimize(
            cost, position[~constrained], jac=True, method="L-BFGS-B", options={"maxiter": CLIMB}
        )
    return placed(found.x)


def tuned_step(
    density: LogDensity, curved: LogDensity, position: np.ndarray, constrained: np.ndarray, tuning: Tuning,
    rng: np.random.Generator,
) -> tuple[np.ndarray, Tuning]:  # fmt: skip
    """A step of warm-up. The curvature of `curved` is measured afresh from time to time."""
    turns, size, spent = (
        tuning.turns,
        tuning.size,
        tuning.spent + min(sum(PATH) / 2 / tuning.size, MOST_LEAPFROGS),
    )
    # Measuring costs a gradient for each coordinate, so it waits until the steps have cost nearly that.
    if not turns or spent > max(min(len(position), MOST_DENSE) * min(turns / SETTLED, 1), turns):
        tuning, spent = tuning._replace(root=_inverse_root(curved, position, constrained, rng)), 0
    position, chance = step(density, position, tuning, rng)
    size *= np.exp((chance - ACCEPTANCE) * max(2 / np.sqrt(turns + 1), LEAST_GAIN))
    return position, Tuning(tuning.root, float(np.clip(size, 1e-6, LONGEST_STEP)), turns + 1, spent)


def _inverse_root(
    density: LogDensity, position: np.ndarray, constrained: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    is_dense, floor = len(position) <= MOST_DENSE, np.where(constrained, CONSTRAINED_MASS, LEAST_MASS)
    directions = np.eye(len(position)) if is_dense else rng.choice([-1.0, 1.0], (PROBES, len(position)))
    with np.errstate(all="ignore"):
        slope = density(position)[1]
        bends = np.array([slope - density(position + NUDGE * way)[1] for way in directions]) / NUDGE
    bends = np.nan_to_num(bends, posinf=0, neginf=0)
    if not is_dense:  # the length of each row of the curvature, which bounds its diagonal
        return (np.sqrt(np.mean(bends**2, axis=0)) + floor)[None] ** -0.5
    # Scaled to a unit diagonal first, so that parameters in different units lose no precision.
    scales = np.sqrt(np.where(np.diag(bends) == 0, 1, np.abs(np.diag(bends)) + floor))
    values, vectors = np.linalg.eigh((bends + bends.T) / 2 / np.outer(scales, scales))
    mass = (vectors * np.abs(values)) @ vectors.T + np.diag(
        floor / scales**2 + (np.diag(bends) == 0) + LEAST_MASS
    )
    return np.ascontiguousarray(np.linalg.inv(np.linalg.cholesky(mass)).T / scales[:, None])
