"""The distribution of words in each document, and the probability of a corpus under it."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from topicframe.compute import ragged
from topicframe.corpus import Corpus
from topicframe.nested import leaf_mean
from topicframe.priors import ALL, Index
from topicframe.state import Point, Table


@dataclass(frozen=True, eq=False)
class WordMixture:
    """A token of document d draws a component from `shares[d]`, then a word from that row of `components`.

    With no components, `shares` is documents x words. If `grouped`, a document's tokens share one draw.
    With `slices`, the components have three axes, and document d uses those at `slices[d]`.
    """

    shares: np.ndarray
    components: Table | None
    grouped: bool = False
    slices: np.ndarray | None = None

    def take(self, documents: Index) -> "WordMixture":
        slices = None if self.slices is None else self.slices[documents]
        return replace(self, shares=self.shares[documents], slices=slices)

    def by_slice(self, corpus: Corpus) -> Iterator[tuple[np.ndarray, np.ndarray, Corpus, "WordMixture"]]:
        """Each slice's tokens' positions, its words, and its documents and mixture over those alone."""
        assert self.slices is not None
        for number in np.unique(self.slices):
            documents = np.flatnonzero(self.slices == number)
            positions, offsets = ragged.spans(corpus.offsets, documents)
            if len(positions):
                tokens = corpus.words[positions]
                words = np.flatnonzero(ragged.tally(tokens, len(corpus.vocabulary)))
                of_slice = Corpus(
                    np.searchsorted(words, tokens), offsets, [corpus.vocabulary[w] for w in words]
                )
                components = Point(leaf_mean([self.components], number, words))
                yield positions, words, of_slice, WordMixture(self.shares[documents], components)

    def of_groups(self, corpus: Corpus, floor: float = np.finfo(np.float64).tiny) -> np.ndarray:
        """Documents x components: the log probability of drawing the component, and then all the words.

        A word's probability counts as at least `floor`, since one that was drawn may have underflowed.
        """
        from scipy.sparse import csr_array

        assert self.components is not None
        with np.errstate(divide="ignore"):
            logs = np.log(self.shares, dtype=np.float64)
            if self.slices is None:
                words, by_word = words_in_use(self.components, corpus)
                tokens = csr_array((np.ones(len(words)), words, corpus.offsets), (len(corpus), len(by_word)))
                return logs + tokens @ np.log(np.maximum(by_word, floor))
        numbers = np.unique(self.slices[corpus.lengths > 0])
        for number, (_, _, part, mixture) in zip(numbers, self.by_slice(corpus), strict=True):
            logs[self.slices == number] = mixture.of_groups(part, floor)
        return logs

    def probabilities(self, words: Index = ALL) -> np.ndarray:
        """Documents x words."""
        if self.components is None:
            return self.shares[:, words]
        if self.slices is not None:
            found = np.empty((len(self.shares), np.arange(self.components.shape[-1])[words].size))
            for number in np.unique(self.slices):
                in_slice = self.slices == number
                found[in_slice] = self.shares[in_slice] @ leaf_mean([self.components], number, words)
            return found
        return self.shares @ self.components.mean(columns=words)

    def of_tokens(self, corpus: Corpus) -> np.ndarray:
        """The probability of each token on its own."""
        from topicframe.contracts.token_probabilities import mixed

        if self.components is None:
            return self.shares[corpus.token_documents, corpus.words]
        if self.slices is None:
            shares = np.ascontiguousarray(self.shares, np.float64)
            assert len(shares) == len(corpus)  # the kernel checks no bounds
            return mixed(*words_in_use(self.components, corpus), corpus.offsets, shares)
        found = np.empty(len(corpus.words))
        for positions, _, of_slice, mixture in self.by_slice(corpus):
            found[positions] = mixture.of_tokens(of_slice)
        return found


def words_in_use(topics: Table, corpus: Corpus) -> tuple[np.ndarray, np.ndarray]:
    """The tokens, numbered among the words that the corpus uses, and those words x topics."""
    is_used = corpus.word_counts > 0
    by_word = np.ascontiguousarray(topics.mean(columns=np.flatnonzero(is_used)).T, np.float64)
    return (np.cumsum(is_used, dtype=np.int32) - 1)[corpus.words], by_word
