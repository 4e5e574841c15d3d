"""What independent searches found: the evidence on which topics are marked stable."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from topicframe.compute.ragged import largest

KEPT_WORDS = 40  # of each topic
READABLE = 0.5  # with a smaller share of its topics stable, a fit has too many


class Outline(NamedTuple):
    """One run's topics, each cut to its likeliest words, which come in order."""

    words: np.ndarray  # topics x KEPT_WORDS, as positions in the vocabulary
    probabilities: np.ndarray  # of those words
    shares: np.ndarray  # of the tokens, by topic

    @classmethod
    def of(cls, counts: Any, words: np.ndarray | None = None) -> "Outline":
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


Searches = Sequence[Outline]
