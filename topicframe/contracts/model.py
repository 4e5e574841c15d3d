"""What every model offers."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Self

import numpy as np

from topicframe.base.limits import MAX_TOPICS
from topicframe.base.options import option
from topicframe.contracts.reference import Reference
from topicframe.contracts.wording import Wording
from topicframe.corpus import Corpus
from topicframe.errors import InputError, whole_number
from topicframe.nested import Nested
from topicframe.priors import Prior


@dataclass(frozen=True, kw_only=True, eq=False)
class Model:
    """A frozen dataclass of options. Its docstring's first line is its summary.

    A model may also offer these capabilities, with `priors` a dict of pseudo-count vectors:

    - `pymc_model(corpus, priors)`: a PyMC model with variables named as in `dims`.
    - `word_mixture(parameters, corpus)`: documents x components and components x words, whose product is the
      distribution of one more token in each document. With None for the second, the first is that product.
    - `transform(parameters, priors, corpus, seed)`: for new documents, their "doc_topic", or a dict of it and
      whatever other tables of theirs `word_mixture` reads.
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
    plots: ClassVar[Mapping[str, Reference]] = {}  # likewise for `fit.plot`, returning a figure
    # How documents get their topics, in a model made of parts: "documents", "authors" or "mixture".
    kind: ClassVar[str | None] = None
    # Ends the sentence "We fitted ...". A subclass does not inherit it, since it is another model.
    wording: ClassVar[Wording | None] = None

    topics: int = option(help="Number of topics.", parse=int)

    def __post_init__(self) -> None:
        object.__setattr__(self, "topics", whole_number("topics", self.topics, most=MAX_TOPICS))

    def priors(self, corpus: Corpus) -> dict[str, Prior]:
        """The model's Dirichlet priors by name. Raises InputError if the corpus does not suit the model."""
        return {}

    def doc_topic(self, parameters: Mapping[str, np.ndarray], corpus: Corpus) -> np.ndarray:
        """The topic distribution of one more token in each document, given the parameters."""
        return parameters["doc_topic"]

    def own_parameters(self, tables: Mapping[str, Any]) -> list[str]:
        """Those of a state's tables that are neither topics, nor shares of them, nor tallies of tokens."""
        return [
            name
            for name, table in tables.items()
            if name in self.dims and name not in (*Model.dims, "author_topic")
            and "authorship" not in self.dims[name] and all(table.shape) and not isinstance(table, Nested)
        ]  # fmt: skip

    def kinds(self) -> set[str]:
        """What a method must serve to fit this model: its own kind, and those of its parts."""
        return set()

    def options_in_use(self) -> list[str]:
        """The given options that add a part, of which a method written for the plain model knows nothing."""
        return []

    def part_wordings(self) -> list[Wording]:
        """A sentence for `fit.methods()` on each part in use."""
        return []

    def options_for_new_documents(self) -> list[str]:
        """The options that `transform` reads, which a fit keeps when it is saved without its documents."""
        return []

    def given_names(self) -> Sequence[str | None]:
        """Names that the options give the first topics. Unlike a column's values, they may be shared."""
        return ()

    def asked_for(self) -> Sequence[int]:
        """The topics that the options ask for. They are shown however small they are."""
        return ()

    def words_to_keep(self) -> Sequence[str]:
        """What a command that reads and fits adds to `keep_words`."""
        return ()

    def options_that_read_words(self) -> list[str]:
        """The given options that make a prior depend on a document's own words."""
        return []

    def notes(self, corpus: Corpus) -> Sequence[str]:
        """What a command says before the fit."""
        return ()

    def gathered(self, corpus: Corpus) -> tuple[Self, Corpus]:
        """The model and corpus, once data that the options give or name has moved onto the documents.

        It is called for a model that the user has just described, and never for a saved one.
        """
        return self, corpus

    def embedded(self, corpus: Corpus, embeddings: Any) -> Corpus:
        """New documents with the vectors that the model needs of them, if any."""
        if embeddings is not None:
            raise InputError("This fit was made without embeddings= (--embeddings), so it cannot use them.")
        return corpus if corpus.vectors is None else replace(corpus, vectors=None)

    def for_sharing(self, fit: Any) -> Mapping[str, Any]:
        """More tables for a fit that is saved without its documents. Raises InputError if that is unsafe."""
        return {}

    def adapted(self, corpus: Corpus) -> Self:
        """The model, with what it must remember of its training corpus, such as the levels of a column."""
        return self

    def coordinates(self, corpus: Corpus) -> Mapping[str, Sequence[Any]]:
        """Labels for the axes in `dims` that are the model's own."""
        return {}

    def extended(self, old: Corpus, joined: Corpus) -> Self:
        """The model for an update, whose corpus has the old documents and words first."""
        beta = getattr(self, "beta", 0)
        if np.ndim(beta) != 1:
            return self
        more = len(joined.vocabulary) - len(old.vocabulary)
        return replace(self, beta=np.pad(np.asarray(beta, float), (0, more), "median"))  # type: ignore[call-arg]

    def with_topics(self, topics: int) -> Self:
        """The model for an update that adds topics after its own."""
        alpha, changes = getattr(self, "alpha", 0), dict[str, Any](topics=topics)
        if np.ndim(alpha) == 1:
            changes["alpha"] = np.pad(np.asarray(alpha, float), (0, topics - self.topics), "median")
        return replace(self, **changes)

    def for_new_documents(
        self, parameters: Mapping[str, np.ndarray], trained: Corpus, corpus: Corpus
    ) -> tuple[Mapping[str, np.ndarray], Corpus]:
        """The parameters and the new documents as `infer` should get them."""
        return parameters, corpus
