"""The topics of new documents: the posterior mean, with the fitted topics held fixed.

A document's tokens are sorted and its random stream comes from its words, so its row depends on nothing
but the document and the seed.
"""

from collections.abc import Callable
from functools import partial
from itertools import pairwise
from typing import TYPE_CHECKING

import numpy as np
from scipy.sparse import csr_array

from topicframe import Corpus, nested
from topicframe.plugin import Values, Workers, seeds
from topicframe.simd import padded_rows
from topicframe.state import layered
from topicframe_gibbs.fold_in.kernels import fold_in_coauthored, fold_in_documents, fold_in_mixed

if TYPE_CHECKING:
    from topicframe_models.composed import Composed
    from topicframe_models.composition import Composition
    from topicframe_models.dmm import DMM

# `python -m tests.benchmarks.transform` measures the error and the time that these give.
SWEEPS = 32  # of each chain
LEAST_DRAWS = 1024  # a short document gets more sweeps, until each chain has drawn this many topics
ROUGH_EFFORT = 0.1  # the share of those sweeps that one of many states gets
COAUTHOR_EFFORT = 4  # that sampler runs one chain, not four
PIECE = 8192  # tokens that a thread takes at a time
# A topic this much less likely than a word's best is taken as impossible, which avoids subnormal numbers.
FAINT = 1e-18


class Batch:
    """New documents, with the probability of each of their words in each topic."""

    def __init__(self, topic_word: np.ndarray, alpha: np.ndarray, corpus: Corpus, seed: int) -> None:
        self.topics = len(topic_word)
        self.alpha = padded_rows(alpha)
        self.seed = seeds(np.random.default_rng(seed), 1)[0]
        self.words = np.flatnonzero(corpus.word_counts)
        columns = topic_word.T[self.words]
        best = columns.max(axis=1, initial=0)
        # Only ratios within a word matter, and these fit single precision.
        self.weights = padded_rows(columns / np.where(best > 0, best, 1)[:, None])
        self.weights *= self.weights >= FAINT
        self.rows = np.zeros(topic_word.shape[1], np.int64)
        self.rows[self.words] = np.arange(len(self.words))
        # A word that no topic can produce says nothing, like an unknown one.
        self.corpus = corpus if best.all() else corpus.keep_tokens(best[self.rows[corpus.words]] > 0)

    def run(
        self, kernel: Callable[..., None], workers: Workers, effort: float, *per_document: np.ndarray
    ) -> np.ndarray:
        """Documents x topics, as `kernel` fills them in piece by piece."""
        corpus = self.corpus
        result = np.empty((len(corpus), self.topics))
        sweeps = np.ceil(effort * np.maximum(SWEEPS, LEAST_DRAWS / np.maximum(corpus.lengths, 1))).astype(
            np.int64
        )

        def fold_in(piece: slice) -> None:
            offsets = corpus.offsets[piece.start : piece.stop + 1]
            owners = np.repeat(np.arange(len(offsets) - 1) << 32, corpus.lengths[piece])
            tokens = np.sort(owners | self.rows[corpus.words[offsets[0] : offsets[-1]]]).astype(np.uint32)
            kernel(
                tokens, offsets - offsets[0], self.words, self.weights, self.alpha, self.seed,
                sweeps[piece], result[piece], *(values[piece] for values in per_document),
            )  # fmt: skip

        cuts = np.searchsorted(corpus.offsets, np.arange(0, len(corpus.words), PIECE))
        workers.map(fold_in, [slice(*ends) for ends in pairwise(np.unique([0, *cuts, len(corpus)]))])
        return result / result.sum(axis=1, keepdims=True)


def _alphas(composition: "Composition", parameters: Values, priors: Values) -> tuple[np.ndarray, np.ndarray]:
    """The distinct rows of α, and each document's."""
    patterns, examples = composition.patterns
    prior = composition.unmixed_prior(layered(priors, parameters))
    return np.atleast_2d(prior.block(examples)), patterns


def infer_documents(
    model: "Composed",
    parameters: Values,
    priors: Values,
    corpus: Corpus,
    seed: int,
    workers: Workers,
    effort: float = 1,
) -> np.ndarray:
    """E[θ_d | words]. `effort` scales the number of sweeps."""
    composition = model.compose(corpus, new=True)
    alpha, patterns = _alphas(composition, parameters, priors)

    def folded(topic_word: np.ndarray, documents: Corpus, patterns: np.ndarray) -> np.ndarray:
        batch = Batch(topic_word, alpha, documents, seed)
        if composition.mixed:
            kernel = partial(fold_in_mixed, *composition.mixed.rows_and_chances(parameters))
            return batch.run(kernel, workers, effort, patterns)
        rows, empty = batch.run(fold_in_documents, workers, effort, patterns), batch.corpus.lengths == 0
        rows[empty] = (alpha / alpha.sum(axis=1, keepdims=True))[patterns[empty]]
        return rows

    if composition.sliced is None:
        return folded(parameters["topic_word"], corpus, patterns)
    index, tables = composition.sliced.slices().of_documents, nested.compact(parameters, "slice_word")
    rows = np.empty((len(corpus), model.topics))
    for number in np.unique(index):
        documents = corpus.take(in_slice := np.flatnonzero(index == number))
        words, topic_word = np.flatnonzero(documents.word_counts), np.zeros(tables[0].shape[1:])
        topic_word[:, words] = nested.leaf_mean(tables, number, words)
        rows[in_slice] = folded(topic_word, documents, patterns[in_slice])
    return rows


def infer_mixture(
    model: "DMM", parameters: Values, priors: Values, corpus: Corpus, seed: int, workers: Workers
) -> np.ndarray:
    """Each document's group probabilities, which are exact. Labels on the new documents play no part."""
    return model.classify(parameters, corpus)


def infer_author_topic(
    model: "Composed",
    parameters: Values,
    priors: Values,
    corpus: Corpus,
    seed: int,
    workers: Workers,
    effort: float = 1,
) -> np.ndarray:
    """The mean of each document's authors' rows.

    A known author's row is the fitted one. A new author's comes from the words of this document alone,
    shared with the co-authors. A document with no authors has one new one.
    """
    fitted = parameters["author_topic"]
    offsets = np.zeros(len(corpus) + 1, np.int64) if corpus.author_offsets is None else corpus.author_offsets
    shape = (len(corpus), max(len(corpus.author_names), len(fitted)))
    bylines = csr_array((np.ones(len(corpus.author_ids)), corpus.author_ids, offsets), shape).sorted_indices()
    familiar = bylines[:, : len(fitted)]
    everyone, known = np.maximum(np.diff(offsets), 1), np.diff(familiar.indptr).astype(np.int64)
    new = everyone - known
    total = familiar @ fitted

    if len(alone := np.flatnonzero((new == 1) & (known == 0))):
        total[alone] = infer_documents(model, parameters, priors, corpus.take(alone), seed, workers, effort)
    alphas, patterns = _alphas(model.compose(corpus, new=True), parameters, priors)
    has_strangers = (new > 0) & (everyone > 1)
    for pattern in np.unique(patterns[has_strangers]):
        shared, alpha = np.flatnonzero(has_strangers & (patterns == pattern)), alphas[pattern]
        batch = Batch(parameters["topic_word"], alpha, corpus.take(shared), seed)
        others = padded_rows(total[shared] / np.maximum(known[shared, None], 1))
        rows = batch.run(
            fold_in_coauthored, workers, effort * COAUTHOR_EFFORT, others, known[shared], new[shared]
        )
        rows[batch.corpus.lengths == 0] = alpha / alpha.sum()
        total[shared] += new[shared, None] * rows
    return total / everyone[:, None]


rough_documents = partial(infer_documents, effort=ROUGH_EFFORT)
rough_author_topic = partial(infer_author_topic, effort=ROUGH_EFFORT)
