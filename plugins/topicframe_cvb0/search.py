"""The search for topics to start from.

A run with exactly enough topics tends to split one theme while it leaves two others joined, and no move of
a single token mends that. So a search fits spare topics, and then merges those that are missed least. Several
independent searches are pooled, which keeps the topics that they agree on.

The smoothing is that under which most topics come back. `python -m tests.benchmarks.stability` measures it.
"""

from typing import TYPE_CHECKING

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
    merge_homes,
    ragged,
    resolve,
)
from topicframe_cvb0.plans import chosen
from topicframe_cvb0.runs import Draft, Task
from topicframe_cvb0.spectral import Clustering, placed

if TYPE_CHECKING:
    from topicframe_models.composition import Composition
    from topicframe_models.parts.by_author import ByAuthor

MOST_SEARCHED = 2000  # topics: with more, the sample would have too few documents for each
# The search works on a sample within these, which bounds its time and memory.
SAMPLE_TOKENS = 1 << 22
SAMPLE_CELLS = 1 << 25  # of documents x topics, and of words x topics
DOCUMENTS_PER_TOPIC = 10  # at least, or a sample of a few books would give each book its own topics
MOST_SPARE = 128  # with more, the time grows and the topics gain little
SPLIT_PASSES, MERGE_PASSES = 12, 2  # in a round: after its split, and after each merge
MERGES = 4  # in a round; each takes away half of the spare topics that are left, and the last all
LEAST_GAIN = 5e-4  # in log probability per token, for a round to be followed by another


def start(job: Job, options: SearchOptions) -> Guess | None:
    """The search, where it can help. A tiny corpus is searched only if `searches` asks for it."""
    is_wanted = len(job.corpus.words) >= (1 if options.searches else LEAST_SEARCHED)
    return search_for(job, options) if is_wanted and 1 < job.model.topics <= MOST_SEARCHED else None


def search_for(job: Job, options: SearchOptions) -> Guess:
    """Under a fixed, uneven α the larger topics take the larger values."""
    prior, composition = job.priors["alpha"], job.model.compose(job.corpus)
    even = prior.learn != "asymmetric" and not np.ptp(prior.value) and not composition.start()
    guess = search(composition, options, even, job.rng, job.workers)
    if not np.ptp(prior.value):
        return guess
    order, free = np.arange(composition.topics), slice(composition.pinned, None)
    order[free] = order[free][np.argsort(guess.word_counts.sum(axis=0)[free])][
        prior.value[free].argsort().argsort()
    ]
    document_counts, word_counts = guess.document_counts[:, order], guess.word_counts[:, order]
    return guess._replace(document_counts=document_counts, word_counts=word_counts, alpha=prior.value)


def search(
    composition: "Composition", options: SearchOptions, even: bool, rng: np.random.Generator, workers: Workers
) -> Guess:
    """For a model's parts on a corpus. With `even`, all topics get the same α."""
    topics, pinned = composition.topics, composition.pinned
    spare = min(topics + 2, MOST_SPARE) if pinned < topics else 0
    documents, words, sample = _sample(composition.corpus, topics + spare, rng)
    rows: np.ndarray | slice = slice(None)
    if composition.model.share_owner == "authors":
        rows, sample = _by_team(composition.authors, documents, sample)
    patterns, weights = np.zeros(len(sample), np.int64), np.ones((1, 0))
    if composition.is_weighted and pinned and composition.model.shares.are_documents:
        _, examples, patterns = np.unique(composition.patterns[0][documents], True, True)
        weights = composition.at_start.block(documents[examples], slice(pinned))
    boosts, tokens = (
        None if composition.boosts is None else composition.boosts[:, words].tocoo(),
        len(sample.words),
    )
    # Smoothing well above a fit's keeps rare words from locking topics in, but far more would kill topics.
    per_cell = tokens / (len(words) * topics)
    beta = min(0.13 * per_cell**0.5, 0.2 * per_cell, 0.5)
    alpha = min(1.2, 60 / topics, 0.18 * tokens / len(sample) / topics)
    task = Task(sample, topics, patterns, weights, boosts, beta)
    searcher, plan = chosen(task, topics + spare, pinned, workers)
    points = placed(sample, topics, rng) if plan.starts else ()
    del task, sample

    def search_once(number: int) -> tuple[Draft, sparse.csr_array, sparse.csr_array]:
        rng, clusters = streams[number], None
        if points:
            of_words = plan.starts[number % len(plan.starts)] == "words"
            clusters = Clustering(points[of_words].clusters(topics + spare, plan.most_placed, rng), of_words)
        run = searcher.fresh(np.full(topics + spare, alpha), clusters, rng)
        run.improve(plan.first_passes)
        _merge(run, topics, pinned, plan.merge_passes)
        return run, run.documents(), run.words()

    streams = rng.spawn(options.searches or plan.searches)
    pool, outlines = Pool(topics, pinned), []
    runs = (map if searcher.shares_passes else workers.in_waves)(search_once, range(len(streams)))
    for number, (run, by_document, by_word) in enumerate(runs):
        pool.add(by_document, by_word)
        searcher.remember(run, slice(number, None, len(streams)))
        outlines.append(Outline.of(by_word.T.tocsr(), words)._replace(quorum=plan.quorum))
    homes = pool.homes(topics + spare // 5)
    run = searcher.pooled(pool, homes, np.full(np.max(homes) + 1, alpha / 3), rng)
    run.improve(2 * plan.merge_passes)
    _merge(run, topics, pinned, plan.merge_passes)

    best, estimate = -np.inf, resolve(plugins().find("estimator", "minka").function)
    for finished in range(options.rounds + 1):
        for _ in range(plan.alpha_updates):
            learnt = estimate(run.drawn_documents(), run.alpha, "symmetric" if even else "asymmetric")
            # The estimator knows nothing of weights, and would count them a second time.
            run.alpha = np.where(np.arange(topics) < weights.shape[1], run.alpha, learnt)
            run.improve(plan.last_passes)
        if finished == options.rounds or not spare or (reached := run.score()) < best + LEAST_GAIN:
            break
        # A pinned topic is never split, since its twin could not be merged back.
        best, parents = reached, pinned + rng.permutation(topics - pinned)[:spare]
        run.split(parents, rng.random(len(words)) < 0.5)
        run.improve(SPLIT_PASSES)
        for left in sorted({0, *(len(parents) >> step for step in range(1, MERGES))}, reverse=True):
            _merge(run, topics + left, pinned, MERGE_PASSES)
    # A lone search is the start itself, and so no check on it.
    evidence = outlines if len(outlines) > 1 else []
    tables = run.documents().toarray()[rows], words, run.words().toarray()
    return Guess(documents, *tables, run.alpha, beta / 3, evidence)


def _merge(run: Draft, topics: int, pinned: int, passes: int) -> None:
    homes, alpha = merge_homes(run.documents(), run.words(), topics, pinned), np.zeros(topics)
    np.maximum.at(alpha, homes, run.alpha)
    run.join(homes, alpha)
    run.improve(passes)


def _by_team(authors: "ByAuthor", documents: np.ndarray, sample: Corpus) -> tuple[np.ndarray, Corpus]:
    """Documents by the same authors have the same θ, so they are read as one. Returns each one's row too."""
    teams = authors.teams()[documents]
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
