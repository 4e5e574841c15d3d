"""Simulation-based calibration (Talts et al. 2018), on quantities that ignore labels.

Parameters drawn from the prior are one more draw from the posterior of the corpus that they generate.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import stdtrit

from topicframe.checks.comparison import FALSE_ALARMS
from topicframe.checks.quantities import not_compared, parameter_draws, quantities
from topicframe.corpus import Corpus
from topicframe.results.create import finished_fit
from topicframe.state import Point, State

Simulate = Callable[[int], tuple[Corpus, Mapping[str, np.ndarray]]]  # from a seed


@dataclass(frozen=True)
class Ranks:
    """Statistics over many corpora. Each has expectation 0 for a right sampler, however autocorrelated."""

    means: dict[str, float]
    scores: dict[str, float]  # the means, in standard errors
    limit: float  # the largest score that chance explains
    not_compared: list[str]

    @property
    def worst(self) -> str:
        return max(self.scores, key=lambda name: abs(self.scores[name]))

    @property
    def off(self) -> float:
        return abs(self.scores[self.worst])

    def describe(self) -> str:
        return (
            f"{self.worst} is off by {self.off:.1f} standard errors; chance explains up to {self.limit:.1f}"
        )


def ranks(
    model: Any, simulate: Simulate, run: dict[str, Any], replicates: int, rng: np.random.Generator
) -> Ranks:
    """`run` has the options of `fit`. With two chains, the spread of the ranks is tested as well."""
    rows, left_out = zip(*(_replicate(model, simulate, run, rng) for _ in range(replicates)), strict=True)
    names = [name for name in rows[0] if all(name in row for row in rows)]
    table = np.array([[row[name] for name in names] for row in rows])
    # Ranks that are all alike have no spread, yet are no stronger evidence than so many signs.
    errors = np.maximum(table.std(axis=0, ddof=1), 0.02) / np.sqrt(replicates)
    means, scores = (dict(zip(names, (table.mean(axis=0) / by).tolist(), strict=True)) for by in (1, errors))
    return Ranks(means, scores, float(-stdtrit(replicates - 1, FALSE_ALARMS / len(names) / 2)), left_out[0])


def _replicate(
    model: Any, simulate: Simulate, run: dict[str, Any], rng: np.random.Generator
) -> tuple[dict[str, float], list[str]]:
    corpus, truth = simulate(int(rng.integers(2**31)))
    fit = finished_fit(
        corpus, model, **run | {"seed": int(rng.integers(2**31)), "threads": 1, "progress": False}
    )
    state = State({name: Point(np.atleast_1d(truth[name])) for name in model.dims if name in truth})
    true, first, *others = (
        quantities(parameter_draws(states, fit.model, corpus, rng), fit.likelihood, cells=False)
        for states in ([state], *(chain.states for chain in fit.chains))
    )
    found = {}
    for name in true.keys() & first.keys():
        # Ranks among the first chain, from -1/2 to 1/2. A second chain shows how widely they should spread.
        found[f"mean rank of {name}"] = rank = float(_ranks(true[name], first[name])[0])
        for second in (side[name] for side in others):
            found[f"mean rank of {name}"] = float(rank + _ranks(true[name], second)[0])
            found[f"spread of ranks of {name}"] = abs(rank) - float(
                np.abs(_ranks(second, first[name])).mean()
            )
    for name in true.keys() - first.keys():
        # The truth has distributions where the sampler has other numbers, which no rank could show.
        if name.endswith(" evenness") and name.removesuffix(" evenness") in fit.states[0].tables:
            found[f"mean rank of {name}"] = 0.5
    compared = truth.keys() & fit.states[0].tables.keys()
    return dict(sorted(found.items())), not_compared(fit.model, compared, fit.states[0])


def _ranks(values: np.ndarray, draws: np.ndarray) -> np.ndarray:
    """A difference that rounding explains is a tie."""
    return (np.sign(values - draws.T) * ~np.isclose(values, draws.T, rtol=1e-9, atol=0)).mean(axis=1) / 2
