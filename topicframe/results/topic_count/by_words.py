"""The number of topics, from the eigenvalues of the words' co-occurrence.

If K topics wrote the documents, the expected table of word pairs has rank K, or K − 1 once each word's own
frequency is taken out. So K − 1 eigenvalues stand above those of noise, whose level is found by shuffling the
tokens (Horn's parallel analysis). In real text they often fade with no step, and a reader's patience decides.
`python -m tests.benchmarks.analysis_constants words` varies the constants.
"""

from dataclasses import replace

import numpy as np
from scipy import linalg, sparse

from topicframe.corpus import Corpus
from topicframe.corpus.association import words_go_together
from topicframe.results.neighbours import sampled

# The sample bounds the cost, whatever the corpus. It has at least so many documents, however long.
FEWEST_SAMPLED = 1000
SAMPLE_DOCUMENTS, SAMPLE_TOKENS, SAMPLE_WORDS = 50_000, 2_000_000, 20_000
LEAST_HOLDERS = 3  # documents that a word needs to count
# Eigenvalues are in units of the largest one of shuffled tokens. Noise around real topics reaches CLEAR.
FAINT, CLEAR = 1.1, 1.5
STEP = 1.25  # the least ratio of two neighbouring eigenvalues that ends a set of topics
BLOCKS = (32, 96, 256)  # eigenvalues that are worked out, more each time that the end is not in sight
UNSETTLED = 8  # the last of a block come out too small
ROUNDS = 8  # of subspace iteration
SHUFFLED_TOKENS, MOST_SHUFFLES = 300_000, 3  # a small corpus is shuffled several times, as its noise varies
RARE_WORD_DAMPING = 0.3  # this part of the mean word's weight is added to each word's, or rare ones lead
# Without a step. A list of groups of short texts is quicker to read than one of topics.
READABLE_TOPICS, READABLE_GROUPS, MOST_FAINT = 50, 100, 12


def count_by_words(corpus: Corpus, is_mixture: bool, rng: np.random.Generator) -> tuple[int, str]:
    """The number of topics, and the reason for it."""
    rows = np.flatnonzero(corpus.lengths > 1)
    affordable = len(rows) * SAMPLE_TOKENS // max(len(corpus.words), 1)
    part = Corpus(corpus.words, corpus.offsets, corpus.vocabulary)
    part = part.take(sampled(rows, min(max(affordable, FEWEST_SAMPLED), SAMPLE_DOCUMENTS)))
    values = _above_noise(part, rng)
    if not len(values) or values[0] < 1 or (values[0] < CLEAR and not words_go_together(part)):
        return 1, "Its words occur together no more than shuffled words do, so there are no topics to find."
    if patterns := _before_step(values):
        return patterns + 1, (
            "That many explain which words occur together. What they leave is no stronger than in shuffled"
            " words."
        )
    clear, faint = int(np.sum(values > CLEAR)), int(np.sum(values > FAINT))
    count = max(clear + 1, min(faint + 1, MOST_FAINT), 2)
    readable = min(READABLE_GROUPS if is_mixture else READABLE_TOPICS, max(round(len(corpus) ** 0.5), 2))
    fading = (
        "The patterns of words that occur together fade with no clear step, so no number is the true one."
    )
    if count > readable:
        return readable, f"{fading} The words would support more, but this many can still be read."
    return count, f"{fading} This many keeps those that stand above chance."


def _before_step(values: np.ndarray) -> int:
    """How many eigenvalues come before the largest step down into the noise, or 0 if there is none."""
    above, below = values, np.maximum(np.append(values[1:], 0), 1)
    steps = np.where(below < CLEAR, above / below, 0)
    if len(values) == BLOCKS[-1] - UNSETTLED:  # the last one worked out is not the last one
        steps[-1] = 0
    return int(steps.argmax()) + 1 if steps.max() > STEP else 0


def _above_noise(corpus: Corpus, rng: np.random.Generator) -> np.ndarray:
    """The leading eigenvalues, as multiples of the largest that shuffled tokens give."""
    shuffles = min(SHUFFLED_TOKENS // max(len(corpus.words), 1) + 1, MOST_SHUFFLES)
    shuffled = (replace(corpus, words=rng.permutation(corpus.words)) for _ in range(shuffles))
    noise = float(np.median([_Pairs(one).eigenvalues(BLOCKS[0], rng).max(initial=0) for one in shuffled]))
    pairs = _Pairs(corpus)
    for block in BLOCKS:
        values = pairs.eigenvalues(block, rng) / max(noise, 1e-3)
        if len(values) < block:
            return values
        if values[-UNSETTLED] < FAINT:
            break
    return values[:-UNSETTLED]


class _Pairs:
    """Words x words counts of two different tokens in one document, scaled as in correspondence analysis.

    The table is never made: it is only multiplied by, through the documents x words counts.
    """

    def __init__(self, corpus: Corpus) -> None:
        counts = corpus.to_matrix().astype(np.float64)
        holders = np.bincount(counts.indices, minlength=counts.shape[1])
        common = np.argsort(-holders, kind="stable")[:SAMPLE_WORDS]
        counts = counts[:, common[holders[common] >= LEAST_HOLDERS]]
        counts = counts[counts.sum(axis=1) > 1]
        lengths = counts.sum(axis=1)
        self.size = counts.shape[1] if len(lengths) else 0
        if not self.size:
            return
        # A document weighs as its tokens do, up to a typical length, since long ones repeat themselves.
        weights = np.minimum(lengths, np.median(lengths)) / (lengths * (lengths - 1))
        totals = counts.T @ (weights * (lengths - 1))
        scales = 1 / np.sqrt(totals + RARE_WORD_DAMPING * totals.mean())
        self.rows = sparse.csr_array(counts * np.sqrt(weights)[:, None] * scales, dtype=np.float32)
        self.self_pairs = (counts.T @ weights * scales**2).astype(np.float32)[:, None]
        self.frequencies = (totals * scales / np.sqrt(totals.sum())).astype(np.float32)[:, None]

    def __matmul__(self, block: np.ndarray) -> np.ndarray:
        by_chance = self.frequencies @ (self.frequencies.T @ block)
        return self.rows.T @ (self.rows @ block) - self.self_pairs * block - by_chance

    def eigenvalues(self, count: int, rng: np.random.Generator) -> np.ndarray:
        """About so many of the largest, in falling order, by randomised subspace iteration."""
        if not self.size:
            return np.zeros(0)
        basis = rng.standard_normal((self.size, min(count, self.size)), np.float32)
        # Short texts give large negative eigenvalues too, which would take over the basis without a shift.
        shift = self.self_pairs.max() / 2
        for _ in range(ROUNDS):
            basis = linalg.qr(self @ basis + shift * basis, mode="economic", check_finite=False)[0]
        return np.linalg.eigvalsh(basis.T @ (self @ basis))[::-1]
