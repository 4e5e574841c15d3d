"""The search for topics to start from.

A run with exactly enough topics tends to split one theme while it leaves two others joined, and no move of
a single token mends that. So a search fits spare topics, and then merges those that are missed least. Several
independent searches are pooled, which keeps the topics that they agree on.

The numbers of passes and the smoothing are those under which most topics come back for the time spent.
`python -m tests.benchmarks.stability seeds larger` measures both.
"""

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from topicframe import Corpus, Job, plugins
from topicframe.plugin import (
    LEAST_SEARCHED,
    Guess,
    Outline,
    Pool,
    SearchOptions,
    Workers,
    disk,
    merge_homes,
    ragged,
    resolve,
)
from topicframe_cvb0.sampled import Problem, SampledCounts

MOST_SEARCHED = 2000  # topics: with more, the sample would have too few documents for each
# The search works on a sample within these, which bounds its time and memory.
SAMPLE_TOKENS = 1 << 22
SAMPLE_CELLS = 1 << 25  # of documents x topics, and of words x topics
DOCUMENTS_PER_TOPIC = 10  # at least, or a sample of a few books would give each book its own topics
PLENTY = 7000  # tokens for each topic, past which two samples of an entry serve as well as four
LARGEST_ENTRY = 4  # tokens: a few samples of a larger one are so coarse that small topics get lost
SMALL = 50_000  # entries
MOST_SPARE = 128
# Passes after the random start, after a split, after each merge, and at the end.
FIRST_PASSES, SPLIT_PASSES, MERGE_PASSES, LAST_PASSES = 18, 12, 2, 8
MERGES = 4  # in a round; each takes away half of the spare topics that are left, and the last all
LEAST_GAIN = 5e-4  # in log probability per token, for a round to be followed by another


def start(job: Job, options: SearchOptions) -> Guess | None:
    """The search, where it can help. A tiny corpus is searched only if `searches` asks for it."""
    is_wanted = len(job.corpus.words) >= (1 if options.searches else LEAST_SEARCHED)
    return search_for(job, options) if is_wanted and 1 < job.model.topics <= MOST_SEARCHED else None


def search_for(job: Job, options: SearchOptions) -> Guess:
    """Under a fixed, uneven α the larger topics take the larger values."""
    prior, whole = job.priors["alpha"], job.model.compose(job.corpus)
    even = prior.learn != "asymmetric" and not np.ptp(prior.value) and not whole.start()
    guess = search(whole, options, even, job.rng, job.workers)
    if not np.ptp(prior.value):
        return guess
    order, free = np.arange(whole.topics), slice(whole.pinned, None)
    order[free] = order[free][np.argsort(guess.word_counts.sum(axis=0)[free])][
        prior.value[free].argsort().argsort()
    ]
    document_counts, word_counts = guess.document_counts[:, order], guess.word_counts[:, order]
    return guess._replace(document_counts=document_counts, word_counts=word_counts, alpha=prior.value)


def search(
    whole: Any, options: SearchOptions, even: bool, rng: np.random.Generator, workers: Workers
) -> Guess:
    """For a model's parts on a corpus. With `even`, all topics get the same α."""
    topics, pinned = whole.topics, whole.pinned
    spare = min(topics + 2, MOST_SPARE) if pinned < topics else 0
    documents, words, sample = _sample(whole.corpus, topics + spare, rng)
    rows: np.ndarray | slice = slice(None)
    if whole.model.kind == "authors":
        rows, sample = _by_team(whole.shares, documents, sample)
    patterns, weights = np.zeros(len(sample), np.int64), np.ones((1, 0))
    if whole.is_weighted and pinned and whole.model.shares.are_documents:
        _, examples, patterns = np.unique(whole.patterns[0][documents], True, True)
        weights = whole.at_start.block(documents[examples], slice(pinned))
    boosts, tokens = None if whole.boosts is None else whole.boosts[:, words].tocoo(), len(sample.words)
    problem = Problem(
        sample,
        2 if tokens > PLENTY * topics else 4,
        LARGEST_ENTRY if len(sample) > topics else 1,
        patterns,
        weights,
        boosts,
    )
    # Smoothing well above a fit's keeps rare words from locking topics in, but far more would kill topics.
    per_cell = tokens / (len(words) * topics)
    beta = min(0.26 * per_cell**0.5, 0.4 * per_cell, 1.0)
    alpha = min(1.7, 84 / topics, 0.25 * tokens / len(sample) / topics)

    def search_once(rng: np.random.Generator) -> _Found:
        counts = SampledCounts(problem, np.full(topics + spare, alpha), beta, rng)
        counts.improve(FIRST_PASSES)
        _merge(counts, topics, pinned)
        return _Found(counts.samples, counts.documents(), counts.words())

    streams = rng.spawn(options.searches or _default_searches(tokens, topics))
    del sample
    samples, outlines = _pooled(
        workers.in_waves(search_once, streams), len(streams), topics + spare // 5, pinned
    )
    counts = SampledCounts(
        problem, np.full(max(int(samples.max()) + 1, topics), alpha / 4), beta / 2, rng, samples
    )
    if counts.topics > topics:
        counts.improve(2 * MERGE_PASSES)
        _merge(counts, topics, pinned)
    _finish(counts, options.rounds if spare else 0, spare, pinned, "symmetric" if even else "asymmetric")
    # A lone search is the start itself, and so no check on it.
    evidence = [o._replace(words=words[o.words].astype(np.int32)) for o in outlines if len(outlines) > 1]
    tables = counts.documents().toarray()[rows], words, counts.words().toarray()
    return Guess(documents, *tables, counts.alpha, beta / 6, evidence)


class _Found(NamedTuple):
    samples: np.ndarray
    documents: sparse.csr_array
    words: sparse.csr_array


def _pooled(
    searches: Iterable[_Found], count: int, most: int, pinned: int
) -> tuple[np.ndarray, list[Outline]]:
    """Samples of the pooled topics, which the searches take turns to supply; and each one's outline."""
    pool, outlines = Pool(most, pinned), []
    for number, found in enumerate(searches):
        pool.add(found.documents, found.words)
        outlines.append(Outline.of(found.words.T.tocsr()))
        if not number:
            samples = found.samples
        samples.ravel()[number::count] = found.samples.ravel()[number::count]
    for number, homes in enumerate(pool.homes(most)):
        _renumber(samples.ravel()[number::count], homes)
    return samples, outlines


def _renumber(samples: np.ndarray, homes: np.ndarray) -> None:
    """In place, and in pieces, since indexing makes a 64-bit copy."""
    for run in disk.pieces(len(samples), 64):
        samples[run] = homes[samples[run]]


def _finish(counts: SampledCounts, rounds: int, spare: int, pinned: int, shape: str) -> None:
    """Learn α and settle; then split and merge, for as many of the rounds as gain enough."""
    topics, weighted = counts.topics, counts.problem.weights.shape[1]
    best, estimate = -np.inf, resolve(plugins().find("estimator", "minka").function)
    # Small topics are slow to shed what the search's large α lent them. A small sample can afford to wait.
    settlings = 3 if len(counts.samples) < SMALL else 1
    for finished in range(rounds + 1):
        for _ in range(settlings):
            learnt = estimate(counts.drawn_documents(), counts.alpha, shape)
            # The estimator knows nothing of weights, and would count them a second time.
            counts.alpha = np.where(np.arange(topics) < weighted, counts.alpha, learnt)
            counts.improve(LAST_PASSES)
        if finished == rounds or (reached := counts.score()) < best + LEAST_GAIN:
            return
        best = reached
        _split(counts, spare, pinned)
        extra = counts.topics - topics
        for left in sorted({0, *(extra >> step for step in range(1, MERGES))}, reverse=True):
            _merge(counts, topics + left, pinned)


def _split(counts: SampledCounts, most: int, pinned: int) -> None:
    """Give some topics a twin, which takes a random half of their words.

    A pinned topic is never split, since its twin could not be merged back.
    """
    parents = pinned + counts.rng.permutation(counts.topics - pinned)[:most]
    twins = np.arange(counts.topics)
    twins[parents] = counts.topics + np.arange(len(parents))
    is_moved = (counts.rng.random(counts.problem.size) < 0.5)[counts.problem.entries.words, None]
    samples = np.where(is_moved, twins[counts.samples], counts.samples)
    counts.assign(samples, np.append(counts.alpha, counts.alpha[parents]))
    counts.improve(SPLIT_PASSES)


def _merge(counts: SampledCounts, topics: int, pinned: int) -> None:
    homes, alpha = merge_homes(counts.documents(), counts.words(), topics, pinned), np.zeros(topics)
    np.maximum.at(alpha, homes, counts.alpha)
    _renumber(counts.samples.ravel(), homes)
    counts.assign(counts.samples, alpha)
    counts.improve(MERGE_PASSES)


def _default_searches(tokens: int, topics: int) -> int:
    """Fewer on a large corpus, or for few topics, where searches differ less and cost more beside sweeps."""
    return 6 if tokens > 1_200_000 else 9 if tokens > 800_000 or topics <= 20 else 12


def _by_team(shares: Any, documents: np.ndarray, sample: Corpus) -> tuple[np.ndarray, Corpus]:
    """Documents by the same authors have the same θ, so they are read as one. Returns each one's row too."""
    teams = shares.teams()[documents]
    order = np.argsort(teams, kind="stable")
    words, offsets = ragged.take(sample.words, sample.offsets, order)
    _, starts = np.unique(teams[order], return_index=True)
    rows = np.unique(teams, return_inverse=True)[1]
    return rows, Corpus(words, np.append(offsets[starts], len(words)), sample.vocabulary)


def _sample(corpus: Corpus, topics: int, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray, Corpus]:
    """Random documents, their commonest words, and the corpus of just those. Long documents are thinned."""
    most = SAMPLE_CELLS // topics
    documents = rng.permutation(np.flatnonzero(corpus.lengths))[:most]
    enough = int(np.searchsorted(np.cumsum(corpus.lengths[documents]), SAMPLE_TOKENS)) + 1
    documents = np.sort(documents[: max(enough, DOCUMENTS_PER_TOPIC * topics)])
    stride = max(round(corpus.lengths[documents].sum() / SAMPLE_TOKENS), 1)
    lengths = -(-corpus.lengths[documents] // stride)
    offsets = ragged.offsets_of(lengths)
    starts = np.repeat(corpus.offsets[documents] - stride * offsets[:-1], lengths)
    tokens = corpus.words[starts + stride * np.arange(offsets[-1])]
    counts = ragged.tally(tokens, len(corpus.vocabulary))
    words = np.argsort(-counts, kind="stable")[: min(most, np.count_nonzero(counts))]
    # Shuffled, so that every run of words has common and rare ones.
    words = rng.permutation(words)
    numbers = np.full(len(counts), -1, np.int32)
    numbers[words] = np.arange(len(words))
    tokens = numbers[tokens]
    sample = Corpus(*ragged.keep(tokens, offsets, tokens >= 0), [corpus.vocabulary[word] for word in words])
    is_filled = sample.lengths > 0
    return documents[is_filled], words, sample.take(is_filled)
