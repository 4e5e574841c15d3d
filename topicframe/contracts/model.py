"""What every model offers."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, ClassVar, Literal, NamedTuple, Self

import numpy as np

from topicframe.base.limits import MAX_TOPICS
from topicframe.base.options import option
from topicframe.base.types import Vectors
from topicframe.contracts.parts import HIDDEN, Encoding, Part, Values
from topicframe.contracts.reference import Reference, resolve
from topicframe.contracts.wording import Wording
from topicframe.corpus import Corpus
from topicframe.errors import InputError, whole_number
from topicframe.nested import Nested
from topicframe.priors import Prior, RowPrior
from topicframe.state import Dirichlet, State, Table

if TYPE_CHECKING:
    import pymc
    from scipy.sparse import csr_array

    from topicframe.results.record import Record

DEFAULT_MODEL = "lda"  # where the user names none, and no option chooses another
# Those that any model may have. The third holds each author's shares.
STANDARD_TABLES = ("topic_word", "doc_topic", "author_topic")
Views = Literal["tables", "plots", "report_tables"]
Simulated = tuple[Corpus, dict[str, np.ndarray]]  # with its true parameters

ENUMERATION = ("choices", "log_joint", "conditional")
# The two ways to state a model's mathematics in full, and the members that must agree with either.
_STATEMENTS = (("pymc_model",), ENUMERATION)
_CONSEQUENCES = ("simulate", "word_mixture", "transform")


class Doubt(NamedTuple):
    """What one posterior draw says of the shares, from which analysis learns how much the prior pulls."""

    table: Table  # owners x topics: a Dirichlet of token counts, or each document's group probabilities
    prior: RowPrior  # of each owner's shares, up to a factor
    # Documents x owners, with rows that sum to 1. None where the documents are the owners.
    owners: "csr_array | None" = None

    @classmethod
    def of_tokens(cls, table: Table | None, corpus: Corpus) -> "Doubt | None":
        """None unless the table counts each document's tokens."""
        if isinstance(table, Dirichlet) and np.allclose(table.sizes(), corpus.lengths):
            return cls(table, table.row_prior)
        return None


class _NotInherited:
    """Hides a parent's member from a class with mathematics of its own. `super()` still finds it."""

    def __init__(self, name: str) -> None:
        self.name = name

    def __get__(self, model: object, owner: type) -> None:
        raise AttributeError(f"{owner.__name__} states its own mathematics, so it inherits no {self.name}.")


@dataclass(frozen=True, kw_only=True, eq=False)
class Model:
    """A frozen dataclass of options. Its docstring's first line is its summary.

    A model may also offer these, with `priors` a dict of pseudo-count vectors:

    - `pymc_model(corpus, priors)`: a PyMC model with variables named as in `dims`.
    - `word_mixture(parameters, corpus)`: documents x components and components x words, whose product is the
      distribution of one more token in each document. With None for the second, the first is that product.
    - `transform(parameters, priors, corpus, seed)`: for new documents, their "doc_topic", or a dict of it and
      whatever other tables of theirs `word_mixture` reads.
    - `simulate(documents, length, words, seed, ...)`: a Corpus and the dict of true parameters.
    - For exact enumeration, all three of `choices(corpus)`, the number of values of each hidden variable;
      `log_joint(corpus, assignments, priors)`; and `conditional(corpus, assignments, priors)`, the tables
      that a sampler in that state would draw.

    A subclass that states a graph or a log joint is another model. It inherits none of the others, and takes
    its parent's `optional_parts` only if it lists them itself.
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
    # For each thing that the report can show beside a topic, the one of `tables` that holds it.
    report_tables: ClassVar[Mapping[str, str]] = {}
    # Ends the sentence "We fitted ...". A subclass does not inherit it, since it is another model.
    wording: ClassVar[Wording | None] = None
    # Parts, or "module:name". Each is used if its option is given.
    optional_parts: ClassVar[Sequence[Reference]] = ()
    # Who owns a row of shares: "documents", "mixture" or "authors". Methods list it among their `kinds`.
    # None unless the model's parts say all there is to it.
    share_owner: ClassVar[str | None] = None
    # A `Likelihood` subclass that knows its words and new documents.
    likelihood_class: ClassVar[Reference] = None
    # The name of a model whose documents get their topics and words just as this one's do, given its tables.
    predicts_like: ClassVar[str | None] = None
    # A subclass inherits neither of the next two. Options that choose this model where the user names none:
    default_with: ClassVar[tuple[str, ...]] = ()
    # Whether it holds the summed tables of a merged fit, for every model whose shares have the same owners.
    holds_merged: ClassVar[bool] = False
    _heeds_optional_parts: ClassVar[bool] = True

    topics: int = option(help="Number of topics.", parse=int)
    # What its parts remember of the training corpus.
    encodings: Mapping[str, Encoding] | None = field(default=None, repr=False, metadata={"hidden": True})

    if TYPE_CHECKING:  # the optional members, of which `lacks` says whether a model has them

        def pymc_model(self, corpus: Corpus, priors: Values) -> "pymc.Model": ...
        def word_mixture(
            self, parameters: Values, corpus: Corpus
        ) -> tuple[np.ndarray, np.ndarray | None]: ...
        def simulate(
            self, documents: int = ..., length: int = ..., words: int = ..., seed: int = ...,
            *, like: Corpus = ...,
        ) -> Simulated: ...  # fmt: skip
        def choices(self, corpus: Corpus) -> np.ndarray: ...
        def log_joint(self, corpus: Corpus, assignments: np.ndarray, priors: Values) -> float: ...
        def conditional(
            self, corpus: Corpus, assignments: np.ndarray, priors: Values
        ) -> dict[str, Table]: ...

    def __init_subclass__(cls) -> None:
        stated = [members for members in _STATEMENTS if not vars(cls).keys().isdisjoint(members)]
        for name in {"default_with", "holds_merged"} - vars(cls).keys():
            setattr(cls, name, getattr(Model, name))
        if "optional_parts" in vars(cls):
            cls._heeds_optional_parts = True
        if "share_owner" in vars(cls) or not (stated or "doc_topic" in vars(cls)):
            return
        cls.share_owner, cls._heeds_optional_parts = None, "optional_parts" in vars(cls)
        for name in {"likelihood_class", "predicts_like"} - vars(cls).keys():
            setattr(cls, name, None)
        others = [name for members in _STATEMENTS if members not in stated for name in members]
        for name in (*others, *_CONSEQUENCES) if stated else ():
            if name not in vars(cls) and hasattr(cls, name):
                setattr(cls, name, _NotInherited(name))

    def __post_init__(self) -> None:
        object.__setattr__(self, "topics", whole_number("topics", self.topics, most=MAX_TOPICS))
        for part in map(resolve, self.optional_parts):
            for name, value in part.checked_options(self).items():
                object.__setattr__(self, name, value)
        for member in ("dims", "tables", "plots", "report_tables"):
            # A single number is kept as a table of one cell, so it too needs an axis.
            added = {n: v or ("value",) for part in self.parts() for n, v in getattr(part, member).items()}
            if added:
                object.__setattr__(self, member, {**getattr(self, member), **added})

    # Its mathematics.

    def parts(self) -> list[type[Part]]:
        """A new model adds its own to these."""
        return [part for part in map(resolve, self.optional_parts) if part.is_used(self)]

    def kinds(self) -> set[str]:
        """What a method must serve to fit this model from its parts: their kinds, and its `share_owner`."""
        return {kind for part in self.parts() for kind in part.kinds()} | {*filter(None, [self.share_owner])}

    def lacks(self, *members: str) -> str | None:
        """Why these members, such as "simulate", do not all speak for the whole model. None if they do."""
        return next((f"the model lacks {name}" for name in members if not hasattr(self, name)), None)

    def check_declarations(self) -> None:
        """Refuse a model that would be fitted as if some of it were absent."""
        self.kinds()
        if not self._heeds_optional_parts and (given := self.options_in_use()):
            raise InputError(
                f"{type(self).__name__} states its own mathematics, which {given[0]} would not reach. Leave"
                " that out, or write what the class adds as a Part. If its own members do heed the option,"
                " give the class `optional_parts`."
            )

    def priors(self, corpus: Corpus) -> dict[str, Prior]:
        """The model's Dirichlet priors by name. Raises InputError if the corpus does not suit the model."""
        return {}

    def doc_topic(self, parameters: Values, corpus: Corpus) -> np.ndarray:
        """The topic distribution of one more token in each document, given the parameters."""
        return parameters["doc_topic"]

    def doubt(self, state: State, corpus: Corpus) -> Doubt | None:
        """None if the model cannot say, or the state does not hold what it would need."""
        return Doubt.of_tokens(state.tables.get("doc_topic"), corpus) if self.predicts_like else None

    def own_parameters(self, tables: Mapping[str, Table | np.ndarray]) -> list[str]:
        """Those of a state's tables that are neither topics, nor shares of them, nor tallies, nor hidden."""
        return [
            name
            for name, table in tables.items()
            if name in self.dims and name not in STANDARD_TABLES
            and "authorship" not in self.dims[name] and all(table.shape) and not isinstance(table, Nested)
            and not name.startswith(HIDDEN)
        ]  # fmt: skip

    # What its parts say.

    @classmethod
    def every_view(cls, views: Views) -> dict[str, Reference]:
        """The tables or plots that it can offer under any of its options."""
        parts = list(map(resolve, cls.optional_parts))
        with suppress(InputError, TypeError):  # it has other options with no default
            parts += cls(topics=2).parts()
        return {name: view for holder in (cls, *parts) for name, view in getattr(holder, views).items()}

    def merged_views(self, views: Views) -> dict[str, Reference]:
        """Those of its own that still hold once its topics are merged."""
        parts = (part for part in self.parts() if part.serves_merged)
        return {name: view for part in parts for name, view in getattr(part, views).items()}

    def option_giving(self, views: Views, name: str) -> str | None:
        """An option that it was not given, and that would add the table or plot of this name."""
        unused = (part for part in map(resolve, self.optional_parts) if not part.is_used(self))
        return next((part.option for part in unused if name in getattr(part, views)), None)

    def options_in_use(self) -> list[str]:
        """The given options that add a part, of which a method written for the plain model knows nothing."""
        optional = list(map(resolve, self.optional_parts))
        return list(dict.fromkeys(f"{part.option}=" for part in self.parts() if part in optional))

    def idle_options(self) -> set[str]:
        """The options that qualify a part which is not in use, and so do nothing."""
        possible, used = (
            {name for part in parts for name in part.qualifiers}
            for parts in (map(resolve, self.optional_parts), self.parts())
        )
        return possible - used

    def part_wordings(self) -> list[Wording]:
        """A sentence for `fit.methods()` on each part in use."""
        return [part.described(self) for part in self.parts()]

    def options_for_new_documents(self) -> list[str]:
        """The options that `transform` reads, which a fit keeps when it is saved without its documents."""
        reading = (part for part in self.parts() if part.reads_new_documents)
        return ["encodings", *(part.option for part in reading if part.option)]

    def options_that_read_words(self) -> list[str]:
        """The given options that make a prior depend on a document's own words."""
        return [f"{part.option}=" for part in self.parts() if part.reads_words]

    def reads_vectors(self) -> bool:
        """Whether it observes a vector for each document."""
        return any(part.reads_vectors for part in self.parts())

    def embeds_texts(self) -> bool:
        """Whether it knows how its vectors were made, so that it can make those of new texts."""
        return any(part.embeds_texts(self) for part in self.parts())

    def slicing_column(self) -> str | None:
        """The column by which its topics' words vary, as the user wrote it."""
        options = (part.option for part in self.parts() if "slices" in part.kinds())
        return next((str(getattr(self, option)) for option in options if option), None)

    def given_names(self) -> Sequence[str | None]:
        return [name for part in self.parts() for name in part.given_names(self)]

    def asked_for(self) -> Sequence[int]:
        return [topic for part in self.parts() for topic in part.asked_for(self)]

    def words_to_keep(self) -> Sequence[str]:
        return [word for part in self.parts() for word in part.words_to_keep(self)]

    def prior_formula(self) -> str | None:
        """The formula of columns that its prior depends on."""
        return " + ".join(filter(None, (part.prior_formula(self) for part in self.parts()))) or None

    def observed_columns(self, corpus: Corpus) -> set[str]:
        """The columns that it explains by the topics, so that the topics have already been fitted to them."""
        parts = (part(self, corpus) for part in self.parts())
        named = {name.strip().casefold() for part in parts for name in part.observed_columns()}
        return {name for name in corpus.metadata if name.strip().casefold() in named}

    def notes(self, corpus: Corpus) -> Sequence[str]:
        """What a command says before the fit."""
        return [note for part in self.parts() for note in part(self, corpus).notes()]

    def coordinates(self, corpus: Corpus) -> Mapping[str, Sequence[object]]:
        """Labels for the axes in `dims` that are the model's own."""
        return {axis: labels for p in self.parts() for axis, labels in p(self, corpus).coordinates().items()}

    def for_sharing(self, fit: "Record") -> Mapping[str, Table]:
        """More tables for a fit that is saved without its documents, beside those of its parts.

        Raises InputError if that is unsafe.
        """
        return {}

    # The model for other documents.

    def with_options(self, options: Mapping[str, Any]) -> Self:
        """`dataclasses.replace`, for options that only a subclass declares."""
        return replace(self, **options)

    def gathered(self, corpus: Corpus, threads: int | None = None) -> tuple[Self, Corpus]:
        """The model and corpus, once data that the options give or name has moved onto the documents.

        It is called for a model that the user has just described, and never for a saved one.
        """
        model = self
        for part in (part for part in self.parts() if part.defines("gather")):
            left, corpus = part.gather(model, corpus, threads)
            model = model.with_options({str(part.option): left})
            others = {key: known for key, known in (model.encodings or {}).items() if key != part.key(model)}
            model = replace(model, encodings=others)  # its own described other data
        return model, corpus

    def adapted(self, corpus: Corpus) -> Self:
        """The model, with what it must remember of its training corpus, such as the levels of a column."""
        encodings = {part.key(self): part(self, corpus).encoding for part in self.parts()}
        unchanged = encodings.keys() == (self.encodings or {}).keys()
        return self if unchanged else replace(self, encodings=encodings)

    def for_checks(self, corpus: Corpus) -> Self:
        """The adapted model, with its parts set so that a right sampler mixes on a few of these documents."""
        model = self.adapted(corpus)
        encodings = {part.key(model): part(model, corpus).for_checks() for part in model.parts()}
        return replace(model, encodings=encodings) if encodings else model

    def extended(self, old: Corpus, joined: Corpus) -> Self:
        """The model for an update, whose corpus has the old documents and words first."""
        encodings = {part.key(self): part(self, joined).extended() for part in self.parts()}
        longer = self._padded("beta", len(joined.vocabulary) - len(old.vocabulary))
        return self.with_options({"encodings": encodings or self.encodings, **longer})

    def with_topics(self, topics: int) -> Self:
        """The model for an update that adds topics after its own."""
        return self.with_options({"topics": topics, **self._padded("alpha", topics - self.topics)})

    def _padded(self, prior: str, more: int) -> dict[str, np.ndarray]:
        """A prior that was given as a vector, with its median for each new word or topic."""
        given = getattr(self, prior, 0)
        return {prior: np.pad(np.asarray(given, float), (0, more), "median")} if np.ndim(given) == 1 else {}

    def embedded(self, corpus: Corpus, embeddings: Vectors | None, threads: int | None = None) -> Corpus:
        """New documents with the vectors that the model needs of them, if any."""
        for part in (part for part in self.parts() if part.reads_vectors):
            return part(self, corpus).for_new(embeddings, threads)
        if embeddings is not None:
            raise InputError("This fit was made without embeddings=, so it cannot use them.")
        return corpus if corpus.vectors is None else replace(corpus, vectors=None)

    def for_new_documents(self, parameters: Values, trained: Corpus, corpus: Corpus) -> tuple[Values, Corpus]:
        """The parameters and the new documents as `infer` should get them."""
        return parameters, corpus

    def warnings_for(self, trained: Corpus, corpus: Corpus) -> Sequence[str]:
        """What a user should know of how these new documents are judged."""
        return ()
