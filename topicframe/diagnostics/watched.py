"""What `diagnose` watches of a model's own mathematics: its other parameters, and its word likelihood."""

from collections.abc import Mapping
from contextlib import suppress

import numpy as np

from topicframe.errors import InputError
from topicframe.results.fit import Fit
from topicframe.state import State


def parameter_series(fit: Fit, states: Mapping[int, list[State]]) -> dict[str, np.ndarray]:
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


def word_probabilities(fit: Fit, state: State, documents: np.ndarray, words: np.ndarray) -> np.ndarray | None:
    """Documents x words under the model's own likelihood, or None if that is unknown."""
    with suppress(InputError):
        return fit.likelihood.of_state(state).take(documents).probabilities(words)
    return None
