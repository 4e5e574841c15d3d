"""Documents as bags of spelt words: their fingerprints, and random parts of them."""

from hashlib import blake2b

import numpy as np
from numpy import uint64

from topicframe.compute.random_bits import random_bits, uniform
from topicframe.corpus import Corpus
from topicframe.jit import compiled


def word_keys(vocabulary: list[str]) -> np.ndarray:
    """64 bits for each word that depend on its spelling alone."""
    digests = (blake2b(word.encode("utf-8", "surrogatepass"), digest_size=8).digest() for word in vocabulary)
    return np.frombuffer(b"".join(digests), "<u8").astype(uint64)


def of_documents(corpus: Corpus, keys: np.ndarray | None = None) -> np.ndarray:
    """64 bits for each document, the same whatever the order of its tokens and the numbering of its words."""
    keys = word_keys(corpus.vocabulary) if keys is None else keys
    return _sum_keys(corpus.words, corpus.offsets, keys)


def in_key_order(corpus: Corpus, keys: np.ndarray) -> np.ndarray:
    """`corpus.words` with each document sorted by key, so that equal bags become equal sequences."""
    by_key = np.argsort(keys)
    # The document in the upper 32 bits, and the word's rank in the lower, so that one sort orders both.
    cells = np.repeat(np.arange(len(corpus), dtype=np.int64) << 32, corpus.lengths)
    cells |= np.argsort(by_key)[corpus.words]
    cells.sort()
    return by_key[cells & 0xFFFFFFFF].astype(np.int32)


@compiled
def _sum_keys(words: np.ndarray, offsets: np.ndarray, keys: np.ndarray) -> np.ndarray:
    sums = np.empty(len(offsets) - 1, uint64)
    for document in range(len(sums)):
        total = uint64(0)
        for token in range(offsets[document], offsets[document + 1]):
            total += keys[words[token]]
        sums[document] = total
    return sums


@compiled
def random_part(offsets: np.ndarray, sizes: np.ndarray, streams: np.ndarray) -> np.ndarray:
    """A mask that marks `sizes[d]` tokens of document d. Every set of that size is equally likely."""
    marked = np.empty(offsets[-1], np.bool_)
    for document in range(len(sizes)):
        start, end, wanted = offsets[document], offsets[document + 1], sizes[document]
        for token in range(start, end):
            marked[token] = (
                uniform(random_bits(streams[document], token - start + 1)) * (end - token) < wanted
            )
            wanted -= marked[token]
    return marked
