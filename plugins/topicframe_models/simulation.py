"""The steps of the generative story that every model takes."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from topicframe import Corpus, InputError, Prior
from topicframe.errors import whole_number
from topicframe.plugin import limits, ragged
from topicframe.state import dirichlet
from topicframe_models.base import DirichletModel

Lengths = int | Sequence[int] | np.ndarray
Simulated = tuple[Corpus, dict[str, np.ndarray]]

DEFAULT_SIZE = 100  # of the corpus and of the vocabulary


def numbered(prefix: str, count: int) -> list[str]:
    """Names whose alphabetical order is their numerical order."""
    width = len(str(count - 1))
    return [f"{prefix}{number:0{width}}" for number in range(count)]


def size_of(given: int | None, table: Any, axis: int, default: int = DEFAULT_SIZE) -> int:
    """The size asked for, or else the one that a given table implies."""
    if given is not None:
        return given
    return np.shape(table)[axis] if np.ndim(table) == 2 else default


class Simulation:
    """Draws the topics at once, and the words given each token's topic. `truth` gathers the parameters."""

    def __init__(
        self,
        model: DirichletModel,
        documents: int,
        length: Lengths,
        words: int | None,
        seed: int,
        topic_word: Any,
        alpha: float = 0.1,
    ) -> None:
        """A prior that the model would learn has no value yet, so `alpha` and a β of 0.1 stand in."""
        documents = whole_number("documents", documents, most=limits.MAX_DOCUMENTS)
        words = whole_number("words", size_of(words, topic_word, 1), most=limits.MAX_WORDS)
        lengths = np.asarray(length)
        if lengths.dtype.kind not in "iu" or lengths.shape not in ((), (documents,)) or lengths.min() < 0:
            raise InputError(f"length must be a whole number, 0 or more, or a list of {documents:,} of them.")
        self.lengths = np.broadcast_to(lengths, documents)
        whole_number("The number of tokens", int(self.lengths.sum(dtype=np.float64)), 0, limits.MAX_TOKENS)
        self.rng = np.random.default_rng(whole_number("seed", seed, 0))
        self.truth = {
            "alpha": Prior.of("alpha", model.alpha, model.topics, start=alpha).value,
            "beta": Prior.of("beta", model.beta, words, start=0.1, zero=topic_word is not None).value,
        }
        self.table("topic_word", topic_word, model.topics, "beta")

    def table(self, name: str, given: Any, rows: int, prior: str) -> np.ndarray:
        """A table of distributions: the given one, or a draw from the prior."""
        shape = (rows, len(self.truth[prior]))
        whole_number(f"The size of {name}", shape[0] * shape[1], most=limits.MAX_CELLS)
        if given is None:
            table = dirichlet(self.rng, np.broadcast_to(self.truth[prior], shape))
        else:
            try:
                table = np.atleast_2d(np.array(given, np.float64))
            except (TypeError, ValueError):
                raise InputError(f"{name} must be a table of numbers.") from None
            if table.shape != shape:
                raise InputError(f"{name} has shape {table.shape}, but needs {shape}.")
            if not (np.all(table >= 0) and np.allclose(table.sum(axis=1), 1, atol=1e-4)):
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

    def token_documents(self) -> np.ndarray:
        return np.repeat(np.arange(len(self.lengths)), self.lengths)

    def corpus(self, token_topics: np.ndarray) -> Corpus:
        topic_word = self.truth["topic_word"]
        words = self.choose(topic_word, token_topics)
        return Corpus(words, ragged.offsets_of(self.lengths), numbered("w", topic_word.shape[1]))
