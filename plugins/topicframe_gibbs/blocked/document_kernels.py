"""One cell of a sweep:  p(z = k | rest) ∝ (n_dk + α_dk) · q_k,  with q as in `word_groups`.

The tokens of a batch share no count. So all leave their topics, all draw, and all join, which is the
same as taking them in turn but lets the processor overlap their work.

Document d's α is row `patterns[d]` of `alpha`, or with no patterns its only row.
"""

import numpy as np
from numpy import uint64

from topicframe.jit import compiled
from topicframe.plugin import fraction, pick, pick_in_lane, pick_lane, pick_of_four, random_bits
from topicframe.simd import (
    LANES,
    Lanes,
    inlined,
    load,
    prefetch,
    short_loops,
    splat,
    store,
    with_width,
)
from topicframe_gibbs.blocked.layout import GROUP, Token, parts
from topicframe_gibbs.blocked.word_groups import Group, begin, count_word, finish, reach_word, word_weights
from topicframe_gibbs.counts import MANY

Factors = tuple[np.ndarray, np.ndarray, np.ndarray]  # n_dk, α_k and q_k, as rows over topics
Patterns = np.ndarray | None

FEW = 2 * LANES  # topics: with more, a division for each vector costs more than keeping q up to date
AHEAD = 2 * GROUP  # tokens: counts are fetched two batches early, which is about as long as memory takes


@inlined
def _pattern(patterns: Patterns, document: int) -> int:
    if patterns is None:  # compiled apart, so a model with one α pays nothing
        return 0
    return patterns[document]


@inlined
def _fetch_prior(alpha: np.ndarray, patterns: Patterns, document: int, width: int) -> None:
    """With a continuous covariate each document has its own α, which no cache holds."""
    if patterns is not None:
        short_loops()
        for k in range(0, width, LANES):
            prefetch(alpha, (patterns[document], k))


@compiled(_nrt=False)
def sweep_few(
    tokens: np.ndarray, group: Group, counts: np.ndarray, alpha: np.ndarray, patterns: Patterns, seed: uint64
) -> None:
    """Like `sweep_rows`, for at most FEW topics: then q is quicker to work out afresh than to keep."""
    # Twice over, so that each copy is compiled for a known width.
    if counts.shape[1] == LANES:
        _sweep_few(tokens, begin(group, LANES), with_width(counts, LANES), alpha, patterns, seed)
    else:
        _sweep_few(tokens, begin(group, FEW), with_width(counts, FEW), alpha, patterns, seed)
    finish(group)


@inlined
def _sweep_few(
    tokens: np.ndarray, group: Group, counts: np.ndarray, alpha: np.ndarray, patterns: Patterns, seed: uint64
) -> None:
    short_loops()
    size, width = uint64(len(tokens)), counts.shape[1]
    start = uint64(0)
    while start < size:
        end = start + tokens[start].batch
        for i in range(start, end):
            _count(group, counts, tokens[i], -1)
        for i in range(start, end):
            word, document, block, _ = parts(tokens[i])
            word_ahead, document_ahead, _, _ = parts(tokens[min(i + uint64(AHEAD), size - uint64(1))])
            prefetch(group.counts, (word_ahead, 0))
            prefetch(counts, (document_ahead, 0))
            _fetch_prior(alpha, patterns, document_ahead, width)
            prior, beta = alpha[_pattern(patterns, document)], group.beta[word]
            sums = (load(counts, (document, 0)) + load(prior, 0)) * word_weights(group, word, block, beta, 0)
            store(group.blocks[block].running, 0, sums)
            if width > LANES:
                theta = load(counts, (document, LANES)) + load(prior, LANES)
                sums += theta * word_weights(group, word, block, beta, LANES)
                store(group.blocks[block].running, LANES, sums)
        for i in range(start, end):
            running, vectors = group.blocks[tokens[i].block].running, 1 + (width > LANES)
            tokens[i].topic = pick(running, load(running, width - LANES), vectors, random_bits(seed, i))
        for i in range(start, end):
            _count(group, counts, tokens[i], 1)
        start = end


@inlined
def _count(group: Group, counts: np.ndarray, token: Token, change: int) -> None:
    word, document, block, k = parts(token)
    group.counts[word, k] += change
    group.blocks[block].totals[k] += change
    counts[document, k] += change


@compiled(_nrt=False)
def sweep_rows(
    tokens: np.ndarray, group: Group, counts: np.ndarray, alpha: np.ndarray, patterns: Patterns, seed: uint64
) -> None:
    """Resample `tokens`, with n_dk in `counts`. The cost of a token grows with the number of topics.

    With many topics the running sums would crowd the nearest cache, so they are kept only for each
    four vectors, and a last small draw picks among the four.
    """
    short_loops()
    size, width = uint64(len(tokens)), alpha.shape[-1]
    in_fours = len(group.blocks[0].weights) > MANY + LANES  # width > MANY, but known when compiling
    steps = width // (4 * LANES if in_fours else LANES)
    ahead = uint64(AHEAD // 2 if in_fours else AHEAD)
    group, counts = begin(group, width), with_width(counts, width)
    start = uint64(0)
    while start < size:
        end = start + tokens[start].batch
        for i in range(start, end):
            word, document, block, k = parts(tokens[i])
            if group.blocks[block].word != word:
                reach_word(group, word, block)
            count_word(group, word, block, k, -1)
            counts[document, k] -= 1
        for i in range(start, end):
            _, document, block, _ = parts(tokens[i])
            upcoming = tokens[min(i + ahead, size - uint64(1))].document
            _fetch_prior(alpha, patterns, upcoming, width)
            factors = counts[document], alpha[_pattern(patterns, document)], group.blocks[block].weights
            _add_up(factors, group.blocks[block].running, steps, in_fours, counts[upcoming])
        for i in range(start, end):
            state, bits = group.blocks[tokens[i].block], random_bits(seed, i)
            state.fraction = fraction(bits)
            tokens[i].topic = pick_lane(load(state.running, (steps - 1) * LANES), bits)
        for i in range(start, end):
            state = group.blocks[tokens[i].block]
            tokens[i].topic = pick_in_lane(state.running, tokens[i].topic, steps, state.fraction)
        if in_fours:
            for i in range(start, end):
                _, document, block, picked = parts(tokens[i])
                factors = counts[document], alpha[_pattern(patterns, document)], group.blocks[block].weights
                tokens[i].topic = _pick_in_four(factors, picked, random_bits(~seed, i))
        for i in range(start, end):
            word, document, block, k = parts(tokens[i])
            count_word(group, word, block, k, 1)
            counts[document, k] += 1
        start = end
    finish(group)


@inlined
def _weights(factors: Factors, k: int) -> Lanes:
    n, alpha, q = factors
    return (load(n, k) + load(alpha, k)) * load(q, k)


@inlined
def _weight(factors: Factors, k: int) -> np.float32:
    n, alpha, q = factors
    return (np.float32(n[uint64(k)]) + alpha[uint64(k)]) * q[uint64(k)]


@inlined
def _add_up(factors: Factors, running: np.ndarray, steps: int, in_fours: bool, upcoming: np.ndarray) -> None:
    short_loops()
    sums = splat(0)
    if in_fours:
        for step in range(steps):
            k = 4 * LANES * step
            prefetch(upcoming, k)
            prefetch(upcoming, k + 2 * LANES)
            first = _weights(factors, k) + _weights(factors, k + LANES)
            sums += first + (_weights(factors, k + 2 * LANES) + _weights(factors, k + 3 * LANES))
            store(running, step * LANES, sums)
    else:
        for step in range(steps):
            prefetch(upcoming, step * LANES)
            sums += _weights(factors, step * LANES)
            store(running, step * LANES, sums)


@inlined
def _pick_in_four(factors: Factors, picked: int, bits: uint64) -> int:
    """One of the four topics whose weights were added up at `picked`."""
    k = picked // LANES * 4 * LANES + picked % LANES
    weights = (
        _weight(factors, k),
        _weight(factors, k + LANES),
        _weight(factors, k + 2 * LANES),
        _weight(factors, k + 3 * LANES),
    )
    return k + LANES * pick_of_four(weights, bits)
