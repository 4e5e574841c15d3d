"""Simulation-based calibration (Talts et al. 2018), on quantities that ignore labels.

Parameters drawn from the prior are one more draw from the posterior of the corpus that they generate.
"""

from typing import Any

import numpy as np
from scipy.special import stdtrit

from topicframe.base.options import values
from topicframe.crosschecks.comparison import FALSE_ALARMS
from topicframe.crosschecks.problem import with_fixed_priors
from topicframe.crosschecks.quantities import parameter_draws, quantities
from topicframe.errors import whole_number
from topicframe.results.create import finished_fit
from topicframe.state import Point, State
from topicframe.testing.corpora import small_corpus
from topicframe.testing.posteriors import Inconclusive, ModelLike, Skipped, require_sampler, resolved

REPLICATES = 200
LEAST_REPLICATES = 50
RUN = {"iterations": 120, "warmup": 60, "draws": 10}


def check_calibration(
    model: ModelLike, method: str | None = None, replicates: int | None = None, seed: int = 0, **options: Any
) -> dict[str, float]:
    """Assert that true values rank evenly among a sampler's draws, over many simulated corpora.

    Returns each statistic in standard errors. `options` are those of `fit`; `topics` is 3 by default.
    """
    built, record = resolved(model, method, options, topics=3)
    require_sampler(record)
    if not hasattr(built, "simulate"):
        raise Skipped("The model lacks simulate.")
    if record.needs == "pymc_model" and replicates is None:
        raise Skipped("PyMC compiles anew for each corpus. To wait, call check_calibration with replicates=.")
    replicates = whole_number("replicates", REPLICATES if replicates is None else replicates, 2)
    built = with_fixed_priors(built, small_corpus(built), uneven=False)
    run = {key: value for key, value in options.items() if key not in values(built)}
    run = ({} if "iterations" in run else RUN) | run | {"method": record.name, "chains": 2}
    rng = np.random.default_rng(whole_number("seed", seed, 0))
    rows = [_replicate(built, run, rng) for _ in range(replicates)]
    table = np.array([list(row.values()) for row in rows])
    errors = np.maximum(table.std(axis=0, ddof=1), 1e-9) / np.sqrt(replicates)
    scores = dict(zip(rows[0], (table.mean(axis=0) / errors).tolist(), strict=True))
    limit = -stdtrit(replicates - 1, FALSE_ALARMS / len(scores) / 2)
    worst = max(scores, key=lambda name: abs(scores[name]))
    if abs(scores[worst]) > limit:
        raise AssertionError(
            f"The {worst} is off by {abs(scores[worst]):.1f} standard errors; chance explains up to "
            f"{limit:.1f}. The sampler or simulate is wrong, or the sampler needs a longer warm-up."
        )
    if replicates < LEAST_REPLICATES or not table.any():
        raise Inconclusive(f"A pass needs {LEAST_REPLICATES} replicates or more, and draws that vary.")
    return scores


def _replicate(model: Any, run: dict[str, Any], rng: np.random.Generator) -> dict[str, float]:
    """Statistics of one corpus. Their expectation is 0 for a right sampler, however autocorrelated."""
    example = small_corpus()
    sizes = len(example), int(example.lengths.max()), len(example.vocabulary)
    corpus, truth = model.simulate(*sizes, int(rng.integers(2**31)))
    chains = finished_fit(
        corpus, model, seed=int(rng.integers(2**31)), threads=1, progress=False, **run
    ).chains
    state = State({name: Point(np.asarray(truth[name])) for name in model.dims if name in truth})
    true, first, second = (
        quantities(parameter_draws(states, model, corpus, rng), model, corpus)
        for states in ([state], chains[0].states, chains[1].states)
    )
    found = {}
    for name in (name for name in true if name in first and true[name].shape[1] == 1):
        # Ranks among the first chain, from -1/2 to 1/2. The second chain shows how widely they should spread.
        rank, usual = (np.sign(side[name] - first[name].T).mean(axis=1) / 2 for side in (true, second))
        found[f"mean rank of {name}"] = float(rank[0] + np.sign(true[name] - second[name]).mean() / 2)
        found[f"spread of ranks of {name}"] = float(abs(rank[0]) - np.abs(usual).mean())
    return found
