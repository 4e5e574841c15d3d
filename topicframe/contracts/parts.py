"""A part is one component of a model. Methods serve kinds of part, so a new one needs no kernel."""

import inspect
import json
from collections.abc import Iterable, Mapping, Sequence
from difflib import get_close_matches
from functools import cache, cached_property
from itertools import compress
from typing import TYPE_CHECKING, Any, ClassVar, Generic, NamedTuple, Protocol, TypeVar, cast

import numpy as np

from topicframe.base.types import Vectors
from topicframe.contracts.reference import Reference, resolve
from topicframe.contracts.wording import Wording
from topicframe.corpus import Corpus
from topicframe.errors import InputError, PluginError
from topicframe.priors import RowPrior, Weights
from topicframe.privacy import Crowd, Shared
from topicframe.state import Array, Table, Values

if TYPE_CHECKING:
    from scipy.sparse import csr_array

    from topicframe.contracts.model import Model
    from topicframe.corpus.covariates import Covariate
    from topicframe.results.record import Record

Host = TypeVar("Host", bound="Model")  # the model that has a part
Encoding = Any  # JSON values
Columns = Mapping[str, Iterable[object]]
Tensor = Any  # a PyTensor variable
HIDDEN = "hidden_"  # begins the name of a table that is kept for the model's own use, and never shown
TUNING = "tuning_"  # begins the name of a value that checkpoints keep, but that is no parameter

# Each kind of part, with the members that declare it: in NumPy, and in PyMC.
KINDS = {
    "weights": ("weights", "pymc_weights"),
    "allowed": ("allowed",),
    "boosts": ("boosts", "pymc_boosts"),
    "slices": ("slices", "pymc_words"),
    "likelihoods": ("likelihoods",),
    "token_likelihoods": ("token_likelihoods", "pymc_token_likelihoods"),
    "share_likelihoods": ("share_likelihoods", "pymc_observe"),
}
DATA = frozenset({"likelihoods", "token_likelihoods", "share_likelihoods"})  # more data on a document


class Tally(NamedTuple):
    """What the topics say about a part's weights or boosts, as two tables with a row for each of theirs.

    If a change multiplies a weight by r, its likelihood is that of `seen` ~ Poisson(r · `expected`).
    """

    seen: np.ndarray
    expected: np.ndarray


# What a part's parameters are drawn from: a Tally for weights and boosts, documents x topics counts of
# tokens for token likelihoods, and the documents' shares for share likelihoods.
Statistics = Any


class Slices(NamedTuple):
    """Sets of documents with their own versions of the topics, as the leaves of a tree."""

    of_documents: np.ndarray
    levels: list[np.ndarray]  # below the root: the place of each node's parent in the level above


def filled(column: str, corpus: Corpus, may_be_blank: bool = True) -> tuple[np.ndarray, "Covariate"]:
    """Which documents have a value in a column, and those values."""
    from topicframe.corpus.covariates import Covariate, is_missing, spelling

    cells = corpus.metadata[name := spelling(column, corpus.metadata)]
    known = np.array([not (may_be_blank and is_missing(cell)) for cell in cells], bool)
    return known, Covariate.of(name, list(compress(cells, known)))


class GroupPosterior(Protocol):
    """The posterior of a part's parameters, given each document's group."""

    def draw(self, rng: np.random.Generator) -> Values: ...

    def log_evidence(self) -> float:
        """log p(the part's data | groups), with the parameters integrated out."""

    def merge_gains(self, first: np.ndarray, second: np.ndarray) -> np.ndarray:
        """What joining each pair of groups would add to that."""


class Derived(Protocol):
    """What follows from a part's PyMC member. All chains share it, so a step is given the part that asks."""

    columns_read: list[str]

    def start(self) -> Values: ...
    def draw(
        self, part: "Part", statistics: Statistics, values: Values, rng: np.random.Generator
    ) -> Values: ...
    def tune(
        self, part: "Part", statistics: Statistics, values: Values, rng: np.random.Generator
    ) -> Values: ...
    def improve(self, part: "Part", statistics: Statistics, values: Values) -> Values: ...
    def log_prior(self, values: Values) -> float: ...
    def simulate(self, rng: np.random.Generator) -> Values: ...

    # Of weights, boosts and token likelihoods:
    def factor(self, values: Values) -> Weights: ...

    # Of share likelihoods:
    def pointwise(self, shares: np.ndarray, values: Values) -> np.ndarray: ...
    def replicate(
        self, part: "Part", shares: np.ndarray, values: Values, rng: np.random.Generator
    ) -> Columns: ...
    def observe(self, part: "Part", shares: Tensor) -> None: ...
    def observe_by_group(self, part: "Part") -> Tensor: ...


class Part(Generic[Host]):
    """One component of a model, for one corpus. It defines a member of `KINDS`; all else is optional.

    Written in PyMC, that member is all that a part with parameters needs beside `dims`: the members that
    start, draw, improve and simulate them follow from it. One written by hand takes their place.
    To a type checker, `Part[MyModel]` says whose options it reads.
    """

    option: ClassVar[str | None] = None  # the model's option that this part carries out
    qualifiers: ClassVar[tuple[str, ...]] = ()  # other options that only this part reads
    # The axes of its parameters. One with the axis "document" is inferred afresh for new documents.
    dims: ClassVar[Mapping[str, tuple[str, ...]]] = {}
    tables: ClassVar[Mapping[str, Reference]] = {}  # what it adds to the model's `tables`
    plots: ClassVar[Mapping[str, Reference]] = {}  # and to its `plots`
    report_tables: ClassVar[Mapping[str, str]] = {}  # and to its `report_tables`
    serves_merged: ClassVar[bool] = False  # whether those three can read a fit whose topics were merged
    wording: ClassVar[Wording | None] = None  # its sentence in `fit.methods()`
    reads_new_documents: ClassVar[bool] = True  # False where that would give the answer away, as labels do
    reads_words: ClassVar[bool] = False  # whether it has seen the words that a score would leave out
    reads_vectors: ClassVar[bool] = False  # whether new documents need `for_new`
    encodes_updates: ClassVar[bool] = False  # whether an update learns its encoding afresh
    scales_alpha: ClassVar[bool] = False  # whether its parameters do the work of learning α

    def __init__(self, model: Host, corpus: Corpus) -> None:
        self.model, self.corpus, self.topics = model, corpus, model.topics
        self.given: Any = None if self.option is None else getattr(model, self.option)

    # What it hands the kernel.

    def weights(self, values: Values) -> np.ndarray | Weights:
        """Documents x topics, which multiply α. A 0 rules a topic out."""
        return self.derived.factor(values)

    def allowed(self) -> Weights:
        """Documents x topics of 0 and 1: no token of a document is in a topic with a 0."""
        raise NotImplementedError

    def boosts(self, *values: Any, **named: Any) -> Array:
        """Topics x words, added to β. It is given the values only if its parameters decide it."""
        return self.derived.factor(*values, **named).rows()

    def slices(self) -> Slices:
        """Sets of documents, each of which words the topics in its own way."""
        raise NotImplementedError

    def likelihoods(self, values: Values) -> np.ndarray | None:
        """Documents x groups of a mixture, in logs, for data whose parameters have a `posterior`."""
        raise NotImplementedError

    def posterior(self, groups: np.ndarray) -> GroupPosterior:
        raise NotImplementedError

    def token_likelihoods(self, values: Values) -> np.ndarray | Weights:
        """Documents x topics, in logs, of what each token emits beside its word."""
        return self.derived.factor(values)

    def share_likelihoods(self, shares: np.ndarray, values: Values) -> np.ndarray:
        """The log likelihood of each document's data, given its row of `shares`."""
        return self.derived.pointwise(shares, values)

    def predict(self, shares: np.ndarray, values: Values) -> np.ndarray:
        """What `fit.predict` gives for its corpus, of new documents with these mean shares."""
        raise NotImplementedError

    # Where each document's row of the weights is itself drawn, so that its prior is a mixture.

    def draw_index(
        self, counts: "csr_array", others: RowPrior, values: Values, rng: np.random.Generator
    ) -> Values:
        """Each document's row, given its counts by topic and its prior without this part."""
        raise NotImplementedError

    def rows_and_chances(self, values: Values) -> tuple[np.ndarray, np.ndarray]:
        raise NotImplementedError

    # The same in PyMC. Each adds the parameters to the open model.

    def pymc_weights(self) -> Tensor:
        raise NotImplementedError

    def pymc_boosts(self) -> Tensor:
        raise NotImplementedError

    def pymc_token_likelihoods(self) -> Tensor:
        raise NotImplementedError

    def pymc_observe(self, shares: Tensor) -> None:
        """Add observed variables that depend on the documents x topics shares."""
        raise NotImplementedError

    def pymc_rows_and_chances(self) -> tuple[Tensor, Tensor]:
        raise NotImplementedError

    # Its parameters.

    @cached_property
    def derived(self) -> Derived:
        """What follows from its PyMC member."""
        return resolve("topicframe_pymc.derived_part:derived_part")(self)

    def start(self) -> Values:
        """Where they begin."""
        return self.derived.start() if self.is_in_pymc() else {}

    def first_values(self) -> dict[str, np.ndarray]:
        """`start`, with whatever its derived steps keep beside the parameters."""
        has_derived_steps = self.is_in_pymc() and not all(map(self.defines, ("draw", "improve")))
        started = {name: np.array(value, np.float64, ndmin=1) for name, value in self.start().items()}
        return {**self.derived.start(), **started} if has_derived_steps else started

    def draw(self, tally: Statistics, values: Values, rng: np.random.Generator) -> Values:
        """A step that leaves their posterior unchanged."""
        return self.derived.draw(self, tally, values, rng)

    def tune(self, tally: Statistics, values: Values, rng: np.random.Generator) -> Values:
        """`draw` during warm-up, when it may also change the values whose names begin with `TUNING`."""
        if self.defines("draw"):
            return self.draw(tally, values, rng)
        return self.derived.tune(self, tally, values, rng)

    def improve(self, tally: Statistics, values: Values) -> Values:
        """A step towards the bulk of their posterior, for starts and optimisers."""
        return self.derived.improve(self, tally, values) if self.is_in_pymc() else {}

    def log_prior(self, values: Values) -> float:
        return self.derived.log_prior(values) if self.is_in_pymc() else 0.0

    def simulate(self, rng: np.random.Generator) -> Values:
        """A draw from their prior."""
        return self.derived.simulate(rng) if self.is_in_pymc() else {}

    def coordinates(self) -> Mapping[str, Sequence[object]]:
        """Labels of the axes in `dims` that are its own."""
        return {}

    # The data that it reads.

    def numbers(self, column: str | None = None) -> np.ndarray:
        """A column's number for each document; by default the column that its option names.

        A blank is refused, unless the part observes that column of the shares. Then it is NaN.
        """
        may_be_blank = column is None and "share_likelihoods" in self.kinds()
        known, cells = filled(self.given if column is None else column, self.corpus, may_be_blank)
        if len(known) and not known.any():
            raise InputError(f"The column {cells.name!r} is blank in every document.")
        found = np.full(len(known), np.nan)
        found[known] = cells.numbers()
        return found

    def observed_columns(self) -> Sequence[str]:
        """The columns that it explains by the topics: the one that its option names, or all that it reads."""
        if DATA.isdisjoint(self.kinds()) or self.reads_vectors:
            return ()
        if isinstance(self.given, str):
            return [self.given]
        return self.derived.columns_read if self.is_in_pymc() else ()

    def with_data(self, shares: np.ndarray, values: Values, rng: np.random.Generator) -> Corpus:
        """The corpus with its data drawn afresh, for documents with these shares."""
        return self.corpus.labelled(metadata=self.derived.replicate(self, shares, values, rng))

    @classmethod
    def made_up_columns(cls, model: Host, documents: int, rng: np.random.Generator) -> Columns:
        """Metadata for a simulation that was given none: whole numbers from 1 to 5 in its option's column."""
        name = cls.option and getattr(model, cls.option)
        return {name: rng.permutation(np.arange(documents) % 5 + 1)} if isinstance(name, str) else {}

    def encode(self) -> Encoding:
        """What to remember of the training corpus, as JSON values. It is saved, and serves new documents."""

    @cached_property
    def encoding(self) -> Encoding:
        known, key = self.model.encodings or {}, self.key(self.model)
        return known[key] if key in known else self.encode()

    @classmethod
    def key(cls, model: Host) -> str:
        """Names its encoding, which holds only while the option is unchanged."""
        return json.dumps([cls.__name__, cls.option and getattr(model, cls.option)], default=str)

    def extended(self) -> Encoding:
        """The encoding for an update, whose corpus this part has."""
        return self.encode() if self.encodes_updates else self.encoding

    def for_checks(self) -> Encoding:
        """An encoding under which a right sampler mixes on a tiny corpus."""
        return self.encoding

    @classmethod
    def gather(cls, model: Host, corpus: Corpus, threads: int | None = None) -> tuple[object, Corpus]:
        """Before a new fit, move any data in its option onto the corpus. Returns what is left of both."""
        return cls.option and getattr(model, cls.option), corpus

    def for_new(self, embeddings: Vectors | None, threads: int | None = None) -> Corpus:
        """Its corpus, of new documents, with vectors like the fit's."""
        raise NotImplementedError

    def for_sharing(self, fit: "Record") -> Shared | Mapping[str, Table]:
        """What it has in a fit that is saved without its documents: a `Shared`, or just some more tables.

        Five documents must stand behind all of it, which `Crowd` can tell. A part that leaves this out is
        refused if its encoding depends on anything rarer.
        """
        return {}

    def rare_topics(self, crowd: Crowd) -> Sequence[int]:
        """The topics that it ties to fewer than five documents. Their words and names are withheld."""
        return ()

    # What it says of itself.

    @classmethod
    def is_used(cls, model: Host) -> bool:
        """Whether a model that lists it in `optional_parts` has it."""
        given = getattr(model, str(cls.option))
        return given is not None and given is not False

    @classmethod
    def checked_options(cls, model: Host) -> Mapping[str, object]:
        """Those of its options that need putting in a standard form. Raises InputError for a bad one."""
        return {}

    @classmethod
    def described(cls, model: Host) -> Wording:
        """Its sentence in the methods paragraph."""
        named = ", ".join(f"{name}={{{name}!r}}" for name in (cls.option, *cls.qualifiers) if name)
        return cls.wording or Wording(f"The model had the part {cls.__name__}{named and ' with '}{named}.")

    @classmethod
    def embeds_texts(cls, model: Host) -> bool:
        """Whether `for_new` can make the vectors of new texts without being given any."""
        return False

    @classmethod
    def given_names(cls, model: Host) -> Sequence[str]:
        """Names that its option gives the first topics. Unlike a column's values, they may be shared."""
        return ()

    @classmethod
    def asked_for(cls, model: Host) -> Sequence[int]:
        """The topics that its option asks for. They are shown however small they are."""
        return ()

    @classmethod
    def words_to_keep(cls, model: Host) -> Sequence[str]:
        """What a command that reads and fits adds to `keep_words`."""
        return ()

    @classmethod
    def prior_formula(cls, model: Host) -> str | None:
        """The formula of columns by which it weighs the topics, which effects then hold fixed."""
        return None

    def topic_names(self) -> Sequence[str | None]:
        """Names of the first topics."""
        return ()

    def notes(self) -> Sequence[str]:
        """What a command should say of this part before the fit."""
        return ()

    # What it has declared.

    @classmethod
    def defines(cls, member: str) -> bool:
        return any(member in vars(base) for base in cls.__mro__ if base is not Part)

    @classmethod
    def kinds(cls) -> frozenset[str]:
        """What a method must serve to fit a model with this part. Raises PluginError if it is ill-formed."""
        return _kinds(cast(type, cls))

    @classmethod
    def learnt_kind(cls) -> str | None:
        """The kind that its parameters, or its PyMC member, belong to."""
        return _learnt_kind(cast(type, cls))

    @classmethod
    def is_in_pymc(cls) -> bool:
        """Whether its parameters are written in PyMC in a way from which the other members follow."""
        kind = cls.learnt_kind()
        return kind not in (None, "slices", "likelihoods") and cls.defines(KINDS[str(kind)][-1])


@cache
def _learnt_kind(part: type[Part]) -> str | None:
    stated = [kind for kind, members in KINDS.items() if any(map(part.defines, members))]
    in_pymc = [kind for kind in stated if any(map(part.defines, KINDS[kind][1:]))]
    learning = [kind for kind in stated if kind not in ("allowed", "boosts")] or stated
    found = in_pymc or (learning if part.dims else [])
    if len(found) > 1:
        raise PluginError(
            f"{part.__name__} has parameters for both {' and '.join(found)}. Make it two parts."
        )
    return next(iter(found), None)


@cache
def _kinds(part: type[Part]) -> frozenset[str]:
    _refuse_misspelt(part)
    name, learnt = part.__name__, part.learnt_kind()
    kinds = {kind for kind, members in KINDS.items() if any(map(part.defines, members))}
    if not kinds:
        choices = ", ".join(member for members in KINDS.values() for member in members)
        raise PluginError(f"The part {name} would change nothing. Give it one of: {choices}.")
    if learnt == "allowed" or (learnt == "boosts" and len(inspect.signature(part.boosts).parameters) < 2):
        raise PluginError(
            f"{name} lists parameters in dims, but its {learnt}() is not given them. Write"
            " boosts(self, values) with start and draw, or pymc_boosts(self) or pymc_weights(self) alone."
        )
    needed = {"slices": (), "likelihoods": ("posterior",)}.get(str(learnt), ("start", "draw"))
    if learnt and not part.is_in_pymc() and (missing := [m for m in needed if not part.defines(m)]):
        instead = "".join(f", or {member}" for member in KINDS[learnt][1:])
        raise PluginError(f"{name} lists parameters in dims, so it needs {' and '.join(missing)}{instead}.")
    drawn = {"drawn_boosts": learnt == "boosts", "drawn_index": part.defines("draw_index")}
    return frozenset(kinds | {kind for kind, is_drawn in drawn.items() if is_drawn})


def _refuse_misspelt(part: type[Part]) -> None:
    """A member that is nearly one of ours, and that nothing in the class reads, would be ignored."""
    known = [name for name in (*vars(Part), "guess", "pymc_words") if not name.startswith("_")]
    members = {
        n: v for base in part.__mro__[::-1] if base not in (Part, object) for n, v in vars(base).items()
    }
    functions = (getattr(v, "__func__", getattr(v, "func", getattr(v, "fget", v))) for v in members.values())
    codes, read = [f.__code__ for f in functions if hasattr(f, "__code__")], set[str]()
    for code in codes:
        read.update(code.co_names)
        codes += filter(inspect.iscode, code.co_consts)
    absent = [name for name in known if name not in members]
    likeness = 0.8  # of two spellings, by difflib's ratio: one wrong letter in five
    for name in sorted(members.keys() - read - set(known)):
        if not name.startswith("_") and (nearest := get_close_matches(name.lower(), absent, 1, likeness)):
            raise PluginError(
                f"{part.__name__}.{name} would be ignored. Did you mean {nearest[0]}?"
                " If it is a helper, begin its name with _."
            )
