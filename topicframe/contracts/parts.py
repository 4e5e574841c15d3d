"""A part changes the prior rows of a model. Methods serve kinds of part, so a new one needs no kernel."""

import json
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any, ClassVar, NamedTuple

import numpy as np

from topicframe.contracts.reference import Reference
from topicframe.contracts.wording import Wording
from topicframe.corpus import Corpus

Values = Mapping[str, np.ndarray]  # priors and parameters, by name


class Tally(NamedTuple):
    """What the topics say about a part's weights, as two tables with a row for each row of those.

    If a change multiplies a weight by r, its likelihood is that of `seen` ~ Poisson(r · `expected`).
    """

    seen: np.ndarray
    expected: np.ndarray


class Slices(NamedTuple):
    """Sets of documents with their own versions of the topics, as the leaves of a tree."""

    of_documents: np.ndarray
    levels: list[np.ndarray]  # below the root: the place of each node's parent in the level above


class Part:
    """One part of a model, for one corpus. Define `weights` or `boosts`; all else is optional.

    `weights(values)` is documents x topics, or `Weights`, and multiplies α. A 0 rules a topic out.
    `boosts()` is a sparse topics x words table, and is added to β.
    `slices()` is `Slices`, each of which words the topics in its own way.
    `allowed()` is `Weights` of 0 and 1, for a model by author: no token of a document is in a topic with a 0.

    A part of a mixture may instead observe more of each document. `likelihoods(values)` is then documents x
    topics, in logs. `posterior(groups)` has `draw(rng)`, `log_evidence()` and `merge_gains(first, second)`.
    `guess(rng)` may give each document a group to start in.
    Where its option holds data, the class method `gather(model, corpus)` moves that onto the corpus, and
    returns what is left of the option with the new corpus.
    """

    option: ClassVar[str | None] = None  # the model's option that this part carries out
    dims: ClassVar[Mapping[str, tuple[str, ...]]] = {}  # the axes of its own parameters
    tables: ClassVar[Mapping[str, Reference]] = {}  # what it adds to the model's `tables`
    plots: ClassVar[Mapping[str, Reference]] = {}  # and to its `plots`
    reads_new_documents: ClassVar[bool] = True  # False where that would give the answer away, as labels do
    reads_words: ClassVar[bool] = False  # a prior that does is no generative story, and cannot be simulated
    encodes_updates: ClassVar[bool] = False  # whether an update learns its encoding afresh
    scales_alpha: ClassVar[bool] = False  # whether its parameters do the work of learning α
    wording: ClassVar[Wording | None] = None  # its sentence in `fit.methods()`

    def __init__(self, model: Any, corpus: Corpus) -> None:
        self.model, self.corpus, self.topics = model, corpus, model.topics
        self.given: Any = None if self.option is None else getattr(model, self.option)

    @classmethod
    def kinds(cls) -> set[str]:
        """What a method must serve to fit a model with this part."""
        return {
            kind for kind in ("weights", "boosts", "allowed", "slices", "likelihoods") if hasattr(cls, kind)
        }

    @classmethod
    def is_used(cls, model: Any) -> bool:
        """Whether a model that lists it in `optional_parts` has it."""
        return getattr(model, str(cls.option)) is not None

    @classmethod
    def key(cls, model: Any) -> str:
        """Names its encoding, which holds only while the option is unchanged."""
        return json.dumps([cls.__name__, cls.option and getattr(model, cls.option)], default=str)

    def encode(self) -> Any:
        """What to remember of the training corpus, as JSON values. It is saved, and serves new documents."""

    @cached_property
    def encoding(self) -> Any:
        known, key = self.model.encodings or {}, self.key(self.model)
        return known[key] if key in known else self.encode()

    def for_sharing(self, fit: Any) -> Mapping[str, Any]:
        """As `Model.for_sharing`."""
        return {}

    def extended(self) -> Any:
        """The encoding for an update, whose corpus this part has."""
        return self.encode() if self.encodes_updates else self.encoding

    def notes(self) -> Sequence[str]:
        """What a command should say of this part before the fit."""
        return ()

    def topic_names(self) -> Sequence[str | None]:
        """Names of the first topics."""
        return ()

    def coordinates(self) -> Mapping[str, Sequence[Any]]:
        """Labels of the axes in `dims` that are its own."""
        return {}

    @classmethod
    def made_up_columns(cls, model: Any, documents: int, rng: np.random.Generator) -> Mapping[str, Any]:
        """Metadata that suits this part, for a simulation that was given none."""
        return {}

    # The rest is for a part with parameters of its own, which `dims` lists.

    def start(self) -> Values:
        """Where they begin."""
        return {}

    def draw(self, tally: Tally, values: Values, rng: np.random.Generator) -> Values:
        """A step that leaves their posterior, given the tally, unchanged."""
        raise NotImplementedError

    def improve(self, tally: Tally, values: Values) -> Values:
        """A step towards that posterior's mode, for starts and optimisers."""
        raise NotImplementedError

    def log_prior(self, values: Values) -> float:
        return 0.0

    def simulate(self, rng: np.random.Generator) -> Values:
        """A draw from their prior."""
        return {}

    def pymc_weights(self) -> Any:
        """Adds them to the open PyMC model, and returns the documents x topics weights."""
        raise NotImplementedError
