"""The built-in models in PyMC."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from topicframe import Corpus, InputError
from topicframe_pymc.backend import pm, pt
from topicframe_pymc.likelihood import observe_groups, observe_words

Priors = Mapping[str, np.ndarray]


def build(fit: Any, corpus: Corpus | None = None) -> Any:
    """The PyMC model behind a Fit, under the priors that it ended with, to extend or sample as you like."""
    if not hasattr(fit.model, "pymc_model"):
        raise InputError(f"The model {fit.model.name!r} has no pymc_model.")
    corpus = fit.corpus if corpus is None else corpus.reindex(fit.vocabulary)
    return fit.model.pymc_model(corpus, fit.priors)


def _start(model: Any, corpus: Corpus, priors: Priors, **coords: Any) -> Any:
    """A model with labelled axes and the topics, φ_k ~ Dir(β)."""
    labels = {"topic": range(model.topics), "word": corpus.vocabulary, "document": range(len(corpus))}
    with pm.Model(coords=labels | coords) as built:
        _rows("topic_word", priors["beta"], model.topics, ("topic", "word"))
    return built


def _rows(name: str, prior: np.ndarray, rows: int, dims: tuple[str, str]) -> Any:
    return pm.Dirichlet(name, np.asarray(prior, np.float64), shape=(rows, len(prior)), dims=dims)


def lda(model: Any, corpus: Corpus, priors: Priors) -> Any:
    with _start(model, corpus, priors) as built:
        doc_topic = _rows("doc_topic", priors["alpha"], len(corpus), ("document", "topic"))
        observe_words(corpus, doc_topic, built["topic_word"])
    return built


def dmm(model: Any, corpus: Corpus, priors: Priors) -> Any:
    known = model.known_groups(corpus)[:, None]
    with _start(model, corpus, priors, mixture=[0]) as built:
        weights = _rows("weights", priors["alpha"], 1, ("mixture", "topic"))
        if (known >= 0).any():
            # Only the known group's term is left in the document's sum.
            weights = weights * ((known < 0) | (known == np.arange(model.topics)))
        observe_groups(corpus, weights, built["topic_word"])
    return built


def author_topic(model: Any, corpus: Corpus, priors: Priors) -> Any:
    authors, offsets, rows = model.authorship(corpus)
    sizes = np.diff(offsets)
    documents = np.repeat(np.arange(len(corpus)), sizes)
    with _start(model, corpus, priors, author=range(rows)) as built:
        theta = _rows("author_topic", priors["alpha"], rows, ("author", "topic"))
        blank = pt.zeros((len(corpus), model.topics))
        mean = pt.inc_subtensor(blank[documents], theta[authors] / sizes[documents, None])
        observe_words(corpus, mean, built["topic_word"])
    return built
