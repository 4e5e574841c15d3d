"""The topics that a chain's tokens start in."""

from collections.abc import Mapping

import numpy as np

from topicframe import InputError, Job, disk
from topicframe.jit import compiled
from topicframe_gibbs.streams import random_bits, seeds, uniform


def starting_topics(job: Job) -> np.ndarray:
    """One topic per token: those saved, a draw given an earlier fit, or a uniform draw."""
    corpus, topics = job.corpus, job.model.topics
    if job.saved is not None:
        return checked(job.saved, "topics", len(corpus.words), topics)
    if job.start is None:
        sizes = (piece.stop - piece.start for piece in disk.pieces(len(corpus.words)))
        draws = (job.rng.integers(topics, size=size, dtype=np.uint16) for size in sizes)
        return disk.joined(draws, np.uint16, corpus.folder)
    earlier = job.start.tables
    word_topic = np.ascontiguousarray(earlier["topic_word"].mean().T)
    doc_topic = earlier["doc_topic"].mean() if "doc_topic" in earlier else np.zeros((0, topics))
    alpha = job.priors["alpha"].value
    drawn = disk.zeros(len(corpus.words), np.uint16, corpus.folder)
    _draw_given(corpus.words, corpus.offsets, word_topic, doc_topic, alpha, seeds(job.rng, 1)[0], drawn)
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


@compiled
def _draw_given(
    words: np.ndarray,
    offsets: np.ndarray,
    word_topic: np.ndarray,
    doc_topic: np.ndarray,
    alpha: np.ndarray,
    seed: np.uint64,
    topics: np.ndarray,
) -> None:
    """z ∝ θ_dk φ_kw. A new document's θ is learnt as its tokens are seated; a new word has no say."""
    running, theta = np.zeros(len(alpha)), np.zeros(len(alpha))
    for document in range(len(offsets) - 1):
        is_new = document >= len(doc_topic)
        for k in range(len(alpha)):
            theta[k] = alpha[k] if is_new else doc_topic[document, k]
        for token in range(offsets[document], offsets[document + 1]):
            word, total = words[token], 0.0
            for k in range(len(alpha)):
                total += theta[k] * word_topic[word, k] if word < len(word_topic) else theta[k]
                running[k] = total
            target = uniform(random_bits(seed, token)) * total
            for k in range(len(alpha) - 1):
                topics[token] += running[k] <= target
            theta[topics[token]] += is_new
