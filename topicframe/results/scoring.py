"""Scoring a fit with an evaluator plugin."""

from typing import Any

from topicframe.base.options import build
from topicframe.base.types import Documents, Metadata
from topicframe.contracts.reference import resolve
from topicframe.contracts.registry import plugins
from topicframe.contracts.score import Score
from topicframe.results.incoming import prepare
from topicframe.results.record import Record


def evaluate(
    fit: Record,
    name: str = "perplexity",
    corpus: Documents | None = None,
    metadata: Metadata = None,
    **options: Any,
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
