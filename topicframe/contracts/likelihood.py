"""What a model says about words: their distribution in each document, known or new."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from topicframe.compute import disk, ragged
from topicframe.compute.workers import Workers
from topicframe.contracts.parts import Values
from topicframe.corpus import Corpus
from topicframe.errors import InputError
from topicframe.nested import leaf_mean
from topicframe.priors import ALL, Index, RowPrior
from topicframe.state import Point, State, Table

# Tables outside a model's `dims`, which a method keeps so that the likelihood can be worked out later.
HIDDEN = "hidden_"
SHAREABLE = HIDDEN + "shared_"  # those that say nothing of any document, author or column


class Underivable(InputError):
    """The model does not state something, and it cannot be derived."""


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
                words = np.flatnonzero(
                    ragged.tally(tokens := corpus.words[positions], len(corpus.vocabulary))
                )
                own = Corpus(np.searchsorted(words, tokens), offsets, [corpus.vocabulary[w] for w in words])
                components = Point(leaf_mean([self.components], number, words))
                yield positions, words, own, WordMixture(self.shares[documents], components)

    def probabilities(self, words: Index = ALL) -> np.ndarray:
        """Documents x words."""
        if self.components is None:
            return self.shares[:, words]
        if self.slices is not None:
            found = np.empty((len(self.shares), np.arange(self.components.shape[-1])[words].size))
            for number in np.unique(self.slices):
                own = self.slices == number
                found[own] = self.shares[own] @ leaf_mean([self.components], number, words)
            return found
        return self.shares @ self.components.mean(columns=words)

    def of_tokens(self, corpus: Corpus) -> np.ndarray:
        """The probability of each token on its own."""
        documents = corpus.token_documents
        if self.components is None:
            return self.shares[documents, corpus.words]
        if self.slices is not None:
            found = np.empty(len(documents))
            for positions, _, own, mixture in self.by_slice(corpus):
                found[positions] = mixture.of_tokens(own)
            return found
        by_word, found = np.ascontiguousarray(self.components.mean().T), np.empty(len(documents))
        for part in disk.pieces(len(documents), 4 * by_word.shape[1]):
            found[part] = np.einsum("nk,nk->n", self.shares[documents[part]], by_word[corpus.words[part]])
        return found


class Likelihood:
    """What can be derived of one model's mathematics, on its training corpus.

    A member that cannot give the model's own answer raises InputError, and names what the model must add.
    """

    is_plain = False  # whether it is `doc_topic @ topic_word`
    most_states: int | None = None  # that a score averages by default, where each is slow

    def __init__(self, model: Any, corpus: Corpus) -> None:
        self.model, self.corpus = model, corpus

    def given(self, parameters: Values, priors: Values, new: Corpus | None = None) -> WordMixture:
        """One more token in each training document, or in `new` ones whose tables are among `parameters`."""
        raise self.lacks("word likelihood", "`word_mixture(parameters, corpus)`")

    def of_state(self, state: State, documents: Index = ALL) -> WordMixture:
        return self.given(state.means(), state.priors).take(documents)

    def before_words(self, parameters: Values, priors: Values) -> WordMixture:
        """Where documents are grouped, their chances before their words are seen."""
        raise self.lacks("chance of each group", "a `pymc_model` that calls `observe_groups`")

    def infer(
        self, parameters: Values, priors: Values, corpus: Corpus, seed: int, workers: Workers, rough: bool
    ) -> tuple[np.ndarray, WordMixture]:
        """New documents' topic shares, and one more token in each. `rough` says that many are averaged."""
        raise self.lacks("posterior of a new document", "`transform(parameters, priors, corpus, seed)`")

    def prior_draw(self, priors: Values, rng: np.random.Generator) -> Values:
        """The model's tables, drawn from their prior."""
        raise self.lacks("prior", "`pymc_model`")

    def log_prior(self, parameters: Values, priors: Values) -> Mapping[str, float]:
        """The log density of each variable that has a prior of its own."""
        raise self.lacks("prior", "`pymc_model`")

    def lacks(self, what: str, remedy: str, reason: str = "") -> InputError:
        return Underivable(
            f"The {what} cannot be derived for {type(self.model).__name__}{reason and ': '}{reason}."
            f" Give the model {remedy}."
        )


def dirichlet_log_density(rows: np.ndarray, prior: RowPrior) -> float:
    """A cell whose prior is 0 is no part of its row. One that underflowed counts as the smallest float."""
    from scipy.special import gammaln

    shapes = np.broadcast_to(prior.block(), rows.shape)
    used, logs = shapes[shapes > 0], np.log(np.maximum(rows[shapes > 0], np.finfo(np.float64).tiny))
    return float(gammaln(shapes.sum(axis=1)).sum() + ((used - 1) * logs - gammaln(used)).sum())
