"""The steps of the generative story that every model takes."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from topicframe import Corpus, InputError, Part, Prior
from topicframe.errors import unknown, whole_number
from topicframe.plugin import DATA, ROW_SUM_ERROR, Simulated, limits, ragged
from topicframe.priors import RowPrior
from topicframe.state import dirichlet
from topicframe_models.composition import named

if TYPE_CHECKING:
    from numpy.typing import ArrayLike

    from topicframe.base.types import Metadata
    from topicframe_models.composed import Composed
    from topicframe_models.parts.shares import Shares

Lengths = int | Sequence[int] | np.ndarray

DEFAULT_SIZE = 100  # of the corpus and of the vocabulary
# Priors that stand in for learnt ones: sparse topics and shares, but a mixture's groups all of some size.
SPARSE_PRIOR, GROUPS_PRIOR = 0.1, 1.0


def numbered(prefix: str, count: int) -> list[str]:
    """Names whose alphabetical order is their numerical order."""
    width = len(str(count - 1))
    return [f"{prefix}{number:0{width}}" for number in range(count)]


class Simulation:
    """One telling of a model's story. `truth` gathers the parameters, and `columns` any new metadata."""

    def __init__(self, model: "Composed", seed: int, given: "Mapping[str, ArrayLike | None]") -> None:
        self.model, self.rng = model, np.random.default_rng(whole_number("seed", seed, 0))
        self.given = {name: value for name, value in given.items() if value is not None}
        for name in self.given.keys() - model.dims.keys():
            raise unknown("table", name, model.dims)
        self.truth: dict[str, np.ndarray] = {}
        self.columns: dict[str, Iterable[object]] = {}

    def size(self, asked: int | None, table: str, axis: int, default: int = DEFAULT_SIZE) -> int:
        """The size asked for, or else the one that a given table implies."""
        if asked is not None:
            return asked
        return np.shape(self.given[table])[axis] if np.ndim(self.given.get(table, 0)) == 2 else default

    def blank(
        self, documents: int | None, length: Lengths, words: int | None, metadata: "Metadata"
    ) -> Corpus:
        """Documents of these lengths, with the metadata that the parts need, and no real words yet."""
        documents = whole_number("documents", self.size(documents, "doc_topic", 0), most=limits.MAX_DOCUMENTS)
        words = whole_number("words", self.size(words, "topic_word", 1), most=limits.MAX_WORDS)
        lengths = np.asarray(length)
        if lengths.dtype.kind not in "iu" or lengths.shape not in ((), (documents,)) or lengths.min() < 0:
            raise InputError(f"length must be a whole number, 0 or more, or a list of {documents:,} of them.")
        lengths = np.broadcast_to(lengths, documents)
        tokens = whole_number(
            "The number of tokens", int(lengths.sum(dtype=np.float64)), 0, limits.MAX_TOKENS
        )
        columns: dict[str, Iterable[object]] = {}
        for part in self.model.parts() if metadata is None else ():
            columns |= part.made_up_columns(self.model, documents, self.rng)
        corpus = Corpus(np.zeros(tokens, np.int32), ragged.offsets_of(lengths), numbered("w", words))
        return corpus.labelled(metadata=columns if metadata is None else metadata)

    def told(self, blank: Corpus, byline: Callable[[Corpus], Corpus] = lambda corpus: corpus) -> Simulated:
        """The corpus with new words. A prior that would be learnt has no value yet, so one stands in."""
        model, given = self.model, self.given
        for declared in model.parts():
            if reason := self.obstacle(declared, model.shares):
                raise InputError(f"The model cannot be simulated: {named(declared)} {reason}.")
        alpha = GROUPS_PRIOR if model.one_topic_per_document else SPARSE_PRIOR
        self.truth["alpha"] = Prior.of("alpha", model.alpha, model.topics, start=alpha).value
        self.truth["beta"] = Prior.of(
            "beta", model.beta, len(blank.vocabulary), SPARSE_PRIOR, "topic_word" in given
        ).value
        early = model.compose(blank)
        drawn_first = [part for part in early.boosting if part.learnt_kind() == "boosts"]
        self._draw_parameters(drawn_first)
        topic_word = self.table("topic_word", model.topics, early.word_prior(self.truth))
        composition = model.compose(byline(blank))
        self._draw_parameters([part for part in composition.parts if part.learnt_kind() != "boosts"])
        topics, sliced = composition.shares.generate(self, composition), composition.sliced
        words = sliced.generate(self, topics) if sliced else self.choose(topic_word, topics)
        corpus = composition.corpus
        for part in (*composition.observing, *composition.on_shares):
            drawn = part.with_data(self.truth["doc_topic"], self.truth, self.rng)
            self.columns |= {n: c for n, c in drawn.metadata.items() if c != part.corpus.metadata.get(n)}
            corpus = replace(corpus, vectors=drawn.vectors) if part.reads_vectors else corpus
        corpus = replace(corpus, words=words, texts=None, saved_excerpts=None, twins=None)
        return corpus.labelled(metadata=self.columns), self.truth

    def _draw_parameters(self, parts: Sequence[Part]) -> None:
        for part in parts:
            for name, value in part.simulate(self.rng).items():
                self.truth[name] = np.array(self.given.get(name, value), np.float64, ndmin=1)

    @staticmethod
    def obstacle(part: type[Part], shares: "type[Shares]") -> str | None:
        """Why a part is no generative story, or does not tell it."""
        kinds, is_derived = part.kinds(), part.is_in_pymc()
        if part.reads_words and not part.reads_vectors:
            return "reads the words"
        if "token_likelihoods" in kinds:
            return "has each token emit a value of which a document has only one"
        if "allowed" in kinds and not shares.are_documents:
            return "bars topics to a document after its authors have chosen them"
        needed = ["simulate"] * bool(part.dims and "slices" not in kinds) + ["with_data"] * bool(kinds & DATA)
        missing = [member for member in needed if not (is_derived or part.defines(member))]
        return f"lacks {missing[0]}" if missing else None

    def table(self, name: str, rows: int, prior: RowPrior) -> np.ndarray:
        """A table of distributions: the given one, or a draw from the prior."""
        shape = (rows, len(prior.base))
        whole_number(f"The size of {name}", shape[0] * shape[1], most=limits.MAX_CELLS)
        if name not in self.given:
            table = dirichlet(self.rng, np.broadcast_to(prior.block(), shape))
        else:
            try:
                table = np.atleast_2d(np.array(self.given[name], np.float64))
            except (TypeError, ValueError):
                raise InputError(f"{name} must be a table of numbers.") from None
            if table.shape != shape:
                raise InputError(f"{name} has shape {table.shape}, but needs {shape}.")
            if not (np.all(table >= 0) and np.allclose(table.sum(axis=1), 1, atol=ROW_SUM_ERROR)):
                raise InputError(f"Each row of {name} must hold probabilities that sum to 1.")
            table /= table.sum(axis=1, keepdims=True)
        self.truth[name] = table
        return table

    def choose(self, table: np.ndarray, rows: np.ndarray) -> np.ndarray:
        """For each i, an independent draw from the distribution table[rows[i]]."""
        tallies = self.rng.multinomial(np.bincount(rows, minlength=len(table)), table)
        columns = np.nonzero(tallies)[1]
        # Each row's draws come out sorted, so they are dealt to that row's places in random order.
        places = self.rng.permutation(len(rows))
        chosen = np.empty(len(rows), np.int32)
        chosen[places[np.argsort(rows[places], kind="stable")]] = np.repeat(columns, tallies[tallies > 0])
        return chosen
