"""Which topic is which. `Comparison` is the one test of whether two runs have the same topic."""

from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from topicframe.compute.ragged import largest
from topicframe.errors import InputError

if TYPE_CHECKING:
    from scipy import sparse

# `tests.benchmarks.stability` measures how often a topic that passes these limits comes back.
KEPT_WORDS = 40  # of each topic, in an outline
TOP, ALIKE = 10, 0.6  # two topics are the same if they share this part of so many top words,
LEAST_LIKENESS = 0.6  # and are this alike in what sets them apart from the corpus
RELATED = LEAST_LIKENESS / 2  # the least likeness of two topics that hold part of one theme
HEADLINE = 3  # the words by which a message names a topic
BULK = 0.9  # a topic whose first words hold this much has no more top words: the rest are chance

Topics = Sequence[int] | np.ndarray


def overlaps(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Σ_w √(p_w q_w) for each pair of rows (Bhattacharyya): 1 if they are equal, 0 if they share no word."""
    if first.shape[1] != second.shape[1]:
        raise InputError("Topics can be compared only over the same vocabulary.")
    dtype = np.float32 if first.size > 1_000_000 else np.float64  # large tables in half the time and memory
    return np.minimum(np.sqrt(first, dtype=dtype) @ np.sqrt(second, dtype=dtype).T, 1, dtype=np.float64)


def match_topics(reference: np.ndarray, topics: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The order that puts `topics[order[k]]` beside `reference[k]`, and the overlap of each such pair."""
    if len(topics) < len(reference):
        raise InputError(f"{len(reference)} topics cannot each be matched among {len(topics)}. Swap the two.")
    table = overlaps(reference, topics)
    # Where nothing tells topics apart, as with empty ones, they keep their numbers.
    order = best_matches(table + 1e-6 * np.eye(*table.shape))
    return order, table[np.arange(len(order)), order]


def best_matches(scores: np.ndarray) -> np.ndarray:
    """A different column for each row, such that the scores' sum is the greatest."""
    from scipy.optimize import linear_sum_assignment  # slow to import

    return linear_sum_assignment(scores, maximize=True)[1]


class Outline(NamedTuple):
    """One run's topics, each cut to its likeliest words, which come in order."""

    words: np.ndarray  # topics x KEPT_WORDS, as positions in the vocabulary
    probabilities: np.ndarray  # of those words
    shares: np.ndarray  # of the tokens, by topic
    # For a search: the share of such searches that must find a stable topic. One is far rougher than a fit.
    quorum: float = 1 / 3

    @classmethod
    def of(cls, counts: "np.ndarray | sparse.csr_array", words: np.ndarray | None = None) -> "Outline":
        """From topics x words counts, dense or CSR. `words` has each column's place in the vocabulary."""
        topics, width = counts.shape[0], min(KEPT_WORDS, counts.shape[1])
        columns, kept = np.zeros((topics, width), np.int64), np.zeros((topics, width))
        sizes = np.asarray(counts.sum(axis=1), np.float64)
        for topic in np.flatnonzero(sizes):
            if isinstance(counts, np.ndarray):
                row, places = counts[topic], None
            else:
                cells = slice(*counts.indptr[topic : topic + 2])
                row, places = counts.data[cells], counts.indices[cells]
            best = largest(row, width)
            columns[topic, : len(best)] = best if places is None else places[best]
            kept[topic, : len(best)] = row[best]
        return cls(
            (columns if words is None else words[columns]).astype(np.int32),
            (kept / np.maximum(sizes, 1e-30)[:, None]).astype(np.float32),
            (sizes / max(sizes.sum(), 1e-30)).astype(np.float32),
        )


class Profiles:
    """An outline as sparse topics x words tables. `usual` is each word's probability in the corpus."""

    def __init__(self, outline: Outline, usual: np.ndarray) -> None:
        self.words, self.probabilities, self.shares = outline[:3]
        self.usual, chances = usual, outline.probabilities.astype(np.float64)
        self._is_top = (np.arange(self.words.shape[1]) < TOP) & (chances > 0)
        self.is_leading = self._is_top & (chances.cumsum(axis=1) - chances < BULK)
        # Flat topics all resemble the corpus, and so each other. Only what exceeds it tells them apart.
        excess = np.maximum(np.sqrt(chances) - np.sqrt(usual[self.words]), 0)
        self._excess = excess / (np.linalg.norm(excess, axis=1, keepdims=True) + 1e-6)

    # Ours are transposed once for all their comparisons, since a transpose takes a pass over the vocabulary.

    @cached_property
    def top(self) -> "sparse.csr_array":
        return self._table(self._is_top)

    @cached_property
    def leading_by_word(self) -> "sparse.csr_array":
        return self._table(self.is_leading).T.tocsr()

    @cached_property
    def excess_by_word(self) -> "sparse.csr_array":
        return self.excess.T.tocsr()

    @cached_property
    def excess(self) -> "sparse.csr_array":
        return self._table(self._excess)

    def _table(self, values: np.ndarray) -> "sparse.csr_array":
        from scipy import sparse  # slow to import

        topics, kept = self.words.shape
        cells = values.astype(np.float32).ravel(), self.words.flatten(), np.arange(topics + 1) * kept
        return sparse.csr_array(cells, shape=(topics, len(self.usual)))

    def take(self, topics: Topics) -> "Profiles":
        return Profiles(
            Outline(self.words[topics], self.probabilities[topics], self.shares[topics]), self.usual
        )

    def summed(self, topics: Topics) -> "Profiles":
        """Some of the topics as one."""
        words, places = np.unique(self.words[topics].ravel(), return_inverse=True)
        parts = self.shares[topics] / (self.shares[topics].sum() + 1e-30)
        probabilities = np.bincount(places, (self.probabilities[topics] * parts[:, None]).ravel())
        best = np.argsort(-probabilities, kind="stable")[None, : self.words.shape[1]]
        return Profiles(Outline(words[best], probabilities[best], np.ones(1)), self.usual)


class Counterpart(NamedTuple):
    """What another run has in place of one of our topics."""

    how: str  # same, split, merged, changed or lost
    theirs: list[int]  # the other run's topics that hold it, the likest first
    merged_with: list[int]  # our other topics that the same one holds


class Comparison:
    """Our topics against those of another run. Tables are our topics x theirs."""

    def __init__(self, ours: Profiles, theirs: Profiles) -> None:
        self.ours, self.theirs = ours, theirs
        shared = (theirs.top @ ours.leading_by_word).toarray().T
        self.likeness = (theirs.excess @ ours.excess_by_word).toarray().T
        needed = np.ceil(ALIKE * ours.is_leading.sum(axis=1) - 1e-3)  # less any rounding error
        self.same = (shared >= needed[:, None]) & (self.likeness >= LEAST_LIKENESS)
        self.nearest = self.likeness.argmax(axis=1)  # of their topics, to each of ours
        self.nearest_ours = self.likeness.argmax(axis=0)  # and the other way round

    @property
    def kept_in_place(self) -> np.ndarray:
        """Whether each of our topics is the same as theirs of its number, or led by the same words."""
        pairs = zip(self.ours.words[:, :HEADLINE], self.theirs.words[:, :HEADLINE], strict=False)
        return self.same.diagonal() | [set(ours) == set(theirs) for ours, theirs in pairs]

    @property
    def replaced(self) -> np.ndarray:
        """Whether their topic of the same number is unrelated to each of ours.

        Where no word sets a topic apart, as when there is only one, it has nothing to lose.
        """
        is_distinct = self.ours.excess.sum(axis=1) > 0.5  # a row has the length 1 or 0
        return (self.likeness.diagonal() < RELATED) & is_distinct[: min(self.likeness.shape)]

    @property
    def copies(self) -> np.ndarray:
        """For a run against itself: whether each pair is the same topic, from both sides."""
        return self.same & self.same.T

    def order(self, reluctance: float = 1e-6) -> np.ndarray:
        """A different one of their topics for each of ours, or -1 where they have too few.

        A topic is paired with its own number unless another is more alike by `reluctance`.
        """
        rows, columns = self.same.shape
        # Likeness is at most 1, so being the same counts first.
        scores = TOP * self.same + self.likeness + reluctance * np.eye(rows, columns)
        order = best_matches(np.pad(scores, ((0, 0), (0, max(rows - columns, 0)))))
        return np.where(order < columns, order, -1)

    @cached_property
    def matches(self) -> np.ndarray:
        return self.order()

    @cached_property
    def found(self) -> np.ndarray:
        """Whether they have each of our topics. One of theirs stands for only one of ours."""
        if (self.same.sum(axis=0) <= 1).all():  # with no rivals, the slow assignment is needless
            return self.same.any(axis=1)
        return self.same[np.arange(len(self.same)), self.matches] & (self.matches >= 0)

    @property
    def shared(self) -> np.ndarray:
        """How many top words each of our topics has in common with its match."""
        return (self.ours.top * self.theirs.top[self.matches]).sum(axis=1) * (self.matches >= 0)

    def counterpart(self, topic: int) -> Counterpart:
        """A topic that is found may still be split or merged, if its match is only part of the story."""
        likeness = self.likeness[topic]
        nearest = int(self.matches[topic] if self.found[topic] else self.nearest[topic])
        if likeness[nearest] < RELATED:
            return Counterpart("lost", [], [])
        parts = np.union1d(np.flatnonzero((self.nearest_ours == topic) & (likeness >= RELATED)), [nearest])
        held = np.isin(self.nearest, parts) & (self.likeness.max(axis=1) >= RELATED)
        others = [other for other in np.flatnonzero(held).tolist() if other != topic]
        how = (
            "merged" if others else "split" if len(parts) > 1 else "same" if self.found[topic] else "changed"
        )
        return Counterpart(how, parts[np.argsort(-likeness[parts], kind="stable")].tolist(), others)

    def links(self, topics: list[int]) -> np.ndarray:
        """For each of our topics, how far one of theirs resembles both it and one of these."""
        likeness = self.likeness[topics].max(axis=0)
        closest = np.argsort(-likeness, kind="stable")[:TOP]
        return np.minimum(self.likeness[:, closest], likeness[closest]).max(axis=1)

    def holders(self, topics: list[int]) -> np.ndarray:
        """Their topics that hold some of ours: the nearest to each, and all that are nearest to one."""
        drawn = np.isin(self.nearest_ours, topics) & (self.likeness[topics].max(axis=0) >= RELATED)
        return np.union1d(np.flatnonzero(drawn), self.nearest[topics])

    def finds_sum(self, topics: list[int]) -> bool:
        """Whether the sum of these topics comes back, as the sum of those that hold them."""
        return bool(Comparison(self.ours.summed(topics), self.theirs.summed(self.holders(topics))).found[0])
