"""The PyMC model behind a fit."""

from typing import TYPE_CHECKING, Any, cast

from topicframe import Corpus, InputError, Job, plugins

if TYPE_CHECKING:
    import pymc

    from topicframe import Fit


def build(fit: "Fit", corpus: Corpus | None = None) -> "pymc.Model":
    """The PyMC model behind a Fit, under the priors that it ended with, to extend or sample as you like."""
    if reason := fit.model.lacks("pymc_model"):
        raise InputError(f"The model {fit.model.name!r} has no pymc_model: {reason}.")
    corpus = fit.corpus if corpus is None else corpus.reindex(fit.vocabulary)
    return cast(Any, fit.model).pymc_model(corpus, fit.priors)


def other_methods(job: Job, *unfit: str) -> str:
    """What to use where the corpus is too large for some methods."""
    others = [repr(method.name) for method in plugins().methods(job.model) if method.name not in unfit]
    return f"method={' or '.join(others)}" if others else "a sample of the documents"
