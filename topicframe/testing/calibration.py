"""The check that true parameters rank evenly among a sampler's draws."""

from functools import partial
from typing import Any, cast

import numpy as np

from topicframe.base.options import values
from topicframe.checks.problem import with_fixed_priors
from topicframe.checks.ranks import ranks
from topicframe.errors import whole_number
from topicframe.testing.corpora import small_corpus
from topicframe.testing.posteriors import Inconclusive, ModelLike, Skipped, require_sampler, resolved

REPLICATES = 200
LEAST_REPLICATES = 50
RUN = {"iterations": 120, "warmup": 60, "draws": 10}


class Scores(dict[str, float]):
    """Each statistic, in standard errors."""

    def __init__(self, scores: dict[str, float], not_compared: list[str]) -> None:
        super().__init__(scores)
        self.reason = f"Not compared: {', '.join(not_compared)}." if not_compared else ""


def check_calibration(
    model: ModelLike, method: str | None = None, replicates: int | None = None, seed: int = 0, **options: Any
) -> Scores:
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
    example = small_corpus()
    sizes = len(example), int(example.lengths.max()), len(example.vocabulary)
    found = ranks(built, partial(cast(Any, built).simulate, *sizes), run, replicates, rng)
    if found.off > found.limit:
        raise AssertionError(
            f"The {found.describe()}. The sampler or simulate is wrong, or the warm-up is too short."
        )
    if replicates < LEAST_REPLICATES or not any(found.means.values()):
        raise Inconclusive(f"A pass needs {LEAST_REPLICATES} replicates or more, and draws that vary.")
    return Scores(found.scores, found.not_compared)
