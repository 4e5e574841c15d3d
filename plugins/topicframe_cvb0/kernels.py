"""CVB0 (Asuncion, Welling, Smyth and Teh 2009) for one cell of the documents x words table:

    γ_k ∝ (N_dk − γ_k + α_k) · (N_wk − γ_k + β_w) / (N_k + β0),   where each N adds up its tokens' γ.

An entry's γ is kept in one vector, whatever the number of topics. Topic k lies in lane k mod LANES, and each
lane gives all its mass to one of its topics, drawn in proportion. That rounding has no bias.
"""

from typing import NamedTuple

import numpy as np
from numpy import float32, uint64

from topicframe.jit import compiled
from topicframe.plugin import fraction, random_bits
from topicframe.simd import (
    LANES,
    aligned_zeros,
    at_most,
    inlined,
    last,
    load,
    lowest_bit,
    maximum,
    prefetch,
    running_sum,
    shifted,
    short_loops,
    splat,
    store,
    truncated,
    where_at_most,
    where_equal,
    with_width,
)

PARTS = 4096  # masses are whole parts of a token, so that float32 adds and removes them without drift
MASS, PLACE = 0, LANES  # in a row of γ: each lane's mass, then the place of its topic in that lane
BATCH = 16  # entries that take each step together, so that the processor overlaps their work
# The rows of the working space that follow a batch's running sums.
THETA, INVERSE, CHANGE = range(BATCH, BATCH + 3)


class Cell(NamedTuple):
    """Document d has `counts[i]` of `words[i]`, for i from offsets[d] to offsets[d + 1]."""

    offsets: np.ndarray
    words: np.ndarray
    counts: np.ndarray
    gamma: np.ndarray


class Tables(NamedTuple):
    documents: np.ndarray  # N_dk
    words: np.ndarray  # N_wk
    totals: np.ndarray  # N_k


class Priors(NamedTuple):
    alpha: np.ndarray  # rows, with 0 for the topics that pad one, which are then never given any mass
    patterns: np.ndarray  # each document's row
    beta: np.ndarray
    beta_total: float32


class Space(NamedTuple):
    rows: np.ndarray
    gamma: np.ndarray  # the batch's new γ
    norms: np.ndarray  # the normaliser of each entry of the cell

    @classmethod
    def of(cls, cell: Cell, width: int) -> "Space":
        rows, gamma = aligned_zeros((CHANGE + 1, width), float32), aligned_zeros((BATCH, 2 * LANES), float32)
        return cls(rows, gamma, np.empty_like(cell.counts))


@compiled(_nrt=False)
def sweep(
    cell: Cell, old: Tables, new: Tables, priors: Priors, repeats: bool, seed: uint64, space: Space
) -> None:
    """Work out each γ from the `old` tables, and add its change to the `new` ones, which may be the same.

    With `repeats`, N_wk leaves out all of the document's tokens of the word, not just one.
    """
    short_loops()
    width = priors.alpha.shape[1]
    rows = with_width(space.rows, width)
    old_words, new_words = with_width(old.words, width), with_width(new.words, width)
    cell = Cell(cell.offsets, cell.words, cell.counts, with_width(cell.gamma, 2 * LANES))
    space = Space(rows, with_width(space.gamma, 2 * LANES), space.norms)
    beta_total = splat(priors.beta_total)
    for document in range(len(old.documents)):
        first, end = uint64(cell.offsets[document]), uint64(cell.offsets[document + 1])
        if first == end:
            continue
        alpha = priors.alpha[priors.patterns[document]]
        # A document's counts change only after its entries in this cell, which are then independent.
        for k in range(0, width, LANES):
            store(rows, (THETA, k), load(old.documents, (document, k)) + load(alpha, k))
            store(rows, (INVERSE, k), splat(1) / (maximum(load(old.totals, k), splat(0)) + beta_total))
            store(rows, (CHANGE, k), splat(0))
        while first < end:
            size = min(end - first, uint64(BATCH))
            for j in range(size):
                _add_up(cell, first + uint64(j), old_words, alpha, priors.beta, repeats, rows, j)
            for j in range(size):
                through = running_sum(load(rows, (j, width - LANES)))
                space.norms[first + uint64(j)] = last(through)
                store(space.gamma, (j, MASS), through * splat(float32(PARTS) / last(through)))
            for j in range(size):
                _round(space, j, random_bits(seed, first + uint64(j)))
            for j in range(size):
                _replace(cell, first + uint64(j), new_words, space, j)
            first += size
        for k in range(0, width, LANES):
            change = load(rows, (CHANGE, k))
            store(new.documents, (document, k), load(new.documents, (document, k)) + change)
            store(new.totals, k, load(new.totals, k) + change)


@inlined
def _add_up(
    cell: Cell, i: uint64, words: np.ndarray, alpha: np.ndarray, beta: np.ndarray, repeats: bool,
    rows: np.ndarray, j: int,
) -> None:  # fmt: skip
    """The running sums of entry i's weights, down each lane."""
    short_loops()
    word, upcoming = cell.words[i], cell.words[min(i + uint64(BATCH), uint64(len(cell.words) - 1))]
    mass, place = load(cell.gamma, (i, MASS)) * splat(1 / PARTS), load(cell.gamma, (i, PLACE))
    prior, copies = splat(beta[word]), splat(cell.counts[i] if repeats else float32(1))
    sums, at = splat(0), splat(0)
    for k in range(0, len(alpha), LANES):
        prefetch(words, (upcoming, k))
        held = where_equal(place, at, mass)
        phi = maximum(load(words, (word, k)) - held * copies + prior, prior) * load(rows, (INVERSE, k))
        sums += maximum(load(rows, (THETA, k)) - held, load(alpha, k)) * phi
        store(rows, (j, k), sums)
        at += splat(1)


@inlined
def _round(space: Space, j: int, bits: uint64) -> None:
    """From the running sums across the lanes and down them, to whole parts and one topic in each lane."""
    short_loops()
    ends = truncated(load(space.gamma, (j, MASS)) + splat(fraction(bits)))
    store(space.gamma, (j, MASS), maximum(ends - shifted(ends), splat(0)))
    bottom = space.rows.shape[1] - LANES
    target, place = load(space.rows, (j, bottom)) * splat(fraction(bits >> uint64(32))), splat(0)
    for k in range(0, bottom, LANES):
        place += where_at_most(load(space.rows, (j, k)), target, splat(1))
    store(space.gamma, (j, PLACE), place)


@inlined
def _replace(cell: Cell, i: uint64, words: np.ndarray, space: Space, j: int) -> None:
    short_loops()
    word, part = cell.words[i], splat(cell.counts[i] * float32(1 / PARTS))
    gone, place = load(cell.gamma, (i, MASS)) * part, load(cell.gamma, (i, PLACE))
    mass, new_place = load(space.gamma, (j, MASS)), load(space.gamma, (j, PLACE))
    store(cell.gamma, (i, MASS), mass)
    store(cell.gamma, (i, PLACE), new_place)
    come, at = mass * part, splat(0)
    for k in range(0, words.shape[1], LANES):
        moved = where_equal(new_place, at, come) - where_equal(place, at, gone)
        store(words, (word, k), load(words, (word, k)) + moved)
        store(space.rows, (CHANGE, k), load(space.rows, (CHANGE, k)) + moved)
        at += splat(1)


@compiled(_nrt=False)
def draw(cell: Cell, documents: np.ndarray, words: np.ndarray, seed: uint64) -> None:
    """Draw each token's topic from its γ, and count it in these tables."""
    short_loops()
    token = 0
    for document in range(len(documents)):
        for i in range(uint64(cell.offsets[document]), uint64(cell.offsets[document + 1])):
            through = running_sum(load(cell.gamma, (i, MASS)))
            for _ in range(int(cell.counts[i])):
                target = fraction(random_bits(seed, token)) * last(through)
                lane = lowest_bit(~at_most(through, splat(target)))
                k = cell.gamma[i, lane + uint64(PLACE)] * uint64(LANES) + lane
                documents[document, k] += 1
                words[cell.words[i], k] += 1
                token += 1
