"""Gamma variables in kernels, as logarithms, so that a tiny shape cannot underflow.

Most cells of a sparse table have only a small prior for a shape, and those take one logarithm each.
"""

import math

import numpy as np
from numpy import uint64

from topicframe.compute.random_bits import random_bits, uniform
from topicframe.jit import compiled
from topicframe.simd import inlined

VANISHING = -37.0  # below this log, exp(−x) is 1 in double precision


@inlined
def _open_uniform(stream: uint64, position: int) -> float:
    return 1 - uniform(random_bits(stream, position))


@compiled(_nrt=False)
def log_gamma_draw(shape: float, stream: uint64) -> float:
    """The log of a draw from Gamma(shape), for a shape above 0. It reads what it needs of the stream."""
    position = 0
    while shape < 1:  # Ahrens and Dieter (1974), algorithm GS
        scale = 1 + shape / math.e
        point, test = scale * _open_uniform(stream, position), _open_uniform(stream, position + 1)
        position += 2
        if point <= 1:
            log = math.log(point) / shape
            if log < VANISHING:
                return log
            value = math.exp(log)
            if test <= 1 - value or test <= math.exp(-value):
                return log
        elif point < scale:
            log = math.log(-math.log((scale - point) / shape))
            if test <= math.exp((shape - 1) * log):
                return log
    offset = shape - 1 / 3
    while True:  # Marsaglia and Tsang (2000), with a normal variable by the polar method
        x, y = 2 * _open_uniform(stream, position) - 1, 2 * _open_uniform(stream, position + 1) - 1
        radius, test = x * x + y * y, _open_uniform(stream, position + 2)
        position += 3
        if 0 < radius < 1:
            normal = x * math.sqrt(-2 * math.log(radius) / radius)
            cube = (1 + normal / math.sqrt(9 * offset)) ** 3
            if test < 1 - 0.0331 * normal**4 or (
                cube > 0 and math.log(test) < normal * normal / 2 + offset * (1 - cube + math.log(cube))
            ):
                return math.log(offset * cube)


@compiled(_nrt=False)
def fill_log_gammas(shapes: np.ndarray, seed: uint64, logs: np.ndarray) -> None:
    """For flat arrays. A shape of 0 gives −∞."""
    for cell, shape in enumerate(shapes):
        logs[cell] = log_gamma_draw(shape, random_bits(seed, cell)) if shape > 0 else -np.inf
