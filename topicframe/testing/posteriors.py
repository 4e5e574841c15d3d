"""Checks that a sampler draws from the posterior of its model."""

from typing import Any
from unittest import SkipTest

from topicframe.checks.exact import can_enumerate
from topicframe.checks.result import Crosscheck
from topicframe.checks.running import crosscheck
from topicframe.contracts.method import Method
from topicframe.contracts.model import Model
from topicframe.corpus import Corpus
from topicframe.results.create import configure
from topicframe.testing.corpora import small_corpus, tiny_corpus

ModelLike = str | Model | type[Model]


class Skipped(SkipTest):
    """A check does not apply. The message says why, and pytest counts it as skipped."""


class Inconclusive(AssertionError):
    """A check ran, but proved nothing either way."""


def resolved(
    model: ModelLike, method: str | None, options: dict[str, Any], topics: int
) -> tuple[Model, Method]:
    """The model object and the method's record. `topics` serves where the caller named no number."""
    default = {} if isinstance(model, Model) else {"topics": topics}
    return configure(model, method, **(default | options))[:2]


def require_sampler(method: Method) -> None:
    if method.kind != "sampler":
        raise Skipped("An optimiser does not claim the exact posterior; crosscheck describes its error.")


def check_enumeration(
    model: ModelLike, method: str | None = None, corpus: Corpus | None = None, **options: Any
) -> Crosscheck:
    """Assert that a sampler matches the enumerated posterior of a tiny corpus, within Monte Carlo error.

    `options` are those of `fit`, such as `topics` (2), `blocks`, `seed` and `draws`. Priors that would be
    learnt get uneven values.
    """
    built, record = resolved(model, method, options, topics=2)
    require_sampler(record)
    if not can_enumerate(built):
        raise Skipped("The model lacks choices, log_joint or conditional.")
    return _agree(tiny_corpus(built) if corpus is None else corpus, built, record, "exact", options)


def check_nuts(
    model: ModelLike, method: str | None = None, corpus: Corpus | None = None, **options: Any
) -> Crosscheck:
    """Assert that a sampler matches NUTS on the model's `pymc_model`.

    `options` are those of `fit`, such as `topics` (3), and crosscheck's `reference_options`.
    """
    own = {name: value for name, value in options.items() if name != "reference_options"}
    built, record = resolved(model, method, own, topics=3)
    require_sampler(record)
    if record.name == "nuts":
        raise Skipped("NUTS is the reference itself.")
    if not hasattr(built, "pymc_model"):
        raise Skipped("The model lacks pymc_model.")
    return _agree(small_corpus(built) if corpus is None else corpus, built, record, "nuts", options)


def _agree(
    corpus: Corpus, model: Model, method: Method, reference: str, options: dict[str, Any]
) -> Crosscheck:
    options = {"progress": False, "sample": False, **options}
    result = crosscheck(corpus, model, method=method.name, reference=reference, **options)
    if not result.passed:
        raise (AssertionError if result.verdict == "fail" else Inconclusive)(repr(result))
    return result


def require(condition: object, message: str) -> None:
    """An assertion that `python -O` leaves in."""
    if not condition:
        raise AssertionError(message)
