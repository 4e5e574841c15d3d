"""What a fit says about its keywords, as tables."""

import numpy as np
import pandas as pd

from topicframe import Fit
from topicframe.errors import whole_number
from topicframe.plugin import ragged
from topicframe_models.parts.keywords import Keywords

SHOWN_WORDS = 20
LEAST_EXCLUSIVE = 0.3


def keywords(fit: Fit) -> pd.DataFrame:
    """How often each keyword occurs, in how many whole documents, and the words that it matched."""
    part = Keywords(fit.model, fit.corpus)
    words, counts = part.matcher.all_words, fit.corpus.word_counts
    found = (own[counts[own] > 0] for own in np.split(words.indices, words.indptr[1:-1]))
    commonest = (own[np.argsort(-counts[own], kind="stable")[:SHOWN_WORDS]] for own in found)
    return pd.DataFrame(
        {
            "topic": part.lists.indices.astype(np.int64),
            "keyword": part.keywords,
            "tokens": part.hits.sum(axis=0).astype(np.int64),
            "documents": part.documents_with(part.hits),
            "words": [", ".join(fit.vocabulary[word] for word in own) for own in commonest],
        }
    )


def suggestions(fit: Fit, n: int = 10) -> pd.DataFrame:
    """Further keywords: words that are both frequent in a keyword topic and rare outside it.

    `exclusivity` is the share of the word's tokens that the topic holds.
    """
    part, n = Keywords(fit.model, fit.corpus), whole_number("n", n)
    overall, listed = fit.topic_shares @ fit.topic_word, part.matcher.all_words.sum(axis=0) > 0
    spread = ragged.rows_holding(fit.corpus.words, fit.corpus.offsets, len(fit.vocabulary))
    rows = []
    for topic in np.flatnonzero(~fit.unused[: len(part.given)]):
        probability = fit.topic_word[topic]
        exclusivity = fit.topic_shares[topic] * probability / overall
        # A word of one document could find no other.
        merit = probability * exclusivity * (~listed & (spread > 1) & (exclusivity >= LEAST_EXCLUSIVE))
        for rank, word in enumerate(ragged.largest(merit, n), 1):
            if merit[word]:
                rows.append((topic, rank, fit.vocabulary[word], probability[word], exclusivity[word]))
    frame = pd.DataFrame(rows, columns=["topic", "rank", "word", "probability", "exclusivity"])
    return frame.astype({"topic": np.int64})
