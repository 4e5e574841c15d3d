"""One cell of an LDA sweep:  p(z = k | rest) ∝ (n_dk + α_k) · q_k,  with q as in `groups`.

The tokens of a batch share no count. So all leave their topics, all draw, and all join, which is the
same as taking them in turn but lets the processor overlap their work.
"""

import numpy as np
from numpy import uint64

from topicframe.jit import compiled
from topicframe_gibbs.groups import Group, begin, count_word, reach_word
from topicframe_gibbs.layout import GROUP, parts
from topicframe_gibbs.simd import (
    LANES,
    assume,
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
    size, vectors = uint64(len(tokens)), len(alpha) // LANES
    begin(group, len(alpha))
    assume(counts.shape[1] == len(alpha))
    assume(group.running.shape[1] == len(alpha))
    start = uint64(0)
    while start < size:
        end = start + tokens[start].batch
        for i in range(start, end):
            word, document, block, k = parts(tokens[i])
            if group.word[block] != word:
                reach_word(group, word, block)
            count_word(group, word, block, k, -1)
            counts[document, k] -= 1
        for i in range(start, end):
            document, block = tokens[i].document, tokens[i].block
            upcoming = tokens[min(i + uint64(AHEAD), size - uint64(1))].document
            sums = splat(0)
            for vector in range(vectors):
                first = vector * LANES
                prefetch(counts, (upcoming, first))
                sums += (load(counts, (document, first)) + load(alpha, first)) * load(
                    group.weights, (block, first)
                )
                store(group.running, (block, first), sums)
        for i in range(start, end):
            running = group.running[tokens[i].block]
            tokens[i].topic = pick(running, load(running, len(alpha) - LANES), vectors, random_bits(seed, i))
        for i in range(start, end):
            word, document, block, k = parts(tokens[i])
            count_word(group, word, block, k, 1)
            counts[document, k] += 1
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
    begin(group, len(alpha))
    size, vectors = uint64(len(tokens)), len(alpha) // LANES
    start = uint64(0)
    while start < size:
        end = start + tokens[start].batch
        for i in range(start, end):
            word, _, block, k = parts(tokens[i])
            upcoming = min(i + uint64(AHEAD), size - uint64(1))
            prefetch(topics, positions[upcoming])
            prefetch(offsets, tokens[upcoming].document)
            if group.word[block] != word:
                reach_word(group, word, block)
                group.smoothing[block] = _smoothing(group, block, alpha)
            _count_with_smoothing(group, word, block, k, alpha, -1)
        for i in range(start, end):
            _, document, block, _ = parts(tokens[i])
            running, first = group.running[block], offsets[document]
            others = offsets[document + uint64(1)] - first - 1
            # The document's last token stands in for this one, so that the others come first.
            topics[positions[i]] = topics[uint64(first + others)]
            sums = splat(0)
            for j in range(0, others, LANES):
                sums += keep_first(gather(group.weights, block, topics, first + j), others - j)
                store(running, j, sums)
            smoothing, bits = max(group.smoothing[block], 0.0), random_bits(seed, i)
            if uniform(random_bits(~seed, i)) * (smoothing + last(running_sum(sums))) > smoothing:
                other = pick(running, sums, (others + LANES - 1) // LANES, bits)
                tokens[i].topic = topics[uint64(first) + other]
            else:
                sums = splat(0)
                for vector in range(vectors):
                    sums += load(alpha, vector * LANES) * load(group.weights, (block, vector * LANES))
                    store(running, vector * LANES, sums)
                tokens[i].topic = pick(running, sums, vectors, bits)
        for i in range(start, end):
            word, _, block, k = parts(tokens[i])
            _count_with_smoothing(group, word, block, k, alpha, 1)
            topics[positions[i]] = k
        start = end


@inlined
def _smoothing(group: Group, block: int, alpha: np.ndarray) -> float:
    """Σ_k α_k q_k, in float64 because terms far larger than the rest will be taken out again."""
    sums = widen(splat(0))
    for k in range(0, len(alpha), LANES):
        sums += widen(load(alpha, k) * load(group.weights, (block, k)))
    return last(running_sum(sums))


@inlined
def _count_with_smoothing(
    group: Group, word: int, block: int, k: int, alpha: np.ndarray, change: int
) -> None:
    before = np.float64(alpha[k] * group.weights[block, k])
    count_word(group, word, block, k, change)
    group.smoothing[block] += np.float64(alpha[k] * group.weights[block, k]) - before
