"""An inference method: its record, and the kernel that runs one chain."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from enum import IntEnum
from typing import Any, Literal

import numpy as np

from topicframe.base.options import NoOptions
from topicframe.compute.workers import Workers
from topicframe.contracts.model import Model
from topicframe.contracts.reference import Reference
from topicframe.contracts.searches import Searches
from topicframe.contracts.wording import Wording
from topicframe.corpus import Corpus
from topicframe.errors import PluginError
from topicframe.priors import Prior
from topicframe.state import Dirichlet, State, Table


@dataclass(frozen=True, eq=False)
class Job:
    """All that a kernel needs to start one chain."""

    model: Any  # of whichever class the method serves
    corpus: Corpus
    options: Any  # an instance of the method's options
    priors: Mapping[str, Prior]
    rng: np.random.Generator  # for the start
    workers: Workers
    warmup: int = 0  # the number of steps whose states are thrown away
    iteration: int = 0  # the number of steps behind `saved`
    saved: Mapping[str, np.ndarray] | None = None  # what `checkpoint` returned: go on from it exactly
    start: State | None = None  # an earlier fit's state, whose words and documents come first in `corpus`


class Kernel(ABC):
    """One chain of a sampler or optimiser. The run loop does everything else.

    The loop replaces `priors` while a sampler warms up. An optimiser learns its own, where `job.priors` asks.
    """

    trace_every = 1  # steps between records of the objective
    patience = 1  # an optimiser has converged when this many records bring no gain
    pinned = 0  # the first so many topics have a role of their own, and cannot swap numbers
    searches: Searches = ()  # what the independent searches behind its start found

    def __init__(self, job: Job) -> None:
        self.job = job
        self.priors = {name: prior.value for name, prior in job.priors.items()}

    @abstractmethod
    def step(self, rng: np.random.Generator) -> None:
        """One sweep or pass. All its randomness comes from `rng`."""

    @abstractmethod
    def draw(self) -> Mapping[str, Table]:
        """The current tables, "topic_word" among them, sharing no memory that a later step writes."""

    @abstractmethod
    def objective(self) -> float:
        """The log joint of a sampler, or the bound that an optimiser raises."""

    def last_draws(self, number: int) -> Sequence[Mapping[str, Table]]:
        """What an optimiser ends with: `number` draws, if no one set of tables can hold its posterior."""
        return [self.draw()]

    def statistics(self) -> Mapping[str, float]:
        """More numbers for the trace, under the same names at every step."""
        return {}

    def learns_priors_after(self, iteration: int) -> bool:
        """Whether the loop updates learnt priors after this step of warm-up."""
        return iteration % 20 == 0

    def learn_priors(self, estimate: Callable[..., np.ndarray]) -> None:
        """Move each learnt prior to suit the present counts, with the estimator that the user chose."""
        for table in self.draw().values():
            if isinstance(table, Dirichlet) and (
                prior := self.job.priors.get(name := table.prior_name or "")
            ):
                if prior.learn and table.row_prior.weights:
                    raise PluginError(
                        f"{name} differs by row, so only the kernel's learn_priors can learn it."
                    )
                if prior.learn:
                    self.priors = {
                        **self.priors,
                        name: estimate(table.counts, self.priors[name], prior.learn),
                    }

    def checkpoint(self) -> Mapping[str, np.ndarray] | None:
        """A copy of the arrays that `job.saved` needs. With None, resuming runs again from the start."""
        return None


class Reading(IntEnum):
    """How a method knows a model, from the most direct way to the least."""

    BY_NAME = 1
    BY_PARTS = 2
    BY_MEMBER = 3


@dataclass(frozen=True, kw_only=True)
class Method:
    """A method for the named `models`, for models made of these `kinds`, or for any with what it `needs`.

    Where several of one plugin's records share a name, the first that serves a model is the one.

    `infer(model, parameters, priors, corpus, seed, workers)` returns documents x topics for new documents.
    Their words are numbered as in the fit. So are their authors, with new ones after the fit's.
    """

    name: str
    summary: str
    kernel: Reference
    kind: Literal["sampler", "optimiser"] = "sampler"  # a sampler claims the exact posterior
    models: tuple[str, ...] = ()
    kinds: tuple[str, ...] = ()
    only_with: str | None = None  # one of `kinds` that a model must have
    needs: str | None = None
    fits_parts: bool = True  # whether it estimates parts' parameters, or can only hold them for `infer`
    options: type = NoOptions
    infer: Reference = None
    rough_infer: Reference = None  # a quicker `infer`, for each of many states whose results are averaged
    # A `Likelihood` subclass that reads a model's mathematics from what this method `needs`.
    likelihood: Reference = None
    default: bool = False
    iterations: int = 1000
    draws: int | None = None  # kept of each chain, in place of the usual default
    # With this, a sampler's default run starts so long and doubles, up to `longest`, until it settles.
    shortest: int | None = None
    longest: int | None = None  # `iterations` by default
    tolerance: float = 1e-4  # an objective has settled when it gains less than this share
    objective: str = "log_joint"
    spreads: bool = False  # whether its kernel uses `Workers.place`, so that one chain can fill a cluster
    unsmoothed: bool = False  # whether it accepts a prior of 0
    wording: Wording | None = None  # ends the sentence "Inference was by ..."

    def reads(self, model: Model | type[Model], name: str | None, held: bool = False) -> Reading | None:
        """How it learns all of a model's mathematics, or None if it would miss some.

        `name` is the one under which the model's class is announced. A class stands for its plainest model.
        With `held`, the parts' parameters are known already.
        """
        if isinstance(model, type):
            kinds, is_plain, is_stated = {model.kind}, True, hasattr(model, str(self.needs))
        else:
            kinds, is_stated = {model.kind, *model.kinds()}, not model.lacks(str(self.needs))
            is_plain = model.kind is None or not model.options_in_use()
            if not (held or self.fits_parts) and any(part.dims for part in model.parts()):
                return None
        if name in self.models and is_plain:
            return Reading.BY_NAME
        if kinds <= set(self.kinds) and self.only_with in (None, *kinds):
            return Reading.BY_PARTS
        return Reading.BY_MEMBER if is_stated else None
