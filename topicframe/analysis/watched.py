"""What `diagnose` watches of a model's own mathematics: its other parameters, and its word likelihood."""

from collections.abc import Mapping
from contextlib import suppress

import numpy as np

from topicframe.errors import InputError
from topicframe.results.record import Record
from topicframe.state import State


def parameter_series(fit: Record, states: Mapping[int, list[State]]) -> dict[str, np.ndarray]:
    """Chains x states of the mean and the size of each other parameter. Neither depends on topic numbers."""
    found = {}
    for name in fit.model.own_parameters(fit.states[0].tables):
        cells = ((state.tables[name].mean() for state in own) for own in states.values())
        pairs = np.array([[(x.mean(), np.sqrt(np.square(x).mean())) for x in own] for own in cells])
        for label, values in zip(("mean", "size"), np.moveaxis(pairs, 2, 0), strict=True):
            # Rows that sum to 1 have a constant mean. A value that overflowed still counts as a move.
            if not np.allclose(values, values.flat[0], rtol=1e-6, atol=0):
                found[f"{name}_{label}"] = np.clip(np.nan_to_num(values, nan=1e30), -1e30, 1e30)
    return found


def word_fit(
    fit: Record, state: State, documents: np.ndarray, words: np.ndarray, counts: np.ndarray
) -> float:
    """The mean log probability of these documents x words counts, or NaN if the likelihood is unknown."""
    with suppress(InputError):
        predicted = fit.likelihood.of_state(state, documents).probabilities(words)
        return (counts * np.log(np.maximum(predicted, 1e-300))).sum() / counts.sum()
    return np.nan


def known(series: Mapping[str, np.ndarray]) -> dict[str, np.ndarray]:
    return {
        name: values for name, values in series.items() if name != "word_fit" or not np.isnan(values).all()
    }
