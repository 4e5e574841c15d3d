"""One cell of an author-topic sweep:  p(z = k, x = a | rest) ∝ θ_ak · q_k,  with q as in `word_groups`.

θ_ak is (v_ak + α_k) / (v_a + α0) for an author of this shard alone, and a draw for one whom shards
share. A document's authors fill the slots of quartets, so that nearly every token takes the same steps.
The joint draw picks a quartet and a topic, then a slot given those.
"""

from typing import NamedTuple

import numpy as np
from numpy import float32, uint64

from topicframe.jit import compiled
from topicframe.plugin import pick, pick_of_four, random_bits
from topicframe.simd import LANES, inlined, load, splat, store, with_width
from topicframe_gibbs.blocked.layout import parts
from topicframe_gibbs.blocked.word_groups import Group, begin, count_word, finish, reach_word

QUARTET = 4


class Authors(NamedTuple):
    """A shard's authors. After them come nobody, who has no weight and fills the empty slots, and a spare."""

    quartets: np.ndarray  # the author in each slot, quartets x QUARTET
    first_quartet: np.ndarray  # of each document, then the number of quartets
    counts: np.ndarray  # v_ak, over this shard's tokens
    sizes: np.ndarray  # v_a, likewise
    mended: np.ndarray  # the row that follows the counts: the author's own, or the spare if θ_a is drawn
    weights: np.ndarray  # θ_ak is weights[a, k] · scale[a]
    scale: np.ndarray
    running: np.ndarray  # the running sums of each block's draw


class Allowed(NamedTuple):
    """Document d may use the topics that have a 1 in `rows[patterns[d]]`."""

    patterns: np.ndarray
    rows: np.ndarray
    weights: np.ndarray  # room for each block's q over just those


@compiled(_nrt=False)
def weigh_collapsed(authors: Authors, alpha: np.ndarray, alpha_total: float32) -> None:
    for author in range(len(authors.mended)):
        if authors.mended[author] == author:
            authors.scale[author] = float32(1) / (float32(authors.sizes[author]) + alpha_total)
            for k in range(0, len(alpha), LANES):
                store(authors.weights, (author, k), load(authors.counts, (author, k)) + load(alpha, k))


@compiled(_nrt=False)
def sweep_authors(
    tokens: np.ndarray,
    slots: np.ndarray,
    group: Group,
    authors: Authors,
    alpha: np.ndarray,
    alpha_total: float32,
    allowed: Allowed | None,
    seed: uint64,
) -> None:
    """Resample `tokens` and their `slots`, which count along all the quartets."""
    size, width = uint64(len(tokens)), uint64(len(alpha))
    group, authors = begin(group, len(alpha)), _with_widths(authors, len(alpha))
    start = uint64(0)
    while start < size:
        end = start + tokens[start].batch
        for i in range(start, end):
            word, _, block, k = parts(tokens[i])
            if group.blocks[block].word != word:
                reach_word(group, word, block)
            count_word(group, word, block, k, -1)
            _count_author(authors, slots[i], k, alpha, alpha_total, -1)
        for i in range(start, end):
            _, document, block, _ = parts(tokens[i])
            if allowed is None:
                _add_up(group.blocks[block].weights, authors, document, block)
            else:
                for lane in range(0, len(alpha), LANES):
                    open_topics = load(allowed.rows, (allowed.patterns[document], lane))
                    store(allowed.weights[block], lane, load(group.blocks[block].weights, lane) * open_topics)
                _add_up(allowed.weights[block], authors, document, block)
        for i in range(start, end):
            _, document, block, _ = parts(tokens[i])
            first, running = authors.first_quartet[document], authors.running[block]
            choices = np.int64((authors.first_quartet[document + uint64(1)] - first) * width)
            choice = pick(running, load(running, choices - LANES), choices // LANES, random_bits(seed, i))
            while choice >= width:  # rare, and so quicker than dividing
                choice, first = choice - width, first + np.uint32(1)
            slots[i], tokens[i].topic = first, choice
        for i in range(start, end):
            slots[i] = _pick_slot(authors, slots[i], tokens[i].topic, random_bits(~seed, i))
        for i in range(start, end):
            word, _, block, k = parts(tokens[i])
            count_word(group, word, block, k, 1)
            _count_author(authors, slots[i], k, alpha, alpha_total, 1)
        start = end
    finish(group)


@inlined
def _with_widths(authors: Authors, width: int) -> Authors:
    quartets, first_quartet, counts, sizes, mended, weights, scale, running = authors
    counts, weights = with_width(counts, width), with_width(weights, width)
    return Authors(
        with_width(quartets, QUARTET), first_quartet, counts, sizes, mended, weights, scale, running
    )


@inlined
def _add_up(by_word: np.ndarray, authors: Authors, document: int, block: int) -> None:
    """The running sums of q_k · Σ_{a in the quartet} θ_ak, one quartet after another."""
    weights, scale = authors.weights, authors.scale
    sums, filled = splat(0), 0
    for quartet in range(authors.first_quartet[document], authors.first_quartet[document + uint64(1)]):
        a, b, c, d = _members(authors, quartet)
        of_a, of_b, of_c, of_d = splat(scale[a]), splat(scale[b]), splat(scale[c]), splat(scale[d])
        for vector in range(weights.shape[1] // LANES):
            k = vector * LANES
            left = load(weights, (a, k)) * of_a + load(weights, (b, k)) * of_b
            right = load(weights, (c, k)) * of_c + load(weights, (d, k)) * of_d
            sums += (left + right) * load(by_word, k)
            store(authors.running, (block, filled + k), sums)
        filled += weights.shape[1]


@inlined
def _members(authors: Authors, quartet: int) -> tuple[int, int, int, int]:
    return (
        authors.quartets[quartet, 0],
        authors.quartets[quartet, 1],
        authors.quartets[quartet, 2],
        authors.quartets[quartet, 3],
    )


@inlined
def _pick_slot(authors: Authors, quartet: int, k: int, bits: uint64) -> int:
    """A slot of the quartet, in proportion to its author's θ_ak."""
    a, b, c, d = _members(authors, quartet)
    weights, scale = authors.weights, authors.scale
    theta = (
        weights[a, k] * scale[a],
        weights[b, k] * scale[b],
        weights[c, k] * scale[c],
        weights[d, k] * scale[d],
    )
    return quartet * QUARTET + pick_of_four(theta, bits)


@inlined
def _count_author(
    authors: Authors, slot: int, k: int, alpha: np.ndarray, alpha_total: float32, change: int
) -> None:
    author = authors.quartets[slot // uint64(QUARTET), slot % uint64(QUARTET)]
    count, size = np.int32(authors.counts[author, k] + change), np.int32(authors.sizes[author] + change)
    row, weight = authors.mended[author], float32(count) + alpha[k]
    authors.counts[author, k], authors.sizes[author] = count, size
    authors.weights[row, k], authors.scale[row] = weight, float32(1) / (float32(size) + alpha_total)
