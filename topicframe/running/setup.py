"""Everything that decides a run's result, checked before any work starts."""

from dataclasses import dataclass
from functools import cached_property
from numbers import Real
from typing import Any

import numpy as np

from topicframe.base.limits import MAX_CELLS, MAX_CHAINS, MAX_ITERATIONS
from topicframe.base.options import option, values
from topicframe.contracts.method import Method
from topicframe.contracts.model import Model
from topicframe.contracts.registry import plugins
from topicframe.corpus import Corpus
from topicframe.errors import InputError, whole_number
from topicframe.priors import Prior
from topicframe.state import State

LEAST_WORK = 1 << 26  # tokens x sweeps: a shorter run saves too little time to be worth its noisier draws


@dataclass(frozen=True, kw_only=True)
class Settings:
    """The options that every method shares."""

    iterations: int | None = option(None, help="Sweeps or passes, warm-up included.", parse=int)
    warmup: int | None = option(None, help="Sweeps thrown away before draws; half by default.", parse=int)
    draws: int = option(20, help="Draws kept per chain.", parse=int)
    chains: int = option(1, help="Independent runs.", parse=int)
    seed: int = option(0, help="Seed of all randomness.", parse=int)
    tolerance: float | None = option(None, help="A run has settled below this relative gain.", parse=float)
    estimator: str = option("minka", help="The plugin that learns a sampler's priors.")

    def __post_init__(self) -> None:
        ranges = {
            "iterations": (1, MAX_ITERATIONS), "warmup": (0, MAX_ITERATIONS), "draws": (1, MAX_ITERATIONS),
            "chains": (1, MAX_CHAINS), "seed": (0, None),
        }  # fmt: skip
        for name, (least, most) in ranges.items():
            value = getattr(self, name)
            if value is not None or name not in ("iterations", "warmup"):
                object.__setattr__(self, name, whole_number(name, value, least, most))
        if not isinstance(self.estimator, str):
            raise InputError(f"estimator must be a plugin's name, not {self.estimator!r:.40}.")
        if self.tolerance is not None and not (isinstance(self.tolerance, Real) and self.tolerance >= 0):
            raise InputError(f"tolerance must be a number, 0 or more, not {self.tolerance!r}.")


@dataclass(frozen=True, eq=False)
class Setup:
    corpus: Corpus
    model: Model
    method: Method
    options: Any
    settings: Settings
    start: State | None = None
    length: int | None = None  # the iterations that an open-ended run has grown to

    def check(self) -> None:
        corpus = self.corpus
        if not len(corpus.words):
            raise InputError("The corpus has no tokens, so there is nothing to fit.")
        for what, size in (("words", len(corpus.vocabulary)), ("documents", len(corpus))):
            whole_number(f"topics x {what}", self.model.topics * size, most=MAX_CELLS)
        if self.warmup >= self.iterations:
            raise InputError(f"iterations ({self.iterations}) must exceed warmup ({self.warmup}).")
        for name, prior in self.priors.items():
            if not prior.value.all() and not self.method.unsmoothed:
                raise InputError(f"The method {self.method.name!r} needs {name} above 0.")
            if prior.learn and self.is_sampler:
                plugins().find("estimator", self.settings.estimator)

    def difference(self, other: "Setup") -> str | None:
        """The name of something in which two setups differ, or None if they give the same result."""
        mine, theirs = self._description(), other._description()
        return next((name for name in mine if not np.array_equal(mine[name], theirs.get(name, ()))), None)

    def _description(self) -> dict[str, Any]:
        corpus = self.corpus
        return {
            "model": plugins().model_name(self.model),
            "method": self.method.name,
            **values(self.model),
            **values(self.options),
            **values(self.settings),
            "iterations": "as needed" if self.is_open_ended else self.iterations,
            "tolerance": self.tolerance,
            "vocabulary": "\n".join(corpus.vocabulary),
            "text": corpus.words,
            "division into documents": corpus.offsets,
            "list of authors": corpus.author_ids,
            "division of authors": corpus.author_offsets,
            "metadata": repr(dict(corpus.metadata)),
        }

    @cached_property
    def priors(self) -> dict[str, Prior]:
        return self.model.priors(self.corpus)

    @property
    def is_sampler(self) -> bool:
        return self.method.kind == "sampler"

    @property
    def iterations(self) -> int:
        if not self.is_open_ended:
            return self.settings.iterations or self.method.iterations
        if self.length is not None:
            return self.length
        length = self.method.shortest or 1
        while length * len(self.corpus.words) < LEAST_WORK and length < self.method.iterations:
            length *= 2
        return length

    @property
    def is_open_ended(self) -> bool:
        """Whether the run's length follows its convergence."""
        given = self.settings.iterations is not None or self.settings.warmup is not None
        return self.is_sampler and self.method.shortest is not None and not given

    @property
    def may_grow(self) -> bool:
        return self.is_open_ended and self.iterations < self.method.iterations

    @property
    def warmup(self) -> int:
        if not self.is_sampler:
            return 0
        return self.iterations // 2 if self.settings.warmup is None else self.settings.warmup

    @property
    def tolerance(self) -> float:
        return self.method.tolerance if self.settings.tolerance is None else self.settings.tolerance

    @cached_property
    def draw_iterations(self) -> frozenset[int]:
        """The steps whose states a sampler keeps: evenly spaced after warm-up, the last one included."""
        if not self.is_sampler:
            return frozenset()
        span = self.iterations - self.warmup
        draws = min(self.settings.draws, span)
        return frozenset(self.warmup + span * draw // draws for draw in range(1, draws + 1))
