"""The PyMC model behind a fit."""

from typing import Any

from topicframe import Corpus, InputError


def build(fit: Any, corpus: Corpus | None = None) -> Any:
    """The PyMC model behind a Fit, under the priors that it ended with, to extend or sample as you like."""
    if not hasattr(fit.model, "pymc_model"):
        raise InputError(f"The model {fit.model.name!r} has no pymc_model.")
    corpus = fit.corpus if corpus is None else corpus.reindex(fit.vocabulary)
    return fit.model.pymc_model(corpus, fit.priors)
