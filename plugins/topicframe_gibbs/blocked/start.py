"""The topics that a chain's tokens start in."""

from collections.abc import Mapping

import numpy as np

from topicframe import InputError, Job
from topicframe.jit import compiled
from topicframe.plugin import Guess, disk, limits, pick, ragged, random_bits, seeds
from topicframe.priors import RowPrior, Weights
from topicframe.simd import LANES, load, padded_rows, short_loops, splat, store

PASSES = 2  # over a document that the search left out: the first learns its θ, and the second uses it


def starting_topics(job: Job, guess: Guess | None = None) -> np.ndarray:
    """One topic per token: those saved, a draw given an earlier fit or a guess, or a uniform draw."""
    corpus, topics = job.corpus, job.model.topics
    if job.saved is not None:
        return checked(job.saved, "topics", len(corpus.words), topics)
    if job.start is not None:
        guess = Guess.earlier(job.start, job)
    if guess is not None:
        return _drawn(job, guess)
    sizes = (piece.stop - piece.start for piece in disk.pieces(len(corpus.words)))
    draws = (job.rng.integers(topics, size=size, dtype=np.uint16) for size in sizes)
    return disk.joined(draws, np.uint16, corpus.folder)


def lift_from_barred(job: Job, assigned: np.ndarray, prior: RowPrior) -> None:
    """Redraw the tokens that start where a weight is next to 0. Left there, they would hold each other."""
    offsets = job.corpus.offsets
    for first, last in ragged.runs_of_rows(offsets):
        topics_here, documents = (
            assigned[offsets[first] : offsets[last]],
            first + ragged.row_of_each(offsets[first : last + 1]),
        )
        barred = np.flatnonzero(prior.cells(documents, topics_here) < limits.FAINT_WEIGHT)
        for piece in disk.pieces(len(barred), len(prior.base)):
            rows = prior.block(documents[barred[piece]])
            topics_here[barred[piece]] = (rows / job.rng.exponential(size=rows.shape)).argmax(axis=1)


def fill_confined(job: Job, assigned: np.ndarray, allowed: Weights, pinned: int) -> None:
    """Redraw the first topics, so that one that few documents may use gets most of those few's tokens."""
    offsets, uses = job.corpus.offsets, np.bincount(allowed.index, minlength=len(allowed.values))
    running = (allowed.values / np.maximum(uses @ allowed.values, 1)).cumsum(axis=1)
    # Row r's running sums go from r to r + 1, so that one search serves all the rows.
    running = (running / running[:, -1:] + np.arange(len(running))[:, None]).ravel()
    for first, last in ragged.runs_of_rows(offsets):
        rows = np.repeat(allowed.index[first:last], np.diff(offsets[first : last + 1]))
        places = np.searchsorted(running, rows + job.rng.random(len(rows)), "right")
        topics_here, drawn = assigned[offsets[first] : offsets[last]], places % job.model.topics
        topics_here[:] = np.where((topics_here < pinned) | (drawn < pinned), drawn, topics_here)


def _drawn(job: Job, guess: Guess) -> np.ndarray:
    corpus, topics = job.corpus, job.model.topics

    def lookup(known: np.ndarray, table: np.ndarray, rest: np.ndarray, size: int) -> tuple[np.ndarray, ...]:
        """The row of each document or word, and the rows. Those not `known` share a last one."""
        rows = np.full(size, len(known))
        rows[known] = np.arange(len(known))
        return rows, padded_rows(np.vstack([table, rest], dtype=np.float32))

    phi = guess.word_counts + np.float32(guess.beta + 1e-10)
    phi /= phi.sum(axis=0)
    words = lookup(guess.words, phi, np.ones(topics), len(corpus.vocabulary))
    rows, theta = lookup(guess.documents, guess.document_counts + guess.alpha, guess.alpha, len(corpus))
    drawn, seed = disk.zeros(len(corpus.words), np.uint16, corpus.folder), seeds(job.rng, 1)[0]

    def draw(run: tuple[int, int]) -> None:
        documents = corpus.offsets[run[0] : run[1] + 1], rows[run[0] : run[1]], theta
        _draw_given(
            corpus.words, *documents, *words, seed, np.empty_like(theta, shape=(2, theta.shape[1])), drawn
        )

    job.workers.map(draw, ragged.runs_of_rows(corpus.offsets))
    return drawn


def checked(saved: Mapping[str, np.ndarray], name: str, tokens: int, choices: int | np.ndarray) -> np.ndarray:
    """Saved assignments, which come from a file and will index tables without a bounds check."""
    values, limits = np.asarray(saved.get(name, ())), np.broadcast_to(choices, tokens)
    if (
        values.shape != (tokens,)
        or values.dtype.kind not in "iu"
        or any(np.any((values[run] < 0) | (values[run] >= limits[run])) for run in disk.pieces(tokens))
    ):
        raise InputError(
            f"The saved {name} do not fit the corpus, so the file is damaged. Fit the model again."
        )
    return values


@compiled(_nrt=False)
def _draw_given(
    words: np.ndarray, offsets: np.ndarray, document_rows: np.ndarray, thetas: np.ndarray,
    word_rows: np.ndarray, phis: np.ndarray, seed: np.uint64, space: np.ndarray, topics: np.ndarray,
) -> None:  # fmt: skip
    """z ∝ θ_dk φ_kw. An unknown document's θ is learnt as its tokens are drawn."""
    short_loops()
    theta, running, width = space[0], space[1], space.shape[1]
    for document, row in enumerate(document_rows):
        is_new = row == len(thetas) - 1
        for k in range(0, width, LANES):
            store(theta, k, load(thetas, (row, k)))
        for turn in range(PASSES if is_new else 1):
            for token in range(offsets[document], offsets[document + 1]):
                if turn:
                    theta[topics[token]] = max(theta[topics[token]] - 1, thetas[row, topics[token]])
                sums = splat(0)
                for k in range(0, width, LANES):
                    sums += load(theta, k) * load(phis, (word_rows[words[token]], k))
                    store(running, k, sums)
                topics[token] = pick(running, sums, width // LANES, random_bits(seed, token * PASSES + turn))
                if is_new:
                    theta[topics[token]] += 1
