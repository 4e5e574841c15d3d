"""One cell of an LDA sweep:  p(z = k | rest) ∝ (n_dk + α_k) · q_k,  with q as in `groups`.

The tokens of a batch share no count. So all leave their topics, all draw, and all join, which is the
same as taking them in turn but lets the processor overlap their work.
"""

from typing import Any

import numpy as np
from numpy import uint64

from topicframe.jit import compiled
from topicframe_gibbs.groups import Group, count_word, forget_words, reach_word
from topicframe_gibbs.layout import GROUP
from topicframe_gibbs.simd import (
    LANES,
    gather,
    inlined,
    keep_first,
    last,
    load,
    prefetch,
    running_sum,
    splat,
    store,
    widen,
)
from topicframe_gibbs.streams import pick, random_bits, uniform

AHEAD = 2 * GROUP  # how many tokens early to start fetching counts


@compiled(_nrt=False)
def sweep_rows(tokens: np.ndarray, group: Group, counts: np.ndarray, alpha: np.ndarray, seed: uint64) -> None:
    """Resample `tokens`, with n_dk in `counts`. The cost of a token grows with the number of topics."""
    forget_words(group)
    size, vectors = uint64(len(tokens)), len(alpha) // LANES
    start = uint64(0)
    while start < size:
        end = start + tokens[start].batch
        for i in range(start, end):
            token = tokens[i]
            if group.word[token.block] != token.word:
                reach_word(group, token, tokens[min(i + uint64(AHEAD), size - uint64(1))])
            count_word(group, token, -1)
            counts[token.document, token.topic] -= 1
        for i in range(start, end):
            token = tokens[i]
            document, block = token.document, token.block
            upcoming = tokens[min(i + uint64(AHEAD), size - uint64(1))].document
            sums = splat(0)
            for vector in range(vectors):
                k = vector * LANES
                prefetch(counts, (upcoming, k))
                sums += (load(counts, (document, k)) + load(alpha, k)) * load(group.weights, (block, k))
                store(group.running, k, sums)
            token.topic = pick(group.running, sums, vectors, random_bits(seed, i))
        for i in range(start, end):
            token = tokens[i]
            count_word(group, token, 1)
            counts[token.document, token.topic] += 1
        start = end


@compiled(_nrt=False)
def sweep_lists(
    tokens: np.ndarray,
    positions: np.ndarray,
    group: Group,
    topics: np.ndarray,
    offsets: np.ndarray,
    alpha: np.ndarray,
    seed: uint64,
) -> None:
    """Resample `tokens` with no table of n_dk. The cost of a token grows with its document's length.

    Σ_k (n_dk + α_k) q_k is Σ_k α_k q_k, kept up to date for each block, plus q at the topic of each
    other token in the document. `topics` lists those in the order of the text.
    """
    forget_words(group)
    size, vectors = uint64(len(tokens)), len(alpha) // LANES
    start = uint64(0)
    while start < size:
        end = start + tokens[start].batch
        for i in range(start, end):
            token = tokens[i]
            upcoming = min(i + uint64(AHEAD), size - uint64(1))
            prefetch(topics, positions[upcoming])
            prefetch(offsets, tokens[upcoming].document)
            if group.word[token.block] != token.word:
                reach_word(group, token, tokens[upcoming])
                group.smoothing[token.block] = _smoothing(group, token.block, alpha)
            _count_with_smoothing(group, token, alpha, -1)
        for i in range(start, end):
            token = tokens[i]
            block, first = token.block, offsets[token.document]
            others = offsets[token.document + uint64(1)] - first - 1
            # The document's last token stands in for this one, so that the others come first.
            topics[positions[i]] = topics[uint64(first + others)]
            sums = splat(0)
            for j in range(0, others, LANES):
                sums += keep_first(gather(group.weights, block, topics, first + j), others - j)
                store(group.running, j, sums)
            smoothing = max(group.smoothing[block], 0.0)
            total = smoothing + last(running_sum(sums))
            bits = random_bits(seed, i)
            if uniform(random_bits(~seed, i)) * total > smoothing:
                token.topic = topics[
                    uint64(first) + pick(group.running, sums, (others + LANES - 1) // LANES, bits)
                ]
            else:
                sums = splat(0)
                for vector in range(vectors):
                    sums += load(alpha, vector * LANES) * load(group.weights, (block, vector * LANES))
                    store(group.running, vector * LANES, sums)
                token.topic = pick(group.running, sums, vectors, bits)
            topics[positions[i]] = token.topic
        for i in range(start, end):
            _count_with_smoothing(group, tokens[i], alpha, 1)
        start = end


@inlined
def _smoothing(group: Group, block: int, alpha: np.ndarray) -> float:
    """Σ_k α_k q_k, in float64 because terms far larger than the rest will be taken out again."""
    sums = widen(splat(0))
    for k in range(0, len(alpha), LANES):
        sums += widen(load(alpha, k) * load(group.weights, (block, k)))
    return last(running_sum(sums))


@inlined
def _count_with_smoothing(group: Group, token: Any, alpha: np.ndarray, change: int) -> None:
    block, k = token.block, token.topic
    before = np.float64(alpha[k] * group.weights[block, k])
    count_word(group, token, change)
    group.smoothing[block] += np.float64(alpha[k] * group.weights[block, k]) - before
