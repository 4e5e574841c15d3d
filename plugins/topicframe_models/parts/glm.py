"""Hamiltonian Monte Carlo for the coefficients of generalised linear models that share their regressors."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np


class Glm(NamedTuple):
    """Each has a canonical link and a normal prior. Every table but `x` has a row for each model."""

    x: np.ndarray
    observed: np.ndarray
    precisions: np.ndarray | float
    means: Callable[[np.ndarray], np.ndarray]  # of the observations, from the coefficients
    log_normalisers: Callable[[np.ndarray, np.ndarray], np.ndarray]  # from the coefficients and those means

    def step(
        self, start: np.ndarray, mass: np.ndarray, leapfrogs: int, sizes: tuple[float, float],
        rng: np.random.Generator,
    ) -> np.ndarray:  # fmt: skip
        """A leapfrog's size lies between `sizes`, with up to ten coefficients.

        With d of them it must shrink as d^(−1/4), for as many proposals to be accepted.
        """
        root, pull = np.linalg.inv(np.linalg.cholesky(mass)), self.observed @ self.x
        size = rng.uniform(*sizes, (len(start), 1)) * min(1, (10 / start.shape[1]) ** 0.25)

        def energy(position: np.ndarray, means: np.ndarray, momentum: np.ndarray) -> np.ndarray:
            quadratic = (self.precisions * position / 2 - pull) * position + momentum**2 / 2
            return self.log_normalisers(position, means).sum(axis=1) + quadratic.sum(axis=1)

        def force(position: np.ndarray, means: np.ndarray) -> np.ndarray:
            return np.einsum("kij,kj->ki", root, pull - means @ self.x - self.precisions * position)

        position, means, momentum = start, self.means(start), rng.standard_normal(start.shape)
        before, push = energy(position, means, momentum), force(position, means)
        with np.errstate(over="ignore", invalid="ignore"):  # a path that overflows is refused
            for _ in range(leapfrogs):
                momentum = momentum + size / 2 * push
                position = position + size * np.einsum("kji,kj->ki", root, momentum)
                push = force(position, means := self.means(position))
                momentum += size / 2 * push
            accepted = energy(position, means, momentum) - before < rng.exponential(size=len(start))
        return np.where(accepted[:, None], position, start)
