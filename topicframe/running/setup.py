"""Everything that decides a run's result, checked before any work starts."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from topicframe.base.limits import MAX_CELLS, MAX_CHAINS, MAX_ITERATIONS
from topicframe.base.options import Options, declared, option, values
from topicframe.contracts.method import Method
from topicframe.contracts.model import Model
from topicframe.contracts.registry import plugins
from topicframe.corpus import Corpus
from topicframe.errors import InputError, whole_number
from topicframe.priors import Prior
from topicframe.running.schedule import Schedule
from topicframe.state import State
from topicframe.version import __version__

if TYPE_CHECKING:
    from topicframe.running.chain import Chain


@dataclass(frozen=True, kw_only=True)
class Settings(Options):
    """The options that every method shares."""

    iterations: int | None = option(
        None, help="Sweeps or passes, warm-up included.", parse=int, least=1, most=MAX_ITERATIONS
    )
    warmup: int | None = option(
        None,
        help="Sweeps thrown away before draws; half by default.",
        parse=int,
        least=0,
        most=MAX_ITERATIONS,
    )
    draws: int = option(20, help="Draws kept per chain.", parse=int, least=1, most=MAX_ITERATIONS)
    chains: int = option(1, help="Independent runs.", parse=int, least=1, most=MAX_CHAINS)
    seed: int = option(0, help="Seed of all randomness.", parse=int, least=0)
    tolerance: float | None = option(
        None, help="A run has settled below this relative gain.", parse=float, least=0
    )
    estimator: str = option("minka", help="The plugin that learns a sampler's priors.")

    def __post_init__(self) -> None:
        super().__post_init__()
        if not isinstance(self.estimator, str):
            raise InputError(f"estimator must be a plugin's name, not {self.estimator!r:.40}.")


class Merging(NamedTuple):
    """The finer fit behind a merged one, and the merged topic that holds each of its topics."""

    setup: "Setup"
    chains: Sequence["Chain"]
    homes: tuple[int, ...]


@dataclass(frozen=True, eq=False)
class Setup:
    corpus: Corpus
    model: Model
    method: Method
    options: object  # an instance of the method's dataclass of options
    settings: Settings
    start: State | None = None
    length: int | None = None  # the iterations that an open-ended run has grown to
    names: tuple[str | None, ...] = ()  # what the user calls the topics, which changes no result
    automatic_names: tuple[str | None, ...] = ()  # what `auto_named` last called them
    choice: str | None = None  # what topics="auto" chose, and why
    merging: Merging | None = None
    versions: tuple[str, ...] = (__version__,)  # of topicframe, that have worked on the run

    def __post_init__(self) -> None:
        object.__setattr__(self, "model", self.model.adapted(self.corpus))

    @classmethod
    def asked(
        cls, corpus: Corpus, model: Model, method: Method, options: object, settings: Settings,
        threads: int | None = None,
    ) -> "Setup":  # fmt: skip
        """For a model that the user has just described, whose options may name files to read."""
        model, corpus = model.gathered(corpus, threads)
        return cls(corpus, model, method, options, settings)

    def check(self) -> None:
        corpus, schedule = self.corpus, self.schedule
        if self.method in plugins().records("method"):  # a saved run's method may no longer fit its model
            plugins().method(self.method.name, self.model)
        if not len(corpus.words):
            raise InputError("The corpus has no tokens, so there is nothing to fit.")
        for what, size in (("words", len(corpus.vocabulary)), ("documents", len(corpus))):
            whole_number(f"topics x {what}", self.model.topics * size, most=MAX_CELLS)
        if schedule.warmup >= schedule.iterations:
            raise InputError(f"iterations ({schedule.iterations}) must exceed warmup ({schedule.warmup}).")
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
        corpus, schedule = self.corpus, self.schedule
        return {
            "model": plugins().model_name(self.model),
            "method": self.method.name,
            **{field.name: getattr(self.model, field.name) for field in declared(self.model) if field.repr},
            **values(self.options),
            **values(self.settings),
            "iterations": "as needed" if schedule.is_open_ended else schedule.iterations,
            "tolerance": schedule.tolerance,
            "vocabulary": "\n".join(corpus.vocabulary),
            "text": corpus.words,
            "division into documents": corpus.offsets,
            "list of authors": corpus.author_ids,
            "division of authors": corpus.author_offsets,
            "table of embeddings": corpus.vectors,
            "metadata": repr(dict(corpus.metadata)),
        }

    @cached_property
    def priors(self) -> dict[str, Prior]:
        return self.model.priors(self.corpus)

    @property
    def is_sampler(self) -> bool:
        return self.method.is_sampler

    @property
    def schedule(self) -> Schedule:
        return Schedule(self)
