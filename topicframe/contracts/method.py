"""An inference method: its record, and the kernel that runs one chain."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from enum import IntEnum
from typing import Generic, Literal, TypeVar

import numpy as np

from topicframe.base.options import NoOptions
from topicframe.compute.workers import Workers
from topicframe.contracts.model import Model
from topicframe.contracts.reference import Reference
from topicframe.contracts.wording import Wording
from topicframe.corpus import Corpus
from topicframe.errors import PluginError
from topicframe.matching import Outline
from topicframe.priors import Prior
from topicframe.state import Dirichlet, State, Table

Searches = Sequence[Outline]  # what independent searches found: the evidence on which topics are stable
READABLE = 0.5  # with a smaller share of its topics stable, a fit has too many
LEARN_EVERY = 20  # steps between updates of the priors, in which the counts catch up with the last one

ServedModel = TypeVar("ServedModel", bound=Model, covariant=True)
MethodOptions = TypeVar("MethodOptions", covariant=True)


@dataclass(frozen=True, eq=False)
class Job(Generic[ServedModel, MethodOptions]):
    """All that a kernel needs to start one chain. `Job[LDA, MyOptions]` says what a method is handed."""

    model: ServedModel
    corpus: Corpus
    options: MethodOptions
    priors: Mapping[str, Prior]
    rng: np.random.Generator  # for the start
    workers: Workers
    warmup: int = 0  # the number of steps whose states are thrown away
    iteration: int = 0  # the number of steps behind `saved`
    saved: Mapping[str, np.ndarray] | None = None  # what `checkpoint` returned: go on from it exactly
    start: State | None = None  # an earlier fit's state, whose words and documents come first in `corpus`


class Kernel(ABC, Generic[ServedModel, MethodOptions]):
    """One chain of a sampler or optimiser. The run loop does everything else.

    The loop replaces `priors` while a sampler warms up. An optimiser learns its own, where `job.priors` asks.
    """

    trace_every = 1  # steps between records of the objective
    patience = 1  # an optimiser has converged when this many records bring no gain
    pinned = 0  # the first so many topics have a role of their own, and cannot swap numbers
    searches: Searches = ()  # what the independent searches behind its start found

    def __init__(self, job: Job[ServedModel, MethodOptions]) -> None:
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
        return iteration % LEARN_EVERY == 0

    def learn_priors(self, estimate: Callable[..., np.ndarray]) -> None:
        """Move each learnt prior to suit the present counts, with the estimator that the user chose."""
        for table in self.draw().values():
            if not isinstance(table, Dirichlet) or (name := table.prior_name or "") not in self.job.priors:
                continue
            if shape := self.job.priors[name].learn:
                if table.row_prior.weights:
                    raise PluginError(
                        f"{name} differs by row, so only the kernel's learn_priors can learn it."
                    )
                self.priors = {**self.priors, name: estimate(table.counts, self.priors[name], shape)}

    def checkpoint(self) -> Mapping[str, np.ndarray] | None:
        """A copy of the arrays that `job.saved` needs. With None, resuming runs again from the start."""
        return None


class Reading(IntEnum):
    """The ways in which a model can be stated to a method, from the most direct to the least."""

    BY_NAME = 1
    BY_PARTS = 2
    BY_MEMBER = 3


@dataclass(frozen=True, kw_only=True)
class Method:
    """A method for the named `models`, for models made of these `kinds`, or for any with what it `needs`.

    All three list terms that the method knows. It serves a model if it knows every term of one of the model's
    statements: its name, the kinds of its components, or a member such as `pymc_model`.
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
    ample_documents: int | None = None  # with so many, a small corpus too starts from the `shortest` run
    tolerance: float = 1e-4  # an objective has settled when it gains less than this share
    alpha_drift: float | None = None  # and α has, if 1 + its sum moves by less than this share
    objective: str = "log_joint"
    spreads: bool = False  # whether its kernel uses `Workers.place`, so that one chain can fill a cluster
    unsmoothed: bool = False  # whether it accepts a prior of 0
    wording: Wording | None = None  # ends the sentence "Inference was by ..."

    @property
    def is_sampler(self) -> bool:
        return self.kind == "sampler"

    @property
    def is_generic(self) -> bool:
        """Whether it works from one member of any model, as PyMC's methods do, and so is slow."""
        return self.needs is not None

    def reads(self, model: Model | type[Model], name: str | None, held: bool = False) -> Reading | None:
        """The most direct way in which it learns all of a model's mathematics, or None if it would miss some.

        `name` is the one under which the model's class is announced. A class stands for its plainest model.
        With `held`, the parts' parameters are known already.
        """
        statements = {way: terms for way, terms in _statements(model, name, self.needs).items() if terms}
        known = {Reading.BY_NAME: self.models, Reading.BY_PARTS: self.kinds, Reading.BY_MEMBER: [self.needs]}
        if self.only_with and self.only_with not in statements.get(Reading.BY_PARTS, ()):
            known[Reading.BY_PARTS] = ()
        if isinstance(model, Model) and not (held or self.fits_parts) and any(p.dims for p in model.parts()):
            return None
        return next((way for way, terms in statements.items() if terms.issubset(known[way])), None)


def _statements(model: Model | type[Model], name: str | None, member: str | None) -> dict[Reading, set[str]]:
    """The terms that say all there is to a model, in each way. There are none where that way cannot."""
    if isinstance(model, type):
        kinds, is_plain, has_member = {str(model.share_owner)}, True, hasattr(model, str(member))
    else:
        kinds, has_member = model.kinds(), not model.lacks(str(member))
        is_plain = not (model.share_owner and model.options_in_use())
    return {
        Reading.BY_NAME: {name} if name and is_plain else set(),
        Reading.BY_PARTS: kinds if model.share_owner else set(),
        Reading.BY_MEMBER: {member} if member and has_member else set(),
    }
