"""Gibbs sampling of one document at a time, under fixed topics.

`tokens` are rows of `weights`, which holds φ_kw up to a factor per word, and `words` gives each row's
place in the vocabulary. Each kernel writes weights in proportion to the posterior mean into `result`.
"""

import numpy as np
from numpy import float32, uint64

from topicframe.jit import compiled
from topicframe.plugin import draw_row, pick, random_bits, uniform
from topicframe.simd import LANES, Lanes, inlined, last, load, running_sum, splat, store

CHAINS = 4  # of one document, in step, so that the processor can overlap their work
START_PASSES = 4
RUN = 1024  # tokens whose probabilities are summed in single precision


@inlined
def _stream(seed: uint64, tokens: np.ndarray, words: np.ndarray) -> uint64:
    for token in tokens:
        seed = random_bits(seed, words[token])
    return seed


@inlined
def _total(sums: Lanes) -> float32:
    return last(running_sum(sums))


@inlined
def _weigh(
    counts: np.ndarray, row: int, prior: np.ndarray, weights: np.ndarray, word: int, running: np.ndarray
) -> Lanes:
    """The running sums of (counts[row, k] + prior[k]) · φ_kw, as `pick` takes them."""
    sums = splat(0)
    for k in range(0, len(prior), LANES):
        sums += (load(counts, (row, k)) + load(prior, k)) * load(weights, (word, k))
        store(running, k, sums)
    return sums


@inlined
def _improve(
    tokens: np.ndarray, weights: np.ndarray, alpha: np.ndarray, shape: np.ndarray, sums: np.ndarray
) -> None:
    """One step of  shape_k ← α_k + Σ_i shape_k φ_ki / Σ_j shape_j φ_ji,  which leads to a likely start."""
    sums[:] = 0
    repeats = 0
    for i, word in enumerate(tokens):
        repeats += 1
        if i + 1 < len(tokens) and tokens[i + 1] == word:
            continue
        products = splat(0)
        for k in range(0, len(alpha), LANES):
            products += load(shape, k) * load(weights, (word, k))
        scale = splat(float32(repeats) / _total(products))
        for k in range(0, len(alpha), LANES):
            store(sums, k, load(sums, k) + scale * load(weights, (word, k)))
        repeats = 0
    for k in range(len(alpha)):
        shape[k] = alpha[k] + shape[k] * sums[k]


@compiled
def fold_in_documents(
    tokens: np.ndarray, offsets: np.ndarray, words: np.ndarray, weights: np.ndarray, alphas: np.ndarray,
    seed: uint64, sweeps: np.ndarray, result: np.ndarray, patterns: np.ndarray,
) -> None:  # fmt: skip
    """p(z_i = k | rest) ∝ (n_k + α_k) φ_ki,  and  E[θ_k] ∝ α_k + Σ_i E[p(z_i = k | rest)].

    Averaging those probabilities instead of the draws removes much of the noise. Document d's α is row
    `patterns[d]` of `alphas`.
    """
    width = alphas.shape[1]
    counts = np.empty((CHAINS, width), np.int32)
    topics = np.empty((len(tokens), CHAINS), np.uint16)
    scratch = np.empty((3, width), np.float32)
    scales = np.ones((2, CHAINS), np.float32)
    expected = np.empty(width)
    for document in range(len(result)):
        text = tokens[offsets[document] : offsets[document + 1]]
        stream, alpha = _stream(seed, text, words), alphas[patterns[document]]
        _start(text, weights, alpha, counts, topics, scratch, stream)
        expected[:] = 0
        warmup = sweeps[document] // 4
        for sweep in range(sweeps[document]):
            if sweep == warmup:
                expected[:] = 0
            for first in range(0, len(text), RUN):
                stream = random_bits(stream, -1)
                _sweep(
                    text[first : first + RUN], weights, alpha, counts, topics[first:], scratch, scales, stream
                )
                for k in range(width):
                    expected[k] += scratch[1, k]
        for k in range(result.shape[1]):
            result[document, k] = alpha[k] + expected[k] / (CHAINS * (sweeps[document] - warmup))


@compiled
def fold_in_mixed(
    rows: np.ndarray, chances: np.ndarray, tokens: np.ndarray, offsets: np.ndarray, words: np.ndarray,
    weights: np.ndarray, alphas: np.ndarray, seed: uint64, sweeps: np.ndarray, result: np.ndarray,
    patterns: np.ndarray,
) -> None:  # fmt: skip
    """The same where α is multiplied by one of `rows`, which each chain draws anew before each sweep."""
    width, size = alphas.shape[1], result.shape[1]
    by_topic, counts = np.ascontiguousarray(rows.T), np.empty((CHAINS, width), np.int32)
    shapes, nothing = np.zeros((CHAINS, width), np.float32), np.zeros(width, np.float32)
    topics, cells = np.empty((len(tokens), CHAINS), np.uint16), np.empty((2, size), np.int32)
    scratch, scales = np.empty((3, width), np.float32), np.empty((2, CHAINS), np.float32)
    alpha, totals, room = np.zeros(size), np.zeros(len(rows)), np.empty((4, len(rows)))
    usual = nothing.copy()
    for document in range(len(result)):
        text = tokens[offsets[document] : offsets[document + 1]]
        if not document or patterns[document] != patterns[document - 1]:
            totals[:], usual[:] = 0, 0
            for k in range(size):
                alpha[k] = alphas[patterns[document], k]
                for row in range(len(rows)):
                    totals[row] += alpha[k] * by_topic[k, row]
            for k in range(size):
                for row in range(len(rows)):
                    usual[k] += chances[row] * alpha[k] * by_topic[k, row] / totals[row]
        stream, warmup = _stream(seed, text, words), max(sweeps[document] // 4, 1)
        _start(text, weights, usual, counts, topics, scratch, stream)
        for k in range(size):
            result[document, k] = 0 if len(text) else usual[k]
        for sweep in range(max(sweeps[document], 2) if len(text) else 0):
            for chain in range(CHAINS):
                used = _filled_cells(topics, len(text), chain, counts[chain], cells)
                stream = random_bits(stream, -2)
                row = draw_row(
                    cells[0, :used], cells[1, :used], alpha, totals, by_topic, chances, uniform(stream), room
                )
                scales[1, chain] = (sweep >= warmup) / (totals[row] + len(text))
                for k in range(size):
                    shapes[chain, k] = counts[chain, k] + alpha[k] * rows[row, k]
                    result[document, k] += alpha[k] * rows[row, k] * scales[1, chain]
            for first in range(0, len(text), RUN):
                stream = random_bits(stream, -1)
                _sweep(
                    text[first : first + RUN],
                    weights,
                    nothing,
                    shapes,
                    topics[first:],
                    scratch,
                    scales,
                    stream,
                )
                for k in range(size):
                    result[document, k] += scratch[1, k]


@inlined
def _filled_cells(topics: np.ndarray, length: int, chain: int, counts: np.ndarray, cells: np.ndarray) -> int:
    """Count a chain's tokens, and list the topics that have any with their counts. Returns how many."""
    counts[:], used = 0, 0
    for i in range(length):
        counts[topics[i, chain]] += 1
    for k in range(cells.shape[1]):
        cells[0, used], cells[1, used] = k, counts[k]
        used += counts[k] > 0
    return used


@inlined
def _start(
    tokens: np.ndarray, weights: np.ndarray, alpha: np.ndarray, counts: np.ndarray, topics: np.ndarray,
    scratch: np.ndarray, stream: uint64,
) -> None:  # fmt: skip
    running, sums, shape = scratch[0], scratch[1], scratch[2]
    for k in range(len(alpha)):
        shape[k] = alpha[k]
    for _ in range(START_PASSES):
        _improve(tokens, weights, alpha, shape, sums)
    counts[:] = 0
    for i, word in enumerate(tokens):
        totals = _weigh(counts, 0, shape, weights, word, running)
        for chain in range(CHAINS):
            topics[i, chain] = pick(
                running, totals, len(alpha) // LANES, random_bits(stream, i * CHAINS + chain)
            )
    for i in range(len(tokens)):
        for chain in range(CHAINS):
            counts[chain, topics[i, chain]] += 1


@inlined
def _sweep(
    tokens: np.ndarray, weights: np.ndarray, alpha: np.ndarray, counts: np.ndarray, topics: np.ndarray,
    scratch: np.ndarray, scales: np.ndarray, stream: uint64,
) -> None:  # fmt: skip
    """Resample each token in every chain, leaving the sum of their probabilities in scratch[1].

    Each chain's are multiplied by its place in scales[1].
    """
    running, expected = scratch[0], scratch[1]
    expected[:] = 0
    for i, word in enumerate(tokens):
        for chain in range(CHAINS):
            counts[chain, topics[i, chain]] -= 1
        for chain in range(CHAINS):
            totals = _weigh(counts, chain, alpha, weights, word, running)
            scales[0, chain] = scales[1, chain] / _total(totals)
            topics[i, chain] = pick(
                running, totals, len(alpha) // LANES, random_bits(stream, i * CHAINS + chain)
            )
        for k in range(0, len(alpha), LANES):
            shares = splat(0)
            for chain in range(CHAINS):
                shares += (load(counts, (chain, k)) + load(alpha, k)) * splat(scales[0, chain])
            store(expected, k, load(expected, k) + shares * load(weights, (word, k)))
        for chain in range(CHAINS):
            counts[chain, topics[i, chain]] += 1


@compiled
def fold_in_coauthored(
    tokens: np.ndarray, offsets: np.ndarray, words: np.ndarray, weights: np.ndarray, alpha: np.ndarray,
    seed: uint64, sweeps: np.ndarray, result: np.ndarray, others: np.ndarray, known: np.ndarray,
    new: np.ndarray,
) -> None:  # fmt: skip
    """E[θ_a] for a document's `new` authors, beside `known` ones whose mean row is `others`.

    p(x_i = a, z_i = k | rest) ∝ φ_ki · (v_ak + α_k) / (v_a + α0)  for a new author, and φ_ki · θ_ak for a
    known one. A Metropolis step proposes an author evenly, so its cost is the same for any number of them;
    then the topic is drawn given the author.
    """
    width, concentration = len(alpha), alpha.astype(np.float64).sum()
    running = np.empty((2, width), np.float32)
    for document in range(len(result)):
        text = tokens[offsets[document] : offsets[document + 1]]
        stream, strangers = _stream(seed, text, words), new[document]
        # The last row stands for every known author, and its counts stay 0.
        counts, sizes = np.zeros((strangers + 1, width), np.int32), np.zeros(strangers + 1)
        authors, topics = np.full(len(text), strangers), np.zeros(len(text), np.int64)
        result[document] = 0
        for sweep in range(sweeps[document]):
            for i, word in enumerate(text):
                stream = random_bits(stream, 0)
                if authors[i] < strangers:
                    counts[authors[i], topics[i]] -= 1
                    sizes[authors[i]] -= 1
                proposed = min(
                    int(uniform(random_bits(stream, 1)) * (strangers + known[document])), strangers
                )
                bar = 0.0
                for turn, author in enumerate((authors[i], proposed)):
                    is_new = author < strangers
                    totals = _weigh(
                        counts, author, alpha if is_new else others[document], weights, word, running[turn]
                    )
                    likelihood = _total(totals) / (sizes[author] + concentration if is_new else 1.0)
                    if likelihood >= bar:
                        authors[i] = author
                        topics[i] = pick(running[turn], totals, width // LANES, random_bits(stream, 2))
                    bar = likelihood * uniform(random_bits(stream, 3))
                if authors[i] < strangers:
                    counts[authors[i], topics[i]] += 1
                    sizes[authors[i]] += 1
            if sweep >= sweeps[document] // 4:
                for author in range(strangers):
                    scale = 1 / (sizes[author] + concentration)
                    for k in range(result.shape[1]):
                        result[document, k] += (counts[author, k] + alpha[k]) * scale
