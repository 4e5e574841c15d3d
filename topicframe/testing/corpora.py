"""The corpora that the checks use when they are given none."""

from typing import Any

import numpy as np

from topicframe.checks.problem import enumerable_part, with_fixed_priors
from topicframe.contracts.model import Model
from topicframe.corpus import Corpus
from topicframe.errors import InputError

TINY_ASSIGNMENTS = 2500


def tiny_corpus(model: Model) -> Corpus:
    """As much as can quickly be enumerated of a corpus with repeated words and a shared document."""
    texts = ["a a b c", "c d c d", "b a d a", "b b b", "d c", "a", "d d a b"]
    authors = ["x y", "y", "z", "x", "y z", "z", "x"]
    corpus = Corpus.from_tokens([text.split() for text in texts], [names.split() for names in authors])
    return enumerable_part(model, _suited(model, corpus), TINY_ASSIGNMENTS)


def small_corpus(
    model: Model | None = None, documents: int = 16, length: int = 8, words: int = 10, seed: int = 0
) -> Corpus:
    """Documents of uneven length on three loose themes, each by one or two of five authors."""
    rng = np.random.default_rng(seed)
    themes = rng.dirichlet(np.ones(words), 3)
    mixtures = rng.dirichlet(np.ones(3), documents) @ themes
    counts = [rng.multinomial(rng.integers(length // 2, length) + 1, mixture) for mixture in mixtures]
    authors = [[f"author{a}" for a in rng.choice(5, 1 + d % 2, replace=False)] for d in range(documents)]
    corpus = Corpus.from_matrix(np.array(counts), [f"word{w}" for w in range(words)], authors)
    return corpus if model is None else _suited(model, corpus, seed)


def _suited(model: Any, corpus: Corpus, seed: int = 0) -> Corpus:
    """The corpus, or one of its size from the model's `simulate` if the model needs more, such as labels."""
    try:
        model.priors(corpus)
    except InputError:
        if not hasattr(model, "simulate"):
            raise
        sizes = len(corpus), int(corpus.lengths.max()), len(corpus.vocabulary), seed
        # The small values at which learning starts would leave no token's topic in doubt.
        broad: Any = with_fixed_priors(model, model.simulate(*sizes)[0], uneven=False)
        return broad.simulate(*sizes)[0]
    return corpus


def tiny_problem(model: Model, corpus: Corpus | None = None) -> tuple[Model, Corpus]:
    """The model with uneven values for the priors that it would learn, and a corpus to enumerate."""
    corpus = tiny_corpus(model) if corpus is None else corpus
    return with_fixed_priors(model, corpus, uneven=True), corpus
