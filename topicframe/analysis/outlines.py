"""Comparing two runs by the outlines of their topics."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
from scipy import sparse

from topicframe.contracts.searches import Outline
from topicframe.matching import best_matches

TOP, ALIKE = 10, 0.6  # a topic is found if its match has this share of its top words,
LEAST_LIKENESS = 0.6  # and is this like it in what sets it apart from the corpus
BULK = 0.9  # a topic whose first words hold this much has no more top words: the rest are chance


class Profiles:
    """An outline as sparse topics x words tables. `usual` is each word's probability in the corpus."""

    def __init__(self, outline: Outline, usual: np.ndarray) -> None:
        self.words, self.probabilities, self.shares = outline
        self.usual, probabilities = usual, outline.probabilities.astype(np.float64)
        before = probabilities.cumsum(axis=1) - probabilities
        leads = (np.arange(self.words.shape[1]) < TOP) & (probabilities > 0)
        self.top, self.leading = self._table(leads), self._table(leads & (before < BULK))
        # Flat topics all resemble the corpus, and so each other. Only what exceeds it tells them apart.
        excess = np.maximum(np.sqrt(probabilities) - np.sqrt(usual[self.words]), 0)
        self.excess = self._table(excess / (np.linalg.norm(excess, axis=1, keepdims=True) + 1e-6))

    def _table(self, values: np.ndarray) -> sparse.csr_array:
        topics, kept = self.words.shape
        cells = values.astype(np.float32).ravel(), self.words.flatten(), np.arange(topics + 1) * kept
        return sparse.csr_array(cells, shape=(topics, len(self.usual)))

    def summed(self, topics: Sequence[int] | np.ndarray) -> "Profiles":
        """Some of the topics as one."""
        words, places = np.unique(self.words[topics].ravel(), return_inverse=True)
        parts = self.shares[topics] / (self.shares[topics].sum() + 1e-30)
        probabilities = np.bincount(places, (self.probabilities[topics] * parts[:, None]).ravel())
        best = np.argsort(-probabilities, kind="stable")[None, : self.words.shape[1]]
        return Profiles(Outline(words[best], probabilities[best], np.ones(1)), self.usual)


class Comparison:
    """Our topics, matched one to one with those of another run."""

    def __init__(self, ours: Profiles, theirs: Profiles) -> None:
        self.ours, self.theirs = ours, theirs
        shared = (ours.leading @ theirs.top.T).toarray()
        self.likeness = (ours.excess @ theirs.excess.T).toarray()
        needed = np.ceil(ALIKE * ours.leading.sum(axis=1) - 1e-3)
        self._same = same = (shared >= needed[:, None]) & (self.likeness >= LEAST_LIKENESS)
        has_rivals = (same.sum(axis=0) > 1).any()
        self.found = same[np.arange(len(same)), self.matches] if has_rivals else same.any(axis=1)
        self.nearest = self.likeness.argmax(axis=1)  # of their topics, to each of ours
        self.owners = self.likeness.argmax(axis=0)  # and the other way round

    @cached_property
    def matches(self) -> np.ndarray:
        return best_matches(TOP * self._same + self.likeness)

    @property
    def shared(self) -> np.ndarray:
        """How many top words each of our topics has in common with its match."""
        return (self.ours.top * self.theirs.top[self.matches]).sum(axis=1)

    def links(self, topics: list[int]) -> np.ndarray:
        """For each of our topics, how far one of theirs resembles both it and one of these."""
        likeness = self.likeness[topics].max(axis=0)
        closest = np.argsort(-likeness, kind="stable")[:TOP]
        return np.minimum(self.likeness[:, closest], likeness[closest]).max(axis=1)

    def finds_sum(self, topics: list[int]) -> bool:
        """Whether the sum of these topics comes back, as the sum of those that are nearest to them."""
        owned = np.isin(self.owners, topics) & (self.likeness[topics].max(axis=0) >= LEAST_LIKENESS / 2)
        theirs = np.union1d(np.flatnonzero(owned), self.nearest[topics])
        return bool(Comparison(self.ours.summed(topics), self.theirs.summed(theirs)).found[0])
