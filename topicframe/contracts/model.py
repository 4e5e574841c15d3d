"""What every model offers."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from topicframe.base.limits import MAX_TOPICS
from topicframe.base.options import option
from topicframe.contracts.reference import Reference
from topicframe.corpus import Corpus
from topicframe.errors import whole_number
from topicframe.priors import Prior


@dataclass(frozen=True, kw_only=True, eq=False)
class Model:
    """A frozen dataclass of options. Its docstring's first line is its summary.

    A model may also offer these capabilities, with `priors` a dict of pseudo-count vectors:

    - `pymc_model(corpus, priors)`: a PyMC model with variables named as in `dims`.
    - `simulate(documents, length, words, seed, ...)`: a Corpus and the dict of true parameters.
    - For exact enumeration, all three of `choices(corpus)`, the number of values of each hidden variable;
      `log_joint(corpus, assignments, priors)`; and `conditional(corpus, assignments, priors)`, the tables
      that a sampler in that state would draw.
    """

    name: ClassVar[str]
    # Axis names of each parameter. "topic", "word", "document" and "author" get their labels from the Fit.
    dims: ClassVar[Mapping[str, tuple[str, ...]]] = {
        "topic_word": ("topic", "word"),
        "doc_topic": ("document", "topic"),
    }
    # True where all of a document's tokens share one topic, which changes its probability.
    one_topic_per_document: ClassVar[bool] = False
    # Extra tables for `fit.table`: name → function(fit, **options) that returns a DataFrame.
    tables: ClassVar[Mapping[str, Reference]] = {}

    topics: int = option(help="Number of topics.", parse=int)

    def __post_init__(self) -> None:
        object.__setattr__(self, "topics", whole_number("topics", self.topics, most=MAX_TOPICS))

    def priors(self, corpus: Corpus) -> dict[str, Prior]:
        """The model's Dirichlet priors by name. Raises InputError if the corpus does not suit the model."""
        return {}

    def doc_topic(self, parameters: Mapping[str, np.ndarray], corpus: Corpus) -> np.ndarray:
        """The topic distribution of one more token in each document, given the parameters."""
        return parameters["doc_topic"]
