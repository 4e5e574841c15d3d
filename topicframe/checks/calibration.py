"""Simulation-based calibration (Talts et al. 2018), on quantities that ignore labels.

Parameters drawn from the prior are one more draw from the posterior of the corpus that they generate.
"""

import inspect
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from scipy.special import stdtrit

from topicframe.checks.comparison import FALSE_ALARMS
from topicframe.checks.problem import fit_as_it_is
from topicframe.checks.quantities import not_compared, parameter_draws, quantities
from topicframe.checks.result import Verdict
from topicframe.contracts.likelihood import HIDDEN
from topicframe.contracts.model import Model
from topicframe.corpus import Corpus
from topicframe.errors import InputError, PluginError
from topicframe.results.record import likelihood_of
from topicframe.state import Point, State

Simulate = Callable[[int], tuple[Corpus, Mapping[str, np.ndarray]]]  # from a seed

LONGER = 4  # how many times as long the runs of a second round are


class Unsimulable(InputError):
    """The model turned out to tell no generative story for these documents."""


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


def takes_like(model: Any) -> bool:
    return model.share_owner is not None or "like" in inspect.signature(model.simulate).parameters


def simulator(model: Any, like: Corpus) -> Simulate:
    """Corpora with the lengths, authors and columns of one, as far as `simulate` can take them."""
    if takes_like(model):
        return lambda seed: model.simulate(like=like, seed=seed)
    return partial(model.simulate, len(like), int(like.lengths.max()), len(like.vocabulary))


def calibrate(
    model: Model, simulate: Simulate, run: dict[str, Any], replicates: tuple[int, int],
    rng: np.random.Generator, suspect: float = np.inf,
) -> tuple[Verdict, Ranks]:  # fmt: skip
    """In up to two rounds of so many corpora. Only the second, of longer runs, can convict.

    It is called for if the first would convict, or is off by `suspect` standard errors.
    """
    found = first = ranks(model, simulate, run, replicates[0], rng)
    if first.off > min(first.limit, suspect):
        longer = {name: LONGER * run[name] for name in ("warmup", "iterations") if name in run}
        found = ranks(model, simulate, run | longer, replicates[1], rng)
    if found.off <= found.limit:
        return "pass", found
    # A fault stays as the runs grow longer, but what is left of the start fades.
    has_faded = abs(found.means[found.worst]) < abs(first.means.get(found.worst, 0)) / 2
    return "inconclusive" if has_faded else "fail", found


def ranks(
    model: Model, simulate: Simulate, run: dict[str, Any], replicates: int, rng: np.random.Generator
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
    model: Model, simulate: Simulate, run: dict[str, Any], rng: np.random.Generator
) -> tuple[dict[str, float], list[str]]:
    try:
        corpus, truth = simulate(int(rng.integers(2**31)))
    except PluginError:
        raise
    except InputError as error:
        raise Unsimulable(str(error)) from None
    fit = fit_as_it_is(
        corpus, model, **run | {"seed": int(rng.integers(2**31)), "threads": 1, "progress": False}
    )
    state = State(
        {
            name: Point(np.atleast_1d(truth[name]))
            for name in truth
            if name in model.dims or name.startswith(HIDDEN)
        }
    )
    true, first, *others = (
        quantities(parameter_draws(states, fit.model, corpus, rng), likelihood_of(fit), cells=False)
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
