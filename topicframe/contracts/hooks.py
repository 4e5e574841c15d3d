"""The hooks by which a plugin announces its records."""

from collections.abc import Iterable
from dataclasses import dataclass

import pluggy

from topicframe.base.options import NoOptions
from topicframe.contracts.method import Method
from topicframe.contracts.model import Model
from topicframe.contracts.reader import Reader
from topicframe.contracts.reference import Reference
from topicframe.contracts.wording import Wording

hookspec = pluggy.HookspecMarker("topicframe")
hookimpl = pluggy.HookimplMarker("topicframe")


@dataclass(frozen=True, kw_only=True)
class Evaluator:
    """`function(fit, corpus, options)` returns a Score. `corpus` is None if the user gave none."""

    name: str
    summary: str
    function: Reference
    options: type = NoOptions


@dataclass(frozen=True, kw_only=True)
class Estimator:
    """`function(counts, prior, shape)` returns a better prior for rows of counts, dense or sparse."""

    name: str
    summary: str
    function: Reference
    wording: Wording | None = None  # ends the sentence "Priors were learnt during warm-up by ..."


@dataclass(frozen=True, kw_only=True)
class Start:
    """`function(job, options)` returns a Guess for a kernel to start from, or None if it cannot help."""

    name: str
    summary: str
    function: Reference
    wording: Wording | None = None  # ends the sentence "... independent searches by ..."


class Hooks:
    """A plugin is a module or object with any of these, each marked with `hookimpl`."""

    @hookspec
    def topicframe_models(self) -> Iterable[type[Model]]:
        raise NotImplementedError

    @hookspec
    def topicframe_methods(self) -> Iterable[Method]:
        raise NotImplementedError

    @hookspec
    def topicframe_evaluators(self) -> Iterable[Evaluator]:
        raise NotImplementedError

    @hookspec
    def topicframe_estimators(self) -> Iterable[Estimator]:
        raise NotImplementedError

    @hookspec
    def topicframe_starts(self) -> Iterable[Start]:
        raise NotImplementedError

    @hookspec
    def topicframe_readers(self) -> Iterable[Reader]:
        raise NotImplementedError
