"""A fit applied to new documents: their topics, their outcomes, and its scores on them."""

import warnings
from collections.abc import Callable, Mapping

import numpy as np

from topicframe.base.options import build
from topicframe.base.types import Documents, Metadata, Vectors
from topicframe.compute.workers import Workers
from topicframe.contracts.likelihood import HIDDEN, WordMixture
from topicframe.contracts.parts import Part
from topicframe.contracts.reference import resolve
from topicframe.contracts.registry import plugins
from topicframe.contracts.score import Score
from topicframe.corpus import Authors, Corpus
from topicframe.errors import InputError, PluginError, whole_number
from topicframe.results.incoming import prepare
from topicframe.results.merging import finest, summed
from topicframe.results.record import Record, likelihood_of, setup_of
from topicframe.state import Parameters, State

MANY_STATES = 10  # from here on, averaging over states does the work of a longer inference in each


def align(
    fit: Record, documents: Documents, authors: Authors = None, metadata: Metadata = None,
    embeddings: Vectors | None = None, threads: int | None = None,
) -> Corpus:  # fmt: skip
    """The documents with the fit's numbers for words and authors. Unknown words are dropped."""
    fit = finest(fit)
    corpus = fit.model.embedded(prepare(fit, documents, authors, metadata), embeddings, threads)
    corpus = corpus.reindex(fit.vocabulary, fit.corpus.author_names)
    if corpus.vectors is not None:  # which speak for a text that has no known word
        return corpus
    if len(corpus) and not len(corpus.words):
        warnings.warn("No word of these documents is in the fit's vocabulary.", stacklevel=3)
    elif len(blank := np.flatnonzero(corpus.lengths == 0)):
        ids = corpus.ids
        examples = ", ".join(f"{ids[at]!r:.60}" for at in blank[:3]) + ", ..." * (len(blank) > 3)
        warnings.warn(
            f"No word that the fit knows is in {len(blank):,} of the {len(corpus):,} documents"
            f" ({examples}), so their shares say nothing of their text.",
            stacklevel=3,
        )
    for message in fit.model.warnings_for(fit.corpus, corpus):
        warnings.warn(message, stacklevel=3)
    return corpus


def infer(
    fit: Record,
    corpus: Corpus,
    method: str | None = None,
    seed: int = 0,
    threads: int | None = None,
    state: State | None = None,
) -> np.ndarray:
    """Documents x topics for an aligned corpus, with the topics fixed at the fit's means or one state's."""
    if state is None and finest(fit) is not fit:
        return summed(fit, infer(finest(fit), corpus, method, seed, threads))
    states: list[State | None] = [state]
    if state is None and setup_of(fit).is_sampler and any(n.startswith(HIDDEN) for n in fit.states[0].tables):
        # Such variables need not be identified, and then their means say nothing.
        states = [*fit.states[:: -(-len(fit.states) // MANY_STATES)]]
    rows = [_inferred(fit, corpus, method, seed, threads, one)[0] for one in states]
    return rows[0] if len(rows) == 1 else np.mean(rows, axis=0)


def predict(
    fit: Record, corpus: Corpus, state: State, seed: int = 0, threads: int | None = None
) -> WordMixture:
    """One more token in each document of an aligned corpus, under the model's own likelihood."""
    return _inferred(fit, corpus, None, seed, threads, state)[1]()


def _inferred(
    fit: Record, corpus: Corpus, method: str | None, seed: int, threads: int | None, state: State | None,
) -> tuple[np.ndarray, Callable[[], WordMixture]]:  # fmt: skip
    """By the model's own `transform`, else by a method's `infer`, else by what can be derived.

    Gives the shares, and a function for the distribution of words that goes with them.
    """
    registry, seed = plugins(), whole_number("seed", seed, 0)
    model = fit.model
    means, priors = (fit.parameters, fit.priors) if state is None else (state.means(), state.priors)
    parameters, corpus = model.for_new_documents(means, fit.corpus, corpus)
    rough = state is not None and len(fit.states) >= MANY_STATES
    able = [record for record in registry.methods(model, held=True) if record.infer]
    if likelihood_of(fit).has_document_parameters(corpus):
        able = []
    if method is not None and registry.method(method, model, held=True) not in able:
        raise InputError(f"The method {method!r} cannot transform. Leave method out to use the default.")
    with Workers(threads) as workers:
        if method is None and hasattr(model, "transform"):
            found = model.transform(parameters, priors, corpus, seed)
        elif able:
            record = able[0] if method is None else registry.method(method, model, held=True)
            function = resolve((rough and record.rough_infer) or record.infer)
            found = function(model, parameters, priors, corpus, seed, workers)
        else:
            shares, mixture = likelihood_of(fit).infer(parameters, priors, corpus, seed, workers, rough)
            return shares, lambda: mixture
    inferred = dict(found) if isinstance(found, Mapping) else {"doc_topic": found}
    if (shape := np.shape(inferred.get("doc_topic", ()))) != (len(corpus), model.topics):
        raise PluginError(f"The model must give one row of topics per document, not shape {shape}.")
    shared = [name for name in parameters if "document" not in model.dims.get(name, ())]
    states = getattr(parameters, "states", ())
    tables = Parameters(
        [*shared, *inferred], lambda name: inferred[name] if name in inferred else parameters[name], states
    )
    return np.asarray(inferred["doc_topic"]), lambda: likelihood_of(fit).given(tables, priors, corpus)


def predicting_part(fit: Record) -> type[Part]:
    """The part that has `predict(shares, values)`."""
    for part in finest(fit).model.parts():
        if part.defines("predict"):
            return part
    raise InputError(
        "This fit has no outcome to predict. Fit again with outcome=, or use transform for the"
        " topics of new documents."
    )


def predicted(fit: Record, corpus: Corpus, seed: int = 0, threads: int | None = None) -> np.ndarray:
    """For an aligned corpus. A merged fit predicts as the finer one behind it does."""
    fine = finest(fit)
    part = predicting_part(fit)(fine.model, corpus)
    return part.predict(infer(fine, corpus, None, seed, threads), fine.parameters)


def evaluate(
    fit: Record,
    name: str = "perplexity",
    corpus: Documents | None = None,
    metadata: Metadata = None,
    **options: object,
) -> Score:
    """Score the fit: by how well it predicts new documents, or by its topics' words.

    Parameters
    ----------
    name
        "perplexity", "coherence", "diversity", "exclusivity", or a plugin's evaluator.
    corpus
        The documents to score on: a Corpus, texts or token lists.
    metadata
        Their columns, where the model needs some.
    """
    evaluator = plugins().find("evaluator", name)
    (built,) = build(options, evaluator.options)
    documents = None if corpus is None else prepare(fit, corpus, None, metadata)
    return resolve(evaluator.function)(fit, documents, built)
