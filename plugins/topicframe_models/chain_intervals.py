"""Intervals from the few draws that a chain keeps."""

import numpy as np
from scipy.special import ndtri, stdtrit

from topicframe import Fit, InputError
from topicframe.plugin import intervals, setup_of

FEWEST_EFFECTIVE = 3  # draws, however alike they are: with fewer, Student's interval is all but endless


def need_draws(fit: Fit, what: str) -> None:
    if not setup_of(fit).is_sampler:
        raise InputError(
            f"The {what} of a fit by {fit.method.name!r} can be far out, and have no honest interval. Fit"
            " with a sampler, as the default method is."
        )


def interval(
    draws: np.ndarray, level: float, doubt: np.ndarray | float = 0.0
) -> tuple[np.ndarray, np.ndarray]:
    """Student's interval for one more draw, along the first axis. It is NaN with fewer than three.

    Draws that follow each other closely count as fewer, and spread less than the posterior does. `doubt` is
    the standard deviation of an error that they do not show.
    """
    level, count, mean = intervals.checked_level(level), len(draws), draws.mean(axis=0)
    if count < 3:
        return mean * np.nan, mean * np.nan
    away = draws - mean
    squares = np.square(away).sum(axis=0)
    memory = (away[1:] * away[:-1]).sum(axis=0) / np.maximum(squares, 1e-30)
    # A short chain's autocorrelation is too low by this much.
    memory = (memory + (1 + 4 * memory) / count).clip(0, 1)
    effective = np.maximum(count * (1 - memory) / (1 + memory), min(FEWEST_EFFECTIVE, count))
    # With few effective draws the variance is surer than the mean, since part of each draw is fresh.
    freedom = np.maximum((count - 1) * (1 - memory**2) / (1 + memory**2), effective - 1)
    half = stdtrit(freedom, (1 + level) / 2) * np.sqrt(squares / count * (effective + 1) / (effective - 1))
    half = np.hypot(half, ndtri((1 + level) / 2) * doubt)
    return mean - half, mean + half
