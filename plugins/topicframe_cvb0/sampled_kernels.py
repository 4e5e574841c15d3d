"""CVB0 where an entry's γ is kept as two or four topics drawn from it, each with an equal part of its tokens.

An entry still weighs every topic, but changes only a few counts, and no table of documents x topics is kept.
Its tokens are all left out of the counts that it reads, so that a repeated word cannot hold itself.
"""

from typing import NamedTuple

import numpy as np
from numpy import float32, uint64

from topicframe.jit import compiled
from topicframe.simd import (
    LANES,
    at_most,
    inlined,
    last,
    load,
    lowest_bit,
    maximum,
    prefetch,
    running_sum,
    short_loops,
    splat,
    store,
    where_at_most,
    with_width,
)

BATCH = 8  # documents that take each step together, so that the processor overlaps their work
REFRESH = 64  # steps after which a batch of long documents reports its changes to N_k
OFFSET_BITS = 10  # an entry reads the pass's uniform numbers from one of 2¹⁰ places on
# The rows of the working space: each document's N_dk + α, their sum as last reported, and 1 / (N_k + β0).
REPORTED, INVERSE, ROWS = BATCH, BATCH + 1, BATCH + 2


class Entries(NamedTuple):
    """Document d has the entries from offsets[d] to offsets[d + 1]. Each sample has `parts[i]` tokens.

    The documents with most entries come first.
    """

    offsets: np.ndarray
    words: np.ndarray
    parts: np.ndarray


class State(NamedTuple):
    samples: np.ndarray  # entries x 2 or 4
    words: np.ndarray  # N_wk + β
    totals: np.ndarray  # N_k + β0
    norms: np.ndarray  # for each entry's normaliser, or empty


class Space(NamedTuple):
    rows: np.ndarray
    lanes: np.ndarray  # for each document's entry, the weight of each lane and then a topic drawn from each
    numbers: np.ndarray  # 0 to LANES − 1
    uniforms: np.ndarray


@compiled(_nrt=False)
def sweep(
    entries: Entries, batches: np.ndarray, is_empty: bool, state: State, alpha: np.ndarray,
    patterns: np.ndarray, topics: int, seed: uint64, space: Space,
) -> None:  # fmt: skip
    """Update the batches of documents in this order. If the state `is_empty`, each joins it in turn.

    Document d's α is row `patterns[d]` of `alpha`, with 0 for the topics that pad it.
    """
    short_loops()
    width = alpha.shape[1]
    rows, table = with_width(space.rows, width), with_width(state.words, width)
    samples, lanes = state.samples, with_width(space.lanes, 2 * LANES)
    words, parts, final = entries.words, entries.parts, uint64(len(entries.words) - 1)
    uniforms, held = space.uniforms, float32(not is_empty)
    for batch in batches:
        starts = entries.offsets[batch * BATCH :]
        size = live = uint64(min(BATCH, len(starts) - 1))
        for j in range(size):
            prefetch(table, (words[starts[j]], 0))
            for k in range(0, width, LANES):
                store(rows, (j, k), load(alpha, (patterns[uint64(batch * BATCH) + j], k)))
            for i in range(uint64(starts[j]), uint64(starts[j + uint64(1)])):
                _count(rows[j], samples[i], parts[i] * held)
        _report(rows, size, state.totals, float32(0))
        step = uint64(0)
        while live:
            for j in range(live):
                i = starts[j] + step
                _count_both(rows[j], table[words[i]], samples[i], -parts[i] * held)
            for j in range(live):
                i = starts[j] + step
                first = noise_offset(seed, i)
                word, upcoming = words[i], words[min(i + uint64(1), final)]
                sums, drawn, numbers = splat(0), splat(0), load(space.numbers, 0)
                # Each lane draws one of its topics as it goes, by reservoir sampling.
                for k in range(uint64(0), uint64(width), uint64(LANES)):
                    prefetch(table, (upcoming, k))
                    weights = load(table, (word, k)) * load(rows, (j, k)) * load(rows, (INVERSE, k))
                    sums += weights
                    drawn = maximum(where_at_most(sums * splat(uniforms[first + k]), weights, numbers), drawn)
                    numbers += splat(LANES)
                store(lanes, (j, 0), running_sum(sums))
                store(lanes, (j, LANES), drawn)
            for j in range(live):
                i = starts[j] + step
                offset = float32(1) - uniforms[noise_offset(seed, i) + uint64(1)]
                norm = _draw(lanes[j], offset, topics, samples[i])
                if len(state.norms):
                    state.norms[i] = norm
            for j in range(live):
                i = starts[j] + step
                _count_both(rows[j], table[words[i]], samples[i], parts[i])
            step += uint64(1)
            while live and starts[live - uint64(1)] + step == starts[live]:
                live -= uint64(1)
            if not live or step % uint64(REFRESH) == 0:
                _report(rows, size, state.totals, float32(1))


@inlined
def noise_offset(seed: uint64, entry: uint64) -> uint64:
    """Fibonacci hashing, which is random enough here and a quarter of the work of `random_bits`."""
    return (seed + entry) * uint64(0x9E3779B97F4A7C15) >> uint64(64 - OFFSET_BITS)


@inlined
def _count(row: np.ndarray, samples: np.ndarray, part: float32) -> None:
    # Written out, as the compiler is told not to unroll.
    row[samples[0]] += part
    row[samples[1]] += part
    if len(samples) > 2:
        row[samples[2]] += part
        row[samples[3]] += part


@inlined
def _count_both(document: np.ndarray, word: np.ndarray, samples: np.ndarray, part: float32) -> None:
    _count(document, samples, part)
    _count(word, samples, part)


@inlined
def _report(rows: np.ndarray, size: uint64, totals: np.ndarray, share: float32) -> None:
    """Add this share of what the documents' counts have gained since the last report to N_k."""
    short_loops()
    for k in range(0, len(totals), LANES):
        now = splat(0)
        for j in range(size):
            now += load(rows, (j, k))
        total = load(totals, k) + (now - load(rows, (REPORTED, k))) * splat(share)
        store(totals, k, total)
        store(rows, (REPORTED, k), now)
        store(rows, (INVERSE, k), splat(1) / maximum(total, splat(1e-3)))


@inlined
def _draw(lanes: np.ndarray, offset: float32, topics: int, samples: np.ndarray) -> float32:
    """Systematic sampling of the lanes, whose running sums are given. Returns their total."""
    total = last(load(lanes, 0))
    stride = total * float32(0.25 if len(samples) > 2 else 0.5)
    samples[0] = _topic_at(lanes, offset * stride, topics)
    samples[1] = _topic_at(lanes, (offset + float32(1)) * stride, topics)
    if len(samples) > 2:
        samples[2] = _topic_at(lanes, (offset + float32(2)) * stride, topics)
        samples[3] = _topic_at(lanes, (offset + float32(3)) * stride, topics)
    return total


@inlined
def _topic_at(lanes: np.ndarray, target: float32, topics: int) -> np.int32:
    """Rounding can carry a target past the last lane with any weight, so both indices are bounded."""
    lane = lowest_bit(~at_most(load(lanes, 0), splat(target))) & uint64(LANES - 1)
    return min(np.int32(lanes[lane + uint64(LANES)]), np.int32(topics - 1))


@compiled(_nrt=False)
def count_words(entries: Entries, samples: np.ndarray, table: np.ndarray) -> None:
    for i in range(len(samples)):
        _count(table[entries.words[i]], samples[i], entries.parts[i])


@compiled(_nrt=False)
def tally(
    entries: Entries, documents: np.ndarray, samples: np.ndarray, row: np.ndarray,
    counts: np.ndarray, topics: np.ndarray, ends: np.ndarray,
) -> None:  # fmt: skip
    """A CSR table, whose row r adds up the entries of `documents[r]`. `row` rests at 0."""
    used = uint64(0)
    for r, document in enumerate(documents):
        first = used
        for i in range(uint64(entries.offsets[document]), uint64(entries.offsets[document + 1])):
            for k in samples[i]:
                topics[used] = k  # written every time, since a branch would be mispredicted
                used += uint64(row[k] == 0)
                row[k] += entries.parts[i]
        for cell in range(first, used):
            counts[cell], row[topics[cell]] = row[topics[cell]], 0
        ends[r + 1] = used
